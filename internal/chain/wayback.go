package chain

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
)

// WayBack takes hand edits back: by a rollback of the template, by a patch, or by both.
type WayBack struct {
	set     object.Ref
	changes []field.Change
	// toRevision is 0 where there is no rollback.
	toRevision int64
	patched    []field.Change
}

// Commands returns the way back, in order.
func (w *WayBack) Commands() []string {
	var commands []string
	if w.toRevision != 0 {
		commands = append(commands, object.Kubectl("rollout undo", strings.ToLower(w.set.Kind), w.set, fmt.Sprint("--to-revision=", w.toRevision)))
	}
	if w.patched != nil {
		patch := strategicPatch{}
		for _, change := range w.patched {
			patch.set(change.Path, change.New)
		}
		encoded, _ := json.Marshal(patch) // all of it came from JSON
		commands = append(commands, object.Kubectl("patch", strings.ToLower(w.set.Kind), w.set, "-p", string(encoded)))
	}
	return commands
}

// Annotating returns the way back with annotations set in the same write. It is nil for a rollback, which cannot carry any.
func (w *WayBack) Annotating(annotations map[string]string) *WayBack {
	if w.toRevision != 0 {
		return nil
	}
	annotating := *w
	for key, value := range annotations {
		annotating.patched = append(slices.Clip(annotating.patched), field.Change{Path: field.NewPath("metadata", "annotations", key), New: field.String(value)})
	}
	return &annotating
}

// IsUndo reports whether a change gives a field the intended value.
func (f *Finder) IsUndo(change field.Change) bool { return f.Of(change.Path).Is(change.New) }

// Admits reports whether all that a way back changes is an undo to this finder, which may know less than the one that found it.
func (f *Finder) Admits(way *WayBack) bool { return f.areUndos(way.changes) }

func (f *Finder) areUndos(changes []field.Change) bool {
	return !slices.ContainsFunc(changes, func(change field.Change) bool { return !change.Reordered && !f.IsUndo(change) })
}

// WayBack returns nil unless the intent for every field is known.
//
// A patch prints its values. So where one of the template's could be secret, the
// template goes back through kubectl rollout undo.
func (f *Finder) WayBack(paths []field.Path) *WayBack {
	var inTemplate, outside []field.Change
	printable := true
	for _, path := range paths {
		wanted := f.Of(path)
		for wanted.wantsAbsent() && len(path) > 2 && f.Of(path[:len(path)-1]).wantsAbsent() {
			path = path[:len(path)-1] // an empty shell would be no undo
		}
		change := field.Change{Path: path, New: wanted.Value}
		switch {
		case wanted.Basis == Unknown:
			return nil
		case path.Under("spec", "template"):
			value, shown := finding.Value(path, wanted.Value)
			printable = printable && (shown && value != finding.Invalid || wanted.wantsAbsent())
			inTemplate = append(inTemplate, change)
		default:
			outside = append(outside, change)
		}
	}
	if printable {
		changes := slices.Concat(inTemplate, outside)
		return &WayBack{set: f.holdings.Ref(), changes: changes, patched: changes}
	}
	way := f.rollBack(inTemplate)
	if way != nil {
		way.changes, way.patched = slices.Concat(way.changes, outside), outside
	}
	return way
}

func (i Intent) wantsAbsent() bool { return i.Basis != Unknown && i.Value == nil && !i.Hidden }

// rollBack finds a revision that mends every edit, and changes nothing but back.
func (f *Finder) rollBack(edits []field.Change) *WayBack {
	for _, template := range slices.Backward(f.history().Templates) {
		leavesEdit := func(edit field.Change) bool { return !f.Of(edit.Path).Is(template.At(edit.Path)) }
		if slices.ContainsFunc(edits, leavesEdit) {
			continue
		}
		if changes := changesBackTo(template, f.holdings.Object); f.areUndos(changes) {
			return &WayBack{set: f.holdings.Ref(), changes: changes, toRevision: template.Number}
		}
	}
	return nil
}

func changesBackTo(template *workload.Template, set *object.Object) []field.Change {
	changes := template.ChangesTo(set)
	for i, change := range changes {
		changes[i].Old, changes[i].New = change.New, change.Old
	}
	return changes
}

// PatchTo returns the command that gives a workload what its owner asks for. It is kubectl edit where a value may be secret.
func PatchTo(ref object.Ref, links []Link) []string {
	way := WayBack{set: ref}
	for _, link := range links {
		if !link.Setting.Type.IsShown() || link.value == nil {
			return []string{object.Kubectl("edit", strings.ToLower(ref.Kind), ref)}
		}
		way.patched = append(way.patched, field.Change{Path: link.Setting.Path(), New: link.value})
	}
	return way.Commands()
}
