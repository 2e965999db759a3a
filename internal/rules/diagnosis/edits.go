package diagnosis

import (
	"fmt"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/rules/advice"
	"github.com/stsguard/stsguard/internal/rules/finding"
	"github.com/stsguard/stsguard/internal/rules/intent"
	"github.com/stsguard/stsguard/internal/rules/policy"
)

// editSteps offers both ways out of a hand edit.
func (c *Case) editSteps(report *Report, values *intent.Finder, evidence Evidence) []finding.Step {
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

	instead, place := advice.For(values.Owner, edits), "the "+kind
	if instead.Fields != nil {
		place += "'s " + text.Fold(instead.Fields, 120, finding.Name)
	}
	steps = append(steps, c.backStep(report, values.WayBack(paths), evidence))
	if instead.Commands != nil {
		steps = append(steps, finding.Step{Text: fmt.Sprintf("To keep it, make the change in %s:", place), Commands: instead.Commands})
	}
	for _, remark := range instead.Remarks {
		steps = append(steps, finding.Step{Text: remark})
	}
	return steps
}

// backStep says "needs no override" only where the guard, with its own rights, would agree.
func (c *Case) backStep(report *Report, way *intent.WayBack, evidence Evidence) finding.Step {
	of := c.holdings.Owner
	if way == nil {
		return say("To take the edit back, give those fields the values that the %s asks for. Nothing shows them for certain, so that may need an override.", finding.Name(of.Ref.Kind))
	}
	step := finding.Step{Commands: []string{way.Command}}
	lacks := c.guardLacks(way, evidence)
	switch {
	case lacks == "":
		step.Text = "To take the edit back, which needs no override:"
	case !report.Guarded, report.Override != nil, report.Mode != "" && report.Mode != policy.Enforce:
		step.Text = "To take the edit back:"
	case !evidence.Guard.Known:
		step.Text = "To take the edit back, which needs an override unless stsguard may read " + lacks + ":"
	default:
		until := c.setting.Now.Add(advice.OverrideSpan(c.setting.Policy.Overrides))
		step.Text = "To take the edit back, set an override first, as stsguard may not read " + lacks + ":"
		step.Commands = []string{advice.Override(of, c.set.Ref, until, "taking a hand edit back"), way.Command}
	}
	return step
}

// guardLacks names what the guard would have to read to admit a way back, and may not. It is "" if that is nothing.
func (c *Case) guardLacks(way *intent.WayBack, evidence Evidence) string {
	admits := func(withOwner, withRevisions bool) bool {
		var lookups intent.Lookups
		if withOwner {
			lookups.Owner, lookups.Family = evidence.Owner.For(c.holdings.Owner.Ref), evidence.Family
		}
		if withRevisions {
			lookups.Revisions = evidence.Revisions
		}
		return intent.NewFinder(c.holdings, lookups).Admits(way)
	}
	rights := evidence.Guard
	switch {
	case admits(rights.Owner, rights.Revisions):
		return ""
	case !rights.Owner && admits(true, rights.Revisions):
		return "the " + finding.Name(c.holdings.Owner.Ref.Kind)
	case !rights.Revisions && admits(rights.Owner, true):
		return "ControllerRevisions"
	}
	return "the " + finding.Name(c.holdings.Owner.Ref.Kind) + " and ControllerRevisions"
}
