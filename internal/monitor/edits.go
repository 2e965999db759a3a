package monitor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/stsguard/stsguard/internal/admission"
	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/owner"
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
	gauge  *prometheus.GaugeVec
	places map[place]int
	known  map[string]*inspection

	mu sync.Mutex
	// overridden has when a set was last known to be under an override.
	overridden map[string]time.Time
}

type place struct{ namespace, ownerKind string }

// inspection is the hand edits of one generation of a set and its owner.
type inspection struct {
	generations [2]int64
	edits       []advice.ForeignField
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

func (m *Monitor) reviewEdits(ctx context.Context, families map[string][]*admission.Summary, now time.Time) {
	places, known := map[place]int{}, map[string]*inspection{}
	wasOverridden, reads := m.edits.takeOverridden(now), 0
	for _, family := range families {
		for _, set := range family {
			if !m.mayBeEdited(set) || !m.covers(ctx, set) {
				continue
			}
			snapshot, _ := m.Cluster.WatchedOwner(ctx, set.Owner) // without it, the set and its revisions decide
			inspected := m.edits.known[set.Ref.UID]
			if !inspected.isOf(set, snapshot) && !set.Status.Lags() && reads < readsPerRound {
				inspected = cmp.Or(m.inspect(ctx, set, snapshot, family), inspected)
				reads++
			}
			known[set.Ref.UID] = inspected
			if inspected == nil || inspected.edits == nil {
				continue
			}
			places[place{set.Ref.Namespace, finding.Name(set.Owner.Ref.Kind)}]++
			m.followOverride(ctx, set, snapshot, inspected, wasOverridden[set.Ref.UID], now)
		}
	}
	m.edits.known = known
	m.edits.export(places)
}

func (e *handEdits) export(places map[place]int) {
	for at := range e.places {
		if places[at] == 0 {
			e.gauge.DeleteLabelValues(at.namespace, at.ownerKind)
		}
	}
	for at, sets := range places {
		e.gauge.WithLabelValues(at.namespace, at.ownerKind).Set(float64(sets))
	}
	e.places = places
}

func (m *Monitor) mayBeEdited(set *admission.Summary) bool {
	return slices.ContainsFunc(set.Outline.Edits, func(edit owner.Trace) bool {
		return !m.Config.Exemptions.CoverManager(edit.Manager, set.Owner.Profile, edit.Path)
	})
}

func (i *inspection) isOf(set *admission.Summary, snapshot owner.Snapshot) bool {
	return i != nil && i.generations == [2]int64{set.Status.Generation, snapshot.Generation}
}

// inspect judges a set as scan does. It returns nil after a failed read.
func (m *Monitor) inspect(ctx context.Context, set *admission.Summary, snapshot owner.Snapshot, family []*admission.Summary) *inspection {
	stored, err := m.Cluster.StoredSet(ctx, set)
	if err != nil {
		return nil
	}
	revisions, err := m.Cluster.Revisions(ctx, stored)
	if err != nil {
		return nil
	}
	evidence := advice.Evidence{Owner: snapshot, Family: familyOf(set.Owner, snapshot, family), Revisions: revisions}
	inspected := &inspection{generations: [2]int64{set.Status.Generation, snapshot.Generation}}
	for _, foreign := range advice.Open(stored, advice.Environment{Policy: m.Config.Settings}).Summarise(evidence).ForeignFields {
		if foreign.Protected {
			inspected.edits = append(inspected.edits, foreign)
		}
	}
	return inspected
}

// followOverride reports an edit once the last override on it has ended or been removed.
func (m *Monitor) followOverride(ctx context.Context, set *admission.Summary, snapshot owner.Snapshot, inspected *inspection, wasOverridden bool, now time.Time) {
	namespace, err := m.Cluster.Namespace(ctx, set.Ref.Namespace)
	overrides := []config.Override{set.Override, snapshot.Override, namespace.Override}
	if err != nil || !inspected.isOf(set, snapshot) || config.ActiveOverride(now, overrides...) != nil {
		if wasOverridden || config.ActiveOverride(now, overrides...) != nil {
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
	isRecent := func(edit advice.ForeignField) bool {
		return edit.Since.IsZero() || now.Sub(edit.Since) < config.MaxOverride+endedWithin
	}
	if !wasOverridden || strings.HasPrefix(inspected.reported, occasion) || !slices.ContainsFunc(inspected.edits, isRecent) {
		return
	}
	fields := text.Fold(inspected.edits, 80, func(edit advice.ForeignField) string { return edit.Path })
	ended := finding.New(finding.OverrideEnded, fmt.Sprintf("the override has ended, and StatefulSet %s still has a hand edit: %s", set.Ref.Name, fields))
	ended.Note = "to take it back or keep it, see " + advice.Explain(set.Ref)
	if m.writeEvents(ctx, trouble{finding: ended, set: &set.Ref}, occasion) != nil {
		m.SawOverride(set.Ref) // to try again
		return
	}
	inspected.reported = occasion
	m.report(ended, set.Ref, set.Owner)
}
