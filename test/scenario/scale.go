package scenario

import (
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// Scale writes through /scale, which names no manager in its options.
func (w Writer) Scale(replicas int32) Result {
	s := w.scenario
	s.t.Helper()
	w.ByUserAgent = true
	kind := autoscalingv1.SchemeGroupVersion.WithKind("Scale")
	entries := managedfields.NewScaleHandler(s.Stored().ManagedFields, appsv1.SchemeGroupVersion,
		managedfields.ResourcePathMappings{appsv1.SchemeGroupVersion.String(): fieldpath.MakePathOrDie("spec", "replicas")})
	old := &autoscalingv1.Scale{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.stored.Namespace, Name: s.stored.Name, UID: s.stored.UID, ResourceVersion: s.stored.ResourceVersion},
		Spec:       autoscalingv1.ScaleSpec{Replicas: *s.stored.Spec.Replicas},
	}
	old.SetGroupVersionKind(kind)
	old.ManagedFields = must(entries.ToSubresource())(s.t)
	updated := old.DeepCopy()
	updated.Spec.Replicas = replicas
	updated = must(s.fieldManager(kind, "scale").Update(old, updated, w.Manager))(s.t).(*autoscalingv1.Scale)

	set := s.Stored()
	set.Spec.Replicas, set.ManagedFields = &replicas, must(entries.ToParent(updated.ManagedFields))(s.t)
	result := w.review("/validate", "scale", old, updated)
	if result.Denial == "" {
		s.store(set)
	}
	return result
}
