package admission

import (
	"slices"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/ownership"
)

// remainingEdits is a foreign writer's edits, without those that put back what the operator wants.
type remainingEdits struct {
	edits ownership.Edits
	// unsure is why a lookup failed that might have shown every protected edit to be an undo.
	unsure error
}

// withoutUndos reads the owner only if that could turn a protected edit into an undo.
func (e handEdit) withoutUndos() remainingEdits {
	edits := e.withRollback()
	ownerMayUndo := func(edit ownership.Edit) bool { return chain.OwnerMayDecide(e.holdings, edit.Path) }
	var reads chain.Reads
	var failure error
	if slices.ContainsFunc(edits.Protected(), ownerMayUndo) {
		reads, failure = e.readFamily(edits.Protected().Changes())
	}
	finder := chain.NewFinder(e.holdings, reads)
	remaining := remainingEdits{unsure: failure}
	for _, edit := range edits {
		if !edit.Reordered && finder.IsUndo(edit.Change) {
			continue
		}
		remaining.edits = append(remaining.edits, edit)
		if edit.Rule != "" && !ownerMayUndo(edit) {
			remaining.unsure = nil
		}
	}
	return remaining
}

// readFamily reads the owner, and its other workloads if they bear on the changes.
func (e handEdit) readFamily(changes []field.Change) (chain.Reads, error) {
	state, err := e.readOwner(e.owner)
	reads := chain.Reads{Owner: state}
	if err != nil {
		return reads, err
	}
	alone := chain.NewFinder(e.holdings, reads).Owner
	if !slices.ContainsFunc(changes, func(change field.Change) bool {
		setting, isSetting := owner.SettingOf(change.Path)
		return isSetting && alone.Derives(setting)
	}) {
		return reads, nil
	}
	siblings, err := e.siblings(e.owner)
	if siblings != nil {
		reads.Family = owner.NewFamily(e.owner, state, siblings)
	}
	return reads, err
}

// isFreeAddition is true of what anyone may add to the template, unless it is the operator's own that comes back.
func isFreeAddition(edit ownership.Edit) bool {
	return edit.Rule == "" && edit.Added() && edit.Path.Under("spec", "template")
}

// withRollback protects what a write adds by going back to a template from the operator's time.
// A removal belongs to no manager, so it may well be the operator that took those fields away.
func (e handEdit) withRollback() ownership.Edits {
	first := slices.IndexFunc(e.edits, isFreeAddition)
	if first < 0 {
		return e.edits
	}
	revisions, err := e.revisions(e.holdings.Set)
	if err != nil || !chain.IsRollback(e.holdings, revisions, e.updated, e.edits[first].Path) {
		return e.edits
	}
	edits := slices.Clone(e.edits)
	for i, edit := range edits {
		if isFreeAddition(edit) {
			edits[i].Rule = ownership.RollbackRule
		}
	}
	return edits
}
