package advice

import (
	"slices"
	"strings"
	"time"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

// Evidence is the objects around a set. Any of it may be absent.
type Evidence struct {
	// Its pods are all that have the set's name and an ordinal, whoever controls them.
	chain.Surroundings
	// HasAllPods means that a pod which is not among the pods does not exist.
	HasAllPods bool
	// Events are those on the set, and Warnings those on its pods and its owner.
	Events, Warnings []Event
	Revisions        []workload.Revision
	// ConfigMaps has the time at which the data of each last changed.
	ConfigMaps map[string]time.Time
	// Expandable says of each StorageClass that was read whether it lets a claim grow.
	Expandable map[string]bool

	Owner owner.Snapshot
	// Family and State are nil where the owner or its other sets are unknown.
	Family *owner.Family
	State  *chain.Standing
	// Guard is what the installed guard may read.
	Guard GuardRights
}

// Wants names the evidence that is worth reading. The pods always are.
type Wants struct{ Events, Revisions, Owner, Family, Autoscalers, Guard, InFull bool }

// GuardRights is what the guard may read around a set. Unless that is Known, it may or may not read the owner.
type GuardRights struct {
	Known, Owner bool
	// MissesOverrides is true where no webhook entry judges the overrides on the owner's kind.
	MissesOverrides bool
}

// HonoursOwnerOverride is true unless something is known to keep an override on the owner from counting.
func (g GuardRights) HonoursOwnerOverride() bool { return !g.MissesOverrides && (g.Owner || !g.Known) }

// SetOfPod returns the name of the set that a pod's name would belong to.
func SetOfPod(pod string) string { return pod[:max(strings.LastIndex(pod, "-"), 0)] }

// Controls reports whether a set is an object's controller. It goes by names where a tidied file has no UIDs.
func Controls(set, controller object.Ref) bool {
	sameUID := set.UID == "" || controller.UID == "" || set.UID == controller.UID
	return controller.IsSet() && controller.Name == set.Name && sameUID
}

// OwnPods leaves out the pods of other controllers.
func OwnPods(set object.Ref, pods []workload.Pod) []workload.Pod {
	return slices.DeleteFunc(slices.Clone(pods), func(pod workload.Pod) bool { return !Controls(set, pod.Controller) })
}

// DataChanged returns the latest write by a manager of a ConfigMap's data.
func DataChanged(configMap *object.Object) time.Time {
	return configMap.LastWrite(field.NewPath("data"), object.AnyManager)
}

// ScaleTarget returns the workload that an autoscaler aims at.
func ScaleTarget(autoscaler *object.Object) object.Ref {
	target := autoscaler.Get("spec", "scaleTargetRef")
	ref := object.Ref{APIVersion: target.Get("apiVersion").Text(), Kind: target.Get("kind").Text(), Namespace: autoscaler.Ref.Namespace, Name: target.Get("name").Text()}
	if ref.IsSet() {
		return ref.AsSet()
	}
	return ref
}
