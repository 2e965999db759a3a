package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/test/harness"
	"github.com/stsguard/stsguard/test/operator"
)

// These are the shapes that operators and tools take in the field, with
// identities and manager names standing in for the programs.

func (s *space) clusterAdminAccount() *harness.Client {
	return s.account("admin", harness.Rule("*", "*", "*"))
}

// recreateAs puts the set back with one manager holding all of it, as a restore does.
func (s *space) recreateAs(manager string) *space {
	s.t.Helper()
	s.admin(`kubectl get statefulset db -o yaml > ~/$NS.yaml && kubectl delete statefulset db --cascade=orphan &&
		kubectl create -f ~/$NS.yaml --field-manager="$1"`, manager).succeeds()
	return s
}

func TestOperatorsThatWorkThroughToolsAreNotDenied(t *testing.T) {
	t.Parallel()
	for name, row := range map[string]struct{ madeBy, writesAs string }{
		"a script with kubectl":                 {"kubectl-create", "kubectl-set"},
		"a script with helm":                    {"helm", "helm"},
		"a Python operator after a restore":     {"velero-server", "OpenAPI-Generator"},
		"a Python operator with a new library":  {"OpenAPI-Generator", "python-httpx"},
		"a product that made the set by itself": {"pulumi-kubernetes", "pulumi-kubernetes"},
	} {
		t.Run(name, func(t *testing.T) {
			s := inParallel(t, "").withSet(unknownKind).recreateAs(row.madeBy)
			s.patch(s.clusterAdminAccount().Named(row.writesAs), imagePatch).warns("cannot tell whether", "users")
			s.dev("kubectl set image statefulset db db=example/db:3").isDenied(imagePath)
		})
	}
}

func TestGKEsAutoscalerAndReloaderPassInSilence(t *testing.T) {
	s := inParallel(t, "").withSet(unknownKind)
	s.admin("kubectl scale statefulset db --replicas=1 --as=system:vpa-recommender --as-group=system:masters").isSilent()
	reloader := s.account("reloader").Named("Reloader")
	for _, digest := range []string{"a", "b"} {
		s.patch(reloader, containerPatch(`"env":[{"name":"STAKATER_DB_SECRET","value":"`+digest+`"}]`)).isSilent()
	}
	s.flushEvents()
	require.Empty(t, s.events(""))
}

func TestAReferenceWithoutTheControllerFlagGuards(t *testing.T) {
	s := inParallel(t, "")
	reference, err := s.CreateOwner(harness.KindOf(unknownKind), s.name, "db", map[string]any{})
	require.NoError(t, err)
	reference.Controller, reference.BlockOwnerDeletion = nil, nil
	s.withSet("", func(set *appsv1.StatefulSet) { set.OwnerReferences = []metav1.OwnerReference{reference} }).recreateAs("fabric8-kubernetes-client")
	s.dev(apply(`{"replicas":2}`)).isDenied("the operator of Store/db")
	s.dev("kubectl scale statefulset db --replicas=2").isDenied("the operator of Store/db")
	s.patch(s.operator.Named("fabric8-kubernetes-client"), imagePatch).isSilent()
}

func TestProductsDoNotBecomeTheOperator(t *testing.T) {
	s := inParallel(t, "").withSet(unknownKind)
	admin := s.clusterAdminAccount()
	for _, product := range []string{"argocd-controller", "kustomize-controller", "pulumi-kubernetes-1a2b3c4d", "fleetagent", "Headlamp 0.30.0 (linux"} {
		s.as(admin, `kubectl get statefulset db -o yaml | kubectl apply --server-side --field-manager="$1" -f -`, product).isSilent()
		s.patch(admin.Named(product), imagePatch).isDenied(imagePath)
	}
}

func TestAScaleShowsItsManager(t *testing.T) {
	s := inParallel(t, "").withSet(unknownKind, replicas(1))
	admin := s.clusterAdminAccount()
	s.as(admin, "kubectl scale statefulset db --replicas=2").isDenied(".spec.replicas: 1 -> 2")
	s.patch(admin.Named(operator.Name), `{"spec":{"replicas":2}}`, "scale").isSilent()
	s.as(admin, "kubectl scale statefulset db --replicas=0").warns("cannot tell whether", "users")

	atZero := shared.space(t, "", "").withSet(unknownKind)
	atZero.as(admin, "kubectl scale statefulset db --replicas=2").isDenied(".spec.replicas: 0 -> 2")
	atZero.patch(admin.Named(operator.Name), scaleTo(2), "scale").isSilent()
}

func TestAStaleScaleStaysAConflict(t *testing.T) {
	s := inParallel(t, "").withSet(unknownKind)
	stale := s.get().ResourceVersion
	s.touchStatus()
	s.dev(`kubectl replace --raw /apis/apps/v1/namespaces/$NS/statefulsets/db/scale -f - <<<"$1"`,
		`{"apiVersion":"autoscaling/v1","kind":"Scale","metadata":{"name":"db","resourceVersion":"`+stale+`"},"spec":{"replicas":2}}`).
		exits(1).says("the object has been modified")
}

func TestAdoptedAndRestoredSetsAreProtected(t *testing.T) {
	adopted := inParallel(t, "").withSet("").recreateAs("helm")
	reference, err := adopted.CreateOwner(harness.KindOf(unknownKind), adopted.name, "db", map[string]any{})
	require.NoError(t, err)
	adopted.settle(0)
	adopted.update(adopted.operator, adopted.get(), func(set *appsv1.StatefulSet) { set.OwnerReferences = []metav1.OwnerReference{reference} }).isSilent()

	restored := shared.space(t, "", "").withSet(nebulaKind).recreateAs("velero")
	restored.patch(restored.operator.Named("controller-manager"), `{"spec":{"minReadySeconds":1}}`).isSilent()

	for _, s := range []*space{adopted, restored} {
		s.dev(setImage).isDenied(imagePath)
		s.dev("kubectl set env statefulset db ROLE=other").isDenied(`env[name="ROLE"]`)
		s.admin("stsguard scan -n $NS --exit-code").succeeds()
	}
}

func TestAFirstEditDoesNotOpenAFieldToASecond(t *testing.T) {
	s := inParallel(t, "").withSet(unknownKind)
	const retention = `kubectl patch statefulset db -p '{"spec":{"persistentVolumeClaimRetentionPolicy":{"%s":"Delete"}}}'`
	s.dev(override("statefulset db", time.Hour, "once") + " && kubectl set env statefulset db ROLE=one").warns("under override")
	s.dev("kubectl annotate statefulset db stsguard.io/override-until- stsguard.io/override-reason-").isSilent()
	s.dev("kubectl set env statefulset db ROLE=two").isDenied(`env[name="ROLE"].value`)
	s.dev(fmt.Sprintf(retention, "whenScaled")).isDenied("persistentVolumeClaimRetentionPolicy.whenScaled")
}

func TestAnotherOperatorsLabelsDoNotChangeWhoseSetItIs(t *testing.T) {
	s := inParallel(t, "").withSet(unknownKind)
	s.dev("kubectl label statefulset db application=spilo cluster-name=orders").isSilent()
	s.dev(setImage).isDenied("the operator of Store/db")
	s.patch(s.operator, imagePatch).isSilent()
}
