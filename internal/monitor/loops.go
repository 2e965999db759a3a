package monitor

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/stsguard/stsguard/internal/admission"
	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/workload"
)

// revisionChanges is what the monitor has seen of one workload's template.
type revisionChanges struct {
	revision string
	// previous and latest are the last two times that it changed.
	previous, latest time.Time
	checked          time.Time
	loop             *workload.RestartLoop
}

// restartLoops reads the revisions only of workloads whose template has changed twice within the window, and at most once a minute.
func (m *Monitor) restartLoops(ctx context.Context, sets []*admission.Summary, now time.Time) []trouble {
	var troubles []trouble
	seen, reads := map[string]*revisionChanges{}, 0
	for _, set := range sets {
		if set.Owner == nil {
			continue
		}
		changes := cmp.Or(m.revisions[set.Ref.UID], &revisionChanges{revision: set.Template})
		seen[set.Ref.UID] = changes
		if changes.revision != set.Template {
			changes.revision, changes.previous, changes.latest = set.Template, changes.latest, now
		}

		isSuspect := now.Sub(changes.previous) < workload.LoopWindow
		if !isSuspect {
			changes.loop = nil
		} else if now.Sub(changes.checked) >= m.recheckAfter() && reads < readsPerRound && m.covers(ctx, set) {
			read, _ := m.Cluster.WatchedOwner(ctx, set.Owner) // unread, its changes cannot account for the revisions
			if revisions, err := m.Cluster.Revisions(ctx, set.Workload); err == nil {
				changes.loop = chain.RestartLoopOf(set.Workload, read, revisions, now)
			}
			changes.checked, reads = now, reads+1
		}
		if changes.loop != nil {
			troubles = append(troubles, loopTrouble(set, changes.loop))
		}
	}
	m.revisions = seen
	return troubles
}

func (m *Monitor) recheckAfter() time.Duration { return min(m.Config.Monitor.HeldAfter, time.Minute) }

func loopTrouble(set *admission.Summary, loop *workload.RestartLoop) trouble {
	found := finding.New(finding.RestartLoop, fmt.Sprintf("%s restarts without end: %s", set.Title(), loop))
	found.Workload, found.Note = set.Ref, "see: "+advice.Explain(set.Ref)
	return trouble{about: set.Ref, labels: []string{set.Ref.Namespace, workload.ShortName(set.Ref)}, occasion: loop.Path, finding: found, set: &set.Ref, owner: set.Owner}
}
