package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/test/harness"
)

const (
	prometheusKind = "Prometheus.monitoring.coreos.com"
	rabbitKind     = "RabbitmqCluster.rabbitmq.com"
	// asksAsBuilt is what withSet builds, with one replica.
	asksAsBuilt = `{"spec":{"replicas":1,"image":"example/db:1","resources":{"limits":{"cpu":"1","memory":"2Gi"}}}}`
)

func container(name string) edit {
	return func(set *appsv1.StatefulSet) { set.Spec.Template.Spec.Containers[0].Name = name }
}

func (s *space) patchOwner(kind, patch string, flags ...string) *space {
	s.t.Helper()
	s.admin(`kubectl patch "$1" db --type=merge -p "$2" `+strings.Join(flags, " "), strings.ToLower(kind), patch).succeeds()
	return s
}

// force makes a hand edit under an override, and takes the override away again.
func (s *space) force(script string) {
	s.t.Helper()
	s.dev(override("statefulset db", time.Hour, "once") + " && " + script).warns("under override")
	s.dev("kubectl annotate statefulset db stsguard.io/override-until- stsguard.io/override-reason-").isSilent()
	s.atRest()
}

func (s *space) scanExits(code int) outcome {
	s.t.Helper()
	return s.admin("stsguard scan -n $NS --exit-code").exits(code)
}

func TestPuttingAValueBackNeedsNoOverride(t *testing.T) {
	t.Parallel()
	for _, back := range []string{"kubectl set resources statefulset db --limits=cpu=1", "kubectl rollout undo statefulset db"} {
		s := shared.space(t, "", "").withSet(prometheusKind, replicas(1), container("prometheus")).patchOwner(prometheusKind, asksAsBuilt)
		s.force("kubectl set resources statefulset db --limits=cpu=8")
		s.scanExits(1)
		s.dev("kubectl set resources statefulset db --limits=cpu=4").isDenied("8 -> 4")
		s.dev(back).isSilent()
		s.scanExits(0).says("<none>")
	}
}

func TestExplainsWayBackWorksWhenPasted(t *testing.T) {
	t.Parallel()
	for name, row := range map[string]struct {
		edit string
		back []string
	}{
		"an image and a limit": {setImage + " && kubectl set resources statefulset db --limits=cpu=8 --requests=cpu=2", []string{"kubectl patch statefulset"}},
		"a scale to zero":      {"kubectl scale statefulset db --replicas=0", []string{"kubectl patch statefulset"}},
		"an env value":         {"kubectl set env statefulset db ROLE=hunter2", []string{"kubectl annotate statefulset", "kubectl rollout undo"}},
	} {
		t.Run(name, func(t *testing.T) {
			// The guard may not read a Store, but a revision shows what it had, so the way back sets an override. A count needs the owner.
			kind := unknownKind
			if strings.Contains(row.edit, "scale") {
				kind = derivedKind
			}
			s := inParallel(t, "").withSet(kind, replicas(1)).patchOwner(kind, asksAsBuilt)
			original := s.get().Spec
			time.Sleep(2 * time.Second) // revisions and managedFields count in seconds
			s.force(row.edit)
			s.scanExits(1)
			explained := s.admin("stsguard explain db -n $NS").says("To take the edit back", "To keep it").omits("hunter2").Output()
			for _, command := range row.back {
				s.dev(harness.CommandIn(explained, command)).succeeds()
			}
			require.Equal(t, original, s.atRest().set.Spec)
			s.scanExits(0)
			s.admin("stsguard explain db -n $NS").says("Changes belong in", "spec.replicas, spec.image, spec.resources").omits("hand edits are undone")
		})
	}
}

func TestRaisingThePartitionInMidRolloutIsNoUndo(t *testing.T) {
	s := inParallel(t, "").withDB().patchOwner("db", `{"spec":{"image":"`+harness.BrokenImage+`"}}`)
	eventually(t, "the first step", func() bool { return *s.get().Spec.UpdateStrategy.RollingUpdate.Partition == 2 })
	s.dev(lowerPartition(3)).isDenied(".partition")
}

