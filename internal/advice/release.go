package advice

import (
	"context"
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

// ReleaseStatus is how a Flux or Argo CD object stands.
type ReleaseStatus struct {
	Object  object.Ref  `json:"object"`
	State   chain.State `json:"state"`
	Message string      `json:"message"`
	// Reason is absent where it has applied its source.
	Reason    workload.Reason `json:"reason,omitempty"`
	Revisions []string        `json:"revisions,omitempty"`
}

// Holds accepts nil, for a workload that no release deploys.
func (s *ReleaseStatus) Holds() bool { return s != nil && s.Reason != "" }

func releaseStatusOf(node *chain.Node) *ReleaseStatus {
	status := &ReleaseStatus{Object: node.Ref, State: node.State, Message: node.Summary, Revisions: node.Revisions}
	if len(node.Blockers) > 0 {
		status.Reason = node.Blockers[0].Reason
	}
	return status
}

// addRelease adds what stands between the topmost owner and its source, and returns the steps for that.
func (r *Report) addRelease(ctx context.Context, source chain.Source, node *chain.Node) []finding.Step {
	top := node
	for top.Parent != nil && !top.Parent.IsRelease() {
		top = top.Parent
	}
	deployed, origin := top.Ref, r.ManagedBy
	if top.Tree != nil {
		deployed, origin = top.Tree.Owner.Ref, top.Tree.Owner.ManagedBy
	}

	var steps []finding.Step
	if release := chain.ReleaseAbove(ctx, source, deployed, origin); release != nil {
		r.Release, r.Notes = releaseStatusOf(release), append(r.Notes, release.Verdict.Caveats...)
		if !release.Passes {
			steps = append(steps, releaseStep(release.Ref, release.Verdict))
		}
	}
	if r.HandPatches = top.HandPatches(); r.IsPatchedByHand() {
		steps = append(steps, say("To keep the patch of the %s, give its source in %s the same value. To drop it, set the source's value again.",
			finding.Name(deployed.Kind), origin))
	}
	return steps
}

// IsPatchedByHand leaves out a patch whose value the source may have by now.
func (r *Report) IsPatchedByHand() bool {
	return slices.ContainsFunc(r.HandPatches, func(patch owner.HandPatch) bool { return !patch.MayBeDeclared })
}

// releaseStep says what makes a release try again.
func releaseStep(ref object.Ref, verdict chain.Verdict) finding.Step {
	isAtWork := verdict.State == chain.Missing || verdict.Cause == chain.ByStatus || verdict.Cause == chain.ByRequest || verdict.Cause == chain.ByRoutine
	switch {
	case verdict.Cause == chain.ByFailedRead:
		return readAgain
	case isAtWork:
		return say("If that lasts, see what the %s says of itself, and check that its controller runs:", ref.Kind).With(Command(ref, "describe"))
	case owner.ToolOf(ref) == owner.ArgoCD:
		return applicationStep(ref, verdict)
	case verdict.State == chain.Paused:
		return say("Find out why it was suspended. Resuming it applies its source, and may undo what was done by hand since:").With(flux("resume", ref))
	case verdict.Cause == chain.ByRevision:
		return say("If that revision is pushed and is the latest, have Flux fetch it now:").With(flux("reconcile", ref, "--with-source"))
	case verdict.Cause == chain.ByRollback:
		return say("Each rollback restarts the pods again, so first mend the cause, or give the release the strategy RetryOnFailure. Then have Flux try again:").
			With(flux("reconcile", ref, "--reset"))
	case owner.ToolOf(ref) == owner.FluxHelmRelease:
		return say("Once the cause is mended, have Flux try again:").With(flux("reconcile", ref, "--reset"))
	}
	return say("Once the cause is mended, have Flux try again:").With(flux("reconcile", ref, "--with-source"))
}

func applicationStep(ref object.Ref, verdict chain.Verdict) finding.Step {
	argocd := func(verb string, flags ...string) string {
		return text.Command(append([]string{"argocd", "app", verb, ref.Namespace + "/" + ref.Name}, flags...)...)
	}
	switch {
	case verdict.Cause == chain.ByRevision:
		return say("Once the source has what you wait for, have Argo CD fetch it:").With(argocd("get", "--refresh"))
	case verdict.State == chain.Failing:
		return say("Once the cause is mended, have Argo CD try again:").With(argocd("sync"))
	}
	return say("See what differs. If the source is right, sync it, which also undoes what was done by hand:").With(argocd("diff"), argocd("sync"))
}

func flux(verb string, release object.Ref, flags ...string) string {
	return text.Command(append([]string{"flux", verb, strings.ToLower(release.Kind), release.Name, "-n", release.Namespace}, flags...)...)
}
