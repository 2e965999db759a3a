package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/test/harness"
)

const lookOnce = " -n $NS --timeout=0s --settle=0s"

func (s *space) setsStatus(kind, name, status string) {
	s.t.Helper()
	s.admin(`kubectl patch "$1" "$2" --subresource=status --type=merge --field-manager=operator -p "$3"`, kind, name, `{"status":`+status+`}`).succeeds()
}

func TestAnOwnerWithNoWorkloadIsJudgedByItsStatus(t *testing.T) {
	const (
		manifest = `echo '{apiVersion: example.com/v1, kind: Store, metadata: {name: db}, spec: {version: "8.1", storage: {size: 5Gi}}}'`
		gate     = manifest + " | stsguard wait -f -" + lookOnce
	)
	s := inParallel(t, "")
	s.admin(manifest + " | kubectl apply -f -").succeeds()
	s.admin(gate).exits(1).says("Store/db: Missing")
	s.setsStatus("store", "db", `{"phase":"Failed"}`)
	s.admin(gate).exits(1).says("OwnerFailing", "phase=Failed")
	s.admin("stsguard explain store/db -n $NS --strict").exits(1).says("phase=Failed")
	s.setsStatus("store", "db", `{"phase":"Ready"}`)
	s.admin(gate).succeeds().says("owns no workload")
	s.admin("stsguard explain store/db -n $NS").succeeds().omits("Failing")
}

func TestAWorkloadOrItsPodIsHeldByAFailingOwner(t *testing.T) {
	s := inParallel(t, "").withSet(derivedKind, replicas(1))
	s.setsStatus("depot", "db", `{"observedGeneration":1}`)
	s.admin("stsguard wait pod/db-0" + lookOnce).succeeds()
	s.setsStatus("depot", "db", `{"phase":"Failed"}`)
	for _, target := range []string{"db", "pod/db-0"} {
		s.admin("stsguard wait "+target+lookOnce).exits(1).says("OwnerFailing", "phase=Failed")
	}
	s.admin("stsguard wait db --ignore-owner-conditions" + lookOnce).succeeds()
}

func TestAnOwnerThatHasLostItsOnlySetIsListed(t *testing.T) {
	s := inParallel(t, "").withSet(derivedKind, replicas(1)).patchOwner(derivedKind, asksAsBuilt)
	s.setsStatus("depot", "db", `{"observedGeneration":2}`)
	s.awaitCheck("db.depot.example.com", "Complete")
	s.admin("kubectl annotate rolloutcheck db.depot.example.com stsguard.io/accepted-generation=2").succeeds()
	s.admin("kubectl wait rolloutcheck db.depot.example.com --for=jsonpath={.status.acceptance.generation}=2").succeeds()
	s.admin("stsguard scan -n $NS --strict").succeeds()

	require.NoError(t, s.sets(s.operator).Delete(t.Context(), "db", metav1.DeleteOptions{}))
	s.awaitCheck("db.depot.example.com", "OwnerNotApplied")
	s.admin("stsguard scan -n $NS --strict").exits(1).says("depot/db", "Missing")
}

func TestWhatIsUnreadLetsNothingPass(t *testing.T) {
	s := inParallel(t, "").withVolumes(derivedKind, true).patchOwner(derivedKind, `{"spec":{"storage":{"size":"1Gi"}}}`)
	s.setsStatus("depot", "db", `{"observedGeneration":2}`)
	const gate = `stsguard wait depot/db --cache-dir="$(mktemp -d)"` + lookOnce
	proxy, pipeline, err := s.Proxied(s.clusterAdminAccount())
	require.NoError(t, err)
	s.as(pipeline, gate).succeeds()
	for _, resource := range []string{"/events", "/pods", "/persistentvolumeclaims", "/deployments"} {
		proxy.Break(resource, http.StatusInternalServerError)
		s.as(pipeline, gate+" --strict=false").exits(1).says("NotRead")
	}

	user := "system:" + s.name // the harness gives such a one no rights of its own
	setsOnly, err := s.Person(user)
	require.NoError(t, err)
	require.NoError(t, s.Grant(user, harness.Rule("example.com", "depots", "get"), harness.Rule("apps", "statefulsets", "get,list")))
	s.as(setsOnly, gate).exits(1).says("Deployments, DaemonSets may not be read")
	s.as(setsOnly, "stsguard wait db"+lookOnce).succeeds()
}

