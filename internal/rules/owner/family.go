package owner

import (
	"maps"
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/image"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/rules/profile"
)

// Family is an owner with all of its sets. It never changes once made, and is safe to share.
type Family struct {
	Owner    *profile.Owner
	Snapshot Snapshot
	// Sets leaves out those that a newer one has superseded.
	Sets []Member
	// mixed is true if the sets run different programs.
	mixed bool
}

// Member is one of an owner's sets.
type Member struct {
	Outline
	Replicas int64
	// Count is the owner's field for its replicas, or nil.
	Count Path

	program image.Name
	// stem is the same for a set and the one that replaces it.
	stem, containers string
}

// NewFamily works out which of an owner's sets belong together.
func NewFamily(of *profile.Owner, snapshot Snapshot, outlines []Outline) *Family {
	f := &Family{Owner: of, Snapshot: snapshot}
	opened := snapshot.open()
	members := make([]Member, len(outlines))
	for i, outline := range outlines {
		members[i] = memberOf(f.mapOf(outline, opened, nil), outline)
	}
	for _, member := range members {
		if !slices.ContainsFunc(members, member.isSupersededBy) {
			f.Sets = append(f.Sets, member)
			f.mixed = f.mixed || !member.program.SameRepository(f.Sets[0].program)
		}
	}
	return f
}

func memberOf(m *Map, outline Outline) Member {
	count, _ := SettingOf(object.Replicas())
	member := Member{Outline: outline, Replicas: m.Set.At(count.Path).Int(0), Count: m.Source(count).Path}
	member.program = image.Parse(m.Set.At(m.main().path).Get("image").Text())
	for _, container := range containersOf(m.Set) {
		member.containers += container.ItemName(4) + " "
	}
	labels := m.Set.Labels()
	all := len(labels)
	maps.DeleteFunc(labels, func(key, _ string) bool { return strings.HasSuffix(key, "template-hash") })
	if len(labels) < all {
		member.stem = "hashed " + labels.String()
	}
	return member
}

// isSupersededBy is for operators that make a new set for each template, and drain the old one.
func (m Member) isSupersededBy(other Member) bool {
	if other.Created.Before(m.Created) || m.containers != other.containers || !slices.Equal(m.Count, other.Count) {
		return false
	}
	replaced := m.stem != "" && m.stem == other.stem && other.Created.After(m.Created)
	drained := m.Replicas == 0 && other.Replicas > 0 && m.EditOf(object.Replicas()) == nil
	return replaced || drained
}

// Maps yields the map of each set, as far as its outline goes.
func (f *Family) Maps(yield func(Member, *Map) bool) {
	opened := f.Snapshot.open()
	for _, member := range f.Sets {
		if !yield(member, f.mapOf(member.Outline, opened, f)) {
			return
		}
	}
}

func (f *Family) mapOf(outline Outline, opened *spec, family *Family) *Map {
	set := outline.open()
	given := func(path field.Path) (*field.Node, bool) {
		if outline.EditOf(path) != nil {
			return nil, false
		}
		return ValueIn(set, path), true
	}
	return newMap(Pair{Owner: f.Owner, Snapshot: f.Snapshot, Set: set, Given: given, Written: outline.Written, Family: family}, opened)
}

// HasOnly reports whether the owner is known to have no set but this one.
func (f *Family) HasOnly(set string) bool {
	return f != nil && !slices.ContainsFunc(f.Sets, func(member Member) bool { return member.Ref.Name != set })
}

// sharing returns the replicas of the other sets that have this count as theirs.
func (f *Family) sharing(count Path, set string) []int64 {
	if f == nil || count == nil {
		return nil
	}
	var others []int64
	for _, member := range f.Sets {
		if member.Ref.Name != set && slices.Equal(member.Count, count) {
			others = append(others, member.Replicas)
		}
	}
	return others
}

func (f *Family) isMixed() bool { return f != nil && f.mixed }
