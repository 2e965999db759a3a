package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// Component maps one kind of set to the owner's fields. In a field, "[]"
// stands for the list item that ItemLabel or ItemAfter names.
type Component struct {
	Labels     map[string]string `yaml:"labels"`
	NameSuffix string            `yaml:"nameSuffix"`
	// Container is the one that the fields configure. Unset, they apply to a
	// pod with a single container.
	Container string `yaml:"container"`
	// ContainerNamedAfterSet stands in for Container.
	ContainerNamedAfterSet bool `yaml:"containerNamedAfterSet"`
	// ItemLabel is the set's label that holds the list item's name.
	ItemLabel string `yaml:"itemLabel"`
	// ItemAfter is what stands between the owner's name and the item's in the set's name.
	ItemAfter string `yaml:"itemAfter"`

	Replicas string `yaml:"replicas"`
	// ReplicasFallback counts where the owner does not set Replicas.
	ReplicasFallback string  `yaml:"replicasFallback"`
	Scaling          Scaling `yaml:"scaling"`
	Image            string  `yaml:"image"`
	// ImageTag is set where the owner keeps the tag apart from the repository.
	ImageTag string `yaml:"imageTag"`
	// ImageTagFallback gives the tag where neither Image nor ImageTag does.
	ImageTagFallback string `yaml:"imageTagFallback"`
	// ImageVersion must be given the tag beside a whole image, and ImageUnsets must go when one is set.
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

// Scaling says how far the owner's count can stand for a set's replicas.
type Scaling string

// The kinds. Unset, the count is the set's replicas and can change freely.
const (
	UpOnly Scaling = "upOnly"
	Fixed  Scaling = "fixed"
	// SetPerReplica means that the count is one of sets.
	SetPerReplica Scaling = "setPerReplica"
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Scaling) UnmarshalText(text []byte) error {
	*s = Scaling(text)
	if !slices.Contains([]Scaling{UpOnly, Fixed, SetPerReplica}, *s) {
		return fmt.Errorf("%q is not one of upOnly, fixed, setPerReplica", text)
	}
	return nil
}

// Component returns the first component that fits a set, or the zero one.
func (p *Profile) Component(set *object.Object) Component {
	for _, component := range p.Components {
		if set.HasLabels(component.Labels) && strings.HasSuffix(set.Ref.Name, component.NameSuffix) &&
			(component.ItemLabel == "" || set.Label(component.ItemLabel) != "") {
			return component
		}
	}
	return Component{}
}

// Item returns the name of the owner's list item that a set is made from, or "".
func (c Component) Item(set *object.Object, ownerName string) string {
	if rest, found := strings.CutPrefix(set.Ref.Name, ownerName+c.ItemAfter); found && c.ItemAfter != "" {
		return rest
	}
	return set.Label(c.ItemLabel)
}

// Configures reports whether the fields are about this container.
func (c Component) Configures(set *object.Object, in field.ContainerField) bool {
	switch {
	case c.ContainerNamedAfterSet:
		return in.Name == set.Ref.Name
	case c.Container != "":
		return in.Name == c.Container
	}
	return in.Container.Name(3) == "containers" && set.Get("spec", "template", "spec", "containers").Len() == 1
}
