package chain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
	"github.com/stsguard/stsguard/internal/workload"
)

// record is the RolloutCheck that the guard keeps for an owner, brought up to the owner's present generation.
// Its conditions are never read, as a guard that is down leaves them standing.
// The methods accept nil, for an owner with no record.
type record struct {
	stored *rolloutcheck.Check
	// changes has the newest first, and is never empty.
	changes []rolloutcheck.Change
	// workloads has the ties as they stand now.
	workloads   []rolloutcheck.Workload
	isTruncated bool
	// resource is the whole owner. It is nil where nothing needs comparing, or the record is of another API version.
	resource   *object.Object
	specDigest string
}

// readRecord returns nil unless the record has the owner's uid.
func (f *ownerFacts) readRecord(ctx context.Context, source Source, workloads []*workload.Workload) *record {
	of, ref := f.owner, f.owner.Ref
	ref.Namespace = cmp.Or(ref.Namespace, f.options.OneNamespace, soleNamespace(workloads))
	if of.Presence != owner.Present || !f.node.Ref.IsCustom() || ref.Namespace == "" {
		return nil
	}
	stored, err := source.Record(ctx, ref)
	f.node.noteUnread(rolloutcheck.Kind, err)
	if stored == nil || !isAbout(stored.Status, of.Ref.UID) {
		return nil
	}

	r, status := &record{stored: stored}, stored.Status
	isAtRest := status.Owner.Generation == of.Generation && len(status.Changes) > 0 && status.Changes[0].Landed
	if isAtRest {
		r.specDigest = status.LastDone.Spec
	}
	if !isAtRest || f.options.KeepsRecord {
		r.readResource(ctx, source, f.node, of)
	}
	r.changes = status.ChangesUpTo(versionOf(of), r.specDigest)
	r.changes = f.withUnseenChange(r, workloads)
	return r
}

// isAbout reports whether a record is that of the owner with this uid.
// A record that the webhook has just made has the uid only in its notes of admitted changes.
func isAbout(status rolloutcheck.Status, uid string) bool {
	if status.Owner.UID != "" {
		return status.Owner.UID == uid
	}
	for _, admitted := range status.Admitted {
		if admitted.OwnerUID == uid {
			return true
		}
	}
	return false
}

func versionOf(of owner.Owner) rolloutcheck.Version {
	ref := of.Ref
	ref.Namespace = ""
	return rolloutcheck.Version{Ref: ref, Generation: of.Generation}
}

// soleNamespace returns the one namespace of all the workloads, or "".
// A cluster-scoped owner has a record in each namespace in which it has workloads.
func soleNamespace(workloads []*workload.Workload) string {
	isElsewhere := func(w *workload.Workload) bool { return w.Ref.Namespace != workloads[0].Ref.Namespace }
	if len(workloads) == 0 || slices.ContainsFunc(workloads, isElsewhere) {
		return ""
	}
	return workloads[0].Ref.Namespace
}

func (r *record) readResource(ctx context.Context, source Source, node *Node, of owner.Owner) {
	if version := r.stored.Status.Owner.APIVersion; version != "" && version != of.Ref.APIVersion {
		return // its fields may lie elsewhere in this version
	}
	if r.resource = readAt(ctx, source, node, of.Ref, of.Generation); r.resource != nil {
		r.specDigest = rolloutcheck.Digest(of.Ref.UID, r.resource.Get("spec"))
	}
}

var errMoved = errors.New("it changed while it was read")

// readAt returns the whole of an object of which only a summary was read. It is nil if the generation has moved since.
func readAt(ctx context.Context, source Source, node *Node, ref object.Ref, generation int64) *object.Object {
	live, err := source.Object(ctx, ref)
	hasMoved := live == nil || live.Generation() != generation
	if err == nil && hasMoved {
		live, err = nil, errMoved
	}
	node.noteUnread(ref.Kind, err)
	return live
}

func (r *record) lastChange() *rolloutcheck.Change {
	if r == nil {
		return nil
	}
	return &r.changes[0]
}

// hasLanded reports whether the guard has found the latest change done. The evidence for that may be gone by now.
func (r *record) hasLanded() bool { return r != nil && r.changes[0].Landed }

// isAtLastDoneSpec reports whether the owner has the spec that was last found done, as it does after a revert.
func (r *record) isAtLastDoneSpec() bool {
	return r != nil && r.specDigest != "" && r.specDigest == r.stored.Status.LastDone.Spec
}

// isAccepted reports whether a person has accepted the latest change with the annotation on the record.
// Some operators move the generation without a change, so each generation since that change will do.
func (f *ownerFacts) isAccepted() bool {
	change := f.record.lastChange()
	if change == nil || f.owner.Terminating {
		return false
	}
	accepted := f.record.stored.Accepted()
	return accepted >= change.Generation && accepted <= f.owner.Generation
}

// acceptance returns what the person has accepted: as the record has it, or else the owner's faults of this moment.
func (f *ownerFacts) acceptance() rolloutcheck.Acceptance {
	generation := f.record.stored.Accepted()
	if generation == 0 {
		return rolloutcheck.Acceptance{}
	}
	if noted := f.record.stored.Status.Acceptance; noted.Generation == generation {
		return noted
	}
	return rolloutcheck.Acceptance{Generation: generation, WasMissing: f.missing() != nil, WasFailing: f.failing() != nil}
}

