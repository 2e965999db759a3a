package owner

import (
	"slices"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/workload"
)

// followProfile ties the settings for which the operator's profile names a field.
func (m *matcher) followProfile() {
	c := m.Component
	if m.Workload.Kind.Scales {
		m.matchProfiled(replicas, Location{Path: m.Resolve(c.Replicas), Fallback: m.Resolve(c.ReplicasFallback)})
	}
	for _, container := range m.Workload.Containers {
		var image, resources, env Location
		if m.IsConfigured(container) {
			image = Location{
				Path: m.Resolve(c.Image), Tag: m.profiledTag(), Fallback: m.Resolve(c.ImageTagFallback),
				Version: m.Resolve(c.ImageVersion), Unsets: m.Resolve(c.ImageUnsets),
			}
			resources.Path = m.Resolve(c.Resources)
			// Some profiles name a list of containers as the place for env.
			if list := m.Resolve(c.Env); hasWord(list.lastKey(), "env") {
				env.Path = list
			}
		}
		m.matchProfiled(container.Setting(workload.Image, ""), m.overridden(container, "image", image))
		m.matchProfiled(container.Setting(workload.Resources, ""), m.overridden(container, "resources", resources))
		m.matchProfiled(container.Setting(workload.Env, ""), m.overridden(container, "env", env))
	}
}

// overridden lets spec.containers[name="db"].image win over spec.image, where the profile names such a list.
// Resources are merged, so a limit that the list's item lacks still comes from spec.resources.
func (m *matcher) overridden(container workload.Container, key string, plain Location) Location {
	if m.Component.Containers == "" || container.Init {
		return plain
	}
	item := append(m.Resolve(m.Component.Containers), Step{Index: -1, By: "name", Name: container.Name})
	own := m.owner.At(item.Below(key))
	switch {
	case own == nil:
		plain.MayBeOverridden = m.owner.Presence != Present
		return plain
	case key == "resources":
		return Location{Path: own.Path(), Fallback: plain.Path}
	}
	return Location{Path: own.Path()}
}

// matchProfiled keeps the location even where the owner has no value there, as a patch can add one.
func (m *matcher) matchProfiled(setting workload.Setting, location Location) {
	if location.Path == nil && location.Tag == nil {
		return
	}
	location.Basis = Profiled
	own, fallback := m.owner.At(location.Path), m.owner.At(location.Fallback)
	match := &fieldMatch{setting: setting, field: own, location: location}
	m.profiled[own] = true
	m.matches = append(m.matches, match)

	switch setting.Type {
	case workload.Replicas:
		if count := firstWithValue(own, fallback); count != nil {
			tie := m.valueTie(setting, count.value, count)
			// An operator that never resizes a workload does not want another count, whatever the owner says.
			tie.Guess = m.Component.Scaling == config.Fixed
			tie.Differs = tie.Differs && !m.hasExtraReplicas(tie.Value().Int(0))
			match.field, match.ties = count, []Tie{tie}
		}
	case workload.Image:
		tag := firstWithValue(m.owner.At(location.Tag), fallback)
		match.ties = m.imageTies(setting, own, tag, Profiled)
	case workload.Resources:
		match.ties, match.isTentative = m.resourceTies(setting, own, fallback), true
	default:
		for _, entry := range own.find(ofType(envField)) {
			match.ties = append(match.ties, m.fingerprintTie(m.Workload.Container(setting.Container), entry))
		}
	}
}

// profiledTag returns the first of the profile's fields for the tag that has a value.
func (m *matcher) profiledTag() Path {
	for _, path := range slices.Concat([]string{m.Component.ImageTag}, m.Component.OtherImageTags) {
		if tag := m.Resolve(path); m.owner.At(tag).Value() != "" {
			return tag
		}
	}
	return m.Resolve(m.Component.ImageTag)
}

// hasExtraReplicas reports whether the owner's status accounts for the pods that the workload has above its count.
// After a failover, TiDB's operator runs 4 pods for replicas: 3, and lists the failed member in the status.
func (m *matcher) hasExtraReplicas(asked int64) bool {
	above := m.Workload.Plan.Replicas - int(asked)
	return above > 0 && above <= m.owner.extraReplicas[m.Component.ExtraReplicas]
}
