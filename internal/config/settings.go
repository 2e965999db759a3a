package config

import (
	"cmp"
	"slices"
)

// Settings is what the config file tells the rules.
type Settings struct {
	// Mode is the default, which a namespace's label and an operator's mode win over.
	Mode       Mode
	Deletion   Deletion
	Exemptions Exemptions
	Overrides  OverrideLimits
	// Catalog is the built-in profiles with the configured ones laid over them.
	Catalog *Catalog
}

// Deletion is what happens when someone other than the operator deletes a guarded workload along with its pods.
type Deletion string

// The values of the key deletion.
const (
	WarnOfDeletion Deletion = "warn"
	DenyDeletion   Deletion = "deny"
	IgnoreDeletion Deletion = "ignore"
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Deletion) UnmarshalText(text []byte) error {
	return setOneOf(d, text, WarnOfDeletion, DenyDeletion, IgnoreDeletion)
}

// ModeSource is the setting that decided a mode.
type ModeSource string

// The sources.
const (
	ByDefault   ModeSource = "default"
	ByNamespace ModeSource = "namespace"
	ByOperator  ModeSource = "operator"
)

// ModeFor returns the mode for an owner's workloads in a namespace. The owner is nil for a workload that has none.
// Where both the namespace and the operator have a mode, the milder wins.
func (s Settings) ModeFor(namespace Namespace, of *OwnerRef) (Mode, ModeSource) {
	labelled := namespace.Mode()
	if of != nil && of.Profile.Mode != "" {
		if operators := Mode(of.Profile.Mode); labelled == "" || operators.IsMilderThan(labelled) {
			return operators, ByOperator
		}
	}
	if labelled != "" {
		return labelled, ByNamespace
	}
	return s.Mode, ByDefault
}

// Modes lists the modes that some workload may have in a namespace.
func (s Settings) Modes(namespace Namespace) []Mode {
	mode, _ := s.ModeFor(namespace, nil)
	modes := []Mode{mode}
	for _, operator := range s.Catalog.Profiles() {
		mode, _ = s.ModeFor(namespace, &OwnerRef{Profile: operator})
		modes = append(modes, mode)
	}
	return modes
}

// Strictest returns the strictest of some modes.
func Strictest(modes []Mode) Mode {
	return slices.MaxFunc(modes, func(a, b Mode) int { return cmp.Compare(a.strictness(), b.strictness()) })
}
