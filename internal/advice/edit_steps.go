package advice

import (
	"cmp"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/owner"
)

// editSteps offers both ways out of a hand edit.
func (c *Stored) editSteps(report *Report, values *chain.Finder, around evidence) []finding.Step {
	var steps []finding.Step
	var edits []field.Change
	var paths []field.Path
	kind := finding.Name(c.holdings.Owner.Ref.Kind)
	for _, foreign := range report.ForeignFields {
		if foreign.Protected {
			edits, paths = append(edits, field.Change{Path: foreign.path, New: c.set.At(foreign.path)}), append(paths, foreign.path)
		} else if foreign.ThroughScale {
			steps = append(steps, say("Check whether the %s asks for no pods. If it asks for more, scale the set back to that count.", kind))
		}
	}
	if report.RecreatedBy != "" {
		steps = append(steps, say("%s made this set anew, so what differs from the operator's cannot be told. Compare it with the %s.", finding.Name(report.RecreatedBy), kind))
	}
	if edits == nil {
		return steps
	}

	instead := For(values, edits)
	steps = append(steps, c.backStep(report, values.WayBack(paths), values.Bindings, around))
	switch {
	case instead.IsManaged():
		steps = append(steps, say("To keep it, go to its source. %s.", instead.Instead()), instead.Patch())
	case instead.Fields != nil && instead.Commands != nil:
		steps = append(steps, say("To keep it, make the change in the %s's %s:", kind, text.Fold(instead.Fields, 120, finding.Name)).With(instead.Commands...))
	case instead.Commands != nil:
		steps = append(steps, say("To keep it, make the change in the %s:", kind).With(instead.Commands...))
	}
	for _, remark := range instead.Remarks {
		steps = append(steps, finding.Step{Text: remark})
	}
	return steps
}

// backStep says "needs no override" only where the guard, with its own rights, would agree.
func (c *Stored) backStep(report *Report, way *chain.WayBack, bindings *owner.Bindings, around evidence) finding.Step {
	kind := finding.Name(c.holdings.Owner.Ref.Kind)
	if way == nil {
		return say("To take the edit back, give those fields the values that the %s asks for. Nothing shows them for certain, so that needs an override.", kind)
	}
	isUndoByTheSet := chain.NewFinder(c.holdings, nil, nil).Admits(way)
	isUndoByTheOwner := chain.NewFinder(c.holdings, bindings, nil).Admits(way)
	switch {
	case isUndoByTheSet, isUndoByTheOwner && around.Guard.Owner:
		return say("To take the edit back, which needs no override:").With(way.Command())
	case !report.Guarded, report.Override != nil, report.Mode != "" && report.Mode != config.Enforce:
		return say("To take the edit back:").With(way.Command())
	case isUndoByTheOwner && !around.Guard.Known:
		return say("To take the edit back, which needs an override unless stsguard may read the %s:", kind).With(way.Command())
	}
	cause := "only an earlier revision shows the operator's value"
	if isUndoByTheOwner {
		cause = "stsguard may not read the " + kind
	}
	return say("To take the edit back, with an override, as %s:", cause).With(underOverride(way, c.detour("taking a hand edit back", around)))
}

// underOverride is one write where the override may go on the set, and else two commands on one line.
func underOverride(way *chain.WayBack, detour Detour) string {
	if annotating := way.Annotating(detour.Annotations()); annotating != nil && detour.Owner.Profile.ToleratesAnnotations() {
		return annotating.Command()
	}
	return detour.Override().Commands[0] + " && " + way.Command()
}

func (c *Stored) detour(reason string, around evidence) Detour {
	return Detour{
		Owner: c.holdings.Owner, Snapshot: around.Owner, Set: c.workload.Ref, Limits: c.setting.Policy.Overrides, Now: c.setting.Now, Verb: "edit", Reason: reason,
		OwnerCounts: around.Guard.HonoursOwnerOverride(),
	}
}

// waysRound lists all ways to edit the set by hand, of which a denial has room for one.
func (c *Stored) waysRound(report *Report, around evidence) []finding.Step {
	mayDeny := report.Guarded && cmp.Or(report.Mode, config.Enforce) == config.Enforce
	if !mayDeny {
		return nil
	}
	detour := c.detour("urgent edit", around)
	detour.MustAsk = detour.Limits.IsRestricted()
	override := detour.Override()
	if around.Guard.Known && !around.Guard.Owner && detour.Pause() != nil {
		override.Text = "stsguard cannot see that pause, so the override is needed too. " + override.Text
	}
	return append(detour.Pause(), override)
}
