package workload

import (
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/kube/object"
)

// NameOfPodsWorkload returns the name of the workload of a kind that a pod would belong to, going by names alone.
// A set's pods are called NAME-ORDINAL, and a Deployment's ReplicaSets NAME-HASH.
func NameOfPodsWorkload(kind *Kind, pod string, controller object.Ref) string {
	withoutSuffix := func(name string) string { return name[:max(strings.LastIndex(name, "-"), 0)] }
	switch {
	case kind == StatefulSet:
		return withoutSuffix(pod)
	case kind == Deployment && controller.Kind == "ReplicaSet":
		return withoutSuffix(controller.Name)
	case kind == KindOf(controller):
		return controller.Name
	}
	return ""
}

// IsSame reports whether a reference is to this workload. It goes by names where a tidied file has no UIDs.
func IsSame(w, reference object.Ref) bool {
	hasSameNamespace := w.Namespace == "" || reference.Namespace == "" || w.Namespace == reference.Namespace
	return KindOf(reference) == KindOf(w) && reference.Name == w.Name && hasSameNamespace && w.MayHaveUIDOf(reference)
}

// OwnPods leaves out the pods of other controllers.
func OwnPods(w object.Ref, pods []Pod) []Pod {
	return slices.DeleteFunc(slices.Clone(pods), func(pod Pod) bool {
		if KindOf(w) == Deployment {
			return NameOfPodsWorkload(Deployment, pod.Name, pod.Controller) != w.Name
		}
		return !IsSame(w, pod.Controller)
	})
}
