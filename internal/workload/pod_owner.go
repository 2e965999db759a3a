package workload

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/kube/object"
)

// Stem returns a pod's name without its ordinal or its random end.
func Stem(pod string) string { return cmp.Or(withoutSuffix(pod), pod) }

func withoutSuffix(name string) string { return name[:max(strings.LastIndex(name, "-"), 0)] }

// NameFor returns the name of the workload of this kind that a pod would belong to, going by names alone, or "".
// For a StatefulSet the pod's controller does not matter: any pod named db-0 is in the way of the set db.
func (k *Kind) NameFor(pod string, controller object.Ref) string {
	if !k.HasOrdinals && !k.controls(controller) {
		return ""
	}
	return k.nameIn(pod, controller.Name)
}

func (k *Kind) controls(controller object.Ref) bool {
	return controller.Kind == k.PodController && k.hasGroupOf(controller)
}

// OfPod returns the workload behind a pod's controller. It is false for a pod that has none.
func OfPod(pod, controller object.Ref) (object.Ref, bool) {
	for _, kind := range Kinds {
		if kind.controls(controller) {
			return kind.Ref(object.Ref{Namespace: pod.Namespace, Name: kind.NameFor(pod.Name, controller)}), true
		}
	}
	return object.Ref{}, false
}

// IsSame reports whether a reference is to this workload. It goes by names where a hand-written file has no UIDs.
func IsSame(w, reference object.Ref) bool {
	hasSameNamespace := w.Namespace == "" || reference.Namespace == "" || w.Namespace == reference.Namespace
	return KindOf(reference) == KindOf(w) && reference.Name == w.Name && hasSameNamespace && w.MayHaveUIDOf(reference)
}

// OwnPods leaves out the pods of other controllers.
func (w *Workload) OwnPods(pods []Pod) []Pod {
	return slices.DeleteFunc(slices.Clone(pods), func(pod Pod) bool {
		if w.Kind.PodController == w.Kind.Name {
			return !IsSame(w.Ref, pod.Controller)
		}
		return w.Kind.NameFor(pod.Name, pod.Controller) != w.Ref.Name
	})
}

// StrangersAmong returns the pods of another kind of controller. Orphans do not count, as a StatefulSet adopts them.
// Nor do the pods of an earlier workload of the same kind, which are being deleted.
func (w *Workload) StrangersAmong(pods []Pod) []Pod {
	isNoStranger := func(pod Pod) bool { return pod.Controller.Kind == "" || w.Kind.controls(pod.Controller) }
	return slices.DeleteFunc(slices.Clone(pods), isNoStranger)
}

// IsOnTemplate reports whether a pod is known to be of the present template. Only a StatefulSet's status tells.
func (w *Workload) IsOnTemplate(pod Pod) bool {
	return w.Status.Describes() && pod.Revision == w.Status.UpdateRevision && !pod.Terminating
}
