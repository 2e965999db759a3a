package ownership

import (
	"slices"
	"sync"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// stripsOperator reports whether the operator's entries lose a field that the
// write leaves as it is.
func (h *Holdings) stripsOperator(write *object.Write) bool {
	changed := sync.OnceValue(func() *field.Set {
		paths := &field.Set{}
		for _, change := range write.Changes {
			if !change.Reordered {
				paths.Insert(change.Path)
			}
		}
		return paths
	})
	for _, before := range h.Object.Managed {
		after := write.New.Counterpart(before)
		if before.IsStatus() || (after != nil && after.SameFields(before)) || !h.IsOperator(before.Manager) {
			continue
		}
		// A scale to the present count leaves the operator two entries, and the API server drops the first on the next write.
		if h.Object.Counterpart(before) != before {
			continue
		}
		lost := before.Fields()
		for _, kept := range write.New.Managed {
			if !kept.IsStatus() && h.IsOperator(kept.Manager) {
				lost = lost.Without(kept.Fields())
			}
		}
		if slices.ContainsFunc(lost.Leaves(), func(path field.Path) bool {
			return !changed().Holds(path) && changed().WholeAncestor(path) == nil && !lostToServer(write.New, after, path)
		}) {
			return true
		}
	}
	return false
}

// lostToServer is true where the API server itself rewrote the entry: it folds
// the oldest of more than ten, and collapses fields that have become atomic.
func lostToServer(set *object.Object, after *object.Entry, path field.Path) bool {
	return set.At(path) == nil ||
		after != nil && after.Fields().WholeAncestor(path) != nil ||
		set.HeldBy(path, func(manager string) bool { return manager == object.AncientChanges })
}
