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
	// readsPerRound spreads the reads of revisions over several rounds when the guard starts in a large cluster.
	readsPerRound = 100
	// landsWithin is how long an admitted edit may take to show in the watch.
	landsWithin = 2 * time.Second
	// endedWithin is how late a guard that has restarted still reports the end of an override.
	endedWithin = 30 * time.Minute
)

// handEdits is what the monitor knows of the hand edits that are in place. Its maps go by the workloads' UIDs.
type handEdits struct {
	byOwnerKind, byWorkload *gauge
	known                   map[string]*inspection

	mu sync.Mutex
	// overridden has when a workload was last known to be under an override.
	overridden map[string]time.Time
}

// inspection is the hand edits of one generation of a workload and its owner.
type inspection struct {
	generations [2]int64
	edits       []workload.Edit
	reported    string
}

// SawOverride notes an edit that an override let through. That override may be gone again before the next round.
func (m *Monitor) SawOverride(w object.Ref) {
	m.edits.mu.Lock()
	defer m.edits.mu.Unlock()
	if m.edits.overridden == nil {
		m.edits.overridden = map[string]time.Time{}
	}
	m.edits.overridden[w.UID] = time.Now()
}

// takeOverridden returns and forgets the workloads whose overridden edit has had time to reach the watch.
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

// reviewEdits exports the hand edits that are in place. It inspects a workload again only when the workload or its
// owner has a new generation.
func (m *Monitor) reviewEdits(ctx context.Context, owners map[string][]*admission.Summary, now time.Time) {
	byOwnerKind, byWorkload, earlier := counts{}, counts{}, m.edits.known
	m.edits.known = map[string]*inspection{}
	wasOverridden, reads := m.edits.takeOverridden(now), 0
	for _, workloads := range owners {
		var tree *owner.Tree
		for _, w := range workloads {
			if !m.mayBeEdited(w) || !m.covers(ctx, w) {
				continue
			}
			watched, isWatched := m.Cluster.WatchedOwner(ctx, w.Owner) // without it, the revisions decide
			watched = watched.For(w.Owner.Ref)
			inspected := earlier[w.Ref.UID]
			awaitsOwner := inspected != nil && !isWatched && m.Cluster.HasLostOwners(ctx, w.Owner)
			if !inspected.isOf(w, watched) && !w.Status.Lags() && !awaitsOwner && reads < readsPerRound {
				if tree == nil {
					tree = m.tieFields(ctx, watched, workloads)
				}
				inspected = cmp.Or(m.inspect(ctx, w, tree), inspected)
				reads++
			}
			m.edits.known[w.Ref.UID] = inspected
			if inspected == nil || inspected.edits == nil {
				continue
			}
			byOwnerKind.add(w.Ref.Namespace, finding.Name(w.Owner.Ref.Kind))
			byWorkload.add(w.Ref.Namespace, workload.ShortName(w.Ref), finding.Name(w.Owner.Ref.Kind))
			m.followOverride(ctx, w, watched, wasOverridden[w.Ref.UID], now)
		}
	}
	m.edits.byOwnerKind.export(byOwnerKind)
	m.edits.byWorkload.export(byWorkload)
}

func (m *Monitor) tieFields(ctx context.Context, watched owner.Owner, summaries []*admission.Summary) *owner.Tree {
	of := summaries[0].Owner
	if watched.IsSlim {
		watched, _ = m.Cluster.Owner(ctx, of, time.Time{}) // without it, the revisions decide
	}
	workloads := make([]*workload.Workload, len(summaries))
	for i, w := range summaries {
		workloads[i] = w.Workload
	}
	return chain.TieFields(of, watched, workloads, workload.Unwatched(m.Config.Catalog))
}

func (m *Monitor) mayBeEdited(w *admission.Summary) bool {
	return slices.ContainsFunc(w.Edits, func(edit workload.Edit) bool {
		return chain.MayBeByHand(owner.Owner{}, w.Workload, edit, m.Config.Exemptions)
	})
}

func (i *inspection) isOf(w *admission.Summary, watched owner.Owner) bool {
	return i != nil && i.generations == [2]int64{w.Status.Generation, watched.Generation}
}

// inspect finds a workload's hand edits as scan does. It returns nil after a failed read.
func (m *Monitor) inspect(ctx context.Context, w *admission.Summary, tree *owner.Tree) *inspection {
	revisions, err := m.Cluster.Revisions(ctx, w.Workload)
	if err != nil {
		return nil
	}
	getRevisions := func() []workload.Revision { return revisions }
	isAutoscaled := func() bool { return false } // the guard reads no autoscalers
	edits := chain.HandEdits(tree.Of(w.Ref), m.Config.Exemptions, getRevisions, isAutoscaled)
	inspected := &inspection{generations: [2]int64{w.Status.Generation, tree.Owner.Generation}}
	for _, edit := range edits {
		if edit.IsProtected {
			inspected.edits = append(inspected.edits, edit.Edit)
		}
	}
	return inspected
}

// followOverride reports an edit once the last override on it has ended or been removed.
func (m *Monitor) followOverride(ctx context.Context, w *admission.Summary, watched owner.Owner,
	wasOverridden bool, now time.Time) {
	inspected := m.edits.known[w.Ref.UID]
	namespace, err := m.Cluster.Namespace(ctx, w.Ref.Namespace, time.Time{})
	isJudged := true // after a failed lookup the override counts, so that no false end is reported
	if watched.Override.Given() {
		judges, err := m.Cluster.JudgesOverridesOn(ctx, w.Owner)
		isJudged = judges || err != nil
	}
	overrides := chain.Overrides([]config.Override{w.Override}, watched, isJudged, namespace.Override)
	isOverridden := m.Config.Overrides.Active(now, overrides...) != nil
	if err != nil || !inspected.isOf(w, watched) || isOverridden {
		if wasOverridden || isOverridden {
			m.SawOverride(w.Ref)
		}
		return
	}
	occasion := fmt.Sprint(w.Ref.UID, w.Status.Generation)
	for _, override := range overrides {
		if since := now.Sub(override.End()); since >= 0 && since < endedWithin {
			wasOverridden, occasion = true, occasion+override.Until
		}
	}
	// An edit that is older than any override can be was not made under the one that ended.
	isRecent := func(edit workload.Edit) bool {
		return edit.Since.IsZero() || now.Sub(edit.Since) < config.MaxOverride+endedWithin
	}
	isReported := strings.HasPrefix(inspected.reported, occasion)
	if !wasOverridden || isReported || !slices.ContainsFunc(inspected.edits, isRecent) {
		return
	}
	fields := text.Fold(inspected.edits, 80, func(edit workload.Edit) string { return edit.Path.String() })
	message := fmt.Sprintf("the override has ended, and %s still has a hand edit: %s", w.Title(), fields)
	ended := finding.New(finding.OverrideEnded, message)
	ended.Note = "to take it back or keep it, see " + advice.Explain(w.Ref)
	if m.writeEvents(ctx, trouble{finding: ended, workload: &w.Ref}, occasion) != nil {
		m.SawOverride(w.Ref) // to try again
		return
	}
	inspected.reported = occasion
	m.report(ended, w.Ref, w.Owner)
}
