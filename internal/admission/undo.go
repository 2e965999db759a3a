package admission

import (
	"slices"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
)

// withoutUndos leaves out the edits that put back what the operator wants. It reads the owner only if that could
// turn a protected edit into an undo. The error is that of a lookup which might have shown all of them to be undos.
func (e handEdit) withoutUndos() (remaining ownership.Edits, err error) {
	edits := e.withRollback()
	var ties *owner.Ties
	if slices.ContainsFunc(edits.Protected(), ownerMayUndo) {
		ties, err = e.writer.ties(e.holdings, edits.Protected().Changes())
	}
	finder := chain.NewFinder(e.holdings, ties, nil)
	for _, edit := range edits {
		if !edit.Reordered && finder.IsUndo(edit.Change) {
			continue
		}
		remaining = append(remaining, edit)
		if edit.Rule != "" && !ownerMayUndo(edit) {
			err = nil // this edit is protected whatever the owner says
		}
	}
	return remaining, err
}

// ownerMayUndo reports whether the owner could show that a protected edit puts back what the owner asks for.
func ownerMayUndo(edit ownership.Edit) bool {
	_, isSetting := workload.SettingOf(edit.Path)
	return isSetting && edit.Rule != ownership.HeldRule
}

// ties finds the owner's fields behind a workload's settings. It reads the owner's other workloads
// only if they bear on the changes. With an error it returns what is known without the failed read.
func (w writer) ties(holdings *ownership.Holdings, changes []field.Change) (*owner.Ties, error) {
	r := w.review
	read, err := r.lookups.owner(w.owner)
	own := r.lookups.workloadOf(holdings, read.HasFieldFor)
	alone := owner.TieFieldsAlone(read, own)
	needsSiblings := func(change field.Change) bool {
		setting, isSetting := workload.SettingOf(change.Path)
		if !isSetting {
			return false
		}
		// Even a count that a profile names may be that of several workloads, as with shards.
		return alone.Location(setting).Basis != owner.Profiled || setting.Type == workload.Replicas
	}
	if read.Presence != owner.Present || !slices.ContainsFunc(changes, needsSiblings) {
		return alone, err
	}

	siblings, err := r.lookups.siblings(w.owner)
	if siblings == nil {
		return alone, err
	}
	others := slices.DeleteFunc(slices.Clone(siblings), func(other *workload.Workload) bool {
		return other.Kind == own.Kind && other.Ref.Namespace == own.Ref.Namespace && other.Ref.Name == own.Ref.Name
	})
	return chain.TieFields(w.owner, read, append(others, own), workload.Unwatched(r.config.Catalog)).Of(own.Ref), nil
}

// isFreeAddition is true of a field that the write adds to the template, and that no rule protects.
func isFreeAddition(edit ownership.Edit) bool {
	return edit.Rule == "" && edit.Added() && edit.Path.Under("spec", "template")
}

// withRollback protects the fields that a write adds by going back to one of the operator's earlier templates.
// For example, the operator drops an env entry, and kubectl rollout undo brings it back. A removal belongs to
// no field manager, so only the revisions show that the entry was the operator's.
func (e handEdit) withRollback() ownership.Edits {
	first := slices.IndexFunc(e.edits, isFreeAddition)
	if first < 0 {
		return e.edits
	}
	r := e.writer.review
	revisions, err := r.lookups.revisions(r.lookups.workloadOf(e.holdings, workload.AllFields))
	if err != nil || !chain.IsRollback(e.holdings, revisions, r.updated, e.edits[first].Path) {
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