// faultSinceAcceptance keeps an acceptance of last week from hiding a StatefulSet that was deleted today.
func (f *ownerFacts) faultSinceAcceptance() *Verdict {
	accepted := f.acceptance()
	if missing := f.missing(); missing != nil && !accepted.WasMissing {
		return missing
	}
	if accepted.WasFailing {
		return nil
	}
	return f.failing()
}

func (r *record) acceptedBy() string {
	return finding.Name(cmp.Or(r.stored.Annotations[rolloutcheck.AcceptedBy], "an unknown user"))
}

// retriedWithin is how long after a revert an operator may still try the update that the revert has made needless.
const retriedWithin = 5 * time.Second

// refusalOf returns the refused update that stands for a workload, or nil.
// Without a record, any later change to the owner ends a refusal. With a record, only a revert does.
func (r *record) refusalOf(w *workload.Workload, events []Event, ownerChanged time.Time) *Event {
	if r == nil {
		return StandingRefusal(w, events, ownerChanged)
	}
	refusal := StandingRefusal(w, events, time.Time{})
	noted, isNoted := r.stored.Status.Refusals[w.Ref.UID]
	if refusal == nil && isNoted && noted.Generation == w.Status.Generation {
		message := "the API server refused an update of " + w.Title()
		refusal = &Event{Time: noted.Time.Time, Reason: finding.UpdateRefused, Message: message}
	}
	isReverted := r.isAtLastDoneSpec() && r.stored.Status.LastDone.Generation < r.lastChange().Generation
	if refusal != nil && isReverted && refusal.Time.Before(ownerChanged.Add(retriedWithin)) {
		return nil
	}
	return refusal
}

// WorkloadsDigest changes whenever the spec of a workload below the node does, or one comes or goes.
func (n *Node) WorkloadsDigest() string {
	var versions []string
	for below := range n.All {
		if w := below.Workload; w != nil {
			versions = append(versions, fmt.Sprint(w.Ref.UID, "@", w.Status.Generation))
		}
	}
	slices.Sort(versions)
	return rolloutcheck.Digest("", field.String(strings.Join(versions, " ")))
}

// Changes returns the changes in an owner's record, the newest first.
func (n *Node) Changes() []rolloutcheck.Change {
	if n.facts == nil || n.facts.record == nil {
		return nil
	}
	return n.facts.record.changes
}

// NextRecord returns the owner's record as this assessment leaves it.
// After a failed read the result lacks ties, and must not be stored.
func (n *Node) NextRecord(stored rolloutcheck.Record) rolloutcheck.Record {
	f := n.facts
	if f == nil || f.record == nil {
		stored.Alarm = rolloutcheck.Alarm{} // the owner is gone, or may not be read
		return stored
	}
	earlier := f.record.stored.Status.Record
	next := rolloutcheck.Record{
		Owner: versionOf(f.owner), Changes: slices.Clone(f.record.changes), Workloads: f.record.workloads,
		LastDone: earlier.LastDone, OperatorAccounts: earlier.OperatorAccounts,
		Refusals: map[string]rolloutcheck.Refusal{}, Acceptance: f.acceptance(),
	}
	for _, w := range f.workloads {
		if noted, isNoted := earlier.Refusals[w.Ref.UID]; isNoted && w.Refusal != nil && !f.isAccepted() {
			next.Refusals[w.Ref.UID] = noted
		}
	}
	if f.isAccepted() {
		next.Changes[0].AcceptedBy = f.record.acceptedBy()
	}
	if n.IsAlarming() {
		verdict := n.Verdict
		next.Alarm = rolloutcheck.Alarm{State: string(verdict.State), Message: verdict.Brief(), Workload: verdict.Workload}
	}
	if n.Done {
		if !f.record.isAtLastDoneSpec() {
			next.LastDone.Generation, next.LastDone.Spec = f.owner.Generation, f.record.specDigest
		}
		next.LastDone.Workloads = n.WorkloadsDigest()
		next.LastDone.Settle = metav1.Duration{Duration: f.options.Settle}
		f.markLanded(next.Changes)
	}
	next.Trim()
	next.Truncated = next.Truncated || f.record.isTruncated
	return next
}

// markLanded marks each open change as landed, or as superseded if a later change set the same field.
// A change lands when the last pod turned ready, and not at the end of the settle time.
func (f *ownerFacts) markLanded(changes []rolloutcheck.Change) {
	for i := range changes {
		change := &changes[i]
		if change.Landed {
			continue
		}
		for _, later := range changes[:i] {
			if later.Overlaps(*change) {
				change.SupersededBy = later.Generation
			}
		}
		change.Landed = change.SupersededBy == 0
		isOlderThanRecord := change.User == "" && i == len(changes)-1
		if change.Landed && !isOlderThanRecord {
			landed := latest(change.Time.Time, f.quietSince, f.remembered.lastUnfinished)
			change.LandedTime = metav1.NewTime(landed.Truncate(time.Second))
		}
	}
}
