package verdict

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/rules/finding"
	"github.com/stsguard/stsguard/internal/rules/identity"
	"github.com/stsguard/stsguard/internal/rules/policy"
	"github.com/stsguard/stsguard/internal/rules/profile"
)

// NamespaceUpdate is a write to a namespace. For a create, Old is an empty object.
type NamespaceUpdate struct {
	Write    *object.Write
	Settings policy.Settings
}

// Judge leaves a trace of each change to the override and to the mode label.
func (u NamespaceUpdate) Judge(facts Facts) (Verdict, error) {
	before, after := policy.Namespace{Labels: u.Write.Old.Labels()}, policy.Namespace{Labels: u.Write.New.Labels()}
	// The same write may change the label, and an operator may have a stricter mode than the default.
	mode := policy.Strictest(slices.Concat(u.Settings.Modes(before), u.Settings.Modes(after)))
	verdict := Verdict{Mode: mode, Manager: u.Write.Manager().Name}
	if !mode.Speaks() {
		return Verdict{}, nil
	}

	user, limits := u.Write.User, u.Settings.Overrides.For(policy.OnNamespace)
	override := overrideWrite{
		given: limits.Bound(policy.OverrideOn(policy.OnNamespace, u.Write.New)), stored: limits.Bound(policy.OverrideOn(policy.OnNamespace, u.Write.Old)),
		limits: limits, mayOverride: limits.Allow(user) || u.Settings.Exemptions.Cover(user, &profile.Profile{}, nil), now: facts.Now,
	}
	var refusal string
	if !mayCopyOverrides(u.Write, u.Settings.Catalog) {
		refusal = override.refusal(identity.Foreign)
	}
	if refusal != "" && mode == policy.Enforce {
		return override.deny(verdict, "namespace "+finding.Name(u.Write.New.Ref.Name)), nil
	}
	verdict.Findings = append(override.findings(refusal), relabelled(before, after)...)
	return verdict, nil
}

func relabelled(before, after policy.Namespace) []finding.Finding {
	from, to := before.Labels[policy.ModeLabel], after.Labels[policy.ModeLabel]
	switch err := after.LabelError(); {
	case from == to:
		return nil
	case err != nil:
		return []finding.Finding{finding.New(finding.ModeInvalid, fmt.Sprintf("namespace label %s: %v, so it counts as none", policy.ModeLabel, err))}
	}
	return []finding.Finding{finding.New(finding.ModeChanged, fmt.Sprintf("the label %s changes from %s to %s", policy.ModeLabel, cmp.Or(from, "none"), cmp.Or(to, "none")))}
}
