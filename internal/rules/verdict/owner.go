package verdict

import (
	"fmt"
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/rules/forecast"
	"github.com/stsguard/stsguard/internal/rules/identity"
	"github.com/stsguard/stsguard/internal/rules/owner"
	"github.com/stsguard/stsguard/internal/rules/policy"
	"github.com/stsguard/stsguard/internal/rules/profile"
)

// OwnerUpdate is a write to an owner.
type OwnerUpdate struct {
	Write    *object.Write
	Settings policy.Settings
	// LongAfter is how long an owner may be Pending before that is worth a warning.
	LongAfter time.Duration
}

// Decide warns of what will keep a change to the spec from the pods.
func (u OwnerUpdate) Decide(facts Facts) Verdict {
	old, updated := u.Write.Old, u.Write.New
	if old.Generation() == updated.Generation() || updated.Terminating() {
		return Verdict{}
	}
	of := &profile.Owner{Ref: old.Ref, Profile: u.Settings.Catalog.For(old.Ref.GroupKind())}
	return inMode(u.Settings, facts, func(policy.Mode) Verdict {
		switch {
		case facts.Siblings == nil:
			return Verdict{Needs: &Needs{Siblings: true, Of: of}}
		case facts.Siblings.Err != nil:
			return Verdict{Err: fmt.Errorf("reading the owner's StatefulSets: %w", facts.Siblings.Err)}
		}
		verdict := Verdict{Manager: u.Write.Manager().Name, Owner: of}
		// Without a status subresource, a write to status moves the generation too.
		changes := owner.ChangesOf(old, updated)
		if changes == nil {
			return verdict
		}
		before := owner.Read(old, of.Profile)
		if u.mayBeAController(verdict.Manager, of.Profile, before, facts.Siblings.Value) {
			return verdict
		}
		verdict.Findings = forecast.Warnings(forecast.Update{
			Family: owner.OpenFamily(of, before, facts.Siblings.Value), Updated: updated, Changes: changes,
			Exemptions: u.Settings.Exemptions, Now: facts.Now, LongAfter: u.LongAfter,
		})
		return verdict
	})
}

// mayBeAController is true of the operator, and of whatever generates the owner. Nothing is denied here, so a name is evidence enough.
func (u OwnerUpdate) mayBeAController(manager string, operator *profile.Profile, stored owner.Snapshot, sets []owner.Outline) bool {
	user := u.Write.User.Username
	if slices.Contains(operator.Users, user) {
		return true
	}
	names := slices.Concat(operator.Managers, stored.StatusWriters)
	for _, set := range sets {
		names = append(names, set.Operators...)
	}
	if stored.GeneratedBy.Kind != "" && identity.CanBeOperator(manager) {
		names = append(names, u.Write.Old.Holders(object.Reference{Ref: stored.GeneratedBy}.Path())...)
	}
	return slices.Contains(names, manager) || manager == "" && identity.IsServiceAccount(user)
}
