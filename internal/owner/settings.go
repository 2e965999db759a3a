package owner

import (
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// Setting is one setting of a set, such as its replicas or one container's image.
type Setting struct {
	Kind *Kind
	Path field.Path
	// In is empty for a setting outside the containers.
	In field.ContainerField
}

// SettingOf returns the setting that a field of a set belongs to.
func SettingOf(path field.Path) (Setting, bool) {
	in, inContainer := path.InContainer()
	for _, kind := range kinds {
		switch {
		case kind.place == nil, kind.inContainer != inContainer:
		case inContainer && in.Rest.Under(kind.place...):
			return Setting{kind, in.Container.Below(kind.place...), in}, true
		case !inContainer && path.Under(kind.place...):
			return Setting{Kind: kind, Path: path}, true
		}
	}
	return Setting{}, false
}

// CountSetting returns the setting that is a set's replicas.
func CountSetting() Setting { return Setting{Kind: Count, Path: object.Replicas()} }

// Settings lists the set's settings, whether it has a value for them or not.
func (m *Map) Settings() []Setting {
	settings := []Setting{CountSetting()}
	for _, container := range m.containers() {
		in, _ := container.InContainer()
		for _, kind := range kinds {
			if kind.inContainer {
				settings = append(settings, Setting{kind, container.Below(kind.place...), in})
			}
		}
	}
	for _, kind := range kinds {
		if kind.place != nil && !kind.inContainer && kind != Count && kind != Storage {
			settings = append(settings, Setting{Kind: kind, Path: field.NewPath(kind.place...)})
		}
	}
	for _, claim := range m.Set.Get(Storage.place...).Items {
		settings = append(settings, Setting{Kind: Storage, Path: field.NewPath(Storage.place...).Item("name", claim.Get("metadata", "name").Text())})
	}
	return settings
}

// ValueIn is At, and also gives the size of a claim template, which has no path of its own in a set.
func ValueIn(set *object.Object, path field.Path) *field.Node {
	if !path.Under(Storage.place...) {
		return set.At(path)
	}
	for _, claim := range set.Get(Storage.place...).Items {
		if claim.Get("metadata", "name").Text() == path.ItemName(len(Storage.place)) {
			return claim.Get("spec", "resources", "requests", "storage")
		}
	}
	return nil
}

// containersOf lists the paths of a set's containers, with the init containers last.
func containersOf(set *object.Object) []field.Path {
	var paths []field.Path
	for _, list := range []string{"containers", "initContainers"} {
		containers := field.NewPath("spec", "template", "spec", list)
		for _, container := range set.At(containers).Items {
			paths = append(paths, containers.Item("name", container.Get("name").Text()))
		}
	}
	return paths
}
