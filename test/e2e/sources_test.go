package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/test/harness"
)

func TestALostWatchClearsNoAlarmAndHidesNoPause(t *testing.T) {
	own := siteToBreak(t, "")
	own.guard(t, "{config: {monitor: {heldAfter: 1s}, operators: [{owner: Store.example.com, pause: [{field: spec.paused}]}]}, "+readsStores+"}")
	stuck, edited := own.space(t, "", "").withStuckRollout(), own.space(t, "", "").withSet(unknownKind)
	alarms := func() float64 {
		return own.replica.Metric("stsguard_rollout_stuck", `"`+stuck.name+`"`) + own.replica.Metric("stsguard_owner_not_applied", `"`+stuck.name+`"`)
	}
	eventually(t, "both alarms", func() bool { return alarms() == 2 })

	// The restart ends every watch, and that of the owners cannot start again.
	own.addon.API.Break("/stores", http.StatusServiceUnavailable)
	restarted := make(chan error)
	go func() { restarted <- own.RestartAPIServer() }()
	assert.Never(t, func() bool { return alarms() < 2 }, 10*time.Second, 100*time.Millisecond)
	require.NoError(t, <-restarted)

	tryEdit := func() outcome { return edited.dev(setImage + " --dry-run=server") }
	eventually(t, "the guard to be called", func() bool { return tryEdit().denied() })
	edited.patchOwner(unknownKind, `{"spec":{"paused":true}}`)
	tryEdit().warns("is paused")
	edited.patchOwner(unknownKind, `{"spec":{"paused":false}}`)
	eventually(t, "the pause to end", func() bool { return tryEdit().denied() })
	require.InDelta(t, 2, alarms(), 0)
}

func TestAKindThatIsNotServedIsNotAskedForOnEachWrite(t *testing.T) {
	own := ownSite(t)
	own.guard(t, "{}")
	s := own.space(t, "", "").withSet("", labelled("application", "spilo"), labelled("cluster-name", "orders"))
	lookups := func() int {
		return len(slices.DeleteFunc(own.addon.API.Calls(), func(call string) bool { return !strings.Contains(call, "/apis/acid.zalan.do/v1") }))
	}
	const writes = 20
	before := lookups()
	for range writes {
		s.patch(own.Dev, imagePatch).succeeds()
		s.patch(own.Dev, patchToImage("example/db:1")).succeeds()
	}
	require.Positive(t, lookups())
	require.Less(t, lookups()-before, writes)
}

func TestAClusterScopedOwnersNamesakesAreToldApart(t *testing.T) {
	own, wide := ownSite(t), harness.Kind{GroupKind: harness.KindOf("Fleet.example.com").GroupKind, ClusterScoped: true}
	require.NoError(t, own.AddKinds(wide))
	reference, err := own.CreateOwner(wide, "", "all", map[string]any{"image": "example/db:1"})
	require.NoError(t, err)
	owned := func(set *appsv1.StatefulSet) { set.OwnerReferences = []metav1.OwnerReference{reference} }
	clean, edited := own.space(t, "", "").withSet("", owned), own.space(t, "", "").withSet("", owned)
	edited.dev(setImage).succeeds()
	edited.atRest()

	rows := clean.admin("stsguard scan -A --exit-code").exits(1).Stdout
	require.Contains(t, linesWith(rows, edited.name+" "), "image")
	require.NotContains(t, linesWith(rows, clean.name+" "), "image")
	clean.admin("stsguard wait fleet/all --timeout=0s").exits(1).says("spec.image asks for example/db:1")
	clean.admin("stsguard explain fleet/all").says(edited.name + "/db: ")
}

func TestAnOwnerWithManySettingsIsCompared(t *testing.T) {
	s := inParallel(t, "").withSet(derivedKind, replicas(1))
	tables := strings.Repeat(`{"name":"orders","size":10},`, 2000) + "{}"
	require.Greater(t, len(tables), 45<<10)
	s.patchOwner(derivedKind, `{"spec":{"replicas":5,"tables":[`+tables+`]}}`)
	s.admin("stsguard wait depot/db -n $NS --timeout=0s").exits(1).says("spec.replicas asks for 5, and db has 1")
}
