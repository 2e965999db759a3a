package advice

import (
	"k8s.io/utils/ptr"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/workload"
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
			steps = append(steps, say("Check whether the %s asks for no pods. If it asks for more, scale the %s back to that count.", kind, report.Kind))
		}
	}
	if report.RecreatedBy != "" {
		steps = append(steps, say("%s made this %s anew, so what differs from the operator's cannot be told. Compare it with the %s.", finding.Name(report.RecreatedBy), report.Kind, kind))
	}
	if edits == nil {
		return append(steps, c.strandedSteps(report, around)...)
	}

	instead := For(values, edits)
	steps = append(steps, c.claimsLostOnTheWayBack(values)...)
	steps = append(steps, c.wayBack(report, values, paths, around)...)
	switch {
	case instead.IsManaged():
		steps = append(steps, say("To keep it, go to its source. %s.", instead.Instead()))
		steps = append(steps, instead.Patch()...)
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

func (c *Stored) detour(reason string, around evidence) Detour {
	return Detour{
		Owner: c.holdings.Owner, Read: around.Owner, Workload: c.workload.Ref, Limits: c.setting.Policy.Overrides, Now: c.setting.Now, Verb: "edit", Reason: reason,
		Namespace: ptr.Deref(c.setting.Namespace, config.Namespace{}), OwnerCounts: around.Guard.HonoursOwnerOverride(),
	}
}

// claimsLostOnTheWayBack is for a set that was scaled up by hand.
func (c *Stored) claimsLostOnTheWayBack(values *chain.Finder) []finding.Step {
	back := c.workload.Plan
	back.Replicas = int(values.Of(object.Replicas()).Value.Int(int64(back.Replicas)))
	var steps []finding.Step
	for _, loss := range workload.ScaleLoss(c.workload.Plan, back) {
		steps = append(steps, say("Take care before you or the operator go back to %s, as %s.", text.Count(back.Replicas, "pod"), loss.Message))
	}
	return steps
}
