package advice

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

// maxCommand leaves room for the rest of a warning. A command that was cut short would do something else.
const maxCommand = 110

func nameOf(set owner.Effect) string { return finding.Name(set.Ref.Name) }

func waitsBehindHeldChange(set owner.Effect) []finding.Finding {
	if set.Plan.Paused || !set.IsHeld() || !set.MayTouchTemplate() || set.MovesPartition() || replacesImage(set) {
		return nil
	}
	since := cmp.Or(set.TemplateWritten, set.Created).UTC().Format(time.RFC3339)
	return warning(finding.OwnerRolloutHeld, "this change will wait behind an earlier one: since %s that has reached %d of %d pods of StatefulSet %s, held by partition %d",
		since, set.Status.Updated, set.Plan.Replicas, nameOf(set), set.Plan.Partition)
}

// replacesImage is true of an update that gives the workload another image, and so takes the place of the change that waits.
func replacesImage(set owner.Effect) bool {
	return slices.ContainsFunc(set.After().All, func(asked owner.Binding) bool {
		before := set.Before.Of(asked.Setting)
		return asked.Setting.Type == workload.Image && asked.IsSure() && (before == nil || before.Asked != asked.Asked)
	})
}

func meetsFullPartition(set owner.Effect) []finding.Finding {
	waitsBehind := set.IsHeld() && !replacesImage(set)
	if !set.Plan.FullyHeld() || waitsBehind || !set.MayTouchTemplate() || set.MovesPartition() {
		return nil
	}
	check := Wait(set.Owner.Ref)
	if len(check)+len(set.Ref.Name) > maxCommand {
		check = "stsguard wait"
	}
	return warning(finding.OwnerPartitionFull, "pods change only if the operator lowers partition %d, which holds every pod of StatefulSet %s; check with: %s",
		set.Plan.Partition, nameOf(set), check)
}

func meetsPause(set owner.Effect) []finding.Finding {
	if !set.Plan.Paused || set.Plan.Replicas == 0 || !set.MayTouchTemplate() {
		return nil
	}
	return warning(finding.OwnerRolloutHeld, "this change reaches no pod of %s while that is paused", set.Title())
}

func meetsUnreadyPod(set owner.Effect) []finding.Finding {
	cause := workload.UnreadyBlock(set.Plan, set.Status)
	if cause == "" || !set.MayTouchTemplate() {
		return nil
	}
	return warning(finding.OwnerPodUnready, "StatefulSet %s is stuck on an unready pod, and this change will not replace it: %d of %d pods are ready, and %s",
		nameOf(set), set.Status.Ready, set.Status.Pods, cause)
}

// newCount returns the replicas that the update newly asks of the set. It is false where those are what the set has.
func newCount(set owner.Effect) (int, bool) {
	move := set.Moved(workload.Setting{Type: workload.Replicas})
	if move == nil || set.Before.Component.Scaling == config.SetPerReplica {
		return 0, false
	}
	count, err := strconv.Atoi(move.To)
	return count, err == nil && count != set.Plan.Replicas
}

func deletesClaims(set owner.Effect) []finding.Finding {
	if set.Plan.ClaimsLostWhenScaled == 0 {
		return nil
	}
	count, changes := newCount(set)
	if !changes || set.Before.Component.RefusesScale(int64(set.Plan.Replicas), int64(count)) {
		return nil
	}
	after := set.Plan
	after.Replicas = count
	for _, loss := range workload.ScaleLoss(set.Plan, after) {
		return warning(loss.Reason, "StatefulSet %s: %s", nameOf(set), loss.Message)
	}
	return nil
}

func asksTheImpossible(set owner.Effect) []finding.Finding {
	scaling := set.Before.Component.Scaling
	if scaling == "" {
		return nil
	}
	count, changes := newCount(set)
	switch {
	case changes && scaling == config.Fixed:
		return warning(finding.OwnerChangeUnsupported, "the operator cannot change the size of an existing pool, so %s stays at %d", set.Title(), set.Plan.Replicas)
	case changes && set.Before.Component.RefusesScale(int64(set.Plan.Replicas), int64(count)):
		return warning(finding.OwnerChangeUnsupported, "the operator cannot scale down: %s stays at %d, and no later change is applied until the count is back", set.Title(), set.Plan.Replicas)
	}
	return nil
}

// costsEveryPod is false where the operator is paused, which is the safe way.
func costsEveryPod(set owner.Effect) bool {
	return set.Owner.Profile.DeletesOnRefusal() && !set.After().Tree.Owner.Paused()
}

func changesStorage(set owner.Effect) []finding.Finding {
	const fixed = "the volumeClaimTemplates of StatefulSet %s cannot change"
	if move := set.MovedClass(); move != nil && costsEveryPod(set) {
		return warning(finding.OwnerStorageChange, "a new storage class makes the operator delete StatefulSet %s with all its pods, and the claims keep their class", nameOf(set))
	} else if move != nil {
		return warning(finding.OwnerStorageChange, fixed+", and a claim keeps its class, so %s does not reach the existing volumes", nameOf(set), finding.Name(move.Field.String()))
	}
	for _, claim := range set.Claims {
		move := set.Moved(workload.Setting{Type: workload.Storage, Key: claim.Name})
		if move == nil {
			continue
		}
		// Where the operator grows the claims, the template may lag behind them for good.
		grows, size := set.After().Tree.Owner.GrowsClaims, claim.Size
		if grows && move.From != "" {
			size = move.From
		}
		order, _ := field.CompareAmounts(move.To, size)
		switch {
		case order != 0 && costsEveryPod(set):
			return warning(finding.OwnerStorageChange, "a new size makes the operator delete StatefulSet %s with all its pods, and no claim grows; "+
				"instead: pause it, set the size, grow the claims, delete the set with --cascade=orphan, resume", nameOf(set))
		case order < 0:
			return warning(finding.OwnerStorageChange, "a volume cannot shrink from %s to %s, and "+fixed, finding.Name(size), move.To, nameOf(set))
		case order > 0 && !grows:
			return warning(finding.OwnerStorageChange, fixed+" from %s to %s; unless the operator grows the claims itself, stsguard explain shows how", nameOf(set), finding.Name(size), move.To)
		}
	}
	return nil
}

// deletesPods and leavesStorage are the two ranks of a change of storage: an outage, and a change that has no effect.
func deletesPods(set owner.Effect) []finding.Finding {
	if !set.Owner.Profile.DeletesOnRefusal() {
		return nil
	}
	return changesStorage(set)
}

func leavesStorage(set owner.Effect) []finding.Finding {
	if set.Owner.Profile.DeletesOnRefusal() {
		return nil
	}
	return changesStorage(set)
}
