package advice

import (
	"context"
	"slices"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

// ReleaseStatus is the state of a HelmRelease, a Kustomization or an Argo CD Application.
type ReleaseStatus struct {
	Object  object.Ref  `json:"object"`
	State   chain.State `json:"state"`
	Message string      `json:"message"`
	// Reason is absent where the release has applied its source.
	Reason    workload.Reason `json:"reason,omitempty"`
	Revisions []string        `json:"revisions,omitempty"`
}

// Holds reports whether the release has yet to apply its source. It is false for nil, which means no release.
func (s *ReleaseStatus) Holds() bool { return s != nil && s.Reason != "" }

func releaseStatusOf(node *chain.Node) *ReleaseStatus {
	status := &ReleaseStatus{Object: node.Ref, State: node.State, Message: node.Summary, Revisions: node.Revisions}
	if len(node.Blockers) > 0 {
		status.Reason = node.Blockers[0].Reason
	}
	return status
}

// addRelease adds the release that deploys the topmost owner, and the patches that people have made to that owner.
// It returns the steps for both.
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
		r.Release = releaseStatusOf(release)
		r.Notes = append(r.Notes, release.Verdict.Caveats...)
		if !release.Passes {
			steps = append(steps, releaseStep(release.Ref, release.Verdict))
		}
	case origin.Ref().Kind != "":
		r.Notes = append(r.Notes, origin.String()+" was not read, so it is unknown whether that has applied its source.")
	}
	r.HandPatches = top.HandPatches()
	if r.IsPatchedByHand() {
		steps = append(steps, r.redeployStep(origin))
	}
	return steps
}

// redeployStep ends a hand patch of the owner. Only a new deploy shows that the source has the same values.
func (r *Report) redeployStep(origin owner.Origin) finding.Step {
	step := say("To keep the patch, put it into the source of %s. "+
		"Then deploy that again, which undoes all that still differs from it.", origin)
	switch {
	case r.Release == nil, r.Release.Holds():
		return step
	case origin.Tool == owner.ArgoCD:
		return step.With(argocd("sync", r.Release.Object))
	case origin.Tool == owner.FluxHelmRelease:
		return step.With(flux("reconcile", r.Release.Object, "--force"))
	}
	return step.With(flux("reconcile", r.Release.Object))
}

// IsPatchedByHand reports whether the owner has a hand patch whose value its source cannot have.
func (r *Report) IsPatchedByHand() bool {
	return slices.ContainsFunc(r.HandPatches, func(patch owner.HandPatch) bool { return !patch.MayBeDeclared })
}

// releaseStep says what to do about a release that has not applied its source.
func releaseStep(ref object.Ref, verdict chain.Verdict) finding.Step {
	switch cause := verdict.Cause; {
	case cause == chain.ByFailedRead:
		return readAgain
	case cause == chain.BySource:
		step := say("Find out why, and mend that. Flux then goes on by itself:")
		return step.With(Command(verdict.Workload, "describe"))
	case cause == chain.ByValues:
		return say("Flux reads them at its next interval. To have it do so now:").With(flux("reconcile", ref))
	case verdict.State == chain.Missing, cause == chain.ByStatus, cause == chain.ByRequest, cause == chain.ByRoutine:
		step := say("If that lasts, see what the %s says of itself, and check that its controller runs:", ref.Kind)
		return step.With(Command(ref, "describe"))
	case owner.ToolOf(ref) == owner.ArgoCD:
		return applicationStep(ref, verdict)
	case verdict.State == chain.Paused:
		return say("Find out why it was suspended. " +
			"Resuming it applies its source, and may undo what was done by hand since:").With(flux("resume", ref))
	case cause == chain.ByRevision:
		step := say("If that revision is pushed and is the latest, have Flux fetch it now:")
		return step.With(flux("reconcile", ref, "--with-source"))
	case cause == chain.ByRollback:
		step := say("Each rollback restarts the pods again, so first mend the cause, " +
			"or give the release the strategy RetryOnFailure. Then have Flux try again:")
		return step.With(flux("reconcile", ref, "--reset"))
	}
	retry := say("Once the cause is mended, have Flux try again:")
	if owner.ToolOf(ref) == owner.FluxHelmRelease {
		return retry.With(flux("reconcile", ref, "--reset"))
	}
	return retry.With(flux("reconcile", ref, "--with-source"))
}

func applicationStep(ref object.Ref, verdict chain.Verdict) finding.Step {
	switch {
	case verdict.Cause == chain.ByRevision:
		return say("Once the source has what you wait for, have Argo CD fetch it:").With(argocd("get", ref, "--refresh"))
	case verdict.Cause == chain.ByLeftover:
		step := say("A sync with --prune deletes what the source no longer has, with its data. First see what that is:")
		return step.With(argocd("diff", ref))
	case verdict.State == chain.Failing:
		return say("Once the cause is mended, have Argo CD try again:").With(argocd("sync", ref))
	}
	step := say("See what differs. If the source is right, sync it, which also undoes what was done by hand:")
	return step.With(argocd("diff", ref), argocd("sync", ref))
}
