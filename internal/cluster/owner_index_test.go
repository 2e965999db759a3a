package cluster

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/stsguard/stsguard/internal/admission"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
)

type scriptedSets struct {
	listed []appsv1.StatefulSet
	events *watch.FakeWatcher
}

func (s *scriptedSets) List(context.Context, metav1.ListOptions) (*appsv1.StatefulSetList, error) {
	return &appsv1.StatefulSetList{Items: s.listed}, nil
}

func (s *scriptedSets) Watch(context.Context, metav1.ListOptions) (watch.Interface, error) {
	return s.events, nil
}

func setOf(owner, namespace, name string) *appsv1.StatefulSet {
	return &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{"owner": owner}},
	}
}

func summariseByLabel(item runtime.Object) *admission.Summary {
	set := item.(*appsv1.StatefulSet)
	owner := &config.OwnerRef{Ref: object.Ref{Name: set.Labels["owner"]}, Profile: &config.Profile{}}
	read := &workload.Workload{}
	read.Ref.Namespace, read.Owner = set.Namespace, owner
	return &admission.Summary{Workload: read}
}

func TestTheIndexHasExactlyTheOwnersThatWorkloadsName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := &scriptedSets{}
		mirror := newWorkloadMirror(NewMirror(source, summariseByLabel), func(*admission.Summary) {})
		listAndWatch := func(sets ...appsv1.StatefulSet) (stop func()) {
			source.listed, source.events = sets, watch.NewFake()
			ctx, cancel := context.WithCancel(t.Context())
			go func() { _ = mirror.Sync(ctx) }() // it ends with ctx
			return cancel
		}
		requireOwners := func(namespace string, want ...string) {
			t.Helper()
			synctest.Wait()
			var names []string
			for _, owner := range mirror.owners.in(namespace) {
				names = append(names, owner.Ref.Name)
			}
			require.ElementsMatch(t, want, names)
		}

		stop := listAndWatch(*setOf("a", "db", "a-0"), *setOf("a", "db", "a-1"), *setOf("b", "other", "b-0"))
		requireOwners("db", "a")
		requireOwners("other", "b")

		source.events.Modify(setOf("c", "db", "a-0"))
		requireOwners("db", "a", "c")

		source.events.Delete(setOf("renamed at the last moment", "db", "a-1"))
		requireOwners("db", "c")

		stop()
		synctest.Wait()
		defer listAndWatch(*setOf("c", "db", "a-0"), *setOf("d", "db", "d-0"))()
		requireOwners("db", "c", "d")
		requireOwners("other")
	})
}
