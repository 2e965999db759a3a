package workload

import (
	"cmp"
	"fmt"
	"slices"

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

	NotReady                 Reason = "WorkloadNotReady"
	DeploymentPaused         Reason = "DeploymentPaused"
	ProgressDeadlineExceeded Reason = "ProgressDeadlineExceeded"
)

// Blocker is one thing that keeps a rollout from being done.
type Blocker struct {
	Reason  Reason       `json:"reason"`
	Pods    []string     `json:"pods,omitempty"`
	Message string       `json:"message"`
	Next    finding.Step `json:"next"`
	// Inferred means that the pods were not read, so the blocker follows from the workload's status.
	Inferred bool `json:"inferred,omitempty"`
}

// situation is all that is known of one rollout.
type situation struct {
	*Workload
	Evidence
	census
}

// blockers lists what a StatefulSet's rollout waits on, with the causes before their effects.
func (s situation) blockers() []Blocker {
	switch {
	case s.Status.Terminating:
		return []Blocker{s.terminatingSet()}
	case s.Status.Lags():
		return []Blocker{s.unobservedGeneration()}
	case !s.Status.Describes():
		return nil
	}
	found := slices.Concat(
		s.stuckPods(), s.editedPods(), s.unreadyPods(), s.uncreatedPods(), s.terminatingPods(),
		s.usedUpMaxUnavailable(), s.waitingScaleDown(), s.heldPods(), s.undeletedPods(), s.unavailablePods(),
	)
	onlyPartition := len(found) == 1 && found[0].Reason == PartitionHolds
	rollsAbovePartition := onlyPartition && s.released.count+s.extra.count > 0
	if len(found) == 0 || rollsAbovePartition {
		found = append(found, s.underWay()...)
	}
	return found
}

func (s situation) underWay() []Blocker {
	message := "the controller is still at work"
	if !s.Plan.Rolls() && !s.Plan.isOnDelete() {
		message = "not every pod is on the template yet, and stsguard does not know how the strategy " +
			finding.Name(string(s.Plan.Strategy)) + " replaces them"
	}
	return s.blocker(UnderWay, s.released, message, "Wait for the rollout to finish.")
}

func (s situation) blocker(reason Reason, pods group, message, next string, commands ...string) []Blocker {
	names := pods.names()
	return []Blocker{{
		Reason: reason, Pods: names[:min(len(names), maxNamed)], Message: message,
		Next: finding.Step{Text: next, Commands: commands}, Inferred: !s.HasAllPods,
	}}
}

// onPod returns a kubectl command on the group's first pod, or one that lists the pods if they were not read.
func (s situation) onPod(verb string, pods group) string {
	if len(pods.members) == 0 {
		return text.Command("kubectl", "get", "pods", "-n", s.namespace(), "-L", appsv1.ControllerRevisionHashLabelKey)
	}
	return object.Kubectl(verb, "pod", s.sibling(pods.members[0].Name))
}

func (s situation) namespace() string { return cmp.Or(s.Ref.Namespace, "default") }

// sibling refers to another object in the workload's namespace.
func (s situation) sibling(name string) object.Ref {
	return object.Ref{Namespace: s.Ref.Namespace, Name: name}
}

func (s situation) describe() string { return object.Kubectl("describe", s.Kind.Singular(), s.Ref) }

// terminatingSet: the controller does nothing for a workload that is being deleted.
func (s situation) terminatingSet() Blocker {
	finalizers := cmp.Or(text.Fold(s.Finalizers, 120, finding.Name), "to be removed")
	message := "a workload that is being deleted does not roll; it waits for the finalizer " + finalizers
	next := "Find out why the finalizer's controller has not removed it. The workload can be made anew after that."
	return Blocker{Reason: Terminating, Message: message, Next: finding.Step{Text: next}}
}

// unobservedGeneration: until the controller has seen the spec, the status is that of an earlier spec.
func (s situation) unobservedGeneration() Blocker {
	message := fmt.Sprintf("the workload is at generation %d, and the controller has seen generation %d",
		s.Status.Generation, s.Status.ObservedGeneration)
	next := "This usually passes within a second. If it lasts, check that kube-controller-manager runs."
	return Blocker{Reason: GenerationNotObserved, Message: message, Next: finding.Step{Text: next}}
}
