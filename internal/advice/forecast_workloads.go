package advice

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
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
	return slices.ContainsFunc(set.After().All, func(asked owner.Tie) bool {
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

// meetsUnreadyPod leaves out Parallel sets. Whether those replace an unready pod depends on the version of Kubernetes.
func meetsUnreadyPod(set owner.Effect) []finding.Finding {
	isStuck := set.Plan.Rolls() && set.Plan.Ordered && set.Status.Ready < set.Status.Pods
	if !isStuck || !set.MayTouchTemplate() {
		return nil
	}
	const format = "StatefulSet %s is stuck on an unready pod, and this change will not replace it: " +
		"%d of %d pods are ready, and podManagementPolicy is OrderedReady"
	return warning(finding.OwnerPodUnready, format, nameOf(set), set.Status.Ready, set.Status.Pods)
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

// mayDeleteClaims is for a change after which the operator decides how many pods or sets are left.
func mayDeleteClaims(set owner.Effect) []finding.Finding {
	withSet := set.Plan.ClaimsLostWithSet()
	switch {
	case withSet != "" && set.RemovesPart():
		return warning(finding.VolumeClaimsDeleted, "if the operator now deletes StatefulSet %s, %s go with it: whenDeleted is Delete", nameOf(set), withSet)
	case withSet != "" && set.LowersShards():
		return warning(finding.VolumeClaimsDeleted, "each shard's StatefulSet that the operator now deletes takes %s along: whenDeleted is Delete", withSet)
	case set.Plan.ClaimsLostWhenScaled > 0 && set.Plan.Replicas > 1 && set.RemovesCount() && !set.RemovesPart():
		const format = "if the operator's default is below %d, scaling StatefulSet %s down to it deletes volume claims: whenScaled is Delete"
		return warning(finding.VolumeClaimsDeleted, format, set.Plan.Replicas, nameOf(set))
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
