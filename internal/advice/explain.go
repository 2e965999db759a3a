package advice

import (
	"context"
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

// The most Events that a report lists: stsguard's own on the workload, and the warnings on the owner.
const (
	recentFindings    = 10
	recentOwnerEvents = 3
)

// explainer writes the steps of one workload's full report.
type explainer struct {
	*Stored
	report *Report
	// assessed is the workload with its pods, as package chain read it.
	assessed *chain.Workload

	// These are zero for a workload with no owner.
	owner   owner.Owner
	verdict chain.Verdict
	guard   GuardRights
	values  *chain.Finder

	// refusal is the Event of an update that the API server refused, or nil.
	refusal *chain.Event
	claims  []chain.Claim
	// expandable has allowVolumeExpansion of each StorageClass that was read.
	expandable map[string]bool
	// printsOrphaning is true once the steps include kubectl delete --cascade=orphan.
	printsOrphaning bool
}

// Explain returns the full report on the workload of a node.
// A read that fails only makes the report shorter: the source lists it as not checked.
func (s *Stored) Explain(ctx context.Context, source chain.Source, node *chain.Node) *Report {
	w := node.Workload
	e := &explainer{Stored: s, assessed: w, verdict: verdictFor(node), refusal: w.Refusal}
	events, _ := source.Events(ctx, w.Ref)
	var revisions []workload.Revision
	mayHaveOldPods := w.Kind.HasOrdinals && hasOldPods(w.Status)
	if w.Edits != nil || mayHaveOldPods {
		revisions, _ = source.Revisions(ctx, w.Workload)
	}
	if w.Ties != nil {
		e.owner = w.Ties.Tree.Owner
		e.guard = s.env.guardRights(w.Owner.Ref, w.Edits != nil || e.owner.Override.Given())
	} else {
		e.refusal = chain.StandingRefusal(w.Workload, events, time.Time{})
		e.owner.Presence = owner.NoSuchKind // if labels name an owner all the same, its kind does not exist
	}
	e.readClaims(ctx, source)

	report := s.startReport(e.owner, e.guard)
	report.Add(node)
	report.Rollout.Pods = w.Strip(w.Evidence)
	report.Rollout.Changes = s.pendingChanges(w, revisions)
	report.sayWhyHeld(ctx, source, w, s.env.Policy.Catalog)
	report.Notes = append(report.Notes, configNotes(ctx, source, w)...)
	report.Managers = s.managers()
	findings := chain.InOrder(events, func(event chain.Event) bool { return event.Source == finding.EventSource })
	report.Findings = findings[max(len(findings)-recentFindings, 0):]
	if s.holdings != nil {
		e.values = chain.NewFinder(s.holdings, w.Ties, revisions)
		report.Chain = w.AllLinks(s.env.Policy.Exemptions)
	}
	if e.owner.Presence == owner.Present {
		onOwner, _ := source.Events(ctx, e.owner.Ref)
		report.OwnerStatus.Warnings = chain.LatestWarnings(onOwner, recentOwnerEvents)
	}

	e.report = report
	report.ByHand = e.byHandSteps()
	releaseSteps := report.addRelease(ctx, source, node)
	report.Next = slices.Concat(releaseSteps, generatorSteps(node), e.nextSteps())
	if report.ForeignFields == nil {
		report.addAcceptance(e.verdict)
	}
	return report
}

func hasOldPods(status workload.Status) bool { return status.Updated < status.Pods || status.Lags() }

func (e *explainer) ownerKind() string { return finding.Name(e.holdings.Owner.Ref.Kind) }

// nextSteps goes from the owner down to the pods.
func (e *explainer) nextSteps() []finding.Step {
	report, w := e.report, e.workload
	steps := e.refusalSteps()
	if e.holdings == nil {
		steps = append(steps, report.Rollout.blockerSteps()...)
	} else if deadlock := e.deadlockSteps(); deadlock != nil {
		steps = append(steps, deadlock...)
	} else {
		steps = slices.Concat(steps, loopSteps(report.RestartLoop), e.ownerSteps(), e.editSteps())
		if e.owner.Paused() || e.verdict.State == chain.Paused {
			steps = append(steps, e.unlessPodsAtRisk(resumeStep(e.holdings.Owner, e.owner))...)
		}
		steps = append(steps, report.Rollout.blockerSteps()...)
	}
	steps = append(steps, mixedBuildSteps(e.assessed)...)
	if w.Kind.HasOrdinals && w.Status.UpdateRevision == "" && report.Rollout.Blockers == nil {
		steps = append(steps, say("Without a status, nothing is known of the pods. "+
			"Explain the workload in its cluster, or save it from there."))
	}
	if !report.HasManagedFields {
		step := say("There are no managedFields, so who holds which field is unknown. Save it with them:")
		return append(steps, step.With(kubectl(w.Ref, "get", "-o", "yaml", "--show-managed-fields")))
	}
	if e.holdings != nil && !e.foundFault(steps) {
		steps = append(steps, e.whereChangesBelong())
	}
	return steps
}

// foundFault does not count the one step for an owner that is only Settling or Unconfirmed.
func (e *explainer) foundFault(steps []finding.Step) bool {
	switch state := e.verdict.State; {
	case e.report.Release.Holds(), e.report.IsPatchedByHand():
		return true
	case state == chain.Settling, state == chain.Unconfirmed:
		return len(steps) > 1
	}
	return len(steps) > 0
}

// whereChangesBelong is for a user who finds nothing wrong, and wonders where an edit went or where to make one.
func (e *explainer) whereChangesBelong() finding.Step {
	of, kind := e.holdings.Owner, e.workload.Kind.Name
	format := "The " + kind + " is as the operator of %s wrote it."
	if len(e.report.ForeignFields) > 0 || !e.holdings.ShowsOperator() {
		format = "Nothing shows an edit of what the operator of %s decides."
	}
	isTugOfWar := func(event chain.Event) bool { return event.Reason == finding.TugOfWar }
	switch {
	case of.Profile.UndoesEdits.IsTrue(), e.wasReverted, slices.ContainsFunc(e.report.Findings, isTugOfWar):
		format += " The operator rewrites it, so hand edits are undone, and changes belong in the %s."
	case e.live.Generation() > 1 && e.workload.Edits == nil:
		format += " The operator rewrites it, and changes belong in the %s."
	default:
		format += " Changes belong in the %s."
	}
	step := say(format, finding.Name(of.String()), e.ownerKind())
	if e.owner.Presence == owner.Unread {
		step.Text += " What that asks for was not checked, as it was not read."
	}
	if origin := e.owner.ManagedBy; origin.Tool != "" {
		step.Text += " That comes from " + origin.String() + ", so change it there."
	}
	if fields := ownerFields(e.assessed.Ties); fields != nil {
		step.Text += " Its fields for this " + kind + " are " + text.Fold(fields, 200, finding.Name) + "."
	}
	return step
}

// ownerFields lists the owner's fields for a workload's main settings, set or not. Guesses are left out.
func ownerFields(ties *owner.Ties) []string {
	settings := []workload.Setting{{Type: workload.Replicas}}
	for _, container := range ties.Workload.Containers {
		for _, settingType := range []workload.SettingType{workload.Image, workload.Resources, workload.Env} {
			settings = append(settings, container.Setting(settingType, ""))
		}
	}
	for _, claim := range ties.Workload.Claims {
		settings = append(settings, workload.Setting{Type: workload.Storage, Key: claim.Name})
	}

	var fields []string
	for _, setting := range settings {
		if location := ties.Location(setting); location.Basis != owner.Guessed {
			for _, path := range location.Fields() {
				fields = appendNew(fields, path.String())
			}
		}
	}
	return fields
}
