package intent

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/rules/finding"
	"github.com/stsguard/stsguard/internal/rules/revision"
)

// WayBack is one command that takes hand edits back.
type WayBack struct {
	Command string
	changes []field.Change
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
		case wanted.Source == Unknown, wanted.Source == OnlyCount:
			return nil
		case path.Under("spec", "template"):
			_, shown := finding.Value(path, wanted.Value)
			printable = printable && (shown || wanted.wantsAbsent())
			inTemplate = append(inTemplate, change)
		default:
			outside = append(outside, change)
		}
	}
	if printable {
		return f.patch(slices.Concat(inTemplate, outside))
	}
	way := f.rollBack(inTemplate)
	if way != nil && outside != nil {
		rest := f.patch(outside)
		way = &WayBack{way.Command + " && " + rest.Command, slices.Concat(way.changes, rest.changes)}
	}
	return way
}

func (i Intent) wantsAbsent() bool { return i.Source != Unknown && i.Value == nil && !i.Hidden }

func (f *Finder) patch(changes []field.Change) *WayBack {
	patch := strategicPatch{}
	for _, change := range changes {
		patch.set(change.Path, change.New)
	}
	encoded, _ := json.Marshal(patch) // all of it came from JSON
	return &WayBack{object.Kubectl("patch", "statefulset", f.holdings.Set.Ref, "-p", string(encoded)), changes}
}

// rollBack finds a revision that mends every edit, and changes nothing but back.
func (f *Finder) rollBack(edits []field.Change) *WayBack {
	for _, template := range slices.Backward(f.history().Templates) {
		leavesEdit := func(edit field.Change) bool { return !f.Of(edit.Path).Is(template.At(edit.Path)) }
		if slices.ContainsFunc(edits, leavesEdit) {
			continue
		}
		if changes := changesBackTo(template, f.holdings.Set); f.areUndos(changes) {
			return &WayBack{object.Kubectl("rollout undo", "statefulset", f.holdings.Set.Ref, fmt.Sprint("--to-revision=", template.Number)), changes}
		}
	}
	return nil
}

func changesBackTo(template *revision.Template, set *object.Object) []field.Change {
	changes := template.ChangesTo(set)
	for i, change := range changes {
		changes[i].Old, changes[i].New = change.New, change.Old
	}
	return changes
}
