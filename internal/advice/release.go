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
	switch release := chain.ReleaseAbove(ctx, source, deployed, origin); {
	case release != nil:
		r.Release, r.Notes = releaseStatusOf(release), append(r.Notes, release.Verdict.Caveats...)
		if !release.Passes {
			steps = append(steps, releaseStep(release.Ref, release.Verdict))
		}
	case origin.Ref().Kind != "":
		r.Notes = append(r.Notes, origin.String()+" was not read, so it is unknown whether that has applied its source.")
	}
	if r.HandPatches = top.HandPatches(); r.IsPatchedByHand() {
		steps = append(steps, r.patchStep(origin))
	}
	return steps
}

// patchStep has the tool take the fields back, which is also the only way to show that the source has the same values.
func (r *Report) patchStep(origin owner.Origin) finding.Step {
	step := say("To keep the patch, put it into the source of %s. Then deploy that again, which undoes all that still differs from it.", origin)
	if r.Release == nil || r.Release.Holds() {
		return step
	}
	switch release := r.Release.Object; origin.Tool {
	case owner.ArgoCD:
		return step.With(argocd("sync", release))
	case owner.FluxHelmRelease:
		return step.With(flux("reconcile", release, "--force"))
	default:
		return step.With(flux("reconcile", release))
	}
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
	case verdict.Cause == chain.BySource:
		return say("Find out why, and mend that. Flux then goes on by itself:").With(Command(verdict.Workload, "describe"))
	case verdict.Cause == chain.ByValues:
		return say("Flux reads them at its next interval. To have it do so now:").With(flux("reconcile", ref))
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
	switch {
	case verdict.Cause == chain.ByRevision:
		return say("Once the source has what you wait for, have Argo CD fetch it:").With(argocd("get", ref, "--refresh"))
	case verdict.Cause == chain.ByLeftover:
		return say("A sync with --prune deletes what the source no longer has, with its data. First see what that is:").With(argocd("diff", ref))
	case verdict.State == chain.Failing:
		return say("Once the cause is mended, have Argo CD try again:").With(argocd("sync", ref))
	}
	return say("See what differs. If the source is right, sync it, which also undoes what was done by hand:").With(argocd("diff", ref), argocd("sync", ref))
}

func argocd(verb string, application object.Ref, flags ...string) string {
	return text.Command(append([]string{"argocd", "app", verb, application.Namespace + "/" + application.Name}, flags...)...)
}

func flux(verb string, release object.Ref, flags ...string) string {
	return text.Command(append([]string{"flux", verb, strings.ToLower(release.Kind), release.Name, "-n", release.Namespace}, flags...)...)
}
