package monitor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/admission"
	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
)

// reassessAfter bounds how long a state is kept that only the passing of time would change.
const reassessAfter = time.Minute

// assessment is an owner's state, and what that rests on.
type assessment struct {
	state   chain.State
	message string
	// differs is the set that the message is about, if any.
	differs object.Ref
	at      time.Time
	version uint64
	// sets are compared by identity, as a watch makes a new summary of each change.
	sets []*admission.Summary
}

func byOwner(sets []*admission.Summary) map[string][]*admission.Summary {
	families := map[string][]*admission.Summary{}
	for _, set := range sets {
		if set.Owner != nil {
			families[set.Owner.Key()] = append(families[set.Owner.Key()], set)
		}
	}
	for _, family := range families {
		slices.SortFunc(family, func(a, b *admission.Summary) int { return cmp.Compare(a.Ref.Name, b.Ref.Name) })
	}
	return families
}

func (m *Monitor) troubledOwners(ctx context.Context, families map[string][]*admission.Summary, now time.Time) []trouble {
	var troubles []trouble
	states := map[string]assessment{}
	for key, family := range families {
		of := family[0].Owner
		snapshot, isWatched := m.Cluster.WatchedOwner(ctx, of)
		if !isWatched || snapshot.Paused() {
			continue
		}
		assessed := m.states[key]
		if assessed.version != snapshot.Version || !slices.Equal(assessed.sets, family) || now.Sub(assessed.at) >= reassessAfter {
			assessed = m.assess(of, snapshot, family, now)
		}
		states[key] = assessed
		if assessed.state != "" && m.covers(ctx, family[0]) {
			troubles = append(troubles, m.ownerTrouble(of, snapshot, assessed))
		}
	}
	m.states = states
	return troubles
}

func familyOf(of *config.OwnerRef, snapshot owner.Snapshot, sets []*admission.Summary) *owner.Family {
	outlines := make([]owner.Outline, len(sets))
	for i, set := range sets {
		outlines[i] = set.Outline
	}
	return owner.OpenFamily(of, snapshot.For(of.Ref), outlines)
}

// assess leaves the state empty unless it is one to report.
func (m *Monitor) assess(of *config.OwnerRef, snapshot owner.Snapshot, sets []*admission.Summary, now time.Time) assessment {
	result := chain.Assess(chain.Inputs{
		Family: familyOf(of, snapshot, sets), Exemptions: m.Config.Exemptions, Clock: chain.Clock{Now: now}, SetsAlone: true,
	})
	assessed := assessment{at: now, version: snapshot.Version, sets: sets}
	onAGuess := result.Difference != nil && result.Difference.Guess
	if result.State == chain.Failing || result.State == chain.Pending && !onAGuess {
		assessed.state, assessed.message = result.State, result.Message
		if result.Difference != nil {
			assessed.differs = result.Difference.Set
		}
	}
	return assessed
}

func (m *Monitor) ownerTrouble(of *config.OwnerRef, snapshot owner.Snapshot, assessed assessment) trouble {
	ref := snapshot.Ref
	found := trouble{about: ref, labels: []string{ref.Namespace, ref.Kind, ref.Name}, owner: of, occasion: fmt.Sprint(assessed.state, snapshot.Generation)}
	// An operator that adds one member at a time, or rolls one set after another, is getting somewhere.
	for _, set := range assessed.sets {
		if assessed.state == chain.Pending {
			found.progress += fmt.Sprintln(set.Plan.Replicas, set.Status.Updated)
		}
	}
	found.finding = finding.New(finding.OwnerNotApplied, fmt.Sprintf("%s has been %s for over %s: %s", finding.Name(of.String()), assessed.state, m.Config.Monitor.HeldAfter, assessed.message))
	if assessed.state == chain.Failing {
		found.finding = found.finding.See(advice.Command(ref, "describe"))
	}
	found.finding.Set = assessed.differs
	if ref.Namespace == "" && assessed.differs.Name != "" {
		found.set = &assessed.differs
	}
	return found
}
