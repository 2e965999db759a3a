package admission

import (
	"cmp"
	"slices"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/ownership"
)

// onNamespace reports each change to a namespace's override and to its mode label.
func onNamespace(r *review) (Verdict, error) {
	before, after := config.Namespace{Labels: r.old.Labels()}, config.Namespace{Labels: r.updated.Labels()}
	// The same write may change the label, and an operator may have a stricter mode than the default.
	mode := config.Strictest(slices.Concat(r.config.Modes(before), r.config.Modes(after)))
	if !mode.Speaks() {
		return Verdict{}, nil
	}
	write := r.write()
	verdict := Verdict{Manager: write.Manager().Name, Mode: mode}

	user, limits := r.request.User, r.config.Overrides.For(config.OnNamespace)
	override := overrideWrite{
		given:       limits.Bound(config.OverrideOn(config.OnNamespace, r.updated)),
		stored:      limits.Bound(config.OverrideOn(config.OnNamespace, r.old)),
		limits:      limits,
		mayOverride: limits.Allow(user) || r.config.Exemptions.Cover(user, &config.Profile{}, nil),
		now:         r.now,
	}
	var refusal string
	if !mayCopyOverrides(write, r.config.Catalog) {
		refusal = override.refusal(ownership.Foreign)
	}
	if refusal != "" && mode == config.Enforce {
		return override.deny(verdict, "namespace "+finding.Name(r.updated.Ref.Name), denial{}), nil
	}
	verdict.add(override.findings(refusal)...)

	from, to := before.Labels[config.ModeLabel], after.Labels[config.ModeLabel]
	switch err := after.LabelError(); {
	case from == to:
	case err != nil:
		verdict.add(findingf(finding.ModeInvalid, "namespace label %s: %v, so it counts as none", config.ModeLabel, err))
	default:
		from, to = cmp.Or(from, "none"), cmp.Or(to, "none")
		verdict.add(findingf(finding.ModeChanged, "the label %s changes from %s to %s", config.ModeLabel, from, to))
	}
	return verdict, nil
}
