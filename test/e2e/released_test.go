package e2e

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/test/harness"
)

func TestANewBinaryWorksBehindTheReleasedEntriesAndRBAC(t *testing.T) {
	t.Parallel()
	for _, release := range []string{harness.FirstRelease, harness.SecondRelease} {
		t.Run(release[:7], func(t *testing.T) { behindRelease(t, release) })
	}
}

func behindRelease(t *testing.T, release string) {
	own, released := ownSite(t), t.TempDir()
	require.NoError(t, harness.CheckOut(release, released))
	own.Chart = filepath.Join(released, "deploy/chart")
	own.guard(t, readsStores)
	s := own.space(t, "", "").withSet(unknownKind)
	check := func(count int) {
		s.dev(setImage).isDenied(imagePath)
		s.dev("kubectl set resources statefulset db --requests=cpu=1").isDenied("requests.cpu")
		s.dev("kubectl scale statefulset db --replicas=9").isDenied(".spec.replicas")
		s.patch(own.operator, scaleTo(count), "scale").isSilent()
	}
	check(1)
	if release == harness.FirstRelease {
		s.as(s.clusterAdminAccount(), "kubectl scale statefulset db --replicas=9 --dry-run=server").warns("cannot tell whether")
	}
	overridden := own.space(t, "", "").withSet(unknownKind)
	overridden.admin(override("store db", time.Hour, "unseen")).isSilent()
	eventually(t, "the override to be seen", func() bool {
		return strings.Contains(overridden.dev(setImage).isDenied().Output(), "on the owner does not hold")
	})

	own.Chart = "deploy/chart"
	require.NoError(t, own.addon.Upgrade("", "--reuse-values"))
	own.replaceGuard(t)
	require.NoError(t, own.addon.WaitCalled())
	eventually(t, "the new entries", func() bool {
		return s.as(s.clusterAdminAccount(), "kubectl scale statefulset db --replicas=9 --dry-run=server").denied()
	})
	check(2)
	overridden.dev(setImage).warns("under override")
}
