package admission

import (
	"cmp"
	"fmt"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/ownership"
)

// writer is the sender of a request to a guarded set.
type writer struct {
	ownership.Writer
	owner    *config.OwnerRef
	deciding ownership.Rights
	// limits and mayOverride are what the config says of overrides on sets.
	limits      config.OverrideLimits
	mayOverride bool
}

func newWriter(sender object.Sender, name ownership.Name, of *config.OwnerRef, settings config.Settings) writer {
	evidence := ownership.Writer{User: sender.User.Username, Name: name, Listed: of.Profile.Users}
	deciding := evidence.DecidingRights()
	if deciding != 0 && name.IsOperators && object.IsServiceAccount(evidence.User) {
		deciding = ownership.AllRights // its next write may show no name, and must find the answer cached
	}
	return writer{
		Writer: evidence, owner: of, deciding: deciding, limits: settings.Overrides,
		mayOverride: settings.Overrides.Allow(sender.User) || settings.Exemptions.Cover(sender.User, of.Profile, nil),
	}
}

// identify starts a verdict with who writes, by the newest rights that are known.
// The writer has no class where the set turns out not to be guarded.
func (w writer) identify(facts Facts) (Verdict, error) {
	switch rights := facts.newestRights(); {
	case w.deciding == 0:
	case w.deciding&^facts.CheckedRights != 0:
		return Verdict{}, &Needs{Rights: w.deciding, Of: w.owner}
	default:
		w.Rights, w.RightsUnknown = rights.Value, rights.Err != nil
	}
	result := ownership.Classify(w.Writer)
	// A chart may copy an operator's labels into a cluster that has no such operator.
	if w.owner.ByLabelsAlone && result.Class != ownership.Operator {
		switch {
		case facts.Owner == nil:
			return Verdict{}, &Needs{Owner: true, Of: w.owner}
		case facts.Owner.Value.Presence == owner.NoSuchKind:
			return Verdict{Manager: w.Name.Manager}, nil
		}
	}
	return Verdict{Owner: w.owner, Manager: w.Name.Manager, Writer: result, RightsUnknown: w.RightsUnknown}, nil
}

func (f Facts) newestRights() *Lookup[ownership.Rights] { return cmp.Or(f.FreshRights, f.Rights) }

// toRecheck returns the rights to ask for anew before a write is denied or altered:
// it may be that of an operator whose rights have only just arrived.
func (w writer) toRecheck(facts Facts) ownership.Rights {
	if facts.FreshRights != nil {
		return 0
	}
	return w.deciding
}

// reliance is what a denial rests on, besides the writer's rights.
type reliance struct {
	// ownerDecides is true if the owner's state alone could admit the write, and ownerMayUndo if its values could.
	ownerDecides, ownerMayUndo bool
	setMayBeOld                bool
}

// beforeDenial returns what stands between these facts and a denial, or nil. An owner
// that could not be read stops it only if the owner decides: for advice alone, it does not.
func (w writer) beforeDenial(facts Facts, on reliance) error {
	ownerDecides := on.ownerDecides || w.owner.ByLabelsAlone
	if ownerDecides && facts.Owner != nil && facts.Owner.Err != nil {
		return fmt.Errorf("reading the owner: %w", facts.Owner.Err)
	}
	// That an owner is missing or may not be read can come from a cache, and be over by now.
	mayBeOld := facts.Owner == nil || facts.Owner.Err == nil && facts.Owner.Value.Presence != owner.Present && !facts.OwnerIsFresh
	needs := Needs{Set: on.setMayBeOld, Rights: w.toRecheck(facts), Since: facts.Now, Of: w.owner}
	needs.FreshOwner = mayBeOld && (ownerDecides || on.ownerMayUndo)
	needs.Owner = facts.Owner == nil || needs.FreshOwner
	needs.OwnerJudged = facts.OwnerJudged == nil && !w.owner.Profile.ToleratesAnnotations() && w.snapshot(facts).Presence == owner.Present
	if needs.Owner || needs.OwnerJudged || needs.Set || needs.Rights != 0 {
		return &needs
	}
	return nil
}

// snapshot is Unread unless the owner has been looked up with success.
func (w writer) snapshot(facts Facts) owner.Snapshot {
	if facts.Owner == nil || facts.Owner.Err != nil {
		return owner.Snapshot{}
	}
	return facts.Owner.Value.For(w.owner.Ref)
}

func (w writer) ownerName() string { return finding.Name(w.owner.String()) }

func (w writer) unverified(verdict Verdict, facts Facts) finding.Finding {
	user := finding.Name(w.User)
	if verdict.RightsUnknown {
		failed := finding.New(finding.WriterUnverified, fmt.Sprintf("admitted unchecked: the rights of %s on %s could not be looked up", user, w.ownerName()))
		failed.Note = text.Clip(facts.newestRights().Err.Error(), finding.MaxMessage)
		return failed
	}
	if verdict.Writer.Rule == ownership.UnlistedOperator {
		return finding.New(finding.OperatorUnlisted, fmt.Sprintf(
			"admitted: %s looks like the operator of %s, but is not among its users in stsguard's config; check that list for a typo", user, w.ownerName()))
	}
	return finding.New(finding.WriterUnverified, fmt.Sprintf(
		"admitted: cannot tell whether %s is the operator of %s; listing the operator under users in stsguard's config settles it", user, w.ownerName()))
}
