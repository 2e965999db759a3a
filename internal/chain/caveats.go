package chain

import (
	"cmp"
	"slices"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/owner"
)

// withCaveats adds to an Applied verdict what it cannot vouch for.
func (f *ownerFacts) withCaveats(verdict *Verdict) *Verdict {
	verdict.Caveats = f.caveats()
	verdict.briefCaveats = slices.Clone(verdict.Caveats)
	verdict.addCaveats("beside a success, it also reports ", f.owner.Outweighed)
	verdict.addCaveats("another workload of the owner is not done, and the owner reports ", f.complaintsOfSiblings())
	return verdict
}

func (v *Verdict) addCaveats(lead string, conditions []owner.Condition) {
	for _, condition := range conditions {
		v.Caveats = append(v.Caveats, lead+condition.String())
		v.briefCaveats = append(v.briefCaveats, lead+condition.Brief())
	}
}

func (f *ownerFacts) caveats() []string {
	var caveats []string
	if !f.hasChildren() {
		caveats = append(caveats, "it owns no workload that was found")
	}
	if guess := f.guessedDifference; guess != nil {
		note := cmp.Or(guess.Note, "that field may be about something else, or the operator may adjust it")
		caveats = append(caveats, guess.String()+"; "+note)
	}
	if path := f.changedInVain(); path != "" {
		caveats = append(caveats,
			finding.Name(path)+" was changed, and no workload takes that from it; another field may win over it")
	}
	// Only a record from before the last change shows what the owner asked for then.
	hasEarlierTies := f.record != nil && len(f.record.changes) > 1
	isWaiting := !f.options.Memory.started().IsZero()
	if isWaiting && f.hasChildren() && !f.lastChange.isTimeSure && !hasEarlierTies {
		caveats = append(caveats,
			"the guard has no record of its last change, so a removal that the operator has ignored would not show")
	}
	if f.record != nil && f.record.isTruncated {
		caveats = append(caveats,
			"its record has no room for all its workloads, so a removal that the operator has ignored may not show")
	}
	return caveats
}

// changedInVain returns an image or a quantity that the last change has set, and that is tied to no workload, or "".
// That is spec.image where an entry of the owner's spec.containers wins over it.
func (f *ownerFacts) changedInVain() string {
	if f.record == nil || len(f.workloads) == 0 || f.usesOnlyTemplates() {
		return ""
	}
	for _, path := range f.record.lastChange().Set {
		if f.owner.IsImageOrQuantity(path) && f.tiesOf(path) == nil {
			return path
		}
	}
	return ""
}
