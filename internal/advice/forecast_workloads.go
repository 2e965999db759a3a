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

func nameOf(effect owner.Effect) string { return finding.Name(effect.Ref.Name) }

// isBehindHeldChange reports whether a partition holds an earlier change, which the update leaves in place.
// An update to a new image, as in a rollback, is taken to replace the earlier change.
func isBehindHeldChange(effect owner.Effect) bool {
	return effect.IsHeld() && !slices.ContainsFunc(effect.After().All, func(tie owner.Tie) bool {
		before := effect.Before.Of(tie.Setting)
		isNew := before == nil || before.Asked != tie.Asked
		return tie.Setting.Type == workload.Image && tie.IsSure() && isNew
	})
}

func waitsBehindHeldChange(effect owner.Effect) []finding.Finding {
	plan := effect.Plan
	if plan.Paused || !effect.MayTouchTemplate() || effect.MovesPartition() || !isBehindHeldChange(effect) {
		return nil
	}
	const format = "this change will wait behind an earlier one: " +
		"since %s that has reached %d of %d pods of StatefulSet %s, held by partition %d"
	since := cmp.Or(effect.TemplateWritten, effect.Created).UTC().Format(time.RFC3339)
	updated := effect.Status.Updated
	return warning(finding.OwnerRolloutHeld, format, since, updated, plan.Replicas, nameOf(effect), plan.Partition)
}

func meetsFullPartition(effect owner.Effect) []finding.Finding {
	if !effect.Plan.FullyHeld() || !effect.MayTouchTemplate() || effect.MovesPartition() || isBehindHeldChange(effect) {
		return nil
	}
	command := waitCommand(effect.Owner.Ref)
	if len(command)+len(effect.Ref.Name) > maxCommand {
		command = "stsguard wait"
	}
	const format = "pods change only if the operator lowers partition %d, which holds every pod of StatefulSet %s; " +
		"check with: %s"
	return warning(finding.OwnerPartitionFull, format, effect.Plan.Partition, nameOf(effect), command)
}

func meetsPause(effect owner.Effect) []finding.Finding {
	if !effect.Plan.Paused || effect.Plan.Replicas == 0 || !effect.MayTouchTemplate() {
		return nil
	}
	return warning(finding.OwnerRolloutHeld, "this change reaches no pod of %s while that is paused", effect.Title())
}

// meetsUnreadyPod leaves out podManagementPolicy Parallel, under which some Kubernetes versions replace an unready pod.
func meetsUnreadyPod(effect owner.Effect) []finding.Finding {
	isStuck := effect.Plan.Rolls() && effect.Plan.Ordered && effect.Status.Ready < effect.Status.Pods
	if !isStuck || !effect.MayTouchTemplate() {
		return nil
	}
	const format = "StatefulSet %s is stuck on an unready pod, and this change will not replace it: " +
		"%d of %d pods are ready, and podManagementPolicy is OrderedReady"
	return warning(finding.OwnerPodUnready, format, nameOf(effect), effect.Status.Ready, effect.Status.Pods)
}

// newCount returns the replicas that the update asks for, and whether the workload has to be scaled for that.
func newCount(effect owner.Effect) (int, bool) {
	move := effect.Moved(workload.Setting{Type: workload.Replicas})
	if move == nil || effect.Before.Component.Scaling == config.SetPerReplica {
		return 0, false
	}
	count, err := strconv.Atoi(move.To)
	return count, err == nil && count != effect.Plan.Replicas
}

// deletesClaims warns of a lower count under whenScaled: Delete.
func deletesClaims(effect owner.Effect) []finding.Finding {
	if effect.Plan.ClaimsLostWhenScaled == 0 {
		return nil
	}
	count, scales := newCount(effect)
	if !scales || effect.Before.Component.RefusesScale(int64(effect.Plan.Replicas), int64(count)) {
		return nil
	}
	after := effect.Plan
	after.Replicas = count
	for _, loss := range workload.ScaleLoss(effect.Plan, after) {
		return warning(loss.Reason, "StatefulSet %s: %s", nameOf(effect), loss.Message)
	}
	return nil
}

// mayDeleteClaims warns where a pool, a shard or a count is removed, and the operator decides which pods are left.
func mayDeleteClaims(effect owner.Effect) []finding.Finding {
	plan := effect.Plan
	switch claims := plan.ClaimsLostWithSet(); {
	case claims != "" && effect.RemovesPart():
		const format = "if the operator now deletes StatefulSet %s, %s go with it: whenDeleted is Delete"
		return warning(finding.VolumeClaimsDeleted, format, nameOf(effect), claims)
	case claims != "" && effect.LowersShards():
		const format = "each shard's StatefulSet that the operator now deletes takes %s along: whenDeleted is Delete"
		return warning(finding.VolumeClaimsDeleted, format, claims)
	case plan.ClaimsLostWhenScaled > 0 && plan.Replicas > 1 && effect.RemovesCount() && !effect.RemovesPart():
		const format = "if the operator's default is below %d, " +
			"scaling StatefulSet %s down to it deletes volume claims: whenScaled is Delete"
		return warning(finding.VolumeClaimsDeleted, format, plan.Replicas, nameOf(effect))
	}
	return nil
}

// asksTheImpossible warns of a count that the operator cannot scale to, as its profile says.
func asksTheImpossible(effect owner.Effect) []finding.Finding {
	component, replicas := effect.Before.Component, effect.Plan.Replicas
	if component.Scaling == "" {
		return nil
	}
	switch count, scales := newCount(effect); {
	case scales && component.Scaling == config.Fixed:
		const format = "the operator cannot change the size of an existing pool, so %s stays at %d"
		return warning(finding.OwnerChangeUnsupported, format, effect.Title(), replicas)
	case scales && component.RefusesScale(int64(replicas), int64(count)):
		const format = "the operator cannot scale down: " +
			"%s stays at %d, and no later change is applied until the count is back"
		return warning(finding.OwnerChangeUnsupported, format, effect.Title(), replicas)
	}
	return nil
}
