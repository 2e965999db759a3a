package owner

import (
	"slices"
	"sync"
	"time"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// Basis is the evidence that a field of the owner decides a setting.
type Basis int

// The kinds, weakest first. A guess admits no edit and prints no command.
const (
	// Guessed is the one field whose name fits, though nothing else speaks for it.
	Guessed Basis = iota + 1
	Corroborated
	Profiled
)

// Source is where an owner keeps a setting.
type Source struct {
	// Basis is 0 where no field is known. There may be Candidates then.
	Basis Basis
	// Path is the setting itself, or an image's repository. It is nil for an image of which the owner has only the version.
	Path Path
	// Tag is an image's tag, where that is kept apart. Version repeats it, and Unsets must not be set beside an image.
	Tag, Version, Unsets Path
	// Fallback counts where Path, or for an image Tag, has no value.
	Fallback Path
	// MayBeOverridden marks a field that an unread part of the owner may win over.
	MayBeOverridden bool
	// SharedWith is the replicas of the other sets that a count is about too.
	SharedWith []int64
	Candidates []Path
}

// Fields returns the one or two fields that hold the setting.
func (s Source) Fields() []Path {
	return slices.DeleteFunc([]Path{s.Path, s.Tag}, func(path Path) bool { return path == nil })
}

// Pair is a set and its owner.
type Pair struct {
	Owner    *config.OwnerRef
	Snapshot Snapshot
	Set      *object.Object
	// Given returns the value that the operator gave a field of the set, if that is known.
	Given func(field.Path) (value *field.Node, known bool)
	// Written is the time of the operator's last write to the set.
	Written time.Time
	// Family is nil where the owner's other sets are unknown.
	Family *Family
}

// Map leads from a set's fields to its owner's. It is not safe for concurrent use.
type Map struct {
	Pair
	Component config.Component

	*spec
	names      func() names
	containers func() []field.Path
	main       func() mainContainer
	// sidecarImages are the owner's images that the main container does not run.
	sidecarImages func() []candidate
	sources       map[settingKey]Source
}

// settingKey has the name of the container or the claim template, as no two of either share one.
type settingKey struct {
	kind *Kind
	part string
}

// NewMap returns the map of a pair. Where the owner was not read, it has only what the profile says.
func NewMap(pair Pair) *Map { return newMap(pair, pair.Snapshot.open()) }

func newMap(pair Pair, opened *spec) *Map {
	m := &Map{Pair: pair, Component: pair.Owner.Profile.Component(pair.Set), spec: opened, sources: map[settingKey]Source{}}
	m.names = sync.OnceValue(func() names { return namesOf(pair.Set, pair.Owner.Ref) })
	m.containers = sync.OnceValue(func() []field.Path { return containersOf(pair.Set) })
	m.main = sync.OnceValue(m.findMain)
	m.sidecarImages = sync.OnceValue(m.findSidecarImages)
	return m
}

// within forgets the sources that were found before the set's siblings were known.
func (m *Map) within(family *Family) *Map {
	m.Family = family
	clear(m.sources)
	return m
}

// Resolve returns a profile's path as it applies to this set.
func (m *Map) Resolve(profilePath string) Path {
	if profilePath == "" {
		return nil
	}
	_, path := ParsePath(profilePath, m.Component.Item(m.Set, m.Owner.Ref.Name)).in(m.root)
	return path
}

// Source returns where the owner keeps a setting: as the profile says, or else as its values show.
func (m *Map) Source(setting Setting) Source {
	key := settingKey{setting.Kind, setting.In.Name + setting.Path.ItemName(len(Storage.place))}
	if source, known := m.sources[key]; known {
		return source
	}
	source := m.fromProfile(setting)
	if m.derives(setting, source) {
		source = m.derive(setting)
	}
	if setting.Kind == Count && (source.Basis != Profiled || m.Component.Scaling == config.SetPerReplica) {
		source.SharedWith = m.Family.sharing(source.Path, m.Set.Ref.Name)
	}
	m.sources[key] = source
	return source
}

// Derives reports whether a setting's field must be worked out from the owner, and so from its other sets too.
func (m *Map) Derives(setting Setting) bool {
	return m.Snapshot.Presence == Present && m.derives(setting, m.fromProfile(setting))
}

func (m *Map) derives(setting Setting, profiled Source) bool {
	ruledOut := setting.Kind == Count && m.Component.Scaling != ""
	return profiled.Basis == 0 && !ruledOut && m.Snapshot.Presence == Present
}

func (m *Map) fromProfile(setting Setting) Source {
	var source Source
	if kind := setting.Kind; kind.profiled != nil && (!kind.inContainer || m.Component.Configures(m.Set, setting.In)) {
		source = kind.profiled(m.Component, m.Resolve)
	}
	if containers := m.Resolve(m.Component.Containers); containers != nil && setting.In.Container.Name(3) == "containers" {
		source = m.overriddenBy(containers, setting, source)
	}
	if source.Path != nil || source.Tag != nil {
		source.Basis = Profiled
	}
	return source
}

// overriddenBy lets a container in one of the owner's lists win over the plain fields.
func (m *Map) overriddenBy(containers Path, setting Setting, plain Source) Source {
	item := append(slices.Clip(containers), Step{Index: -1, By: "name", Name: setting.In.Name})
	value, own := item.Below(setting.Kind.place...).in(m.root)
	switch {
	case value.Text() == "" && value.Len() == 0:
		plain.MayBeOverridden = m.Snapshot.Presence != Present
		return plain
	case setting.Kind == Resources:
		return Source{Path: own, Fallback: plain.Path}
	}
	return Source{Path: own}
}
