package owner

import (
	"slices"
	"strconv"
	"sync"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/workload"
)

// Effect is an update of an owner as it bears on one of its workloads.
type Effect struct {
	*workload.Workload
	// Before and After lead to the owner's fields on either side of the update. Few updates need the second.
	Before *Ties
	After  func() *Ties

	// changes leaves out those in another workload's part of the owner.
	changes []*changesInPart
	// scale is the move of the count, where that is all that is known of the update.
	scale *Move
}

// changesInPart sums up what an update does in one part of an owner, which hundreds of workloads may share.
type changesInPart struct {
	touchTemplate bool
	moveAmount    bool
	movePartition bool
	ofFixedFields []SpecChange
	// lowerShards is true where a count of the owner's workloads falls.
	lowerShards bool
}

// Effects returns what an update of the owner means for each workload.
func (t *Tree) Effects(updated Owner, changes []SpecChange) []Effect {
	after := sync.OnceValue(func() *Tree { return TieFields(t.Reference, updated, t.All(), t.Unread) })
	counts, parts := t.countedParts()
	everywhere := &changesInPart{}
	for _, change := range changes {
		touchesTemplate := !counts[change.Path.String()] && !change.leavesTemplate(t.Reference.Profile)
		for _, in := range []*changesInPart{everywhere, enclosingParts(parts, change.Path)[0]} {
			in.touchTemplate = in.touchTemplate || touchesTemplate
			in.movePartition = in.movePartition || hasWord(change.Path.lastKey(), "partition")
			in.moveAmount = in.moveAmount || change.New == nil || field.IsAmount(change.New.Text())
			in.lowerShards = in.lowerShards || change.lowersShards()
			if change.mayBeOfFixedField() {
				in.ofFixedFields = append(in.ofFixedFields, change)
			}
		}
	}

	effects := make([]Effect, len(t.Workloads))
	for i, before := range t.Workloads {
		effects[i] = Effect{Workload: before.Workload, Before: before, changes: []*changesInPart{everywhere}}
		effects[i].After = func() *Ties { return after().Of(before.Workload.Ref) }
		if count := before.Location(replicas).Path; count != nil {
			effects[i].changes = enclosingParts(parts, count)
		}
	}
	return effects
}

// EffectsOfScale is for a write through the owner's /scale, which names no field. It means the one count that has the old value.
func (t *Tree) EffectsOfScale(from, to int64) []Effect {
	var effects []Effect
	for _, b := range t.Workloads {
		count := b.Of(replicas)
		if !count.IsSure() || count.Value().Int(0) != from {
			continue
		}
		move := &Move{Field: count.Path(), From: count.Asked, To: strconv.FormatInt(to, 10)}
		if len(effects) > 0 && !slices.Equal(effects[0].scale.Field, move.Field) {
			return nil
		}
		effects = append(effects, Effect{Workload: b.Workload, Before: b, scale: move})
	}
	return effects
}

// countedParts returns the paths of the owner's counts, and of the objects that hold them. An object
// with a count of its own is about that count's workloads alone.
func (t *Tree) countedParts() (counts map[string]bool, parts map[string]*changesInPart) {
	counts, parts = map[string]bool{}, map[string]*changesInPart{"spec": {}}
	note := func(count Path) {
		if count != nil {
			counts[count.String()] = true
			parts[count[:len(count)-1].String()] = &changesInPart{}
		}
	}
	for _, b := range t.Workloads {
		note(b.Location(replicas).Path)
		note(b.Location(replicas).Fallback)
	}
	for f := range t.Owner.spec.all {
		if f.fieldType == Count && isReplicasKey(f.step.Key) {
			note(f.Path())
		}
	}
	return counts, parts
}

// enclosingParts starts with the innermost, and ends with the whole spec.
func enclosingParts(parts map[string]*changesInPart, path Path) []*changesInPart {
	var found []*changesInPart
	for end := len(path); end > 1; end-- {
		if in := parts[path[:end].String()]; in != nil {
			found = append(found, in)
		}
	}
	return append(found, parts["spec"])
}

// MayTouchTemplate is false where all that changes for this workload is counts, storage and pause switches.
func (e Effect) MayTouchTemplate() bool {
	return slices.ContainsFunc(e.changes, func(in *changesInPart) bool { return in.touchTemplate })
}

// MovesPartition reports whether the update sets or removes a partition, and so may release the pods.
func (e Effect) MovesPartition() bool {
	return slices.ContainsFunc(e.changes, func(in *changesInPart) bool { return in.movePartition })
}

// Move is a count, a size or a class that an update gives another value. From is "" where the owner had none.
type Move struct {
	Field    Path
	From, To string
}

// Moved returns how the update changes the workload's count or a storage size, or nil. A guess moves nothing.
func (e Effect) Moved(setting workload.Setting) *Move {
	if !slices.ContainsFunc(e.changes, func(in *changesInPart) bool { return in.moveAmount }) {
		return e.scale
	}
	// The old value agrees with the workload, and so shows the field best.
	side := e.Before
	if side.Location(setting).Basis < Derived {
		side = e.After()
	}
	location, binding := side.Location(setting), side.Of(setting)
	if location.Basis < Derived || binding != nil && binding.SharedBy > 0 {
		return nil
	}

	valueIn := func(owner Owner) *Field { return firstWithValue(owner.At(location.Path), owner.At(location.Fallback)) }
	from, to := valueIn(e.Before.Tree.Owner), valueIn(e.After().Tree.Owner)
	if to == nil || field.SameAmount(from.Value(), to.value) {
		return nil
	}
	return &Move{to.Path(), from.Value(), to.value}
}

// RemovesCount reports whether the update takes the workload's count out of the owner, alone or with its part.
func (e Effect) RemovesCount() bool {
	movesAmount := slices.ContainsFunc(e.changes, func(in *changesInPart) bool { return in.moveAmount })
	count := e.Before.Of(replicas)
	return movesAmount && count != nil && !count.Guess && e.After().Tree.Owner.At(count.Path().byName()).Value() == ""
}

// RemovesPart reports whether the update takes away the whole part of the owner that the workload is made from.
func (e Effect) RemovesPart() bool {
	if !e.RemovesCount() {
		return false
	}
	count := e.Before.Of(replicas).Path().byName()
	return len(count) > 2 && e.After().Tree.Owner.At(count[:len(count)-1]) == nil
}

// LowersShards reports whether the update asks for fewer shards, of which this workload may be one.
func (e Effect) LowersShards() bool {
	return slices.ContainsFunc(e.changes, func(in *changesInPart) bool { return in.lowerShards })
}
