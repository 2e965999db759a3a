package chain

import (
	"fmt"
	"slices"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/ownership"
)

// HandPatches returns what people have changed in an owner that a tool deploys. It is nil for any other node.
func (n *Node) HandPatches() []owner.HandPatch {
	if n.judging == nil {
		return nil
	}
	return n.judging.handPatches()
}

// handPatches adds a removal from the record, as that leaves nothing in managedFields.
func (j *judging) handPatches() []owner.HandPatch {
	patches, change := j.owner.HandPatches, j.record.lastChange()
	if j.owner.IsDeployed() && change != nil && change.Removed != nil && ownership.IsByHand(change.Manager) {
		return append(slices.Clip(patches), owner.HandPatch{Manager: change.Manager, Fields: change.Removed})
	}
	return patches
}

func (j *judging) patchCaveats() []string {
	var caveats []string
	for _, patch := range j.handPatches() {
		caveats = append(caveats, fmt.Sprintf("%s has changed %s by hand, so it may not be what %s declares",
			finding.Name(patch.Manager), text.Fold(patch.Fields, 120, finding.Name), j.owner.ManagedBy))
	}
	return caveats
}
