package chain

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
)

// The annotations of the guard's Events.
const (
	ChangeAnnotation     = "stsguard.io/change"
	GenerationAnnotation = "stsguard.io/generation"
)

// Change is a write to an owner as the guard saw it. managedFields keep one time for each manager,
// which a new label moves and a removal does not.
type Change struct {
	// Generation and Written are what the owner shows once the write has landed. An admitted write may never land.
	Generation int64     `json:"generation"`
	Written    time.Time `json:"written"`
	// Made is when the spec was changed. For a write that left the spec alone, it is the time that the owner showed before.
	Made       time.Time `json:"made"`
	LeavesSpec bool      `json:"leavesSpec,omitempty"`
	// Removed lists the settings that it took away.
	Removed []string `json:"removed,omitempty"`
	// WorkloadGenerations has the generation that each workload had then, by its uid. Times count in whole
	// seconds, and an operator that only takes a field out of a workload leaves none.
	WorkloadGenerations map[string]int64 `json:"workloadGenerations,omitempty"`
}

// lastChange is the owner's latest change, as far as anything shows it.
type lastChange struct {
	// at is zero where the time is unknown.
	at time.Time
	// isWitnessed is true if the guard saw the change, so that no removal can hide behind it.
	isWitnessed bool
	removed     []string
	generations map[string]int64
}

// lastChangeOf goes back through the writes that left the spec alone, to the one that changed it.
func lastChangeOf(of owner.Owner, events []Event) lastChange {
	last := lastChange{at: of.Changed, isWitnessed: of.Generation <= 1}
	newestFirst := slices.SortedFunc(slices.Values(events), func(a, b Event) int { return b.Time.Compare(a.Time) })
	for range newestFirst {
		i := slices.IndexFunc(newestFirst, func(event Event) bool { return event.fits(of, last.at) })
		if i < 0 || of.Generation <= 1 {
			break
		}
		change := newestFirst[i].Change
		last.at = change.Made
		if !change.LeavesSpec {
			last.isWitnessed, last.removed, last.generations = true, change.Removed, maps.Clone(change.WorkloadGenerations)
			break
		}
	}
	return last
}

func (e Event) fits(of owner.Owner, written time.Time) bool {
	if e.Change == nil || e.Source != finding.EventSource || !e.Change.Written.Equal(written) {
		return false
	}
	return e.Change.Generation == of.Generation || e.Change.Generation < of.Generation && of.OperatorMovesGeneration
}

// precedes reports whether the change is known to be no later than a write. The same second counts.
func (c lastChange) precedes(write time.Time) bool { return !c.at.IsZero() && !write.Before(c.at) }

// isFollowedBy reports whether the operator has written a workload since the change.
func (c lastChange) isFollowedBy(w *workload.Workload) bool {
	generation, isKnown := c.generations[w.Ref.UID]
	switch {
	case isKnown && w.Status.Generation <= generation:
		return w.Written.After(c.at)
	case isKnown && c.removed != nil && len(w.Edits) == 0:
		return true
	}
	return c.precedes(w.Written)
}

// isOperators is false of the Events that others write about any object, as policy engines do on each change.
func (e Event) isOperators() bool {
	isPolicy := strings.HasPrefix(string(e.Reason), "Policy") || strings.Contains(e.Source, "kyverno") || strings.Contains(e.Source, "gatekeeper")
	return e.Source != finding.EventSource && !ownership.IsTool(e.Source) && !isPolicy
}

// isSeen reports whether the operator has reported the generation, or has written anything since the change.
// It reads the owner's other objects only if nothing else shows that.
func (j *judging) isSeen(ctx context.Context, source Source, events []Event) bool {
	if j.owner.Observed > 0 {
		return !j.owner.Unobserved()
	}
	isSince := func(event Event) bool { return event.isOperators() && j.change.precedes(event.Time) }
	if j.hasWrittenAWorkload() || j.change.precedes(j.owner.StatusWritten) || slices.ContainsFunc(events, isSince) {
		return true
	}
	namespaces := map[string]bool{}
	for _, w := range j.Workloads {
		namespaces[w.Workload.Ref.Namespace] = true
	}
	for namespace := range namespaces {
		if j.change.precedes(source.DependentsWritten(ctx, j.owner.Ref, namespace)) {
			return true
		}
	}
	return false
}

func (j judging) hasWrittenAWorkload() bool {
	follows := func(w *Workload) bool { return j.change.isFollowedBy(w.Workload) }
	isChanged := func(generated *Chain) bool { return j.change.precedes(generated.Tree.Owner.Changed) }
	return slices.ContainsFunc(j.Workloads, follows) || slices.ContainsFunc(j.Generated, isChanged)
}

// refusalOf returns the Event of a refused update that still stands, unless the owner has been changed since.
func (j *judging) refusalOf(w *workload.Workload, events []Event) *Event {
	if refusal := StandingRefusal(w, events); refusal != nil && !refusal.Time.Before(j.change.at) {
		return refusal
	}
	return nil
}

// DependentWritten returns when an object that an owner controls was last written by anyone who may be its operator.
func DependentWritten(dependent *object.Object) time.Time {
	times := []time.Time{dependent.Created()}
	for _, entry := range dependent.Managed {
		if !entry.IsStatus() && ownership.CanBeOperator(entry.Manager) {
			times = append(times, entry.Time)
		}
	}
	return slices.MaxFunc(times, time.Time.Compare)
}
