package advice

import (
	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
)

const recentOwnerEvents = 3

// OwnerStatus is how the owner stands.
type OwnerStatus struct {
	// State is absent where the owner's other sets could not be read.
	State   chain.State `json:"state,omitempty"`
	Message string      `json:"message,omitempty"`

	Missing     bool `json:"missing,omitempty"`
	Terminating bool `json:"terminating,omitempty"`
	Paused      bool `json:"paused,omitempty"`
	// ObservedGeneration is absent where the operator does not report it.
	Generation         int64             `json:"generation,omitempty"`
	ObservedGeneration int64             `json:"observedGeneration,omitempty"`
	Phase              string            `json:"phase,omitempty"`
	Failing            []owner.Condition `json:"failingConditions,omitempty"`
	Warnings           []Event           `json:"warningEvents,omitempty"`
	GeneratedBy        *object.Ref       `json:"generatedBy,omitempty"`
	ManagedBy          owner.Origin      `json:"managedBy,omitzero"`
}

// StatusOf returns nil for an owner that was not read.
func StatusOf(snapshot owner.Snapshot, state *chain.Standing, warnings []Event) *OwnerStatus {
	if snapshot.Presence == owner.Unread {
		return nil
	}
	status := &OwnerStatus{
		Missing: snapshot.Gone(), Terminating: snapshot.Terminating, Paused: snapshot.Paused(),
		Generation: snapshot.Generation, ObservedGeneration: snapshot.Observed, Phase: snapshot.Phase, Failing: snapshot.Failing,
		ManagedBy: snapshot.ManagedBy, Warnings: latestWarnings(warnings, snapshot.Ref, recentOwnerEvents),
	}
	if state != nil {
		status.State, status.Message = state.State, state.Message
	}
	if snapshot.GeneratedBy.Kind != "" {
		status.GeneratedBy = &snapshot.GeneratedBy
	}
	return status
}
