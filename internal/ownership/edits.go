package ownership

import (
	"slices"

	"github.com/stsguard/stsguard/internal/field"
	"github.com/stsguard/stsguard/internal/object"
)

// Edits is what a write that is not the operator's does to a guarded set.
// Changes to the writer's own metadata are in neither list.
type Edits struct {
	Protected []field.Change
	// Drift is any other change to spec.
	Drift []field.Change
}

// Sort divides a write's changes. It leaves out the fields that skip accepts,
// other webhooks' changes, and declared values being restored.
func (h *Holdings) Sort(write *object.Write, manager object.Manager, skip func(field.Path) bool) Edits {
	var edits Edits
	for _, change := range write.Changes {
		switch {
		case skip(change.Path):
		case change.Reordered:
			if change.Path.Under("spec") {
				edits.Drift = append(edits.Drift, change)
			}
		case h.byAnotherWebhook(write, manager, change), h.Restores(change):
		case h.Protects(change.Path, manager.Name), h.takesAtomicParent(write, change.Path):
			edits.Protected = append(edits.Protected, change)
		case change.Path.Under("spec"):
			edits.Drift = append(edits.Drift, change)
		}
	}
	if entries := field.NewPath("metadata", "managedFields"); edits.Protected == nil && !skip(entries) && h.stripsOperator(write) {
		edits.Protected = []field.Change{{Path: entries, Old: write.Old.At(entries), New: write.New.At(entries)}}
	}
	return edits
}

// byAnotherWebhook relies on managedFields being computed before admission:
// what a mutating webhook changes afterwards keeps the holders it had.
func (h *Holdings) byAnotherWebhook(write *object.Write, manager object.Manager, change field.Change) bool {
	if write.Scale || !manager.Certain || h.IsOperator(manager.Name) || len(write.New.Managed) == 0 {
		return false
	}
	// Past ten entries, the server may fold the writer's own into ancient-changes at once.
	writer := func(name string) bool { return name == manager.Name || name == object.AncientChanges }
	anyone := func(string) bool { return true }
	switch {
	case write.New.HeldBy(change.Path, writer) && !change.Removed():
		return false
	case write.New.HeldBy(change.Path, anyone):
		return !change.Added() && write.New.HeldBy(change.Path, func(holder string) bool {
			return write.Old.HeldBy(change.Path, func(name string) bool { return name == holder })
		})
	}
	return !change.Removed() && !write.Old.HeldBy(change.Path, anyone) && !h.takesAtomicParent(write, change.Path)
}

// takesAtomicParent catches an atomic map that is newer than our schema: the
// API server hands the whole map to the writer, where an empty struct stays put.
func (h *Holdings) takesAtomicParent(write *object.Write, path field.Path) bool {
	for _, entry := range h.Set.Managed {
		if entry.IsStatus() || !h.IsOperator(entry.Manager) || !path.Under("spec") {
			continue
		}
		if parent := entry.Fields().WholeAncestor(path); parent != nil && !write.New.HeldBy(parent, h.IsOperator) {
			return true
		}
	}
	return false
}

// stripsOperator reports whether the operator's entries lose a field that the
// write leaves as it is.
func (h *Holdings) stripsOperator(write *object.Write) bool {
	for _, before := range h.Set.Managed {
		after := write.New.Counterpart(before)
		if before.IsStatus() || (after != nil && after.SameFields(before)) || !h.IsOperator(before.Manager) {
			continue
		}
		lost := before.Fields()
		if after != nil {
			lost = lost.Without(after.Fields())
		}
		var changed field.Set
		for _, change := range write.Changes {
			if !change.Reordered {
				changed.Insert(change.Path)
			}
		}
		if slices.ContainsFunc(lost.Leaves(), func(path field.Path) bool {
			return !changed.Holds(path) && changed.WholeAncestor(path) == nil && !lostToServer(write.New, after, path)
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
