package workload

import (
	"fmt"
	"slices"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// isOutOfBudget reports whether unready pods use up maxUnavailable while other pods wait to be replaced.
func (s situation) isOutOfBudget() bool {
	hasBudget := s.Plan.Rolls() && !s.Plan.Ordered && s.Plan.MaxUnavailable > 0
	return hasBudget && s.released.count > 0 && s.stuck.count+s.unready.count >= s.Plan.MaxUnavailable
}

// usedUpMaxUnavailable: with maxUnavailable, a Parallel set replaces no pod while too many are unready.
func (s situation) usedUpMaxUnavailable() []Blocker {
	if !s.isOutOfBudget() {
		return nil
	}
	pods := group{s.stuck.count + s.unready.count, slices.Concat(s.stuck.members, s.unready.members)}
	message := fmt.Sprintf("unready pods use up maxUnavailable (%d), so the change may not roll any further",
		s.Plan.MaxUnavailable)
	return s.blocker(MaxUnavailable, pods, message, "The rollout goes on once fewer pods are unready.")
}

// waitingScaleDown: under OrderedReady, no pod is removed while another is unready.
func (s situation) waitingScaleDown() []Blocker {
	unready := s.stuck.count + s.unready.count
	if s.extra.count == 0 || !s.Plan.Ordered || unready+s.missing.count == 0 {
		return nil
	}
	message := fmt.Sprintf("the scale-down waits on an unready pod before it removes %s", s.extra)
	return s.blocker(ScaleDownWaits, s.extra, message, "The scale-down goes on once the pods that stay are ready.")
}

// heldPods: the controller leaves the pods below the partition on whatever they run.
func (s situation) heldPods() []Blocker {
	if s.held.count == 0 {
		return nil
	}
	message := fmt.Sprintf("partition %d keeps %s on an earlier template", s.Plan.Partition, s.held)
	if s.Status.Withdrawn() {
		message = fmt.Sprintf("partition %d keeps %s on a template that was withdrawn", s.Plan.Partition, s.held)
	}
	if s.OwnerKind == "" {
		next := "Lower the partition to release the held pods:"
		return s.blocker(PartitionHolds, s.held, message, next, s.openPartition())
	}
	next := "The partition is the operator's to move. If the " + finding.Name(s.OwnerKind) +
		" has the change and the pods stay old, read the operator's log."
	return s.blocker(PartitionHolds, s.held, message, next)
}

// undeletedPods: under OnDelete, the controller replaces only the pods that someone deletes.
func (s situation) undeletedPods() []Blocker {
	if s.released.count == 0 || !s.Plan.isOnDelete() {
		return nil
	}
	message := fmt.Sprintf("an earlier template stays in %s, as pods change only when deleted", s.released)
	var next string
	var commands []string
	switch {
	case s.OwnerKind != "" && s.Budget != "":
		message += ", and the PodDisruptionBudget " + finding.Name(s.Budget) +
			" allows no eviction though every pod is healthy"
		next = "An operator that rolls by evicting pods is refused each time, and no Event shows that. " +
			"If yours does, let the budget allow one pod, in the place where it is defined:"
		commands = append(commands, object.Kubectl("describe", "poddisruptionbudget", s.sibling(s.Budget)))
	case s.OwnerKind != "":
		next = "Some operators delete the pods themselves, and others leave that to you. " +
			"If they stay old, read its docs and its log."
	case s.stuck.count+s.unready.count+s.missing.count+s.leaving.count > 0:
		next = "Once the other pods are ready, delete the old ones, one at a time."
	default:
		next = "Delete the old pods, one at a time, to have them replaced:"
		commands = append(commands, s.onPod("delete", s.released))
	}
	return s.blocker(WaitsForDeletion, s.released, message, next, commands...)
}

func (s situation) openPartition() string {
	const patch = `{"spec":{"updateStrategy":{"rollingUpdate":{"partition":0}}}}`
	return object.Kubectl("patch", "statefulset", s.Ref, "-p", patch)
}
