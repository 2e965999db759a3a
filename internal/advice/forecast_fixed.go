package advice

import (
	"fmt"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

// fixedChange is an update of an owner that calls for a change to a field of a StatefulSet that cannot change.
type fixedChange struct {
	reason finding.Reason
	// what names the change, as in "a new size", and why says what stands in its way.
	what, why string
	// onRefusal is what the operator does about it.
	onRefusal config.Refusal
}

// fixedChangeOf returns nil for an update that leaves those fields alone, and for a size that the operator grows the claims to.
func fixedChangeOf(set owner.Effect) *fixedChange {
	for _, claim := range set.Claims {
		move := set.Moved(workload.Setting{Type: workload.Storage, Key: claim.Name})
		if move == nil {
			continue
		}
		// Where the operator grows the claims, the template may lag behind them for good.
		from := claim.Size
		if after := set.After().Tree.Owner; after.GrowsClaims && after.OnRefusal != config.DeletesPods && move.From != "" {
			from = move.From
		}
		if change := resized(set, from, move.To); change != nil {
			return change
		}
	}
	if moved := set.MovedFixedField(); moved != nil {
		return movedField(set.After(), *moved)
	}
	return nil
}

func movedField(after *owner.Ties, moved owner.FixedField) *fixedChange {
	name, set := finding.Name(moved.Field), after.Workload.Title()
	change := &fixedChange{
		reason: finding.OwnerChangeUnsupported, what: "a new " + name, onRefusal: after.Tree.Owner.OnRefusal,
		why: fmt.Sprintf("%s cannot change in %s", name, set),
	}
	if moved.IsOfStorage {
		change.reason = finding.OwnerStorageChange
		change.why = fmt.Sprintf("the volumeClaimTemplates of %s cannot change, so %s does not reach the existing volumes", set, name)
	}
	return change
}

func resized(set owner.Effect, from, to string) *fixedChange {
	after := set.After().Tree.Owner
	change := &fixedChange{reason: finding.OwnerStorageChange, what: "a new size", onRefusal: after.OnRefusal}
	if !after.MayDeletePodsOverSize() {
		change.onRefusal = config.KeepsPods
	}
	fixed := "the volumeClaimTemplates of StatefulSet " + nameOf(set) + " cannot change"
	switch order, _ := field.CompareAmounts(to, from); {
	case order < 0:
		change.why = fmt.Sprintf("a volume cannot shrink from %s to %s, and %s", finding.Name(from), to, fixed)
	case order == 0, after.GrowsClaims && change.onRefusal == config.KeepsPods:
		return nil
	default:
		change.why = fmt.Sprintf("%s from %s to %s", fixed, finding.Name(from), to)
	}
	return change
}

// lostWith names what goes when the operator deletes a set.
func lostWith(plan workload.Plan) string {
	if claims := plan.ClaimsLostWithSet(); claims != "" {
		return "all its pods and " + claims
	}
	return "all its pods"
}

func (c *fixedChange) warning(after *owner.Ties) []finding.Finding {
	lost := lostWith(after.Workload.Plan)
	deletes := fmt.Sprintf("%s makes the operator delete %s with %s", c.what, after.Workload.Title(), lost)
	switch {
	case c.onRefusal == config.KeepsPods:
		return warning(c.reason, "%s; stsguard explain shows what can be done", c.why)
	case c.onRefusal == config.MayDeletePods:
		return warning(c.reason, "%s; some operators then delete it with %s, so check the operator's docs", c.why, lost)
	case after.Tree.Owner.Paused():
		return warning(c.reason, "once it is resumed, %s; run stsguard explain before you resume it", deletes)
	}
	return warning(c.reason, "%s; to keep them, pause the operator before such a change, and then run stsguard explain", deletes)
}

// risksPods and leavesFixedField are the two ranks of such a change: an outage, and a change that has no effect.
func risksPods(set owner.Effect) []finding.Finding {
	if change := fixedChangeOf(set); change != nil && change.onRefusal != config.KeepsPods {
		return change.warning(set.After())
	}
	return nil
}

func leavesFixedField(set owner.Effect) []finding.Finding {
	if change := fixedChangeOf(set); change != nil && change.onRefusal == config.KeepsPods {
		return change.warning(set.After())
	}
	return nil
}

// ForecastResume warns if the operator will find such a change that was made during its pause. The tree has the resumed owner.
func ForecastResume(tree *owner.Tree) []finding.Finding {
	var found []finding.Finding
	for _, set := range podsAtRisk(tree) {
		one := movedField(set, *set.FixedDifference()).warning(set)[0]
		one.Workload = set.Workload.Ref
		found = append(found, one)
	}
	if found == nil {
		return nil
	}
	return []finding.Finding{merged(found)}
}
