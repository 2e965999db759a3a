package admission

import (
	"slices"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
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
	var bindings *owner.Ties
	var failure error
	if slices.ContainsFunc(edits.Protected(), ownerMayUndo) {
		bindings, failure = e.bindings(e.holdings, edits.Protected().Changes())
	}
	finder := chain.NewFinder(e.holdings, bindings, nil)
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

// ownerMayUndo reports whether the owner could show that a protected edit puts back what it asks for.
func ownerMayUndo(edit ownership.Edit) bool {
	_, isSetting := workload.SettingOf(edit.Path)
	return isSetting && edit.Rule != ownership.HeldRule
}

// bindings reads the owner, and its other workloads if they bear on the changes. After a failure it returns what is known without them.
func (w writer) bindings(holdings *ownership.Holdings, changes []field.Change) (*owner.Ties, error) {
	read, err := w.readOwner(w.owner)
	own := w.workloadOf(holdings, read.HasFieldFor)
	alone := owner.TieFieldsAlone(read, own)
	needsSiblings := func(change field.Change) bool {
		setting, isSetting := workload.SettingOf(change.Path)
		// Even a count that a profile names may be that of several workloads, as with shards.
		return isSetting && (alone.Location(setting).Basis != owner.Profiled || setting.Type == workload.Replicas)
	}
	if read.Presence != owner.Present || !slices.ContainsFunc(changes, needsSiblings) {
		return alone, err
	}

	siblings, err := w.siblings(w.owner)
	if siblings == nil {
		return alone, err
	}
	others := slices.DeleteFunc(slices.Clone(siblings), func(other *workload.Workload) bool {
		return other.Kind == own.Kind && other.Ref.Namespace == own.Ref.Namespace && other.Ref.Name == own.Ref.Name
	})
	return chain.TieFields(w.owner, read, append(others, own), workload.Unwatched(w.config.Catalog)).Of(own.Ref), nil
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
	revisions, err := e.revisions(e.workloadOf(e.holdings, workload.AllFields))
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
