package object

import (
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"

	"github.com/stsguard/stsguard/internal/kube/field"
)

// Sender is who sends a request, and how.
type Sender struct {
	User authenticationv1.UserInfo
	// FieldManager is empty when the client left the name to its User-Agent.
	FieldManager string
	DryRun       bool
}

// Write is one update of an object, as admission sees it.
type Write struct {
	Sender
	Old, New *Object
	Changes  []field.Change
}

// NewWrite compares the two versions of an object.
func NewWrite(sender Sender, old, updated *Object) *Write {
	return &Write{Sender: sender, Old: old, New: updated, Changes: field.Diff(old.Node, updated.Node)}
}

// Pod returns the pod that the sender's token is bound to, or "".
func (s Sender) Pod() string {
	if names := s.User.Extra["authentication.kubernetes.io/pod-name"]; len(names) > 0 {
		return names[0]
	}
	return ""
}

// ChangesTemplate reports whether the write makes a new pod revision.
func (w *Write) ChangesTemplate() bool {
	return slices.ContainsFunc(w.Changes, func(c field.Change) bool { return c.Path.Under("spec", "template") })
}

// ChangesPodCount reports whether the write adds or removes pods, as moving the first ordinal does too.
func (w *Write) ChangesPodCount() bool {
	return slices.ContainsFunc(w.Changes, func(c field.Change) bool {
		return c.Path.Under("spec", "replicas") || c.Path.Under("spec", "ordinals")
	})
}

// Manager is the field manager that a request runs under.
type Manager struct {
	// Name is empty where the manager is invisible, as in a pure removal.
	Name string
	// Certain is false if the manager already held the changed fields, and its managedFields entry has not changed.
	// A change by another mutating webhook looks the same.
	Certain bool
}

// Manager works out the request's field manager.
func (w *Write) Manager() Manager {
	if w.FieldManager != "" {
		return Manager{Name: w.FieldManager, Certain: true}
	}
	var unchanged []*Entry
	for _, entry := range w.New.Managed {
		if entry.IsStatus() || entry.Manager == AncientChanges {
			continue
		}
		before := w.Old.Counterpart(entry)
		isRenewed := before != nil && entry.Time.After(before.Time)
		if isRenewed || w.gained(before, entry) {
			return Manager{Name: entry.Manager, Certain: true}
		}
		unchanged = append(unchanged, entry)
	}
	// Whoever sets a field holds it, so a lone entry need not be read.
	if len(unchanged) == 1 && len(w.Changes) > 0 && !slices.ContainsFunc(w.Changes, leavesNoTrace) {
		return Manager{Name: unchanged[0].Manager}
	}
	for _, entry := range unchanged {
		if slices.ContainsFunc(w.Changes, entry.holdsChange) {
			return Manager{Name: entry.Manager}
		}
	}
	return Manager{}
}

// gained reports whether a manager holds a changed field that it did not hold before. A new manager has no before.
func (w *Write) gained(before, after *Entry) bool {
	if before == nil {
		return slices.ContainsFunc(w.Changes, after.holdsChange)
	}
	isGained := func(c field.Change) bool { return after.holdsChange(c) && !before.holdsChange(c) }
	return !after.SameFields(before) && slices.ContainsFunc(w.Changes, isGained)
}

func (e *Entry) holdsChange(c field.Change) bool {
	return !leavesNoTrace(c) && e.holds(c.Path)
}

// leavesNoTrace is true of the changes that managedFields do not show.
func leavesNoTrace(c field.Change) bool { return c.Removed() || c.Reordered }

// Names that the API server gives to fields whose writer it no longer knows.
const (
	AncientChanges   = "ancient-changes"
	BeforeFirstApply = "before-first-apply"
)
