package workload

import (
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// SettingType is a kind of field that an owner may decide.
type SettingType int

// The types.
const (
	Replicas SettingType = iota + 1
	Image
	Resources
	Storage
	Env
	// PodField is any other field of PodSpec, such as tolerations.
	PodField
	// ContainerField is any other field of Container, such as volumeMounts.
	ContainerField
)

// IsShown is true of counts, images and quantities, which may be printed. All other values may be secret.
func (t SettingType) IsShown() bool { return t >= Replicas && t <= Storage }

// Setting is one field of a workload that its owner may decide.
type Setting struct {
	Type      SettingType
	Container string
	Init      bool
	// Key is a resource such as limits.cpu, or the name of an env entry, a claim template or a field.
	Key string
}

// SettingOf returns the setting that a field of a workload is, or lies in.
func SettingOf(path field.Path) (Setting, bool) {
	in, inContainer := path.InContainer()
	switch {
	case inContainer:
		return settingInContainer(in)
	case path.Under("spec", "replicas"):
		return Setting{Type: Replicas}, true
	case path.Under("spec", "template", "spec") && path.Name(3) != "":
		return Setting{Type: PodField, Key: path.Name(3)}, true
	}
	return Setting{}, false
}

func settingInContainer(in field.ContainerField) (Setting, bool) {
	setting := Setting{Container: in.Name, Init: in.Container.Name(3) == "initContainers"}
	switch key := in.Rest.Name(0); key {
	case "":
		return Setting{}, false
	case "image":
		setting.Type = Image
	case "env":
		setting.Type, setting.Key = Env, in.Rest.ItemName(1)
	case "resources":
		setting.Type = Resources
		if name := in.Rest.Name(2); name != "" {
			setting.Key = in.Rest.Name(1) + "." + name
		}
	default:
		setting.Type, setting.Key = ContainerField, key
	}
	return setting, true
}

// Whole widens a setting: limits.cpu gives all of the container's resources, and one env entry gives all of env.
func (s Setting) Whole() Setting {
	if s.Type == Resources || s.Type == Env {
		s.Key = ""
	}
	return s
}

// Path returns where the setting stands in a workload.
func (s Setting) Path() field.Path {
	switch {
	case s.Type == Replicas:
		return object.Replicas()
	case s.Type == Storage && s.Key == "":
		return field.NewPath("spec", claimTemplates)
	case s.Type == Storage:
		return field.NewPath("spec", claimTemplates).Item("name", s.Key)
	case s.Type == PodField:
		return field.NewPath("spec", "template", "spec", s.Key)
	case s.Type == Image:
		return s.containerPath().Below("image")
	case s.Type == Resources && s.Key == "":
		return s.containerPath().Below("resources")
	case s.Type == Resources:
		side, name, _ := strings.Cut(s.Key, ".")
		return s.containerPath().Below("resources", side, name)
	case s.Type == Env && s.Key == "":
		return s.containerPath().Below("env")
	case s.Type == Env:
		return s.containerPath().Below("env").Item("name", s.Key)
	}
	return s.containerPath().Below(s.Key)
}

func (s Setting) containerPath() field.Path {
	return field.NewPath("spec", "template", "spec", containerList(s.Init)).Item("name", s.Container)
}

func containerList(isInit bool) string {
	if isInit {
		return "initContainers"
	}
	return "containers"
}

// Title names the setting in a table, such as "db: limits.cpu" or "env: ROLE".
func (s Setting) Title() string {
	switch s.Type {
	case Replicas:
		return "replicas"
	case Image:
		return s.Container + ": image"
	case Storage:
		return strings.TrimSuffix("storage: "+s.Key, ": ")
	case Env:
		return "env: " + s.Key
	case PodField:
		return s.Key
	default:
		return s.Container + ": " + s.Key
	}
}

// settingTypeNames are stored in RolloutChecks, and so must not change.
var settingTypeNames = []string{"", "Replicas", "Image", "Resources", "Storage", "Env", "PodField", "ContainerField"}

func (t SettingType) String() string { return settingTypeNames[t] }

// SettingTypeNamed returns 0 for an unknown name.
func SettingTypeNamed(name string) SettingType {
	return SettingType(max(slices.Index(settingTypeNames, name), 0))
}
