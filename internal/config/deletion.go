package config

import "fmt"

// Deletion is what happens to a foreign delete of a guarded set that takes its pods along.
type Deletion string

// The settings.
const (
	WarnOfDeletion Deletion = "warn"
	DenyDeletion   Deletion = "deny"
	IgnoreDeletion Deletion = "ignore"
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Deletion) UnmarshalText(text []byte) error {
	switch setting := Deletion(text); setting {
	case WarnOfDeletion, DenyDeletion, IgnoreDeletion:
		*d = setting
		return nil
	}
	return fmt.Errorf("%q is not one of warn, deny, ignore", text)
}
