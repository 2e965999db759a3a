package owner

import (
	"cmp"
	"slices"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/workload"
)

// followProfile ties the settings for which the operator's profile names a field.
func (b *binder) followProfile() {
	c := b.Component
	if c.Replicas != "" && b.Workload.Kind.Scales {
		b.tieProfiled(replicas, Location{Path: b.Resolve(c.Replicas), Fallback: b.Resolve(c.ReplicasFallback)})
	}
	for _, container := range b.Workload.Containers {
		var image, resources, env Location
		if b.IsConfigured(container) {
			image = Location{
				Path: b.Resolve(c.Image), Tag: b.profiledTag(), Fallback: b.Resolve(c.ImageTagFallback),
				Version: b.Resolve(c.ImageVersion), Unsets: b.Resolve(c.ImageUnsets),
			}
			resources.Path = b.Resolve(c.Resources)
			// Some profiles name a list of containers as the place for env.
			if list := b.Resolve(c.Env); hasWord(list.lastKey(), "env") {
				env.Path = list
			}
		}
		b.tieProfiled(container.Setting(workload.Image, ""), b.overridden(container, "image", image))
		b.tieProfiled(container.Setting(workload.Resources, ""), b.overridden(container, "resources", resources))
		b.tieProfiled(container.Setting(workload.Env, ""), b.overridden(container, "env", env))
	}
}

// overridden lets an entry in the owner's list of containers win over the plain field.
func (b *binder) overridden(container workload.Container, key string, plain Location) Location {
	if b.Component.Containers == "" || container.Init {
		return plain
	}
	item := append(b.Resolve(b.Component.Containers), Step{Index: -1, By: "name", Name: container.Name})
	own := b.owner.At(item.Below(key))
	switch {
	case own == nil:
		plain.MayBeOverridden = b.owner.Presence != Present
		return plain
	case key == "resources":
		return Location{Path: own.Path(), Fallback: plain.Path}
	}
	return Location{Path: own.Path()}
}

func (b *binder) tieProfiled(setting workload.Setting, location Location) {
	if location.Path == nil && location.Tag == nil {
		return
	}
	location.Basis = Profiled
	own, fallback := b.owner.At(location.Path), b.owner.At(location.Fallback)
	t := &tie{setting: setting, field: own, location: location}
	b.shared.profiled[own] = true
	b.ties = append(b.ties, t)

	switch setting.Type {
	case workload.Replicas:
		if count := firstWithValue(own, fallback); count != nil {
			binding := b.asking(setting, count.value, count)
			// An operator that never resizes a set does not want it at another count, whatever the owner says.
			binding.Guess = b.Component.Scaling == config.Fixed
			binding.Differs = binding.Differs && !b.hasExtraReplicas(binding.Value().Int(0))
			t.field, t.bindings = count, []Tie{binding}
		}
	case workload.Image:
		t.bindings = b.imageBindings(setting, own, firstWithValue(b.owner.At(location.Tag), fallback), Profiled)
	case workload.Resources:
		t.bindings, t.isTentative = b.resourceBindings(setting, own, fallback), true
	default:
		for entry := range own.all {
			if entry.fieldType == EnvEntry {
				t.bindings = append(t.bindings, b.wishing(b.Workload.Container(setting.Container), entry))
			}
		}
	}
}

// profiledTag returns the first of the profile's fields for the tag that has a value.
func (b *binder) profiledTag() Path {
	for _, path := range slices.Concat([]string{b.Component.ImageTag}, b.Component.OtherImageTags) {
		if tag := b.Resolve(path); b.owner.At(tag).Value() != "" {
			return tag
		}
	}
	return b.Resolve(b.Component.ImageTag)
}

// hasExtraReplicas reports whether the owner's status accounts for the pods that the workload has above its count.
func (b *binder) hasExtraReplicas(asked int64) bool {
	above := int64(b.Workload.Plan.Replicas) - asked
	return slices.ContainsFunc(b.owner.extraReplicas, func(extra extraReplicas) bool {
		return extra.path == b.Component.ExtraReplicas && above > 0 && above <= int64(extra.count)
	})
}

func firstWithValue(fields ...*Field) *Field {
	return cmp.Or(slices.DeleteFunc(fields, func(f *Field) bool { return f.Value() == "" })...)
}