func TestAnOperatorWithNoProfileGetsAPatch(t *testing.T) {
	s := inParallel(t, "").withSet(derivedKind, labelled("pool", "hot"))
	s.patchOwner(derivedKind, `{"spec":{"pools":[{"name":"cold","size":0},{"name":"hot","size":0}]}}`)
	var patch string
	eventually(t, "the owner's new spec", func() bool {
		patch = harness.CommandIn(s.dev("kubectl scale statefulset db --replicas=2").isDenied().Output(), "kubectl patch")
		return patch != "false"
	})
	s.admin(patch + " --dry-run=server -o 'jsonpath={.spec.pools[*].size}'").prints("0 2")
	s.patchOwner(derivedKind, `{"spec":{"pools":[{"name":"hot","size":0},{"name":"cold","size":0}]}}`).admin(patch).exits(1)

	unreadable := shared.space(t, "", "").withSet(unknownKind, replicas(1)).patchOwner(unknownKind, asksAsBuilt)
	explain := harness.CommandIn(unreadable.dev(setImage).isDenied().omits("kubectl patch").Output(), "stsguard explain")
	require.Regexp(t, `db: image +spec.image +example/db:1 +example/db:1`, unreadable.admin(explain).succeeds().Stdout)
}

func TestRabbitMQIsNotAdvisedToScaleDown(t *testing.T) {
	s := inParallel(t, "").withSet(rabbitKind, replicas(2), container("rabbitmq")).patchOwner(rabbitKind, `{"spec":{"replicas":2}}`)
	s.dev("kubectl scale statefulset db --replicas=1").isDenied("cannot scale down").omits(`"replicas":1`)
	s.patchOwner(rabbitKind, `{"spec":{"replicas":1}}`)
	s.patchOwner(rabbitKind, `{"status":{"conditions":[{"type":"ReconcileSuccess","status":"False","message":"no scale-down"}]}}`, "--subresource=status")
	s.admin("stsguard explain rabbitmqcluster/db -n $NS").succeeds().says("reports ReconcileSuccess=False: no scale-down", "2 (differs)").omits("Nothing to do")
}

func TestExplainSaysHowALiveOwnerStands(t *testing.T) {
	const explain = "stsguard explain db -n $NS"
	paused := inParallel(t, "").withSet(prometheusKind).patchOwner(prometheusKind, `{"spec":{"paused":true}}`)
	paused.admin(harness.CommandIn(paused.admin(explain).says("is paused").Output(), "kubectl patch")).succeeds()
	paused.admin(explain).succeeds().omits("is paused")

	behind := shared.space(t, "", "").withSet(unknownKind).patchOwner(unknownKind, `{"spec":{"tuning":"fast"}}`)
	behind.patchOwner(unknownKind, `{"status":{"observedGeneration":1}}`, "--subresource=status").admin(explain).says("has not seen the latest change")

	generated := shared.space(t, "", "").withSet(unknownKind)
	parent, err := generated.CreateOwner(harness.KindOf(unknownKind), generated.name, "all", map[string]any{})
	require.NoError(t, err)
	generated.patchOwner(unknownKind, `{"metadata":{"ownerReferences":[{"apiVersion":"example.com/v1","kind":"Store","name":"all","uid":"`+string(parent.UID)+`","controller":true}]}}`).
		admin(explain).says("generated by Store/all")

	// The garbage collector leaves a set alone whose reference names a version that is not served.
	shared.space(t, "", "").withSet("", func(set *appsv1.StatefulSet) {
		set.OwnerReferences = []metav1.OwnerReference{{APIVersion: "example.com/v9", Kind: "Store", Name: "gone", UID: "1", Controller: new(true)}}
	}).admin(explain).says("Store/gone does not exist")
}

func TestWhatTheOperatorWillDoIsAWarning(t *testing.T) {
	zalando := inParallel(t, "").withSet(zalandoKind)
	zalando.dev("kubectl annotate statefulset db note=x").warns("delete and recreate the StatefulSet")
	zalando.dev("kubectl set env statefulset db DEBUG=1").warns("switch the primary")
	zalando.dev(override("statefulset db", time.Hour, "x")).warns("put it on the namespace")
	zalando.dev(setImage + " --dry-run=server").warns("under override")
	shared.space(t, "", "").withSet("EMQX.apps.emqx.io", labelled("apps.emqx.io/pod-template-hash", "abc")).
		dev("kubectl rollout restart statefulset db").warns("new, empty volumes")
	shared.space(t, "", "").withSet(nebulaKind).dev("kubectl rollout restart statefulset db").warns("nebula-graph.io/restart-timestamp")
	shared.space(t, "", "").withSet("").dev(override("statefulset db", time.Hour, "x")).warns("not guarded")
}

