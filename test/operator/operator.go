// Package operator is a small real operator for DB.example.com. Like several
// database operators it keeps the partition at the replica count, steps it down
// for its own rollouts, and compares with its last write, not the live set.
package operator

import (
	"context"
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Name is the operator's ServiceAccount and manager name.
const Name = "db-operator"

// Profile is this operator's entry under the config's operators.
const Profile = `{owner: DB.example.com, lastAppliedAnnotation: example.com/last-applied, pause: [{field: spec.paused}],
  components: [{container: db, replicas: spec.replicas, image: spec.image, resources: spec.resources}]}`

const (
	lastApplied = "example.com/last-applied"
	rolling     = "example.com/rolling"
)

// Kind returns the owner's kind.
func Kind() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "DB"}
}

// Spec is a DB's spec.
type Spec struct {
	Replicas  int32                       `json:"replicas"`
	Image     string                      `json:"image"`
	Resources corev1.ResourceRequirements `json:"resources"`
	Paused    bool                        `json:"paused"`
	// PinReplicas has the operator put the replica count back when it changes.
	PinReplicas bool `json:"pinReplicas"`
	// KeepsPartition has it never step the partition down, like Nebula's operator 0.8.
	KeepsPartition bool `json:"keepsPartition"`
}

// AddTo adds the controller to a manager.
func AddTo(controllers manager.Manager) error {
	return builder.ControllerManagedBy(controllers).For(newDB()).Owns(&appsv1.StatefulSet{}).Complete(reconciler{controllers.GetClient()})
}

func newDB() *unstructured.Unstructured {
	db := &unstructured.Unstructured{}
	db.SetGroupVersionKind(Kind())
	return db
}

type reconciler struct{ client.Client }

func (r reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	return reconcile.Result{}, client.IgnoreNotFound(r.reconcile(ctx, request.NamespacedName))
}

func (r reconciler) reconcile(ctx context.Context, key client.ObjectKey) error {
	db := newDB()
	if err := r.Get(ctx, key, db); err != nil {
		return err
	}
	var content struct {
		Spec Spec `json:"spec"`
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(db.Object, &content); err != nil || content.Spec.Paused || db.GetDeletionTimestamp() != nil {
		return err
	}
	desired, live := StatefulSet(key.Namespace, key.Name, content.Spec), &appsv1.StatefulSet{}
	desired.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(db, Kind())}
	desired.Spec.UpdateStrategy.RollingUpdate.Partition = new(content.Spec.Replicas)
	if err := Declare(desired, lastApplied); err != nil {
		return err
	}
	switch err := r.Get(ctx, key, live); {
	case apierrors.IsNotFound(err):
		return r.Create(ctx, desired)
	case err != nil:
		return err
	case live.Annotations[lastApplied] != desired.Annotations[lastApplied]:
		live.Spec = desired.Spec
		metav1.SetMetaDataAnnotation(&live.ObjectMeta, lastApplied, desired.Annotations[lastApplied])
		if !content.Spec.KeepsPartition {
			metav1.SetMetaDataAnnotation(&live.ObjectMeta, rolling, "true")
		}
	case content.Spec.PinReplicas && *live.Spec.Replicas != content.Spec.Replicas:
		live.Spec.Replicas = desired.Spec.Replicas
	case !step(live):
		return nil
	}
	return r.Update(ctx, live)
}

// IsRolling reports whether the operator is in the middle of a rollout.
func IsRolling(set *appsv1.StatefulSet) bool { return set.Annotations[rolling] != "" }

// step releases one more pod once the last is ready, and closes the partition at the end.
func step(set *appsv1.StatefulSet) (changed bool) {
	if !IsRolling(set) || set.Spec.UpdateStrategy.RollingUpdate == nil {
		return false
	}
	replicas, partition, status := *set.Spec.Replicas, set.Spec.UpdateStrategy.RollingUpdate.Partition, set.Status
	if status.ObservedGeneration != set.Generation || status.ReadyReplicas != replicas || status.UpdatedReplicas < replicas-*partition {
		return false
	}
	*partition--
	if *partition < 0 {
		*partition = replicas
		delete(set.Annotations, rolling)
	}
	return true
}

// StatefulSet returns the set for a spec, with no owner and partition 0.
func StatefulSet(namespace, name string, spec Spec) *appsv1.StatefulSet {
	return &appsv1.StatefulSet{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "StatefulSet"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{"app": name}},
		Spec: appsv1.StatefulSetSpec{
			Replicas:            new(spec.Replicas),
			ServiceName:         name,
			Selector:            &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}},
			PodManagementPolicy: appsv1.ParallelPodManagement,
			UpdateStrategy: appsv1.StatefulSetUpdateStrategy{
				Type:          appsv1.RollingUpdateStatefulSetStrategyType,
				RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{Partition: new(int32(0))},
			},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": name}},
				Spec: corev1.PodSpec{
					NodeSelector: map[string]string{"kubernetes.io/os": "linux"},
					Containers: []corev1.Container{{
						Name: "db", Image: spec.Image, Resources: spec.Resources,
						Env: []corev1.EnvVar{{Name: "ROLE", Value: "member"}, {Name: "CLUSTER", Value: name}},
					}},
				},
			},
		},
	}
}

// Declare stores a set's spec in its last-applied annotation.
func Declare(set *appsv1.StatefulSet, annotation string) error {
	spec, err := json.Marshal(set.Spec)
	metav1.SetMetaDataAnnotation(&set.ObjectMeta, annotation, string(spec))
	return err
}
