package wait

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stsguard/stsguard/internal/cli/cluster"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/rules/advice"
	"github.com/stsguard/stsguard/internal/rules/diagnosis"
	"github.com/stsguard/stsguard/internal/rules/finding"
	"github.com/stsguard/stsguard/internal/rules/owner"
	"github.com/stsguard/stsguard/internal/rules/rollout"
)

// makesSetsWithin is how long a new custom resource of an unknown kind is given to make its first set.
const makesSetsWithin = 30 * time.Second

// lookAtOwner reads the owner before its sets, so that they are never older than it.
func (w *Waiter) lookAtOwner(ctx context.Context, reader *cluster.Reader, target Target, first bool) ([]item, error) {
	state, err := reader.Owner(ctx, target.Owner)
	if err != nil && !target.MayOwnNothing {
		return nil, err
	}
	unread := err
	sets, err := w.sets(ctx, reader, target.Query)
	name := strings.TrimPrefix(target.Owner.Namespace+"/", "/") + target.Owner.Kind + "/" + target.Owner.Name
	switch {
	case err != nil:
		return nil, err
	case len(sets) == 0 && target.MayOwnNothing && !w.mayYetOwn(name, target.Owner, state):
		return nil, nil
	case unread != nil:
		return nil, unread
	case state.Gone() && first:
		return nil, fmt.Errorf("%s not found", name)
	}
	own := absent(name, pending(state, sets))
	own.done, own.rollout.State = own.rollout.Summary == "", rollout.Progressing
	switch {
	case !own.done:
		own.rollout.Blockers = []rollout.Blocker{ownerBlocker(state, target.Owner, own.rollout.Summary)}
	case slices.ContainsFunc(sets, func(set item) bool { return set.rollout.State != rollout.Complete }):
		own.rollout.Summary = "its StatefulSets have what it asks for, and not all of their pods do"
	default:
		own.rollout.State, own.rollout.Summary = rollout.Complete, "its StatefulSets have what it asks for, as far as that is known"
	}
	if len(sets) > 0 {
		w.owns[name] = true
	}
	return append(sets, own), nil
}

// mayYetOwn tells an owner that has made no set yet from a ServiceMonitor or a Certificate.
func (w *Waiter) mayYetOwn(name string, ref object.Ref, state owner.Snapshot) bool {
	return w.owns[name] || w.Catalog.Knows(ref.GroupKind()) || state.HasSettings() && time.Since(state.Created) < makesSetsWithin
}

// pending says what the operator has yet to do, or "". An operator may report a
// generation before it has written every set, so the values count in that case too.
func pending(state owner.Snapshot, sets []item) string {
	switch {
	case state.Gone():
		return "it is gone"
	case state.Unobserved():
		return fmt.Sprintf("it is at generation %d, and its operator has seen generation %d", state.Generation, state.Observed)
	case len(sets) == 0:
		return "it has no StatefulSet yet"
	}
	unapplied := func(set item) *diagnosis.Link {
		i := slices.IndexFunc(set.report.Chain, func(link diagnosis.Link) bool { return link.Differs && (!link.ByNameAlone || state.Observed == 0) })
		if i < 0 {
			return nil
		}
		return &set.report.Chain[i]
	}
	for _, set := range sets {
		// Some operators make a new set for each template, and keep the old ones empty.
		superseded := set.rollout.Replicas == 0 && slices.ContainsFunc(sets, func(other item) bool { return unapplied(other) == nil })
		if link := unapplied(set); link != nil && !superseded {
			return fmt.Sprintf("%s asks for %s, and %s has %s", link.OwnerField, link.Asked, set.name, link.Live)
		}
	}
	return ""
}

func ownerBlocker(state owner.Snapshot, ref object.Ref, message string) rollout.Blocker {
	blocker := rollout.Blocker{Reason: "OwnerNotApplied", Message: message, Next: finding.Step{
		Text: "Check that the operator runs, and read its log and the owner's conditions:", Commands: []string{advice.Command(ref, "describe")},
	}}
	if state.Paused() {
		blocker.Reason, blocker.Next = "OwnerPaused", finding.Step{Text: "The operator is paused. Resume it:", Commands: []string{advice.Resume(ref, state.PausedBy[0])}}
	}
	return blocker
}
