package owner

import (
	"maps"
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/image"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// Family is an owner with all of its sets. It never changes once made, and is safe to share.
type Family struct {
	Owner    *config.OwnerRef
	Snapshot Snapshot
	// Sets leaves out those that a newer one has superseded.
	Sets []Member
	// mixed is true if the sets run different programs.
	mixed bool
	// maps is nil unless the family is open.
	maps []*Map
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
func NewFamily(of *config.OwnerRef, snapshot Snapshot, outlines []Outline) *Family {
	return OpenFamily(of, snapshot, outlines).Closed()
}

// Closed lets go of what an open family has opened, which makes it safe to share. It accepts nil.
func (f *Family) Closed() *Family {
	if f != nil {
		f.maps = nil
	}
	return f
}

// OpenFamily is NewFamily for one caller alone. It keeps all that it has opened, and so is not safe to share.
func OpenFamily(of *config.OwnerRef, snapshot Snapshot, outlines []Outline) *Family {
	f := &Family{Owner: of, Snapshot: snapshot}
	opened := snapshot.open()
	members, maps := make([]Member, len(outlines)), make([]*Map, len(outlines))
	for i, outline := range outlines {
		maps[i] = f.mapOf(outline, opened, nil)
		members[i] = memberOf(maps[i], outline)
	}
	for i, member := range members {
		if !slices.ContainsFunc(members, member.isSupersededBy) {
			f.Sets = append(f.Sets, member)
			f.mixed = f.mixed || !member.program.SameRepository(f.Sets[0].program)
			f.maps = append(f.maps, maps[i].within(f))
		}
	}
	return f
}

func memberOf(m *Map, outline Outline) Member {
	count := CountSetting()
	member := Member{Outline: outline, Replicas: m.Set.At(count.Path).Int(0), Count: m.Source(count).Path}
	member.program = image.Parse(m.Set.At(m.main().path).Get("image").Text())
	for _, container := range m.containers() {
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
	maps := f.maps
	if maps == nil {
		maps = f.mapsOf(f.Snapshot.open())
	}
	for i, member := range f.Sets {
		if !yield(member, maps[i]) {
			return
		}
	}
}

func (f *Family) mapsOf(opened *spec) []*Map {
	maps := make([]*Map, len(f.Sets))
	for i, member := range f.Sets {
		maps[i] = f.mapOf(member.Outline, opened, f)
	}
	return maps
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
