package chain

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// WayBack takes hand edits back: by a rollback of the template, by a patch, or by both.
type WayBack struct {
	ref object.Ref
	// changes is all that the commands change, and patched is the part that the patch does.
	changes, patched []field.Change
	// toRevision is 0 where there is no rollback.
	toRevision int64
}

// Commands returns the way back, in order.
func (w *WayBack) Commands() []string {
	var commands []string
	kind := strings.ToLower(w.ref.Kind)
	if w.toRevision != 0 {
		commands = append(commands, object.Kubectl("rollout undo", kind, w.ref, fmt.Sprint("--to-revision=", w.toRevision)))
	}
	if w.patched != nil {
		patch := strategicPatch{}
		for _, change := range w.patched {
			patch.set(change.Path, change.New)
		}
		encoded, _ := json.Marshal(patch) // all of it came from JSON
		commands = append(commands, object.Kubectl("patch", kind, w.ref, "-p", string(encoded)))
	}
	return commands
}

// Annotating returns the way back with annotations set in the same write.
// It is nil for a rollback, because kubectl rollout undo cannot set any.
func (w *WayBack) Annotating(annotations map[string]string) *WayBack {
	if w.toRevision != 0 {
		return nil
	}
	annotating := *w
	for key, value := range annotations {
		change := field.Change{Path: field.NewPath("metadata", "annotations", key), New: field.String(value)}
		annotating.patched = append(slices.Clip(annotating.patched), change)
	}
	return &annotating
}

// IsUndo reports whether a change gives a field the intended value.
func (f *Finder) IsUndo(change field.Change) bool { return f.Of(change.Path).Is(change.New) }

// Admits reports whether this finder takes all of a way back for an undo.
// The guard's finder knows less than the one that found the way: it has no revisions, and may have no owner.
func (f *Finder) Admits(way *WayBack) bool { return f.areUndos(way.changes) }

func (f *Finder) areUndos(changes []field.Change) bool {
	isNewEdit := func(change field.Change) bool { return !change.Reordered && !f.IsUndo(change) }
	return !slices.ContainsFunc(changes, isNewEdit)
}

// WayBack returns how to give the fields the operator's values. It is nil unless the intent for every field is known.
//
// A patch prints its values. So where a value in the template could be secret, the template goes back through
// kubectl rollout undo.
func (f *Finder) WayBack(paths []field.Path) *WayBack {
	var inTemplate, outside []field.Change
	printable := true
	for _, path := range paths {
		wanted := f.Of(path)
		for wanted.wantsAbsent() && len(path) > 2 && f.Of(path[:len(path)-1]).wantsAbsent() {
			path = path[:len(path)-1] // remove requests, rather than leave requests: {}
		}
		change := field.Change{Path: path, New: wanted.Value}
		switch {
		case !wanted.isKnown:
			return nil
		case path.Under("spec", "template"):
			value, isShown := finding.Value(path, wanted.Value)
			mayBeSecret := !isShown || value == finding.Invalid
			if mayBeSecret && !wanted.wantsAbsent() {
				printable = false
			}
			inTemplate = append(inTemplate, change)
		default:
			outside = append(outside, change)
		}
	}
	if printable {
		changes := slices.Concat(inTemplate, outside)
		return &WayBack{ref: f.holdings.Ref(), changes: changes, patched: changes}
	}
	way := f.rollBack(inTemplate)
	if way != nil {
		way.changes, way.patched = slices.Concat(way.changes, outside), outside
	}
	return way
}

// rollBack finds the newest revision that takes back every edit, and whose other differences are undos too.
func (f *Finder) rollBack(edits []field.Change) *WayBack {
	for _, template := range slices.Backward(f.history().Templates) {
		leavesEdit := func(edit field.Change) bool { return !f.Of(edit.Path).Is(template.At(edit.Path)) }
		if slices.ContainsFunc(edits, leavesEdit) {
			continue
		}
		changes := template.ChangesTo(f.holdings.Object)
		for i, change := range changes {
			changes[i].Old, changes[i].New = change.New, change.Old
		}
		if f.areUndos(changes) {
			return &WayBack{ref: f.holdings.Ref(), changes: changes, toRevision: template.Number}
		}
	}
	return nil
}

// PatchTo returns the command that gives a workload what its owner asks for: kubectl patch, or kubectl edit if a value
// may be secret.
func PatchTo(ref object.Ref, links []Link) []string {
	way := WayBack{ref: ref}
	for _, link := range links {
		if !link.Setting.Type.IsShown() || link.value == nil {
			return []string{object.Kubectl("edit", strings.ToLower(ref.Kind), ref)}
		}
		way.patched = append(way.patched, field.Change{Path: link.Setting.Path(), New: link.value})
	}
	return way.Commands()
}

// strategicPatch is a strategic merge patch of a workload. Each list in it is a []strategicPatch.
// strategicpatch.CreateTwoWayMergePatch would add a $setElementOrder to each list, in a command that people read.
type strategicPatch map[string]any

// set makes the patch give a field a value. A nil value removes the field.
func (p strategicPatch) set(path field.Path, value *field.Node) {
	name := path.Name(0)
	switch {
	case len(path) == 1:
		p[name] = value
	case path[1].Key == nil:
		child, _ := p[name].(strategicPatch)
		if child == nil {
			child = strategicPatch{}
		}
		p[name] = child
		child.set(path[1:], value)
	default:
		item := p.item(name, path[1])
		if len(path) > 2 {
			item.set(path[2:], value)
			return
		}
		for key, member := range value.Members {
			item[key] = member
		}
		if value == nil {
			item["$patch"] = "delete"
		}
	}
}

// item returns the item of a list that has the element's keys, such as {name: db}, and adds the item if it is missing.
func (p strategicPatch) item(list string, element fieldpath.PathElement) strategicPatch {
	keys := strategicPatch{}
	for _, key := range *element.Key {
		keys[key.Name] = key.Value.Unstructured()
	}
	items, _ := p[list].([]strategicPatch)
	for _, item := range items {
		differs := func(key value.Field) bool { return item[key.Name] != keys[key.Name] }
		if !slices.ContainsFunc(*element.Key, differs) {
			return item
		}
	}
	p[list] = append(items, keys)
	return keys
}
