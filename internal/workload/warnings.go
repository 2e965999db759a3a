package workload

import (
	"cmp"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
)

// Audience is who a rollout warning is for.
type Audience struct {
	Operator bool
	Guarded  bool
}

// Warnings says what may keep a template change from the pods: the write's own, or one that still waits.
func Warnings(write *object.Write, audience Audience) []finding.Finding {
	return cmp.Or(KindOf(write.Old.Ref), StatefulSet).warnings(write, audience)
}

func setWarnings(write *object.Write, audience Audience) []finding.Finding {
	plan, status := PlanOf(write.New), StatusOf(write.Old)
	holdsAChange := plan.Held() > 0 && status.Describes() && !status.Withdrawn()
	switch {
	case plan.Replicas == 0:
		return nil
	case !write.ChangesTemplate():
		return raisedPartition(PlanOf(write.Old), plan, status, audience)
	case holdsAChange && IsCurrent(write.New, write.Old.Get("status")):
		return withdrawal(plan, status, audience)
	case plan.FullyHeld():
		return held(plan, plan.Reach(), audience)
	case audience.Operator:
		return nil
	case plan.isOnDelete():
		return []finding.Finding{finding.New(finding.RolloutOnDelete, changeOnDelete)}
	}
	return append(held(plan, plan.Reach(), audience), mayWait(plan, status)...)
}

// strategyWarnings is for a paused Deployment, and for a DaemonSet under OnDelete.
func strategyWarnings(write *object.Write, audience Audience) []finding.Finding {
	spec := write.New.Get("spec")
	isOnDelete := spec.Get("updateStrategy", "type").Text() == string(appsv1.OnDeleteDaemonSetStrategyType)
	switch {
	case !write.ChangesTemplate():
	case spec.Get("paused").Text() == "true" && spec.Get("replicas").Int(1) > 0:
		found := finding.New(finding.RolloutHeld, changeWhilePaused)
		found.NoEvent = audience.Operator
		return []finding.Finding{found}
	case isOnDelete && !audience.Operator:
		return []finding.Finding{finding.New(finding.RolloutOnDelete, changeOnDelete)}
	}
	return nil
}

// held warns of a partition. The operator is warned only if the partition holds every pod.
func held(plan Plan, message string, audience Audience) []finding.Finding {
	switch {
	case plan.FullyHeld():
		if !audience.Guarded {
			message += "; lower the partition to release them"
		}
		found := finding.New(finding.RolloutHeld, message)
		found.NoEvent = audience.Operator // many operators stage a rollout this way
		return []finding.Finding{found}
	case plan.Held() > 0 && !audience.Operator:
		return []finding.Finding{finding.New(finding.RolloutPartial, message)}
	}
	return nil
}

// raisedPartition warns when the partition is raised over pods that still wait for a change. Those are the lowest.
func raisedPartition(before, after Plan, status Status, audience Audience) []finding.Finding {
	waiting := min(status.Pods, before.Replicas) - status.Updated
	holdsMore := after.Partition > before.Partition && after.Held() > before.Held()
	if !holdsMore || waiting <= before.Held() || !status.Describes() {
		return nil
	}
	return held(after, "the pending "+after.reaching(max(status.Updated, after.Replicas-after.Held())), audience)
}

// withdrawal is for a write that reverts a held change. It warns only if held pods have got that change.
func withdrawal(plan Plan, status Status, audience Audience) []finding.Finding {
	stranded := status.Pods - status.Current - (plan.Replicas - plan.Held())
	switch {
	case stranded > 0:
		pods := text.Count(stranded, "pod")
		return held(plan, fmt.Sprintf("%s, and %s among them got the change that this reverts", plan.Reach(), pods), audience)
	case audience.Operator, plan.FullyHeld():
		return nil
	}
	return mayWait(plan, status)
}

// mayWait warns of unready pods, where the controller may not roll past them.
func mayWait(plan Plan, status Status) []finding.Finding {
	var cause string
	switch unready := status.Pods - status.Ready; {
	case !plan.Rolls(), unready <= 0:
		return nil
	case plan.Ordered:
		cause = "podManagementPolicy is OrderedReady"
	case plan.MaxUnavailable > 0 && unready >= plan.MaxUnavailable:
		cause = fmt.Sprintf("unready pods use up maxUnavailable (%d)", plan.MaxUnavailable)
	default:
		return nil
	}
	const format = "the rollout may wait on unready pods: %d of %d ready, and %s"
	message := fmt.Sprintf(format, status.Ready, status.Pods, cause)
	return []finding.Finding{finding.New(finding.RolloutMayWait, message)}
}
