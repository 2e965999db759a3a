package e2e

import (
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/test/harness"
)

// keepBusy changes the set's status four times a second, until the test ends.
func (s *space) keepBusy() *space {
	var busy sync.WaitGroup
	s.t.Cleanup(busy.Wait)
	busy.Go(func() {
		for i := 1; s.t.Context().Err() == nil; i++ {
			s.patch(s.Admin, fmt.Sprintf(`{"status":{"conditions":[{"type":"Busy","status":"True","message":"%d"}]}}`, i), "status")
			time.Sleep(250 * time.Millisecond)
		}
	})
	return s
}

func scaleTo(count int) string { return fmt.Sprintf(`{"spec":{"replicas":%d}}`, count) }

// A write that waits 0.4 s in each call never lands on a busy set: it ends in a 504.
func TestASlowAPIServerStarvesNoWrite(t *testing.T) {
	own := ownSite(t)
	own.guard(t, "")
	for _, setup := range []struct{ name, values, brokenPath string }{
		{name: "with the watch"},
		{name: "with the watch broken", brokenPath: "/apis/apps/v1/statefulsets"},
		{name: "with the monitor off", values: "config: {monitor: {enabled: false}}"},
	} {
		t.Run(setup.name, func(t *testing.T) {
			owned, plain := own.space(t, "", "").withSet(unknownKind).keepBusy(), own.space(t, "", "").withSet("").keepBusy()
			recorded := own.space(t, "", config.Annotate).withSet(unknownKind).keepBusy()
			require.NoError(t, own.addon.Upgrade(setup.values))
			if setup.brokenPath != "" {
				own.addon.API.Break(setup.brokenPath, http.StatusServiceUnavailable)
			}
			own.replaceGuard(t)
			robot := owned.account("robot")
			owned.patch(robot, scaleTo(9), "scale").isDenied()

			own.addon.API.Slow(400 * time.Millisecond)
			defer own.addon.API.Slow(0)
			defer own.addon.API.Break("", 0)
			for count := 1; count <= 2; count++ {
				owned.patch(own.operator, scaleTo(count), "scale").isSilent()
				plain.patch(own.Dev, scaleTo(count), "scale").isSilent()
			}
			recorded.patch(own.Dev, scaleTo(1), "scale").warns("edit recorded")
			recorded.patch(robot, imagePatch).warns("edit recorded")
			owned.patch(robot, imagePatch).isDenied(imagePath)
		})
	}
}

func TestOneUsersHungRightsCheckOpensNothingToOthers(t *testing.T) {
	own := ownSite(t)
	own.guard(t, "")
	s := own.space(t, "", "").withSet(unknownKind).keepBusy()
	own.addon.API.BreakAbout(":unlucky", "/subjectaccessreviews", harness.Hang)
	s.patch(s.account("unlucky"), `{"spec":{"minReadySeconds":1}}`).warns("could not be looked up")
	s.patch(s.account("robot"), imagePatch).isDenied(imagePath)
	s.dev(setImage).isDenied(imagePath)
}
