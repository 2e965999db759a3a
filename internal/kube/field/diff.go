package field

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// maxDepth is far below any real field. Deeper values are compared as bytes.
const maxDepth = 40

// Change is one field that differs. Old or New is nil where the field is absent.
type Change struct {
	Path     Path
	Old, New *Node
	// Reordered marks a keyed list whose items changed places. No manager
	// owns the order, yet in a template it makes a new revision.
	Reordered bool
}

// Added reports whether the field was absent before.
func (c Change) Added() bool { return c.Old == nil }

// Removed reports whether the field is absent now.
func (c Change) Removed() bool { return c.New == nil }

// Diff lists what differs between two objects, leaving out status and the
// metadata that the server sets. An added or removed list item is one change.
func Diff(old, updated *Node) []Change {
	const usualDepth = 10
	d := differ{path: make(Path, 0, usualDepth)}
	d.members(old, updated)
	return d.changes
}

type differ struct {
	path    Path
	changes []Change
}

func (d *differ) ignores(name string) bool {
	switch {
	case len(d.path) == 0:
		return name == "status" || name == "kind" || name == "apiVersion"
	case len(d.path) == 1 && d.path.Name(0) == "metadata":
		return name != "labels" && name != "annotations" && name != "ownerReferences" && name != "finalizers"
	}
	return false
}

func (d *differ) emit(old, updated *Node) {
	d.changes = append(d.changes, Change{Path: slices.Clone(d.path), Old: old, New: updated})
}

func (d *differ) descend(element fieldpath.PathElement, visit func(old, updated *Node), old, updated *Node) {
	d.path = append(d.path, element)
	visit(old, updated)
	d.path = d.path[:len(d.path)-1]
}

func (d *differ) value(old, updated *Node) {
	keys, keyed := listKeys(d.path.Name(len(d.path) - 1))
	before := len(d.changes)
	switch {
	case len(d.path) < maxDepth && both(old, updated, (*Node).IsObject) && !isAtomic(d.path):
		d.members(old, updated)
	case len(d.path) < maxDepth && both(old, updated, (*Node).IsArray) && keyed:
		d.items(old, updated, keys)
	case !Equal(old, updated):
		d.emit(old, updated)
	}
	// An empty object has no members to report, yet emptyDir: {} means something.
	isRemoved, isAdded := old.IsObject() && updated == nil, old == nil && updated.IsObject()
	isAddedOrRemoved := isAdded || isRemoved
	if len(d.changes) == before && isAddedOrRemoved && len(d.path) > 2 {
		d.emit(old, updated)
	}
}

// both reports whether each value that is present passes the test.
func both(old, updated *Node, is func(*Node) bool) bool {
	fits := func(value *Node) bool { return value == nil || is(value) }
	return fits(old) && fits(updated)
}

func (d *differ) members(old, updated *Node) {
	for value := range updated.members {
		if before := old.namesake(value); !sameBytes(before, value) && !d.ignores(string(value.name)) {
			d.descend(fieldpath.FieldNameElement(string(value.name)), d.value, before, value)
		}
	}
	for before := range old.members {
		if updated.namesake(before) == nil && !d.ignores(string(before.name)) {
			d.descend(fieldpath.FieldNameElement(string(before.name)), d.value, before, nil)
		}
	}
}

// itemGroup holds the items that share a key: Kubernetes lets env and ports repeat one.
type itemGroup struct {
	element      fieldpath.PathElement
	old, updated []*Node
	oldPosition  int
}

func (d *differ) items(old, updated *Node, keys []string) {
	var groups []*itemGroup
	byKey := make(map[string]*itemGroup, updated.Len())
	groupOf := func(item *Node) *itemGroup {
		element := itemElement(item, keys)
		key := itemKey(element)
		if byKey[key] == nil {
			byKey[key] = &itemGroup{element: element}
			groups = append(groups, byKey[key])
		}
		return byKey[key]
	}
	inUpdated := make([]*itemGroup, updated.Len())
	for position, item := range updated.Items {
		group := groupOf(item)
		group.updated = append(group.updated, item)
		inUpdated[position] = group
	}
	for position, item := range old.Items {
		// Most items stay as they were, and need not be opened a second time for their key.
		var group *itemGroup
		if position < len(inUpdated) && sameBytes(item, inUpdated[position].updated[0]) {
			group = inUpdated[position]
		} else {
			group = groupOf(item)
		}
		group.old = append(group.old, item)
		if len(group.old) == 1 {
			group.oldPosition = position
		}
	}

	reordered, lastPosition := false, -1
	for _, group := range groups {
		if len(group.old) > 0 && len(group.updated) > 0 {
			reordered = reordered || group.oldPosition < lastPosition
			lastPosition = group.oldPosition
		}
		switch {
		case slices.EqualFunc(group.old, group.updated, sameBytes):
		case len(group.old) == 1 && len(group.updated) == 1:
			d.descend(group.element, d.value, group.old[0], group.updated[0])
		case !slices.EqualFunc(group.old, group.updated, Equal):
			d.descend(group.element, d.emit, lastOf(group.old), lastOf(group.updated))
		}
	}
	if reordered {
		d.changes = append(d.changes, Change{Path: slices.Clone(d.path), Old: old, New: updated, Reordered: true})
	}
}

func lastOf(items []*Node) *Node {
	if len(items) == 0 {
		return nil
	}
	return items[len(items)-1]
}