func TestScanSeesWhatLeftNoHolder(t *testing.T) {
	removed := inParallel(t, config.Warn).withDB()
	removed.scanExits(0)
	removed.dev("kubectl set env statefulset db ROLE-").warns("ROLE")
	removed.scanExits(1).says(`env[name="ROLE"]`)

	shared.space(t, "", "").withSet(nebulaKind).recreateAs("kubectl-create").scanExits(1).says("recreated by kubectl-create")
	shared.space(t, "", "").withSet("", labelled("application", "spilo")).scanExits(0).says("none called cluster-name")

	others := shared.space(t, "", config.Warn).withSet(unknownKind, replicas(1)).patchOwner(unknownKind, `{"spec":{"replicas":1}}`)
	others.patch(others.operator.Named("new-name"), imagePatch).isSilent()
	others.admin("kubectl scale statefulset db --replicas=0").warns(".spec.replicas")
	others.scanExits(1).says("replicas").omits("image")
	others.admin("kubectl autoscale statefulset db --max=3").succeeds()
	others.scanExits(0)
}

func TestAHungOwnerLookupOpensOnlyAPossibleUndo(t *testing.T) {
	own := ownSite(t)
	// The controller would have the owner in its watch before the lookups hang.
	own.guard(t, "{rolloutChecks: {enabled: false}, config: {monitor: {enabled: false}}, "+readsStores+"}")
	s := own.space(t, "", "").withSet(unknownKind)
	own.addon.API.Break("/apis/example.com/v1", harness.Hang)
	s.dev(setImage).isDenied(imagePath, "stsguard explain")
	s.dev("kubectl set resources statefulset db --requests=cpu=1").warns("admitted unchecked", "reading the owner")
}

func TestWaitOnAnOwner(t *testing.T) {
	s := inParallel(t, "")
	const (
		upgrade = "helm upgrade --install db test/e2e/testdata/owner --reuse-values "
		gate    = "helm get manifest db | stsguard wait -n $NS -f - "
	)
	s.admin(upgrade + "&& " + gate).succeeds().says("DB/db: Complete")
	require.Len(t, s.podsWithImage("example/db:1"), 3)

	// helm reports success, and no pod changes.
	s.admin(upgrade + "--set paused=true,image=example/db:2").succeeds()
	s.admin(gate+"--timeout=1s").exits(1).says("OwnerPaused", "spec.image asks for example/db:2")
	s.admin(upgrade + "--set paused=false && stsguard wait db.example.com/db -n $NS --settle=1s").succeeds()
	require.Len(t, s.podsWithImage("example/db:2"), 3)

	s.admin("stsguard wait db/other -n $NS").exits(2).says("not found")
	s.admin("stsguard wait nosuchkind/db -n $NS").exits(2).says("nosuchkind")
	s.admin(`stsguard wait -n $NS -f - <<<'{"apiVersion":"example.com/v1","kind":"Store","metadata":{"name":"db"}}'`).succeeds().
		says("nothing to wait for", "Store/db: it does not exist").omits("Complete")
}

func TestWaitGoesByTheGenerationThatAnOperatorReports(t *testing.T) {
	s := inParallel(t, "").withSet(unknownKind, replicas(1)).patchOwner(unknownKind, `{"spec":{"tuning":"fast"}}`)
	s.patchOwner(unknownKind, `{"status":{"observedGeneration":1}}`, "--subresource=status")
	waiter := s.startWait(s.Admin, "store/db", "--settle=1s")
	waiter.shows("its operator has seen generation 1")
	s.patchOwner(unknownKind, `{"status":{"observedGeneration":2}}`, "--subresource=status")
	waiter.succeeds()
}
