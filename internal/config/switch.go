package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/kube/object"
)

// Switch is a setting on the owner that changes what the operator does, such as spec.paused.
// Exactly one of Field, Label and Annotation is given.
type Switch struct {
	Field      string `yaml:"field"`
	Label      string `yaml:"label"`
	Annotation string `yaml:"annotation"`
	// Value means on; it defaults to "true".
	Value string `yaml:"value"`
	// OtherValues mean on too, in upper or lower case.
	OtherValues []string `yaml:"otherValues"`
	// Note is printed with the command that pauses.
	Note string `yaml:"note"`
}

// On returns the value that means on.
func (s Switch) On() string { return cmp.Or(s.Value, "true") }

// String names the switch as someone would look for it on the owner.
func (s Switch) String() string {
	switch {
	case s.Label != "":
		return "the label " + s.Label
	case s.Annotation != "":
		return "the annotation " + s.Annotation
	}
	return s.Field
}

// PausedBy returns the pause switches that are on in the owner.
func (p *Profile) PausedBy(owner *object.Object) []Switch { return switchedOn(p.Pause, owner) }

// Stops reports whether one of the profile's switches asks for no pods.
func (p *Profile) Stops(owner *object.Object) bool { return len(switchedOn(p.Stop, owner)) > 0 }

func switchedOn(switches []Switch, owner *object.Object) []Switch {
	return slices.DeleteFunc(slices.Clone(switches), func(s Switch) bool { return !s.isOn(owner) })
}

func (s Switch) isOn(owner *object.Object) bool {
	var actual string
	switch {
	case s.Label != "":
		actual = owner.Label(s.Label)
	case s.Annotation != "":
		actual = owner.Annotation(s.Annotation)
	default:
		actual = owner.Get(strings.Split(s.Field, ".")...).Text()
	}
	isActual := func(value string) bool { return strings.EqualFold(value, actual) }
	return actual == s.On() || slices.ContainsFunc(s.OtherValues, isActual)
}
