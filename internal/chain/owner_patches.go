package chain

import (
	"fmt"
	"slices"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
)

// HandPatches returns what people have changed in an owner that a tool deploys. It is nil for any other node.
func (n *Node) HandPatches() []owner.HandPatch {
	if n.facts == nil {
		return nil
	}
	return n.facts.handPatches()
}

// handPatches adds a removal by hand from the record, since a removal leaves nothing in managedFields.
// A removal that takes back an earlier patch by hand does not count.
func (f *ownerFacts) handPatches() []owner.HandPatch {
	patches, change := f.owner.HandPatches, f.record.lastChange()
	if !f.owner.IsDeployed() || change == nil || change.Removed == nil || !ownership.IsByHand(change.Manager) {
		return patches
	}
	isTakenBack := func(earlier rolloutcheck.Change) bool {
		return ownership.IsByHand(earlier.Manager) && earlier.Overlaps(*change)
	}
	if slices.ContainsFunc(f.record.changes[1:], isTakenBack) {
		return patches
	}
	return append(slices.Clip(patches), owner.HandPatch{Manager: change.Manager, Fields: change.Removed})
}

func (f *ownerFacts) patchCaveats() []string {
	var caveats []string
	if origin := f.owner.ManagedBy; origin.SkippedBy != "" {
		caveats = append(caveats, fmt.Sprintf("it has %s, so %s does not update it", origin.SkippedBy, origin))
	}
	for _, patch := range f.handPatches() {
		caveats = append(caveats, fmt.Sprintf("%s has changed %s by hand, so it may not be what %s declares",
			finding.Name(patch.Manager), text.Fold(patch.Fields, 120, finding.Name), f.owner.ManagedBy))
	}
	return caveats
}
