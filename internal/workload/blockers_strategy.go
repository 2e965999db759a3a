package workload

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
)

func (s situation) isOutOfBudget() bool {
	return s.Plan.Rolls() && !s.Plan.Ordered && s.Plan.MaxUnavailable > 0 && s.released.count > 0 && s.stuck.count+s.unready.count >= s.Plan.MaxUnavailable
}

// usedUpMaxUnavailable: with that feature, a Parallel set replaces no pod while too many are unready.
func (s situation) usedUpMaxUnavailable() []Blocker {
	if !s.isOutOfBudget() {
		return nil
	}
	pods := group{s.stuck.count + s.unready.count, slices.Concat(s.stuck.members, s.unready.members)}
	return s.blocker(MaxUnavailable, pods, fmt.Sprintf("unready pods use up maxUnavailable (%d), so the change may not roll any further", s.Plan.MaxUnavailable),
		"The rollout goes on once fewer pods are unready.")
}

// waitingScaleDown: under OrderedReady, no pod is removed while another is unready.
func (s situation) waitingScaleDown() []Blocker {
	unready := s.stuck.count + s.unready.count
	if s.extra.count == 0 || !s.Plan.Ordered || unready+s.missing.count == 0 {
		return nil
	}
	return s.blocker(ScaleDownWaits, s.extra, fmt.Sprintf("the scale-down waits on an unready pod before it removes %s", s.extra),
		"The scale-down goes on once the pods that stay are ready.")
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
		return s.blocker(PartitionHolds, s.held, message, "Lower the partition to release the held pods:", s.openPartition())
	}
	return s.blocker(PartitionHolds, s.held, message,
		"The partition is the operator's to move. If the "+finding.Name(s.OwnerKind)+" has the change and the pods stay old, read the operator's log.")
}

// undeletedPods: under OnDelete, the controller replaces only the pods that someone deletes.
func (s situation) undeletedPods() []Blocker {
	if s.released.count == 0 || s.Plan.Strategy != appsv1.OnDeleteStatefulSetStrategyType {
		return nil
	}
	message := fmt.Sprintf("an earlier template stays in %s, as pods change only when deleted", s.released)
	if s.OwnerKind != "" && s.Budget != "" {
		return s.blocker(WaitsForDeletion, s.released, message+", and the PodDisruptionBudget "+finding.Name(s.Budget)+" allows no eviction though every pod is healthy",
			"An operator that rolls by evicting pods is refused each time, and no Event shows that. If yours does, let the budget allow one pod, in the place where it is defined:",
			object.Kubectl("describe", "poddisruptionbudget", object.Ref{Namespace: s.Ref.Namespace, Name: s.Budget}))
	}
	if s.OwnerKind != "" {
		return s.blocker(WaitsForDeletion, s.released, message, "Some operators delete the pods themselves, and others leave that to you. If they stay old, read its docs and its log.")
	}
	if s.stuck.count+s.unready.count+s.missing.count+s.leaving.count > 0 {
		return s.blocker(WaitsForDeletion, s.released, message, "Once the other pods are ready, delete the old ones, one at a time.")
	}
	return s.blocker(WaitsForDeletion, s.released, message, "Delete the old pods, one at a time, to have them replaced:", s.onPod("delete", s.released))
}

func (s situation) openPartition() string {
	return object.Kubectl("patch", "statefulset", s.Ref, "-p", `{"spec":{"updateStrategy":{"rollingUpdate":{"partition":0}}}}`)
}
