package admission

import (
	"fmt"
	"slices"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
)

// sorted is a foreign writer's edits, with the undos set apart.
type sorted struct {
	edits ownership.Edits
	// unsure is why a lookup failed that might have made an undo of every protected edit.
	unsure error
	// ownerMayUndo is true if the owner could make an undo of a protected edit.
	ownerMayUndo bool
	finder       *chain.Finder
}

// sortings keeps a request's edits as they were last sorted. Later rounds of lookups are mostly about something else.
type sortings struct {
	basis sortingBasis
	last  *sorted
}

type sortingBasis struct {
	owner     *Lookup[owner.Snapshot]
	siblings  *Lookup[[]owner.Outline]
	revisions *Lookup[[]workload.Revision]
}

// withoutUndos looks up only what could turn a protected edit into an undo, or an addition into a rollback.
func (e handEdit) withoutUndos(facts Facts) (sorted, error) {
	basis := sortingBasis{facts.Owner, facts.Siblings, facts.Revisions}
	if e.sortings.last == nil || e.sortings.basis != basis {
		result, err := e.sort(facts)
		if err != nil {
			return sorted{}, err
		}
		*e.sortings = sortings{basis, &result}
	}
	return *e.sortings.last, nil
}

func (e handEdit) sort(facts Facts) (sorted, error) {
	if facts.Owner == nil && facts.Revisions == nil {
		// With nothing looked up, a finder would add no need.
		if needs := e.undoNeeds(nil, e.edits, facts); needs != nil {
			return sorted{}, needs
		}
	}
	finder := chain.NewFinder(e.holdings, e.lookups(facts))
	edits := e.withRollback(facts)
	if needs := e.undoNeeds(finder, edits, facts); needs != nil {
		return sorted{}, needs
	}
	result := sorted{finder: finder}
	for _, edit := range edits {
		if edit.Reordered || !finder.IsUndo(edit.Change) {
			result.edits = append(result.edits, edit)
		}
	}
	isCertain := false
	for _, edit := range result.edits.Protected() {
		result.unsure = nil
		if chain.OwnerMayDecide(e.holdings, edit.Path) {
			result.ownerMayUndo, result.unsure = true, failedLookup(facts)
		}
		isCertain = isCertain || result.unsure == nil
	}
	if isCertain {
		result.unsure = nil
	}
	return result, nil
}

func (e handEdit) lookups(facts Facts) chain.Reads {
	lookups := chain.Reads{Owner: e.snapshot(facts)}
	if facts.Siblings != nil && facts.Siblings.Value != nil {
		lookups.Family = owner.NewFamily(e.owner, lookups.Owner, facts.Siblings.Value)
	}
	return lookups
}

// isFreeAddition is true of what anyone may add to the template, unless it is the operator's own that comes back.
func isFreeAddition(edit ownership.Edit) bool {
	return edit.Rule == "" && edit.Added() && edit.Path.Under("spec", "template")
}

// withRollback protects what a write adds by going back to a template from the operator's time.
// A removal belongs to no manager, so it may well be the operator that took those fields away.
func (e handEdit) withRollback(facts Facts) ownership.Edits {
	first := slices.IndexFunc(e.edits, isFreeAddition)
	if first < 0 || facts.Revisions == nil || !chain.IsRollback(e.holdings, facts.Revisions.Value, e.write.New, e.edits[first].Path) {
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

func (e handEdit) undoNeeds(finder *chain.Finder, edits ownership.Edits, facts Facts) *Needs {
	needs := Needs{Of: e.owner}
	for _, edit := range edits.Protected() {
		needs.Owner = needs.Owner || facts.Owner == nil && chain.OwnerMayDecide(e.holdings, edit.Path)
		if setting, isSetting := owner.SettingOf(edit.Path); isSetting && facts.Owner != nil && facts.Siblings == nil {
			needs.Siblings = needs.Siblings || finder.Owner.Derives(setting)
		}
	}
	if facts.Revisions == nil && slices.ContainsFunc(edits, isFreeAddition) {
		needs.RevisionsOf = e.holdings.Set
	}
	if !needs.Owner && !needs.Siblings && needs.RevisionsOf == nil {
		return nil
	}
	return &needs
}

func failedLookup(facts Facts) error {
	switch {
	case facts.Owner.Err != nil:
		return fmt.Errorf("reading the owner: %w", facts.Owner.Err)
	case facts.Siblings != nil && facts.Siblings.Err != nil:
		return fmt.Errorf("reading the owner's StatefulSets: %w", facts.Siblings.Err)
	}
	return nil
}
