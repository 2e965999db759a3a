package admission

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/ownership"
)

// NamespaceUpdate is a write to a namespace. For a create, Old is an empty object.
type NamespaceUpdate struct {
	Write    *object.Write
	Settings config.Settings
}

// Judge leaves a trace of each change to the override and to the mode label.
func (u NamespaceUpdate) Judge(facts Facts) (Verdict, error) {
	before, after := config.Namespace{Labels: u.Write.Old.Labels()}, config.Namespace{Labels: u.Write.New.Labels()}
	// The same write may change the label, and an operator may have a stricter mode than the default.
	mode := config.Strictest(slices.Concat(u.Settings.Modes(before), u.Settings.Modes(after)))
	verdict := Verdict{Mode: mode, Manager: u.Write.Manager().Name}
	if !mode.Speaks() {
		return Verdict{}, nil
	}

	user, limits := u.Write.User, u.Settings.Overrides.For(config.OnNamespace)
	override := overrideWrite{
		given: limits.Bound(config.OverrideOn(config.OnNamespace, u.Write.New)), stored: limits.Bound(config.OverrideOn(config.OnNamespace, u.Write.Old)),
		limits: limits, mayOverride: limits.Allow(user) || u.Settings.Exemptions.Cover(user, &config.Profile{}, nil), now: facts.Now,
	}
	var refusal string
	if !mayCopyOverrides(u.Write, u.Settings.Catalog) {
		refusal = override.refusal(ownership.Foreign)
	}
	if refusal != "" && mode == config.Enforce {
		return override.deny(verdict, "namespace "+finding.Name(u.Write.New.Ref.Name)), nil
	}
	verdict.Findings = append(override.findings(refusal), relabelled(before, after)...)
	return verdict, nil
}

func relabelled(before, after config.Namespace) []finding.Finding {
	from, to := before.Labels[config.ModeLabel], after.Labels[config.ModeLabel]
	switch err := after.LabelError(); {
	case from == to:
		return nil
	case err != nil:
		return []finding.Finding{finding.New(finding.ModeInvalid, fmt.Sprintf("namespace label %s: %v, so it counts as none", config.ModeLabel, err))}
	}
	return []finding.Finding{finding.New(finding.ModeChanged, fmt.Sprintf("the label %s changes from %s to %s", config.ModeLabel, cmp.Or(from, "none"), cmp.Or(to, "none")))}
}
