package workload

import (
	"cmp"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
)

// Reason is a blocker's code. docs/rollouts.md describes each.
type Reason string

// The reasons.
const (
	Terminating           Reason = "Terminating"
	GenerationNotObserved Reason = "GenerationNotObserved"
	PartitionHolds        Reason = "PartitionHolds"
	WaitsForDeletion      Reason = "OnDelete"
	StuckPod              Reason = "StuckPod"
	MaxUnavailable        Reason = "MaxUnavailable"
	ImagePull             Reason = "ImagePull"
	CrashLoop             Reason = "CrashLoop"
	Unschedulable         Reason = "Unschedulable"
	UnboundClaim          Reason = "UnboundClaim"
	VolumeFault           Reason = "VolumeFault"
	SchedulingGated       Reason = "SchedulingGated"
	PodEdited             Reason = "PodEdited"
	PodNameTaken          Reason = "PodNameTaken"
	PodNotReady           Reason = "PodNotReady"
	PodNotCreated         Reason = "PodNotCreated"
	PodTerminating        Reason = "PodTerminating"
	ScaleDownWaits        Reason = "ScaleDownWaits"
	PodNotAvailable       Reason = "PodNotAvailable"
	UnderWay              Reason = "UnderWay"
	PodOutdated           Reason = "PodOutdated"
	RolloutPaused         Reason = "RolloutPaused"
	VolumeInUse           Reason = "VolumeInUse"
	ResizePending         Reason = "ResizePending"
	ConfigNotLoaded       Reason = "ConfigNotLoaded"
)

// Blocker is one thing that keeps a rollout from being done.
type Blocker struct {
	Reason  Reason       `json:"reason"`
	Pods    []string     `json:"pods,omitempty"`
	Message string       `json:"message"`
	Next    finding.Step `json:"next"`
	// Inferred means that the pods were not read, and this follows from the set's status.
	Inferred bool `json:"inferred,omitempty"`
}

// situation is a rollout that is not done.
type situation struct {
	set
	census
}

// checks lists what a rollout can wait on, with the causes before their effects.
var checks = []func(situation) []Blocker{
	situation.stuckPods, situation.editedPods, situation.unreadyPods, situation.uncreatedPods, situation.terminatingPods,
	situation.usedUpMaxUnavailable, situation.waitingScaleDown, situation.heldPods, situation.undeletedPods, situation.unavailablePods,
}

func blockers(of set, c census) []Blocker {
	s := situation{of, c}
	switch {
	case s.Status.Terminating:
		return []Blocker{s.terminatingSet()}
	case s.Status.Lags():
		return []Blocker{s.unobservedGeneration()}
	case !s.Status.Describes():
		return nil
	}
	var found []Blocker
	for _, check := range checks {
		found = append(found, check(s)...)
	}
	if len(found) == 0 || len(found) == 1 && found[0].Reason == PartitionHolds && s.released.count+s.extra.count > 0 {
		found = append(found, s.blocker(UnderWay, s.released, s.atWork(), "Wait for the rollout to finish.")...)
	}
	return found
}

// atWork says no more of a strategy than is known.
func (s situation) atWork() string {
	if s.Plan.Rolls() || s.Plan.Strategy == appsv1.OnDeleteStatefulSetStrategyType {
		return "the controller is still at work"
	}
	return "not every pod is on the template yet, and stsguard does not know how the strategy " + finding.Name(string(s.Plan.Strategy)) + " replaces them"
}

func (s situation) blocker(reason Reason, pods group, message, next string, commands ...string) []Blocker {
	names := pods.names()
	return []Blocker{{
		Reason: reason, Pods: names[:min(len(names), maxNamed)], Message: message,
		Next: finding.Step{Text: next, Commands: commands}, Inferred: !s.HasAllPods,
	}}
}

// onPod returns a command on the group's first pod. If that is unknown, it lists the pods.
func (s situation) onPod(verb string, pods group) string {
	if len(pods.members) == 0 {
		return text.Command("kubectl", "get", "pods", "-n", cmp.Or(s.Ref.Namespace, "default"), "-L", appsv1.ControllerRevisionHashLabelKey)
	}
	return object.Kubectl(verb, "pod", object.Ref{Namespace: s.Ref.Namespace, Name: pods.members[0].Name})
}

// terminatingSet: the controller does nothing for a set that is being deleted.
func (s situation) terminatingSet() Blocker {
	return Blocker{
		Reason:  Terminating,
		Message: "a set that is being deleted does not roll; it waits for the finalizer " + cmp.Or(text.Fold(s.Finalizers, 120, finding.Name), "to be removed"),
		Next:    finding.Step{Text: "Find out why the finalizer's controller has not removed it. The set can be made anew once it is gone."},
	}
}

// unobservedGeneration: until the controller has seen the spec, the status speaks of an earlier one.
func (s situation) unobservedGeneration() Blocker {
	return Blocker{
		Reason:  GenerationNotObserved,
		Message: fmt.Sprintf("the set is at generation %d, and the controller has seen generation %d", s.Status.Generation, s.Status.ObservedGeneration),
		Next:    finding.Step{Text: "This usually passes within a second. If it lasts, check that kube-controller-manager runs."},
	}
}
