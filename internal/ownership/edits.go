package ownership

import (
	"slices"
	"sync"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// Edit is a change to a guarded workload that is not the operator's.
type Edit struct {
	field.Change
	// Rule names what protects the field. It is empty for drift: any other change to spec.
	Rule string
}

// Edits are those of one write. Changes to labels and annotations that nothing protects are not among them.
type Edits []Edit

// Protected returns the edits of protected fields.
func (e Edits) Protected() Edits {
	return slices.DeleteFunc(slices.Clone(e), func(edit Edit) bool { return edit.Rule == "" })
}

// Drift returns the other edits.
func (e Edits) Drift() Edits {
	return slices.DeleteFunc(slices.Clone(e), func(edit Edit) bool { return edit.Rule != "" })
}

// Changes returns the edits without their rules.
func (e Edits) Changes() []field.Change {
	changes := make([]field.Change, len(e))
	for i, edit := range e {
		changes[i] = edit.Change
	}
	return changes
}

// Rules lists the rules that fired, each once.
func (e Edits) Rules() []string {
	var rules []string
	for _, edit := range e {
		if edit.Rule != "" && !slices.Contains(rules, edit.Rule) {
			rules = append(rules, edit.Rule)
		}
	}
	return rules
}

// Exempt reports whether the writer may change a field freely.
type Exempt func(field.Path) bool

// ruleFor returns the rule that protects a changed field, or "". A list that is only reordered is not protected.
// isEdit is false for metadata that no rule protects, which is the writer's own business.
func (h *Holdings) ruleFor(change field.Change, writer string, after *object.Object) (rule string, isEdit bool) {
	if !change.Reordered {
		rule = question{h, change.Path, writer, after}.protection()
	}
	return rule, rule != "" || change.Path.Under("spec")
}

// Up to fewChanges lookups in the raw managedFields are cheaper than parsing them.
const fewChanges = 4

// EditsOf returns the edits in an update. What another mutating webhook changed is not the writer's edit.
func (h *Holdings) EditsOf(write *object.Write, manager object.Manager, exempt Exempt) Edits {
	if len(write.Changes) > fewChanges {
		write.Old.ParseManagedFields()
		write.New.ParseManagedFields()
	}
	var edits Edits
	add := func(change field.Change) {
		if rule, isEdit := h.ruleFor(change, manager.Name, write.New); isEdit {
			edits = append(edits, Edit{change, rule})
		}
	}
	for _, change := range write.Changes {
		if !exempt(change.Path) && !h.byAnotherWebhook(write, manager, change) {
			add(change)
		}
	}
	entries := field.NewPath("metadata", "managedFields")
	if edits.Rules() == nil && !exempt(entries) && h.stripsOperator(write) {
		add(field.Change{Path: entries, Old: write.Old.At(entries), New: write.New.At(entries)})
	}
	return edits
}

// EditsOfScale returns the one edit that a write to /scale is.
func (h *Holdings) EditsOfScale(scale *object.Scale) Edits {
	rule, _ := h.ruleFor(scale.Change(), scale.Manager, nil)
	return Edits{{scale.Change(), rule}}
}

// byAnotherWebhook relies on managedFields being computed before admission:
// what a mutating webhook changes afterwards keeps the holders it had.
func (h *Holdings) byAnotherWebhook(write *object.Write, manager object.Manager, change field.Change) bool {
	if change.Reordered || change.Path.IsAnnotation(RecordAnnotation) ||
		!manager.Certain || h.IsOperator(manager.Name) || len(write.New.Managed) == 0 {
		return false
	}
	// Past ten entries, the API server may fold the writer's own into ancient-changes at once.
	writer := func(name string) bool { return name == manager.Name || name == object.AncientChanges }
	switch {
	case write.New.HeldBy(change.Path, writer) && !change.Removed():
		return false
	case write.New.HeldBy(change.Path, object.AnyManager):
		heldItBefore := func(holder string) bool { return write.Old.HeldBy(change.Path, named(holder)) }
		return !change.Added() && write.New.HeldBy(change.Path, heldItBefore)
	case change.Removed(), write.Old.HeldBy(change.Path, object.AnyManager):
		return false
	}
	return !takesAtomicParent(question{Holdings: h, path: change.Path, after: write.New})
}

// stripsOperator reports whether a write takes a field out of the operator's managedFields entries without changing
// the field, as a write of managedFields: [{}] does.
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
		isUnchanged := after != nil && after.SameFields(before)
		if before.IsStatus() || isUnchanged || !h.IsOperator(before.Manager) {
			continue
		}
		// A scale to the present count leaves the operator two entries. The API server drops the first on the next write.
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
func lostToServer(updated *object.Object, after *object.Entry, path field.Path) bool {
	becameAtomic := after != nil && after.Fields().WholeAncestor(path) != nil
	return updated.At(path) == nil || becameAtomic || updated.HeldBy(path, named(object.AncientChanges))
}
