package e2e

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/stsguard/stsguard/test/harness"
	"github.com/stsguard/stsguard/test/operator"
)

// runController reconciles each object of a kind in this namespace, again and again.
func (s *space) runController(identity *harness.Client, kind client.Object, every time.Duration, write func(context.Context, client.Client) error) {
	s.t.Helper()
	stop, err := s.RunManager(identity.Config, s.name, func(controllers manager.Manager) error {
		return builder.ControllerManagedBy(controllers).For(kind).
			WithEventFilter(predicate.GenerationChangedPredicate{}).WithOptions(controller.Options{MaxConcurrentReconciles: 4}).
			Complete(reconcile.Func(func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
				// A write that is cancelled midway reaches the shared guard as half a review, and counts as FailedOpen.
				return reconcile.Result{RequeueAfter: every}, write(context.WithoutCancel(ctx), controllers.GetClient())
			}))
	})
	require.NoError(s.t, err)
	s.t.Cleanup(stop)
}

// The EMQX operator's pattern: an update from a cached copy, racing
// status writes.
func TestAControllerRacingStatusWritesIsToldItIsHarmless(t *testing.T) {
	s := inParallel(t, "").withSet(unknownKind).keepBusy()
	owner := &unstructured.Unstructured{}
	owner.SetGroupVersionKind(harness.KindOf(unknownKind).WithVersion("v1"))
	identity := s.account("manager", harness.Rule("example.com", "stores,stores/status", "*")).Named(operator.Name)
	s.runController(identity, owner, 100*time.Millisecond, func(ctx context.Context, cached client.Client) error {
		var set appsv1.StatefulSet
		if err := cached.Get(ctx, client.ObjectKey{Namespace: s.name, Name: "db"}, &set); err != nil {
			return err
		}
		time.Sleep(60 * time.Millisecond) // the rest of a reconcile
		set.Labels["round"] = rand.Text()
		return cached.Update(ctx, &set)
	})
	eventually(t, "the diagnosis", func() bool { return strings.Contains(s.logged(), "ConflictStatusOnly") })
	eventually(t, "more conflicts than make a loop", func() bool { return strings.Count(s.logged(), "ConflictStatusOnly") > 8 })
	s.flushEvents()
	require.Empty(t, s.events(""), "the writer succeeds between its conflicts")
	require.NotContains(t, s.logged(), "ConflictOther")
}

// rewriteSecret is the Fluent Bit operator's pattern: every config renders into one Secret, in varying order.
func (s *space) rewriteSecret(identity *harness.Client) {
	s.runController(identity, &corev1.ConfigMap{}, 20*time.Millisecond, func(ctx context.Context, cached client.Client) error {
		var secret corev1.Secret
		if err := cached.Get(ctx, client.ObjectKey{Namespace: s.name, Name: "fluent-bit-config"}, &secret); err != nil {
			return err
		}
		time.Sleep(20 * time.Millisecond) // rendering
		secret.Data["fluent-bit.conf"] = []byte(rand.Text())
		return cached.Update(ctx, &secret)
	})
}

// podIdentities creates the Secret and its configs, and returns a pod-bound token for each of the operator's pods.
func (s *space) podIdentities(configs, pods int) []*harness.Client {
	s.t.Helper()
	s.account("fluent", harness.Rule("", "secrets,configmaps", "*"))
	s.admin(`kubectl create secret generic fluent-bit-config --from-literal=fluent-bit.conf=x --field-manager=manager &&
		for i in $(seq $1); do kubectl create configmap config-$i; done`, fmt.Sprint(configs)).succeeds()
	var identities []*harness.Client
	for i := range pods {
		pod, err := s.Admin.CoreV1().Pods(s.name).Create(s.t.Context(), &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("fluent-", i)},
			Spec:       corev1.PodSpec{ServiceAccountName: "fluent", Containers: []corev1.Container{{Name: "manager", Image: "example/operator:1"}}},
		}, metav1.CreateOptions{})
		require.NoError(s.t, err)
		identity, err := s.Token(s.name, "fluent", pod)
		require.NoError(s.t, err)
		identities = append(identities, identity.Named("manager"))
	}
	return identities
}

func TestSeveralKeysRewritingOneSecret(t *testing.T) {
	t.Parallel()
	s := shared.space(t, "secrets-keys", "")
	s.rewriteSecret(s.podIdentities(3, 1)[0])
	event := s.awaitEvent("ConflictLoop")
	require.Contains(t, event.Message, "your own earlier write")
	require.Equal(t, "Secret", event.InvolvedObject.Kind)
	require.NotContains(t, s.logged(), "ConflictOther")
}

func TestTwoReplicasRewritingOneSecret(t *testing.T) {
	t.Parallel()
	s := shared.space(t, "secrets-pods", "")
	for _, identity := range s.podIdentities(1, 2) {
		s.rewriteSecret(identity)
	}
	eventually(t, "the diagnosis", func() bool {
		return strings.Contains(s.logged(), "leader election is probably off: pods fluent-0 and fluent-1")
	})
	s.awaitEvent("ConflictLoop")
}