func TestOnlyTheOperatorsOwnWriteShowsThatItSawAChange(t *testing.T) {
	s := inParallel(t, "").withSet(derivedKind, replicas(1)).operatorSets(`"image":"example/db:2"`).apart()
	const gate = "stsguard wait depot/db" + lookOnce
	s.settle(1)
	s.patchOwner(derivedKind, `{"spec":{"tuning":"fast"}}`)
	const writes = `uid=$(kubectl get depot db -o jsonpath={.metadata.uid}) && kubectl apply --server-side --field-manager="$1" -f - <<<"{apiVersion: v1, kind: ConfigMap,
		metadata: {name: $1, ownerReferences: [{apiVersion: example.com/v1, kind: Depot, name: db, uid: $uid, controller: true}]}, data: {a: b}}"`
	s.admin(writes, "reloader").succeeds()
	s.admin(gate).exits(1).says("OwnerUnconfirmed")

	s.setsStatus("depot", "db", `{"observedGeneration":9}`)
	s.admin(gate).exits(1).says("has seen generation 9")
	s.setsStatus("depot", "db", `{"observedGeneration":2}`)
	s.admin(gate).succeeds()

	s.patchOwner(derivedKind, `{"spec":{"paused":true,"tuning":"slow"}}`).setsStatus("depot", "db", `{"observedGeneration":3}`)
	s.admin(gate).exits(1).says("OwnerPaused").omits("kubectl patch")
}

func TestALimitThatTheOperatorAdjustedOutlastsANewChartLabel(t *testing.T) {
	const apply = `kubectl apply --server-side --field-manager=helm -f - <<<"{apiVersion: example.com/v1, kind: Depot,
		metadata: {name: db, labels: {helm.sh/chart: $1}}, spec: {resources: {limits: {cpu: 100m}}}}"`
	s := inParallel(t, "").withSet(derivedKind, replicas(1))
	s.admin(apply, "db-1").succeeds()
	s.operatorSets(`"resources":{"limits":{"cpu":"250m"}}`).apart().settle(1)
	s.admin(apply, "db-2").succeeds()
	s.admin("stsguard wait depot/db" + lookOnce).succeeds().says("asks for 100m")
}

func TestADeletedSetHoldsTheGateUntilItsPodsAreGone(t *testing.T) {
	s := inParallel(t, config.Off).withSet(derivedKind, replicas(1))
	owners := s.get().OwnerReferences
	s.withSet("", replicas(1), func(set *appsv1.StatefulSet) {
		set.Name, set.OwnerReferences = "db-cold", owners
		set.Spec.Selector.MatchLabels = map[string]string{"app": "cold"}
		set.Spec.Template.Labels, set.Spec.Template.Finalizers = set.Spec.Selector.MatchLabels, []string{"example.com/keep"}
	})
	s.patchOwner(derivedKind, `{"spec":{"cold":false}}`).setsStatus("depot", "db", `{"observedGeneration":2}`)
	s.admin("kubectl delete statefulset db-cold && kubectl wait pod/db-cold-0 --for=jsonpath={.metadata.deletionTimestamp}").succeeds()
	s.admin("stsguard wait depot/db" + lookOnce).exits(1).says("db-cold was deleted, and its pods are still terminating")
	s.admin(`kubectl patch pod db-cold-0 -p '{"metadata":{"finalizers":null}}' && stsguard wait depot/db -n $NS --settle=0s --timeout=1m`).succeeds()
}

func TestAReleaseWithNoInventoryOrANewKindIsFollowed(t *testing.T) {
	own := siteToBreak(t, "")
	release := harness.KindOf("HelmRelease.helm.toolkit.fluxcd.io")
	require.NoError(t, own.AddKinds(release, harness.KindOf("Queue.example.com")))
	s := own.space(t, "", "")
	_, err := s.CreateOwner(release, s.name, "shop", map[string]any{})
	require.NoError(t, err)
	s.setsStatus("helmrelease", "shop", `{"observedGeneration":1,"conditions":[{"type":"Ready","status":"True"}]}`)
	s.admin(`kubectl create -f - <<<"{apiVersion: example.com/v1, kind: Queue,
		metadata: {name: jobs, labels: {helm.toolkit.fluxcd.io/name: shop, helm.toolkit.fluxcd.io/namespace: $NS}}}"`).succeeds()
	s.setsStatus("queue", "jobs", `{"phase":"Failed"}`)
	s.admin("stsguard wait helmrelease/shop" + lookOnce).exits(1).says("Queue/jobs: Failing")

	s.setsStatus("helmrelease", "shop", `{"inventory":{"entries":[{"id":"`+s.name+`_events_late.example.com_Topic","v":"v1"}]}}`)
	waiter := s.startWait(s.Admin, "helmrelease/shop", "--settle=0s")
	waiter.shows("Topic/events")
	topic := harness.KindOf("Topic.late.example.com")
	require.NoError(t, own.AddKinds(topic))
	_, err = s.CreateOwner(topic, s.name, "events", map[string]any{})
	require.NoError(t, err)
	waiter.succeeds()
	waiter.shows("Topic/events: Complete")
}
