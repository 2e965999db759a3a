package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stsguard/stsguard/test/harness"
	"github.com/stsguard/stsguard/test/operator"
)

func TestTheChartCoversTheOwnersThatItFinds(t *testing.T) {
	own := ownSite(t)
	s := own.space(t, "", "").withSet(unknownKind, replicas(1), partition(1))
	secret := s.admin("kubectl create secret generic bait -o jsonpath={.metadata.uid}").succeeds().Stdout
	bait := operator.StatefulSet(s.name, "bait", operator.Spec{Image: "example/db:1"})
	bait.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Secret", Name: "bait", UID: types.UID(secret), Controller: new(true)}}
	_, err := s.sets(s.operator).Create(t.Context(), bait, metav1.CreateOptions{})
	require.NoError(t, err)

	own.guard(t, "{rbac: {discoverOwners: false}, config: {monitor: {heldAfter: 1s}}}")
	s.admin("stsguard scan -n $NS").says("partly: stsguard may not read Store.example.com")
	eventually(t, "the gauge", func() bool { return own.replica.Metric("stsguard_unreadable_owners", "Store") > 0 })

	require.NoError(t, own.addon.Upgrade("{rbac: {discoverOwners: true}, config: {monitor: {heldAfter: 1s}}}"))
	s.warnsOfChange(unknownKind, retuned, "lowers partition 1")
	s.admin("stsguard scan -n $NS").omits("partly")
	s.admin("kubectl get clusterrole stsguard -o json").says("stores").omits("secrets")
}

func TestAHelmReleaseIsExplainedAndGetsTheMonitorsEvent(t *testing.T) {
	own, release := ownSite(t), harness.KindOf("HelmRelease.helm.toolkit.fluxcd.io")
	require.NoError(t, own.AddKinds(release))
	own.guard(t, "{config: {monitor: {heldAfter: 1s}}, "+readsStores+"}")
	s := own.space(t, "", "").withSet(unknownKind, replicas(1))
	_, err := s.CreateOwner(release, s.name, "shop", map[string]any{})
	require.NoError(t, err)
	s.admin(`kubectl patch helmrelease shop --subresource=status --type=merge -p "$1"`, `{"status":{"observedGeneration":1,
		"conditions":[{"type":"Ready","status":"True"}],"inventory":{"entries":[{"id":"`+s.name+`_db_example.com_Store","v":"v1"}]}}}`).succeeds()
	s.patchOwner(unknownKind, `{"spec":{"image":"example/db:2"},
		"metadata":{"labels":{"helm.toolkit.fluxcd.io/name":"shop","helm.toolkit.fluxcd.io/namespace":"`+s.name+`"}}}`)

	s.admin("stsguard explain helmrelease/shop -n $NS --strict").exits(1).says("StatefulSet "+s.name+"/db", "asks for example/db:2")
	s.admin("stsguard wait helmrelease/shop -n $NS --timeout=0s").exits(1).says("HelmRelease/shop: Progressing: Flux has applied", "Store/db: Pending")
	eventually(t, "the Event", func() bool {
		return strings.Contains(s.admin("kubectl describe helmrelease shop").Stdout, "OwnerNotApplied")
	})
}

func TestAScaleOfAnOwnerWarnsOfItsClaims(t *testing.T) {
	s := inParallel(t, "").withSet(derivedKind, replicas(2), func(set *appsv1.StatefulSet) {
		set.Spec.PersistentVolumeClaimRetentionPolicy = &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{WhenScaled: "Delete"}
		set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}, Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{"storage": resource.MustParse("1Gi")}},
		}}}
	}).patchOwner(derivedKind, `{"spec":{"replicas":2}}`)
	eventually(t, "the warning", func() bool {
		return strings.Contains(s.admin("kubectl scale depot db --replicas=1 --dry-run=server").Output(), "deletes 1 volume claim")
	})
}
