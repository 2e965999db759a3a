package owner

import (
	"cmp"
	"slices"

	"github.com/stsguard/stsguard/internal/workload"
)

// deriveByKey ties the env entries, and the fields that have the name and the type of a pod's or a container's.
func (b *binder) deriveByKey() {
	var order []workload.Setting
	bySetting := map[workload.Setting][]candidate{}
	for _, c := range slices.Concat(b.candidates, b.looseWishes()) {
		if c.wish == nil || c.fieldType == EnvEntry && b.shared.profiled[c.parent] {
			continue
		}
		setting := b.settingFor(b.Workload.Container(cmp.Or(c.container, b.main.Name)), c.Field)
		if c.container != "" && setting.Type == workload.PodField {
			continue
		}
		if bySetting[setting] == nil {
			order = append(order, setting)
		}
		bySetting[setting] = append(bySetting[setting], c)
	}

	profiled := map[workload.Setting]bool{}
	for _, t := range b.ties {
		for _, binding := range t.bindings {
			profiled[binding.Setting] = true
		}
	}
	for _, setting := range order {
		candidates := closest(bySetting[setting])
		if isAmbiguous := len(candidates) > 1 && candidates[0].isLoose; !isAmbiguous && !profiled[setting] {
			b.ties = append(b.ties, b.keyTie(candidates))
		}
	}
}

// looseWishes returns the loose fields whose values the pod or its main container has.
func (b *binder) looseWishes() []candidate {
	var loose []candidate
	for _, fieldType := range []FieldType{EnvEntry, PodField, ContainerField} {
		loose = append(loose, b.looseCandidates(fieldType, b.main)...)
	}
	return filter(loose, func(c candidate) bool { return !b.wishing(b.main, c.Field).Differs })
}

// keyTie takes the first of equally close fields that is met. If none is, nothing tells which one counts.
func (b *binder) keyTie(candidates []candidate) *tie {
	var first *tie
	for _, c := range candidates {
		binding := b.wishingAnywhere(c)
		t := &tie{setting: binding.Setting, field: c.Field, bindings: []Tie{binding}}
		if !binding.Differs {
			return t
		}
		first = cmp.Or(first, t)
	}
	if len(candidates) > 1 {
		first.doubt()
	}
	return first
}

// wishingAnywhere lets any container meet a field that names none, as operators differ in which gets it.
func (b *binder) wishingAnywhere(c candidate) Tie {
	binding := b.wishing(b.Workload.Container(cmp.Or(c.container, b.main.Name)), c.Field)
	if !binding.Differs || c.container != "" || b.Workload.EditOf(binding.Setting) != nil {
		return binding
	}
	i := slices.IndexFunc(b.Workload.Containers, func(other workload.Container) bool {
		setting := containerSetting(other, c.Field)
		return b.Workload.Gives(setting) && b.Workload.Has(setting, c.wish, c.limits)
	})
	// An init container often gets the main one's env, so it shows nothing while that one lacks it.
	if i >= 0 && (c.fieldType != EnvEntry || !b.isMainCertain) {
		binding.Setting, binding.Differs = containerSetting(b.Workload.Containers[i], c.Field), false
	}
	return binding
}

func (b *binder) wishing(container workload.Container, f *Field) Tie {
	setting := b.settingFor(container, f)
	named := f
	if f.fieldType == EnvEntry {
		named = f.parent
	}
	return Tie{Setting: setting, Differs: !b.Workload.Has(setting, f.wish, f.limits), fields: []*Field{named}, wish: f.wish, limits: f.limits}
}

// settingFor tells the two kinds of securityContext apart by where the owner has it.
func (b *binder) settingFor(container workload.Container, f *Field) workload.Setting {
	isOfContainer := f.step.Key == "containerSecurityContext" || f.step.Key == "securityContext" && hasWord(f.parent.key(), "container", "sidecar")
	if f.fieldType == PodField && !isOfContainer {
		return workload.Setting{Type: workload.PodField, Key: podKey(f.step.Key)}
	}
	return containerSetting(container, f)
}

func containerSetting(container workload.Container, f *Field) workload.Setting {
	if f.fieldType == EnvEntry {
		return container.Setting(workload.Env, f.step.Name)
	}
	return container.Setting(workload.ContainerField, podKey(f.step.Key))
}
