package admission

import (
	"fmt"
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/ownership"
)

// OwnerUpdate is a write to an owner. For a create, Old is an empty object.
type OwnerUpdate struct {
	Write    *object.Write
	Settings config.Settings
	// LongAfter is how long an owner may be Pending before that is worth a warning.
	LongAfter time.Duration
}

// ownerWrite is an OwnerUpdate with its lookups made.
type ownerWrite struct {
	OwnerUpdate
	of      *config.OwnerRef
	stored  owner.Snapshot
	sets    []owner.Outline
	manager string
	facts   Facts
}

// Judge answers a change to the override, and warns of what will keep a change to the spec from the pods.
func (u OwnerUpdate) Judge(facts Facts) (Verdict, error) {
	ref := u.Write.New.Ref
	of := &config.OwnerRef{Ref: ref, Profile: u.Settings.Catalog.For(ref.GroupKind())}
	return inMode(u.Settings, of, facts, func(mode config.Mode) (Verdict, error) {
		switch {
		case facts.Siblings == nil:
			return Verdict{}, &Needs{Siblings: true, Of: of}
		case facts.Siblings.Err != nil:
			return Verdict{}, fmt.Errorf("reading the owner's StatefulSets: %w", facts.Siblings.Err)
		}
		write := ownerWrite{u, of, owner.Read(u.Write.Old, of.Profile), facts.Siblings.Value, u.Write.Manager().Name, facts}
		verdict, err := write.onOverride(mode)
		if err == nil && verdict.Denial == "" {
			verdict.Findings = append(verdict.Findings, write.warnings()...)
		}
		return verdict, err
	})
}

func (w ownerWrite) onOverride(mode config.Mode) (Verdict, error) {
	limits := w.Settings.Overrides
	given := limits.Bound(config.OverrideOn(config.OnOwner, w.Write.New))
	verdict := Verdict{Manager: w.manager, Owner: w.of}
	if given.Same(w.stored.Override) {
		return verdict, nil
	}
	sender := newWriter(w.Write.Sender, ownership.Name{Manager: w.manager, Client: ownership.ClientOf(w.manager)}, w.of, w.Settings)
	override := sender.writesOverride(given, limits.Bound(w.stored.Override), w.facts.Now)
	if override.refusal(ownership.Foreign) != "" && !mayCopyOverrides(w.Write, w.Settings.Catalog) {
		identified, err := sender.identify(w.facts)
		if err != nil {
			return Verdict{}, err
		}
		verdict = identified
	}
	refusal := override.refusal(verdict.Writer.Class)
	switch {
	case refusal == "" || mode != config.Enforce:
		verdict.Findings = override.findings(refusal)
	case sender.toRecheck(w.facts) != 0:
		return Verdict{}, &Needs{Rights: sender.toRecheck(w.facts), Since: w.facts.Now, Of: w.of}
	default:
		verdict = override.deny(verdict, sender.ownerName())
	}
	if refusal != "" {
		verdict.Tally = sender.tally(mode, false, false)
	}
	return verdict, nil
}

func (w ownerWrite) warnings() []finding.Finding {
	old, updated, user := w.Write.Old, w.Write.New, w.Write.User.Username
	// Nothing is denied here, so a name is evidence enough.
	mayBeOperator := w.hasControllersName() || slices.Contains(w.of.Profile.Users, user) || w.manager == "" && object.IsServiceAccount(user)
	if old.Generation() == updated.Generation() || old.Ref.Name == "" || updated.Terminating() || mayBeOperator {
		return nil
	}
	// Without a status subresource, a write to status moves the generation too.
	changes := owner.ChangesOf(old, updated)
	if changes == nil {
		return nil
	}
	return advice.Forecast(advice.OwnerUpdate{
		Family: owner.OpenFamily(w.of, w.stored, w.sets), Updated: updated, Changes: changes,
		Exemptions: w.Settings.Exemptions, Now: w.facts.Now, LongAfter: w.LongAfter,
	})
}

// hasControllersName is true of the operator's manager names, and of that of whatever generates the owner.
func (w ownerWrite) hasControllersName() bool {
	names := slices.Concat(w.of.Profile.Managers, w.stored.StatusWriters)
	for _, set := range w.sets {
		names = append(names, set.Operators...)
	}
	if parent := w.Write.New.Controller(); parent.Kind != "" && ownership.CanBeOperator(w.manager) {
		names = append(names, w.Write.New.Holders(object.Reference{Ref: parent}.Path())...)
	}
	return slices.Contains(names, w.manager)
}
