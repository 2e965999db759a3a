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
	// Before and After are the workload's ties on either side of the update. After is lazy, as few updates need it.
	Before *Ties
	After  func() *Ties

	// changes leaves out the changes in another workload's part of the owner.
	changes changeSummary
	// scale is the move of the count, for a write through /scale.
	scale *Move
}

// changeSummary sums up what an update does in one part of an owner, which hundreds of workloads may share.
type changeSummary struct {
	touchesTemplate, movesAmount, movesPartition, lowersShards bool
	ofFixedFields                                              []SpecChange
}

func (s *changeSummary) add(other changeSummary) {
	s.touchesTemplate = s.touchesTemplate || other.touchesTemplate
	s.movesAmount = s.movesAmount || other.movesAmount
	s.movesPartition = s.movesPartition || other.movesPartition
	s.lowersShards = s.lowersShards || other.lowersShards
	s.ofFixedFields = append(s.ofFixedFields, other.ofFixedFields...)
}

// Effects returns what an update of the owner means for each workload. A change of spec.meta.image bears
// on the workload whose count is spec.meta.replicas, and on any workload whose count is unknown.
func (t *Tree) Effects(updated Owner, changes []SpecChange) []Effect {
	counts, parts := t.countedParts()
	var everywhere changeSummary
	for _, change := range changes {
		summary := changeSummary{
			touchesTemplate: !counts[change.Path.String()] && !change.leavesTemplate(t.Reference.Profile),
			movesAmount:     change.New == nil || field.IsAmount(change.New.Text()),
			movesPartition:  hasWord(change.Path.lastKey(), "partition"),
			lowersShards:    change.lowersShards(),
			ofFixedFields:   filter([]SpecChange{change}, SpecChange.mayBeOfFixedField),
		}
		everywhere.add(summary)
		enclosingParts(parts, change.Path)[0].add(summary)
	}

	after := sync.OnceValue(func() *Tree { return TieFields(t.Reference, updated, t.All(), t.Unread) })
	effects := make([]Effect, len(t.Workloads))
	for i, before := range t.Workloads {
		effects[i] = Effect{Workload: before.Workload, Before: before}
		effects[i].After = func() *Ties { return after().Of(before.Workload.Ref) }
		count := before.Location(replicas).Path
		if count == nil {
			effects[i].changes = everywhere
			continue
		}
		for _, in := range enclosingParts(parts, count) {
			effects[i].changes.add(*in)
		}
	}
	return effects
}

// EffectsOfScale is for a write through the owner's /scale, which names no field.
// The write is taken to mean the count that has the old value, if only one count has.
func (t *Tree) EffectsOfScale(from, to int64) []Effect {
	var effects []Effect
	for _, ties := range t.Workloads {
		count := ties.Of(replicas)
		if !count.IsSure() || count.Value().Int(0) != from {
			continue
		}
		move := &Move{Field: count.Path(), From: count.Asked, To: strconv.FormatInt(to, 10)}
		if len(effects) > 0 && !slices.Equal(effects[0].scale.Field, move.Field) {
			return nil
		}
		effects = append(effects, Effect{Workload: ties.Workload, Before: ties, scale: move})
	}
	return effects
}

// countedParts returns the paths of the owner's counts, and of the objects that hold them. An object
// with a count of its own is about that count's workloads alone.
func (t *Tree) countedParts() (counts map[string]bool, parts map[string]*changeSummary) {
	counts, parts = map[string]bool{}, map[string]*changeSummary{"spec": {}}
	note := func(count Path) {
		if count != nil {
			counts[count.String()] = true
			parts[count[:len(count)-1].String()] = &changeSummary{}
		}
	}
	for _, ties := range t.Workloads {
		note(ties.Location(replicas).Path)
		note(ties.Location(replicas).Fallback)
	}
	for _, count := range t.Owner.spec.find((*Field).isReplicas) {
		note(count.Path())
	}
	return counts, parts
}

// enclosingParts returns the parts that a path lies in, from the innermost to the whole spec.
func enclosingParts(parts map[string]*changeSummary, path Path) []*changeSummary {
	var found []*changeSummary
	for end := len(path); end > 1; end-- {
		if in := parts[path[:end].String()]; in != nil {
			found = append(found, in)
		}
	}
	return append(found, parts["spec"])
}

// MayTouchTemplate is false where all that changes for this workload is counts, storage and pause switches.
func (e Effect) MayTouchTemplate() bool { return e.changes.touchesTemplate }

// MovesPartition reports whether the update sets or removes a partition, and so may release the pods.
func (e Effect) MovesPartition() bool { return e.changes.movesPartition }

// Move is a count, a size or a class that an update gives another value. From is "" where the owner had none.
type Move struct {
	Field    Path
	From, To string
}

// Moved returns how the update changes the workload's count or a storage size, or nil. A guess moves nothing.
func (e Effect) Moved(setting workload.Setting) *Move {
	if e.scale != nil && setting == replicas {
		return e.scale
	}
	if !e.changes.movesAmount {
		return nil
	}
	// The old value agrees with the workload, so the ties before the update are the surer ones.
	side := e.Before
	if side.Location(setting).Basis < Derived {
		side = e.After()
	}
	location, tie := side.Location(setting), side.Of(setting)
	isShared := tie != nil && tie.SharedBy > 0
	if location.Basis < Derived || isShared {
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
	count := e.Before.Of(replicas)
	if !e.changes.movesAmount || count == nil || count.Guess {
		return false
	}
	return e.After().Tree.Owner.At(count.Path().byName()).Value() == ""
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
func (e Effect) LowersShards() bool { return e.changes.lowersShards }
