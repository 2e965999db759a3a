package config

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/stsguard/stsguard/internal/kube/object"
)

// Component maps one kind of workload to the owner's fields. In a field, "[]"
// stands for the list item that ItemLabel or ItemAfter names.
type Component struct {
	// Kinds are the kinds of workload that the component fits. The default is StatefulSet.
	Kinds      []WorkloadKind    `yaml:"kinds"`
	Labels     map[string]string `yaml:"labels"`
	NameSuffix string            `yaml:"nameSuffix"`
	// Container is the one that the fields configure. Unset, they apply to a
	// pod with a single container.
	Container string `yaml:"container"`
	// ContainerNamedAfterSet says that the container has the workload's name.
	ContainerNamedAfterSet bool `yaml:"containerNamedAfterSet"`
	// ItemLabel is the workload's label that holds the list item's name.
	ItemLabel string `yaml:"itemLabel"`
	// ItemAfter stands between the owner's name and the item's in the workload's name: "-es-" in logs-es-hot.
	ItemAfter string `yaml:"itemAfter"`

	Replicas string `yaml:"replicas"`
	// ExtraReplicas is a map or a list in the status, with an entry for each pod that the operator may add to the count.
	ExtraReplicas string `yaml:"extraReplicas"`
	// ReplicasFallback counts where the owner does not set Replicas.
	ReplicasFallback string  `yaml:"replicasFallback"`
	Scaling          Scaling `yaml:"scaling"`
	// ScalesToZero is the one way down that an upOnly operator has.
	ScalesToZero bool   `yaml:"scalesToZero"`
	Image        string `yaml:"image"`
	// ImageTag is set where the owner keeps the tag apart from the repository.
	ImageTag string `yaml:"imageTag"`
	// OtherImageTags are tried in turn where the owner does not set ImageTag.
	OtherImageTags []string `yaml:"otherImageTags"`
	// ImageTagFallback gives the tag where neither Image nor ImageTag does.
	ImageTagFallback string `yaml:"imageTagFallback"`
	// ImageVersion must get the tag too when a whole image is set, and ImageUnsets must then be removed.
	ImageVersion string `yaml:"imageVersion"`
	ImageUnsets  string `yaml:"imageUnsets"`
	Resources    string `yaml:"resources"`
	// ResourceNames, when given, are all that the owner takes.
	ResourceNames []string `yaml:"resourceNames"`
	// Containers is a list in the owner whose images and resources win over the fields above.
	Containers string `yaml:"containers"`
	Env        string `yaml:"env"`
	// Other is where to look for whatever the fields above do not cover.
	Other string `yaml:"other"`
}

// Scaling says how the owner's count relates to a workload's replicas.
type Scaling string

// The kinds of scaling. With none, the count is the workload's replicas and can change freely.
const (
	UpOnly Scaling = "upOnly"
	Fixed  Scaling = "fixed"
	// SetPerReplica means that the operator makes one StatefulSet for each replica.
	SetPerReplica Scaling = "setPerReplica"
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Scaling) UnmarshalText(text []byte) error {
	return setOneOf(s, text, UpOnly, Fixed, SetPerReplica)
}

// Component returns the first component that fits a workload, or the zero one.
func (p *Profile) Component(workload object.Ref, has labels.Set) Component {
	for _, component := range p.Components {
		hasLabels := labels.SelectorFromValidatedSet(component.Labels).Matches(has)
		hasItemLabel := component.ItemLabel == "" || has[component.ItemLabel] != ""
		hasSuffix := strings.HasSuffix(workload.Name, component.NameSuffix)
		if component.IsFor(workload.Kind) && hasLabels && hasItemLabel && hasSuffix {
			return component
		}
	}
	return Component{}
}

// Item returns the name of the owner's list item that a workload is made from, or "".
func (c Component) Item(name string, has labels.Set, ownerName string) string {
	if rest, found := strings.CutPrefix(name, ownerName+c.ItemAfter); found && c.ItemAfter != "" {
		return rest
	}
	return has[c.ItemLabel]
}

// IsFor reports whether the component may be a workload of this kind.
func (c Component) IsFor(kind string) bool {
	return slices.Contains(orDefault(c.Kinds), WorkloadKind(kind))
}

// RefusesScale reports whether the operator leaves a workload at its count, whatever the owner says.
func (c Component) RefusesScale(from, to int64) bool {
	if c.Scaling == UpOnly {
		isAllowedStop := to == 0 && c.ScalesToZero
		return to < from && !isAllowedStop
	}
	return c.Scaling == Fixed
}
