package object

import (
	"errors"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"

	"github.com/stsguard/stsguard/internal/field"
)

// Write is one update of an object, as admission sees it.
type Write struct {
	Old, New *Object
	Changes  []field.Change
	User     authenticationv1.UserInfo
	// FieldManager is empty when the client left the name to its User-Agent.
	FieldManager string
	DryRun       bool
	// Scale marks a write through /scale. Old and New are then the set's
	// metadata alone, and Changes has the replicas.
	Scale bool
}

// Err reports the first problem met while reading either version.
func (w *Write) Err() error { return errors.Join(w.Old.Err(), w.New.Err()) }

// Pod returns the pod that the writer's token is bound to, or "".
func (w *Write) Pod() string {
	if names := w.User.Extra["authentication.kubernetes.io/pod-name"]; len(names) > 0 {
		return names[0]
	}
	return ""
}

// ChangesTemplate reports whether the write makes a new pod revision.
func (w *Write) ChangesTemplate() bool {
	return slices.ContainsFunc(w.Changes, func(c field.Change) bool { return c.Path.Under("spec", "template") })
}

// Manager is the field manager that a request runs under.
type Manager struct {
	// Name is empty where the manager is invisible, as in a pure removal.
	Name string
	// Certain is false when the name only holds the changed fields as it did
	// before: another mutating webhook's change looks the same.
	Certain bool
}

// Manager works out the request's field manager.
func (w *Write) Manager() Manager {
	if w.FieldManager != "" {
		return Manager{Name: w.FieldManager, Certain: true}
	}
	if w.Scale {
		return Manager{}
	}
	var holder Manager
	for _, entry := range w.New.Managed {
		if entry.IsStatus() || entry.Manager == AncientChanges {
			continue
		}
		before := w.Old.Counterpart(entry)
		if before != nil && entry.Time.After(before.Time) {
			return Manager{Name: entry.Manager, Certain: true}
		}
		for _, change := range w.Changes {
			if change.Removed() || change.Reordered || !entry.Fields().Holds(change.Path) {
				continue
			}
			if before == nil || !entry.SameFields(before) && !before.Fields().Holds(change.Path) {
				return Manager{Name: entry.Manager, Certain: true}
			}
			holder.Name = entry.Manager
			if entry.SameFields(before) {
				break
			}
		}
	}
	return holder
}

// Names that the API server gives to fields whose writer it no longer knows.
const (
	AncientChanges   = "ancient-changes"
	BeforeFirstApply = "before-first-apply"
)
