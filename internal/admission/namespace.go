package admission

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/ownership"
)

// namespaceWrite is a create or an update of a namespace.
type namespaceWrite struct{ *review }

// verdict leaves a trace of each change to the override and to the mode label.
func (u namespaceWrite) verdict() (Verdict, error) {
	before, after := config.Namespace{Labels: u.old.Labels()}, config.Namespace{Labels: u.updated.Labels()}
	// The same write may change the label, and an operator may have a stricter mode than the default.
	mode := config.Strictest(slices.Concat(u.config.Modes(before), u.config.Modes(after)))
	if !mode.Speaks() {
		return Verdict{}, nil
	}
	u.mode = mode
	write := u.write()
	verdict := Verdict{Manager: write.Manager().Name}

	user, limits := u.User, u.config.Overrides.For(config.OnNamespace)
	override := overrideWrite{
		given: limits.Bound(config.OverrideOn(config.OnNamespace, u.updated)), stored: limits.Bound(config.OverrideOn(config.OnNamespace, u.old)),
		limits: limits, mayOverride: limits.Allow(user) || u.config.Exemptions.Cover(user, &config.Profile{}, nil), now: u.now,
	}
	var refusal string
	if !mayCopyOverrides(write, u.config.Catalog) {
		refusal = override.refusal(ownership.Foreign)
	}
	if refusal != "" && mode == config.Enforce {
		return override.deny(verdict, "namespace "+finding.Name(u.updated.Ref.Name)), nil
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
