package ownership

import (
	"slices"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// Edit is a change to a guarded set that is not the operator's.
type Edit struct {
	field.Change
	// Rule names what protects the field. It is empty for drift: any other change to spec.
	Rule string
}

// Edits leaves out the writer's own metadata.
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

// judge is what updates, scales and past edits have in common. It returns no
// edit for the writer's own metadata.
func (h *Holdings) judge(change field.Change, writer string, after *object.Object) Edits {
	var rule string
	if !change.Reordered {
		rule = question{h, change.Path, writer, after}.protection()
	}
	if rule == "" && !change.Path.Under("spec") {
		return nil
	}
	return Edits{{change, rule}}
}

// fewChanges is as many as are cheaper to look up one by one.
const fewChanges = 4

// EditsOf returns what an update does, but for other webhooks' changes.
func (h *Holdings) EditsOf(write *object.Write, manager object.Manager, exempt Exempt) Edits {
	if len(write.Changes) > fewChanges {
		write.Old.ParseManagedFields()
		write.New.ParseManagedFields()
	}
	var edits Edits
	for _, change := range write.Changes {
		if !exempt(change.Path) && !h.byAnotherWebhook(write, manager, change) {
			edits = append(edits, h.judge(change, manager.Name, write.New)...)
		}
	}
	if entries := field.NewPath("metadata", "managedFields"); edits.Rules() == nil && !exempt(entries) && h.stripsOperator(write) {
		edits = append(edits, h.judge(field.Change{Path: entries, Old: write.Old.At(entries), New: write.New.At(entries)}, manager.Name, write.New)...)
	}
	return edits
}

// EditsOfScale returns what a scale does.
func (h *Holdings) EditsOfScale(scale *object.Scale) Edits {
	return h.judge(scale.Change(), scale.Manager, nil)
}

// byAnotherWebhook relies on managedFields being computed before admission:
// what a mutating webhook changes afterwards keeps the holders it had.
func (h *Holdings) byAnotherWebhook(write *object.Write, manager object.Manager, change field.Change) bool {
	if change.Reordered || change.Path.IsAnnotation(RecordAnnotation) ||
		!manager.Certain || h.IsOperator(manager.Name) || len(write.New.Managed) == 0 {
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
			return write.Old.HeldBy(change.Path, named(holder))
		})
	}
	return !change.Removed() && !write.Old.HeldBy(change.Path, anyone) && !takesAtomicParent(question{Holdings: h, path: change.Path, after: write.New})
}
