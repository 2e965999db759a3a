package wait

import (
	"context"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

// checkOwnerOf is for a workload that was asked for without its owner. A change to that owner may still be on its way to it.
func (s *scope) checkOwnerOf(ctx context.Context, one *waited) {
	of := one.workload.Owner
	if of == nil || !of.Ref.IsCustom() {
		return
	}
	if !one.Done {
		s.lastUnfinished[nameOf(of.Ref)] = s.Clock.Now()
		return
	}
	whole := s.chains.Get(of.Key(), func() *chain.Chain {
		options := s.options()
		options.LastUnfinished = s.lastUnfinished[nameOf(of.Ref)]
		return chain.Assess(ctx, s.reader, of, options)
	})

	own := whole.Of(one.workload.Ref)
	if whole.Tree.Owner.Presence == owner.Present && own == nil {
		whole = chain.AssessTree(ctx, s.reader, owner.BindAlone(whole.Tree.Owner, one.workload).Tree, workload.Kinds, s.options())
		own = whole.Of(one.workload.Ref)
	}
	verdict := whole.VerdictOn(one.workload.Ref)
	switch {
	case whole.Tree.Owner.Gone():
		s.note(nameOf(of.Ref) + ", which owns " + one.Name + ", does not exist")
		return
	case whole.Tree.Owner.Presence == owner.Unread:
		verdict = chain.Verdict{State: chain.Unconfirmed, Cause: chain.ByUnread, Message: "it could not be read"}
	case own.Workload.Status.Generation != one.workload.Status.Generation:
		// The operator wrote the workload between the two reads, so its rollout is the one from before.
		verdict = chain.Verdict{State: chain.Pending, Message: "its operator has just written the workload"}
	case verdict.State == "":
		return
	}
	one.item = s.withOwnersVerdict(one.item, whole.Tree, verdict)
}

func (w *Waiter) withOwnersVerdict(rolledOut item, tree *owner.Tree, verdict chain.Verdict) item {
	found := rolledOut
	found.OwnerStatus, found.verdict = advice.StatusOf(tree.Owner, verdict), verdict
	found.atTimeout = func() item { return w.withOwnersVerdict(rolledOut, tree, verdict.AtTimeout()) }
	if verdict.State == chain.Applied {
		return found
	}
	found.State = string(verdict.State)
	found.Summary = "its owner " + finding.Name(tree.Reference.String()) + " is not known to be applied: " + verdict.Message
	if found.Done = w.passes(verdict); !found.Done {
		found.Blockers = []workload.Blocker{blockerOf(tree, verdict)}
	}
	return found
}
