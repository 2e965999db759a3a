package owner

import (
	"cmp"
	"slices"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// SpecChange is a field of an owner's spec that an update alters. Old or New is nil where it is absent.
type SpecChange struct {
	Path     Path
	Old, New *field.Node
}

// ChangesOf compares two versions of an owner. List items are paired by name, or else by index.
func ChangesOf(old, updated *object.Object) []SpecChange {
	return appendChanges(nil, SpecChange{Path{{Key: "spec"}}, old.Get("spec"), updated.Get("spec")})
}

func appendChanges(found []SpecChange, at SpecChange) []SpecChange {
	if field.Equal(at.Old, at.New) {
		return found
	}
	pairs := at.children()
	if pairs == nil || len(at.Path) > maxDepth {
		return append(found, at)
	}
	for _, pair := range pairs {
		found = appendChanges(found, pair)
	}
	return found
}

// children pairs the members or the items of both values. It is nil where neither value has any.
func (c SpecChange) children() []SpecChange {
	var pairs []SpecChange
	positions := map[Step]int{}
	pairAt := func(step Step) *SpecChange {
		if _, known := positions[step]; !known {
			positions[step] = len(pairs)
			pairs = append(pairs, SpecChange{Path: append(slices.Clip(c.Path), step)})
		}
		return &pairs[positions[step]]
	}
	eachChild(c.Old, func(step Step, value *field.Node) { pairAt(step).Old = value })
	eachChild(c.New, func(step Step, value *field.Node) { pairAt(step).New = value })
	return pairs
}

// eachChild visits an object's members or a list's items. A named item gets no index, so that it may move.
func eachChild(node *field.Node, visit func(Step, *field.Node)) {
	for key, member := range node.Members {
		visit(Step{Key: key}, member)
	}
	for index, item := range node.Items {
		visit(Path{itemStep(index, item)}.byName()[0], item)
	}
}

// IsPauseOf reports whether the field is one of an operator's pause switches.
func (c SpecChange) IsPauseOf(operator *config.Profile) bool {
	return slices.ContainsFunc(operator.Pause, func(pause config.Switch) bool { return pause.Field == c.Path.String() })
}

// isOfClass is true of storage.storageClassName, and false of backup.storage.class and priorityClassName.
func (c SpecChange) isOfClass() bool {
	return hasWord(c.Path.lastKey(), "class") && c.Path.hasWord(storageWords...) && !c.Path.hasWord("backup", "snapshot")
}

// leavesTemplate is true of a change that restarts no pod: one to a count, to storage or to a pause switch.
func (c SpecChange) leavesTemplate(operator *config.Profile) bool {
	key, value := c.Path.lastKey(), cmp.Or(c.New, c.Old)
	isCount := isReplicasKey(key) && value.Int(-1) >= 0
	isStorage := isSize(value) && endsIn(wordsOf(key), sizeWords, "request") && c.Path.hasWord(storageWords...)
	return isCount || isStorage || c.isOfClass() || c.IsPauseOf(operator)
}

// lowersShards is true where shards: 3 becomes 2, or is removed.
func (c SpecChange) lowersShards() bool {
	before := c.Old.Int(0)
	return hasWord(c.Path.lastKey(), "shard", "shards") && before > 1 && c.New.Int(1) < before
}

// ValuesIn returns every field of an owner's spec by its path.
func ValuesIn(resource *object.Object) map[string]*field.Node {
	values := map[string]*field.Node{}
	var visit func(Path, *field.Node)
	visit = func(path Path, value *field.Node) {
		values[path.String()] = value
		if len(path) <= maxDepth+1 {
			eachChild(value, func(step Step, child *field.Node) { visit(append(path, step), child) })
		}
	}
	visit(Path{{Key: "spec"}}, resource.Get("spec"))
	return values
}

// PathsOf names the fields that changes set, and those that they remove.
func PathsOf(changes []SpecChange) (set, removed []string) {
	for _, change := range changes {
		if change.New == nil {
			removed = append(removed, change.Path.String())
		} else {
			set = append(set, change.Path.String())
		}
	}
	return set, removed
}
