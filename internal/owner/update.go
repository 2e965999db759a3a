package owner

import (
	"cmp"
	"iter"
	"slices"
	"sync"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// maxChanges bounds the work on an owner that is rewritten from top to bottom.
const maxChanges = 200

// SpecChange is a field of an owner's spec that an update alters. Old or New is nil where it is absent.
type SpecChange struct {
	Path     Path
	Old, New *field.Node
}

// ChangesOf compares two versions of an owner. List items go by their names, or else by their positions.
func ChangesOf(old, updated *object.Object) []SpecChange {
	return appendChanges(nil, SpecChange{Path{{Key: "spec"}}, old.Get("spec"), updated.Get("spec")})
}

func appendChanges(found []SpecChange, at SpecChange) []SpecChange {
	if len(found) >= maxChanges || field.Equal(at.Old, at.New) {
		return found
	}
	parts := at.parts()
	if parts == nil || len(at.Path) > maxDepth {
		return append(found, at)
	}
	for _, part := range parts {
		found = appendChanges(found, part)
	}
	return found
}

// parts pairs the members or the items of both values. It is nil for a value that has none.
func (c SpecChange) parts() []SpecChange {
	var parts []SpecChange
	positions := map[Step]int{}
	partAt := func(step Step) *SpecChange {
		if _, known := positions[step]; !known {
			positions[step] = len(parts)
			parts = append(parts, SpecChange{Path: append(slices.Clip(c.Path), step)})
		}
		return &parts[positions[step]]
	}
	for step, value := range childrenOf(c.Old) {
		partAt(step).Old = value
	}
	for step, value := range childrenOf(c.New) {
		partAt(step).New = value
	}
	return parts
}

func childrenOf(node *field.Node) iter.Seq2[Step, *field.Node] {
	return func(yield func(Step, *field.Node) bool) {
		for key, member := range node.Members {
			if !yield(Step{Key: key}, member) {
				return
			}
		}
		for index, item := range node.Items {
			if !yield(Path{itemStep(index, item)}.byName()[0], item) {
				return
			}
		}
	}
}

// Effect is an update of an owner as it bears on one of its sets. It is not safe for concurrent use.
type Effect struct {
	Member
	// Before and After lead to the owner's fields on either side of the update. Few updates need the second.
	Before *Map
	After  func() *Map
	// changes leaves out those in another set's part of the owner.
	changes []SpecChange
}

// Effects returns what an update of the family's owner means for each set.
func (f *Family) Effects(updated *object.Object, changes []SpecChange) []Effect {
	after := sync.OnceValues(func() (*Family, *spec) {
		family := *f
		family.Snapshot, family.maps = Read(updated, f.Owner.Profile), nil
		return &family, family.Snapshot.open()
	})
	var effects []Effect
	for member, before := range f.Maps {
		effect := Effect{Member: member, Before: before}
		effect.After = sync.OnceValue(func() *Map {
			family, opened := after()
			return family.mapOf(member.Outline, opened, family)
		})
		others := f.partsBeside(member, before.spec)
		effect.changes = slices.DeleteFunc(slices.Clone(changes), func(change SpecChange) bool {
			return slices.ContainsFunc(others, func(part Path) bool { return part.covers(change.Path) })
		})
		effects = append(effects, effect)
	}
	return effects
}

// partsBeside lists the parts of an owner that have a count of their own, and so are about something other than this set.
func (f *Family) partsBeside(member Member, opened *spec) []Path {
	if member.Count == nil {
		return nil
	}
	var counts, parts []Path
	for _, other := range f.Sets {
		counts = append(counts, other.Count)
	}
	for _, c := range opened.candidates()[Count] {
		if hasAny(wordsOf(c.path.lastKey()), Count.telling) {
			counts = append(counts, c.path)
		}
	}
	for _, count := range counts {
		if len(count) > 2 && !count[:len(count)-1].covers(member.Count) {
			parts = append(parts, count[:len(count)-1])
		}
	}
	return parts
}

// Move is a count or a size that an update gives another value. From is nil where the owner had none.
type Move struct {
	Field    Path
	From, To *field.Node
}

// Moved returns how the update changes the set's count or storage size, or nil. A guess moves nothing.
func (e Effect) Moved(setting Setting) *Move {
	if !slices.ContainsFunc(e.changes, func(change SpecChange) bool { return setting.Kind.fits(change.New) || change.New == nil }) {
		return nil
	}
	// The old value agrees with the set, and so shows the field best.
	source := e.Before.Source(setting)
	if source.Basis < Corroborated {
		source = e.After().Source(setting)
	}
	if source.Basis < Corroborated || source.SharedWith != nil {
		return nil
	}
	paths := []Path{source.Path.byName(), source.Fallback.byName()}
	_, from := reading{spec: e.Before.spec}.first(paths...)
	path, to := reading{spec: e.After().spec}.first(paths...)
	if to == nil || field.SameAmount(from, to) {
		return nil
	}
	return &Move{path, from, to}
}

// MovedClass returns how the update changes the storage class of one of the set's claim templates, or nil.
func (e Effect) MovedClass() *Move {
	var classes []string
	for _, claim := range e.Before.Set.Get(Storage.place...).Items {
		classes = append(classes, claim.Get("spec", "storageClassName").Text())
	}
	for _, change := range e.changes {
		if change.isOfClass() && slices.Contains(classes, change.Old.Text()) && !slices.Contains(classes, change.New.Text()) {
			return &Move{change.Path, change.Old, change.New}
		}
	}
	return nil
}

func (c SpecChange) isOfClass() bool {
	words := c.Path.keyWords()
	return slices.Contains(wordsOf(c.Path.lastKey()), "class") && hasAny(words, storageWords) && !hasAny(words, []string{"backup", "backups", "snapshot"})
}

// MayTouchTemplate is false where all that changes for this set is counts, storage and pause switches.
func (e Effect) MayTouchTemplate() bool {
	count := e.Before.Source(CountSetting())
	return slices.ContainsFunc(e.changes, func(change SpecChange) bool {
		key := change.Path.lastKey()
		kind := kindOf(change.Path[:len(change.Path)-1].lastKey(), key, cmp.Or(change.New, change.Old))
		isCount := count.Path.covers(change.Path) || count.Fallback.covers(change.Path) || kind == Count && hasAny(wordsOf(key), Count.telling)
		isStorage := change.isOfClass() || kind == Storage && hasAny(change.Path.keyWords(), storageWords)
		return !isCount && !isStorage && !change.IsPauseOf(e.Before.Owner.Profile)
	})
}

// IsPauseOf reports whether the field is one of an operator's pause switches.
func (c SpecChange) IsPauseOf(operator *config.Profile) bool {
	return slices.ContainsFunc(operator.Pause, func(pause config.Switch) bool { return pause.Field == c.Path.String() })
}
