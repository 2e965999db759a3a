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
	// MayBeUndone marks a value that the operator may have given the field itself, before a hand edit that was taken back.
	MayBeUndone bool
	// IsProtected means that enforce mode would have denied the edit.
	IsProtected bool
}

// HandEdits is the one rule for "a hand edit is in place". Of the fields that others hold, it leaves out those
// that are exempt, those that the operator holds under a new name, and those that have the operator's value again.
//
// Few workloads need their revisions or their autoscaler for that. Without revisions, an edit that was taken back is still listed.
func HandEdits(bindings *owner.Ties, exemptions config.Exemptions, revisions func() []workload.Revision, isAutoscaled func() bool) []HandEdit {
	w := bindings.Workload
	history := sync.OnceValue(func() *workload.History {
		return workload.NewHistory(w.HistoryLimit, revisions(), w.OperatorTemplateWritten)
	})

	var edits []HandEdit
	for _, edit := range w.Edits {
		if !MayBeByHand(bindings.Tree.Owner, w, edit, exemptions) {
			continue
		}
		binding := bindings.At(edit.Path)
		if binding.IsSure() && binding.IsMetBy(edit) {
			continue
		}

		found := HandEdit{Edit: edit}
		isContradicted := edit.IsDeclared || binding.IsSure()
		switch {
		case binding.IsSure():
			found.Asked = binding.Asked
		case !edit.IsDeclared && bindings.LacksQuantity(edit.Path):
			found.Asked, isContradicted = unset, true
		}
		if edit.ThroughScale && (!isContradicted && w.Plan.Replicas > 0 || isAutoscaled()) {
			continue
		}
		found.MayBeOperator = edit.HasOperatorLikeName && !isContradicted && !edit.IsRemoval()

		if edit.Path.Under("spec", "template") && !edit.IsDeclared && !edit.IsRemoval() {
			before, isKnown := history().Before(edit.Path, edit.Value)
			if isKnown && (!edit.HasOperatorLikeName && workload.DigestOf(before) == edit.Value || binding.Explains(edit, before)) {
				continue
			}
			found.MayBeUndone = !isKnown && !isContradicted && !edit.IsUndeclared && history().MayBeOperators(edit.Path, edit.Value)
		}
		found.IsProtected = edit.Rule != "" && !found.MayBeOperator && !found.MayBeUndone && (isContradicted || !edit.ThroughScale)
		edits = append(edits, found)
	}
	return edits
}

// MayBeByHand is false of an edit that is exempt, or whose manager also writes the owner's status and so is the operator.
func MayBeByHand(of owner.Owner, w *workload.Workload, edit workload.Edit, exemptions config.Exemptions) bool {
	return !exemptions.CoverManager(edit.Manager, w.Owner.Profile, edit.Path) && !slices.Contains(of.StatusWriters, edit.Manager)
}
