// Package policy holds what administrators decide: modes, overrides and exemptions.
package policy

import "fmt"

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
	switch mode := Mode(text); mode {
	case Enforce, Annotate, Warn, Off:
		*m = mode
		return nil
	}
	return fmt.Errorf("%q is not one of enforce, annotate, warn, off", text)
}

// Namespace is the settings that a namespace carries.
type Namespace struct {
	ModeLabel string
	Override  Override
}

// NamespaceOf reads the settings from a namespace's metadata.
func NamespaceOf(labels, annotations map[string]string) Namespace {
	return Namespace{
		ModeLabel: labels[ModeLabel],
		Override:  OverrideOf("namespace", func(key string) string { return annotations[key] }),
	}
}

// Mode returns the mode in force. With a misspelt label that is the default,
// and the error says why.
func (n Namespace) Mode(fallback Mode) (Mode, error) {
	if n.ModeLabel == "" {
		return fallback, nil
	}
	err := fallback.UnmarshalText([]byte(n.ModeLabel))
	return fallback, err
}
