package chain

import (
	"slices"
	"sync"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

// HandEdit is an edit that is still in place.
type HandEdit struct {
	workload.Edit
	// Asked is the owner's count, image or quantity, where it surely has one for the field.
	Asked string
	// MayBeOperator marks a manager that nothing shows to be other than the operator under a new name.
	MayBeOperator bool
	// MayBeUndone marks a value that may be the operator's own, put back after a hand edit.
	MayBeUndone bool
	// IsProtected means that enforce mode would have denied the edit.
	IsProtected bool
}

// HandEdits lists the hand edits that are in place. Of the fields that others hold, it leaves out those that are
// exempt, those that the operator holds under a new name, and those that have the operator's value again.
//
// Few workloads need the two functions called. Without revisions, an edit that was taken back is still listed.
func HandEdits(ties *owner.Ties, exemptions config.Exemptions,
	revisions func() []workload.Revision, isAutoscaled func() bool) []HandEdit {
	w := ties.Workload
	history := sync.OnceValue(func() *workload.History {
		return workload.NewHistory(w.HistoryLimit, revisions(), w.OperatorTemplateWritten)
	})

	var edits []HandEdit
	for _, edit := range w.Edits {
		if !MayBeByHand(ties.Tree.Owner, w, edit, exemptions) {
			continue
		}
		found, tie := HandEdit{Edit: edit}, ties.At(edit.Path)
		// An edit is contradicted if the owner or the last-applied annotation has another value.
		isContradicted := edit.IsDeclared
		switch {
		case tie.IsSure() && tie.IsMetBy(edit):
			continue
		case tie.IsSure():
			found.Asked, isContradicted = tie.Asked, true
		case !edit.IsDeclared && ties.LacksQuantity(edit.Path):
			found.Asked, isContradicted = unset, true
		}
		// Replicas that nobody holds count only if they are zero or contradicted, and no autoscaler may have set them.
		isUnprovenScale := edit.ThroughScale && !isContradicted
		if isUnprovenScale && w.Plan.Replicas > 0 {
			continue
		}
		if edit.ThroughScale && isAutoscaled() {
			continue
		}
		found.MayBeOperator = edit.HasOperatorLikeName && !isContradicted && !edit.IsRemoval()

		// Whoever takes an edit back still holds the field, so only the revisions tell that the edit is gone.
		if edit.Path.Under("spec", "template") && !edit.IsDeclared && !edit.IsRemoval() {
			before, isKnown := history().Before(edit.Path, edit.Value)
			if isKnown {
				isBack := !edit.HasOperatorLikeName && workload.DigestOf(before) == edit.Value
				if isBack || tie.Explains(edit, before) {
					continue
				}
			} else if !isContradicted && !edit.IsUndeclared {
				found.MayBeUndone = history().MayBeOperators(edit.Path, edit.Value)
			}
		}
		found.IsProtected = edit.Rule != "" && !found.MayBeOperator && !found.MayBeUndone && !isUnprovenScale
		edits = append(edits, found)
	}
	return edits
}

// MayBeByHand is false of an exempt edit. It is also false if the manager writes the owner's status, as operators do.
func MayBeByHand(of owner.Owner, w *workload.Workload, edit workload.Edit, exemptions config.Exemptions) bool {
	isExempt := exemptions.CoverManager(edit.Manager, w.Owner.Profile, edit.Path)
	return !isExempt && !slices.Contains(of.StatusWriters, edit.Manager)
}
