package monitor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stsguard/stsguard/internal/admission"
	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

const (
	// readsPerRound spreads the first look at a large cluster over several rounds.
	readsPerRound = 100
	// landsWithin is how long an admitted edit may take to show in the watch.
	landsWithin = 2 * time.Second
	// endedWithin is how late a guard that has restarted still reports the end of an override.
	endedWithin = 30 * time.Minute
)

// handEdits is what the monitor knows of the hand edits that are in place. Sets go by their UIDs.
type handEdits struct {
	byOwnerKind, byWorkload *gauge
	known                   map[string]*inspection

	mu sync.Mutex
	// overridden has when a set was last known to be under an override.
	overridden map[string]time.Time
}

// inspection is the hand edits of one generation of a set and its owner.
type inspection struct {
	generations [2]int64
	edits       []workload.Edit
	reported    string
}

// SawOverride notes an edit that an override let through. That override may be gone again before the next round.
func (m *Monitor) SawOverride(set object.Ref) {
	m.edits.mu.Lock()
	defer m.edits.mu.Unlock()
	if m.edits.overridden == nil {
		m.edits.overridden = map[string]time.Time{}
	}
	m.edits.overridden[set.UID] = time.Now()
}

// takeOverridden forgets the notes that are old enough to act on, and returns them.
func (e *handEdits) takeOverridden(now time.Time) map[string]bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	taken := map[string]bool{}
	for uid, at := range e.overridden {
		if now.Sub(at) >= landsWithin {
			taken[uid] = true
			delete(e.overridden, uid)
		}
	}
	return taken
}

func (m *Monitor) reviewEdits(ctx context.Context, owners map[string][]*admission.Summary, now time.Time) {
	byOwnerKind, byWorkload, known := counts{}, counts{}, map[string]*inspection{}
	wasOverridden, reads := m.edits.takeOverridden(now), 0
	for _, sets := range owners {
		var tree *owner.Tree
		for _, set := range sets {
			if !m.mayBeEdited(set) || !m.covers(ctx, set) {
				continue
			}
			read, isWatched := m.Cluster.WatchedOwner(ctx, set.Owner) // without it, the set and its revisions decide
			read = read.For(set.Owner.Ref)
			inspected := m.edits.known[set.Ref.UID]
			mustWait := inspected != nil && !isWatched && m.Cluster.HasLostOwners(ctx, set.Owner)
			if !inspected.isOf(set, read) && !set.Status.Lags() && !mustWait && reads < readsPerRound {
				if tree == nil {
					tree = m.bind(ctx, read, sets)
				}
				inspected = cmp.Or(m.inspect(ctx, set, tree), inspected)
				reads++
			}
			known[set.Ref.UID] = inspected
			if inspected == nil || inspected.edits == nil {
				continue
			}
			byOwnerKind.add(set.Ref.Namespace, finding.Name(set.Owner.Ref.Kind))
			byWorkload.add(set.Ref.Namespace, workload.ShortName(set.Ref), finding.Name(set.Owner.Ref.Kind))
			m.followOverride(ctx, set, read, inspected, wasOverridden[set.Ref.UID], now)
		}
	}
	m.edits.known = known
	m.edits.byOwnerKind.export(byOwnerKind)
	m.edits.byWorkload.export(byWorkload)
}

func (m *Monitor) bind(ctx context.Context, watched owner.Owner, sets []*admission.Summary) *owner.Tree {
	of := sets[0].Owner
	if watched.IsSlim {
		watched, _ = m.Cluster.Owner(ctx, of, time.Time{}) // unread, the set and its revisions decide
	}
	workloads := make([]*workload.Workload, len(sets))
	for i, set := range sets {
		workloads[i] = set.Workload
	}
	return chain.TieFields(of, watched, workloads, workload.Unwatched(m.Config.Catalog))
}

func (m *Monitor) mayBeEdited(set *admission.Summary) bool {
	return slices.ContainsFunc(set.Edits, func(edit workload.Edit) bool {
		return chain.MayBeByHand(owner.Owner{}, set.Workload, edit, m.Config.Exemptions)
	})
}

func (i *inspection) isOf(set *admission.Summary, read owner.Owner) bool {
	return i != nil && i.generations == [2]int64{set.Status.Generation, read.Generation}
}

// inspect judges a set as scan does. It returns nil after a failed read.
func (m *Monitor) inspect(ctx context.Context, set *admission.Summary, tree *owner.Tree) *inspection {
	revisions, err := m.Cluster.Revisions(ctx, set.Workload)
	if err != nil {
		return nil
	}
	edits := chain.HandEdits(tree.Of(set.Ref), m.Config.Exemptions, func() []workload.Revision { return revisions }, func() bool { return false })
	inspected := &inspection{generations: [2]int64{set.Status.Generation, tree.Owner.Generation}}
	for _, edit := range edits {
		if edit.IsProtected {
			inspected.edits = append(inspected.edits, edit.Edit)
		}
	}
	return inspected
}

// followOverride reports an edit once the last override on it has ended or been removed.
func (m *Monitor) followOverride(ctx context.Context, set *admission.Summary, read owner.Owner, inspected *inspection, wasOverridden bool, now time.Time) {
	namespace, err := m.Cluster.Namespace(ctx, set.Ref.Namespace, time.Time{})
	isJudged := true // in doubt, an override has not ended
	if read.Override.Given() {
		judges, err := m.Cluster.JudgesOverridesOn(ctx, set.Owner)
		isJudged = judges || err != nil
	}
	overrides := chain.Overrides([]config.Override{set.Override}, read, isJudged, namespace.Override)
	isOverridden := m.Config.Overrides.Active(now, overrides...) != nil
	if err != nil || !inspected.isOf(set, read) || isOverridden {
		if wasOverridden || isOverridden {
			m.SawOverride(set.Ref)
		}
		return
	}
	occasion := fmt.Sprint(set.Ref.UID, set.Status.Generation)
	for _, override := range overrides {
		if since := now.Sub(override.End()); since >= 0 && since < endedWithin {
			wasOverridden, occasion = true, occasion+override.Until
		}
	}
	// An edit that is older than any override can be was not made under this one.
	isRecent := func(edit workload.Edit) bool {
		return edit.Since.IsZero() || now.Sub(edit.Since) < config.MaxOverride+endedWithin
	}
	if !wasOverridden || strings.HasPrefix(inspected.reported, occasion) || !slices.ContainsFunc(inspected.edits, isRecent) {
		return
	}
	fields := text.Fold(inspected.edits, 80, func(edit workload.Edit) string { return edit.Path.String() })
	ended := finding.New(finding.OverrideEnded, fmt.Sprintf("the override has ended, and %s still has a hand edit: %s", set.Title(), fields))
	ended.Note = "to take it back or keep it, see " + advice.Explain(set.Ref)
	if m.writeEvents(ctx, trouble{finding: ended, set: &set.Ref}, occasion) != nil {
		m.SawOverride(set.Ref) // to try again
		return
	}
	inspected.reported = occasion
	m.report(ended, set.Ref, set.Owner)
}
