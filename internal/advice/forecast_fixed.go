package advice

import (
	"fmt"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

// fixedChange is an update of an owner that needs a change to an immutable field of a StatefulSet,
// such as serviceName or the size in a claim template. The API server refuses such a change.
type fixedChange struct {
	reason finding.Reason
	// what names the change, as in "a new size", and why says what stands in its way.
	what, why string
	// onRefusal is what the operator does after the refusal.
	onRefusal config.Refusal
}

// fixedChangeOf returns nil if no immutable field has to change, or the operator grows the claims itself.
func fixedChangeOf(effect owner.Effect) *fixedChange {
	for _, claim := range effect.Claims {
		move := effect.Moved(workload.Setting{Type: workload.Storage, Key: claim.Name})
		if move == nil {
			continue
		}
		// An operator that grows the claims may leave the template at its first size, so the owner's old size counts.
		from, after := claim.Size, effect.After().Tree.Owner
		if after.GrowsClaims && after.OnRefusal != config.DeletesPods && move.From != "" {
			from = move.From
		}
		if change := newSize(effect, from, move.To); change != nil {
			return change
		}
	}
	if moved := effect.MovedFixedField(); moved != nil {
		return newValue(effect.After(), *moved)
	}
	return nil
}

func newValue(after *owner.Ties, moved owner.FixedField) *fixedChange {
	name, title := finding.Name(moved.Field), after.Workload.Title()
	change := &fixedChange{
		reason: finding.OwnerChangeUnsupported, what: "a new " + name, onRefusal: after.Tree.Owner.OnRefusal,
		why: fmt.Sprintf("%s cannot change in %s", name, title),
	}
	if moved.IsOfStorage {
		const format = "the volumeClaimTemplates of %s cannot change, so %s does not reach the existing volumes"
		change.reason, change.why = finding.OwnerStorageChange, fmt.Sprintf(format, title, name)
	}
	return change
}

func newSize(effect owner.Effect, from, to string) *fixedChange {
	after := effect.After().Tree.Owner
	change := &fixedChange{reason: finding.OwnerStorageChange, what: "a new size", onRefusal: after.OnRefusal}
	if !after.MayDeletePodsOverSize() {
		change.onRefusal = config.KeepsPods
	}
	fixed := "the volumeClaimTemplates of StatefulSet " + nameOf(effect) + " cannot change"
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

// lostWith names what is lost when the operator deletes a StatefulSet.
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
	const format = "%s; to keep them, pause the operator before such a change, and then run stsguard explain"
	return warning(c.reason, format, deletes)
}

// risksPods warns of a fixedChange that may cause an outage.
func risksPods(effect owner.Effect) []finding.Finding {
	if change := fixedChangeOf(effect); change != nil && change.onRefusal != config.KeepsPods {
		return change.warning(effect.After())
	}
	return nil
}

// leavesFixedField warns of a fixedChange that will merely have no effect.
func leavesFixedField(effect owner.Effect) []finding.Finding {
	if change := fixedChangeOf(effect); change != nil && change.onRefusal == config.KeepsPods {
		return change.warning(effect.After())
	}
	return nil
}

// ForecastResume warns if an immutable field was changed in the owner while the operator was paused.
// The tree has the resumed owner.
func ForecastResume(tree *owner.Tree) []finding.Finding {
	var found []finding.Finding
	for _, atRisk := range podsAtRisk(tree) {
		one := newValue(atRisk, *atRisk.FixedDifference()).warning(atRisk)[0]
		one.Workload = atRisk.Workload.Ref
		found = append(found, one)
	}
	return merged(found)
}
