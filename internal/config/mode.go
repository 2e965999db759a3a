package config

import (
	"slices"
)

// ModeLabel on a namespace wins over the default mode.
const ModeLabel = "stsguard.io/mode"

// Mode is what happens to a foreign edit of a protected field.
type Mode string

// The modes.
const (
	Enforce  Mode = "enforce"
	Annotate Mode = "annotate"
	Warn     Mode = "warn"
	Off      Mode = "off"
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (m *Mode) UnmarshalText(text []byte) error {
	return setOneOf(m, text, Enforce, Annotate, Warn, Off)
}

func (m Mode) strictness() int { return slices.Index([]Mode{Off, Warn, Annotate, Enforce}, m) }

// IsMilderThan orders the modes from off to enforce.
func (m Mode) IsMilderThan(other Mode) bool { return m.strictness() < other.strictness() }

// Namespace is the settings that a namespace carries.
type Namespace struct {
	Labels   map[string]string
	Override Override
}

// NamespaceOf reads the settings from a namespace's metadata.
func NamespaceOf(labels, annotations map[string]string) Namespace {
	return Namespace{
		Labels:   labels,
		Override: Override{On: OnNamespace, Until: annotations[OverrideUntil], Reason: annotations[OverrideReason]},
	}
}

// Mode returns the mode that the namespace's label names, or "". A misspelt label counts as none.
func (n Namespace) Mode() Mode {
	if n.LabelError() != nil {
		return ""
	}
	return Mode(n.Labels[ModeLabel])
}

// LabelError says why the namespace's label names no mode, or is nil.
func (n Namespace) LabelError() error {
	if n.Labels[ModeLabel] == "" {
		return nil
	}
	return new(Mode).UnmarshalText([]byte(n.Labels[ModeLabel]))
}

// Action is what becomes of a foreign edit of a protected field.
type Action int

// The actions. All but Deny admit the edit.
const (
	Ignore Action = iota
	Deny
	Record
	WarnOnly
	AdmitOverridden
	AdmitPaused
)

// Action says what this mode does with such an edit, given an override or a paused operator.
func (m Mode) Action(overridden, paused bool) Action {
	switch {
	case m == Off:
		return Ignore
	case m == Annotate:
		return Record
	case m == Warn:
		return WarnOnly
	case overridden:
		return AdmitOverridden
	case paused:
		return AdmitPaused
	}
	return Deny
}

// Speaks reports whether the guard says or does anything in this mode.
func (m Mode) Speaks() bool { return m != Off }

// Records reports whether this mode records hand edits in an annotation of the workload.
func (m Mode) Records() bool { return m == Annotate }
