package record

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
	"github.com/stsguard/stsguard/internal/workload"
)

// verdict is what a check's conditions say.
type verdict struct {
	isReady, isStalled, needsAPerson bool
	reason                           workload.Reason
	message                          string
}

const complete = workload.Reason(workload.Complete)

var notStoredYet = verdict{reason: chain.OwnerNotApplied, message: "a change to the owner was admitted a moment ago"}

// verdictOn quotes no free text of the owner's, which may hold a password.
func verdictOn(node *chain.Node) verdict {
	name := finding.Name(node.Ref.Kind + "/" + node.Ref.Name)
	switch {
	case errors.Is(node.Err, chain.ErrNotFound):
		return verdict{reason: chain.OwnerNotApplied, message: name + " does not exist"}
	case errors.Is(node.Err, chain.ErrWithheld):
		message := "stsguard may not read " + name + "; list its kind under the chart's rbac.extraOwners"
		return verdict{needsAPerson: true, reason: chain.NotRead, message: message}
	case node.Done && node.BriefCaveats() != nil:
		caveats := strings.Join(node.BriefCaveats(), "; ")
		return verdict{isReady: true, reason: complete, message: name + " has rolled out, with caveats: " + caveats}
	case node.Done:
		return verdict{isReady: true, reason: complete, message: "every pod has what " + name + " asks for"}
	}
	held, blocker := node.FirstBlocker()
	if blocker.Message == held.Verdict.Message {
		blocker.Message = held.Verdict.Brief()
	}
	message := finding.Name(held.Ref.Kind+"/"+held.Ref.Name) + ": " + blocker.Message
	return verdict{needsAPerson: held.NeedsAPerson(blocker), reason: blocker.Reason, message: message}
}

// conditions starts each message with its reason, as Helm prints only the message.
func (v verdict) conditions(generation int64, now time.Time) []metav1.Condition {
	ready := metav1.Condition{
		Type: rolloutcheck.Ready, Status: metav1.ConditionTrue,
		ObservedGeneration: generation, LastTransitionTime: metav1.NewTime(now),
		Reason: string(v.reason), Message: text.Clip(string(v.reason)+": "+v.message, 3*finding.MaxMessage),
	}
	if v.isReady {
		return []metav1.Condition{ready}
	}
	// kstatus takes the first of Reconciling and Stalled that is true, so there is only ever one.
	other := ready
	ready.Status, other.Type = metav1.ConditionFalse, rolloutcheck.Reconciling
	if v.isStalled {
		other.Type = rolloutcheck.Stalled
	}
	return []metav1.Condition{ready, other}
}

// assessment is what one reconcile has found for one check.
type assessment struct {
	verdict
	node *chain.Node
	// stored is the owner, or zero where it was not read.
	stored rolloutcheck.Version
	now    time.Time
	// isAwaiting is true while the record has an admitted change that is not stored yet.
	isAwaiting bool
	// isBehind is true if a workload has changed since it was judged.
	isBehind bool
}

// hasFailed is true if something could not be read, or was read from a watch that is behind.
func (a assessment) hasFailed() bool {
	hasFailedRead := a.node != nil && a.node.HasFailedRead()
	return hasFailedRead || a.isBehind
}

// failure returns an error for a failed assessment, so that the controller retries soon.
func (a assessment) failure() error {
	if a.hasFailed() {
		return errors.New(a.message)
	}
	return nil
}

// statusOf returns a check's next status. If nothing has changed it equals the stored one, and need not be written.
func (a assessment) statusOf(check *rolloutcheck.Check) rolloutcheck.Status {
	earlier := check.Status
	next := earlier
	next.ObservedGeneration, next.Admitted = check.Generation, a.awaitedIn(check)
	if a.node != nil && !a.hasFailed() {
		next.UpdatedPods = updatedPods(a.node)
		if changes := a.node.Changes(); len(changes) > 0 {
			next.LastChangeTime = changes[0].Time
		}
	}
	if len(next.Admitted) > 0 {
		a.verdict = notStoredYet
	}

	wasReady := meta.IsStatusConditionTrue(earlier.Conditions, rolloutcheck.Ready)
	hasMoved := next.UpdatedPods != earlier.UpdatedPods ||
		!next.LastChangeTime.Equal(&earlier.LastChangeTime) ||
		len(next.Admitted) != len(earlier.Admitted)
	if hasMoved || wasReady != a.isReady || earlier.ObservedGeneration != check.Generation {
		next.LastProgressTime = metav1.NewTime(a.now)
	}
	stalledAfter := check.Spec.StalledAfter.Duration
	a.isStalled = stalledAfter > 0 && a.now.Sub(next.LastProgressTime.Time) >= stalledAfter

	next.Conditions = a.conditions(check.Generation, a.now)
	for i, condition := range next.Conditions {
		before := meta.FindStatusCondition(earlier.Conditions, condition.Type)
		if before != nil && before.Status == condition.Status {
			next.Conditions[i].LastTransitionTime = before.LastTransitionTime
		}
	}
	return next
}

// awaitedIn returns the admitted changes that may still be stored. The others are in the history, or never landed.
func (a assessment) awaitedIn(check *rolloutcheck.Check) map[string]rolloutcheck.Admitted {
	awaited := maps.Clone(check.Status.Admitted)
	maps.DeleteFunc(awaited, func(_ string, admitted rolloutcheck.Admitted) bool {
		return !admitted.IsAwaited(a.stored, a.now)
	})
	return awaited
}

func updatedPods(node *chain.Node) string {
	var updated, wanted int
	for below := range node.All {
		if w := below.Workload; w != nil {
			updated, wanted = updated+w.Status.Updated, wanted+w.Plan.Replicas
		}
	}
	return fmt.Sprintf("%d/%d", updated, wanted)
}
