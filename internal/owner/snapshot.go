// Package owner reads the custom resource that a set is written from, and finds
// the fields in it that decide the set's settings.
package owner

import (
	"time"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/ownership"
)

// Presence is what came of looking for an owner.
type Presence string

// The outcomes. Missing rights and a missing object are answers, not failures.
const (
	Unread  Presence = ""
	Present Presence = "present"
	Missing Presence = "missing"
	// NoSuchKind means that the cluster does not serve the owner's kind at all.
	NoSuchKind Presence = "no such kind"
)

// Snapshot is the little that is kept of an owner. It never changes once read, and is safe to share.
type Snapshot struct {
	Presence Presence
	Ref      object.Ref
	// Version is its resourceVersion.
	Version uint64
	// Changed is the latest write to its spec. It is zero where that is unknown.
	Created, Changed time.Time
	Terminating      bool
	PausedBy         []config.Switch
	// Stopped is true if the owner has a switch on that asks for no pods, whatever its counts say.
	Stopped bool

	// Observed is 0 where the operator does not report the generation that it has seen.
	Generation, Observed int64
	Health

	// GeneratedBy is the owner's own controller, which undoes edits to it.
	GeneratedBy object.Ref
	ManagedBy   Origin
	// StatusWriters are the managers of its status, and so names of the operator's.
	StatusWriters []string
	Override      config.Override

	// settings is the JSON of the fields that parse as settings, and of nothing that could be secret.
	settings []byte
}

// Read takes a snapshot of an owner.
func Read(resource *object.Object, operator *config.Profile) Snapshot {
	snapshot := Snapshot{
		Presence: Present, Ref: resource.Ref, Version: resource.Version(), Created: resource.Created(), Changed: resource.Created(),
		Terminating: resource.Terminating(), PausedBy: operator.PausedBy(resource), Stopped: isStopped(resource.Get("spec")),
		Generation: resource.Generation(), Observed: observedGeneration(resource.Get("status")), Health: healthOf(resource),
		GeneratedBy: resource.Controller(), ManagedBy: originOf(resource), Override: config.OverrideOn(config.OnOwner, resource),
		settings: settingsOf(resource.Get("spec"), operator),
	}
	if snapshot.Generation > 1 {
		snapshot.Changed = resource.LastWrite(field.NewPath("spec"), object.AnyManager)
	}
	for _, entry := range resource.Managed {
		if entry.IsStatus() && ownership.CanBeOperator(entry.Manager) {
			snapshot.StatusWriters = append(snapshot.StatusWriters, entry.Manager)
		}
	}
	return snapshot
}

// Gone reports whether the owner is known not to exist.
func (s Snapshot) Gone() bool { return s.Presence == Missing || s.Presence == NoSuchKind }

// Paused reports whether the operator leaves the owner's sets alone.
func (s Snapshot) Paused() bool { return len(s.PausedBy) > 0 }

// Unobserved reports whether the operator says that it has not seen the latest change.
func (s Snapshot) Unobserved() bool { return s.Observed > 0 && s.Observed < s.Generation }

// Precedes reports whether the owner's latest change is known to be no later than a write. The same second counts.
func (s Snapshot) Precedes(write time.Time) bool {
	return !s.Changed.IsZero() && !write.Before(s.Changed)
}

// HasSettings reports whether the owner has a count, an image or resources, as one that makes sets would.
func (s Snapshot) HasSettings() bool {
	candidates := s.open().candidates()
	return candidates[Count] != nil || candidates[Image] != nil || candidates[Resources] != nil
}

// For returns the snapshot as it bears on a reference. An object of the same name that was made later is not the owner.
func (s Snapshot) For(reference object.Ref) Snapshot {
	if s.Presence == Present && reference.UID != "" && s.Ref.UID != "" && s.Ref.UID != reference.UID {
		return Snapshot{Presence: Missing}
	}
	return s
}
