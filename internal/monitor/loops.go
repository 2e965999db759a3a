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

// restartLoops reads a workload's revisions only if its template has changed twice within the window,
// and at most once a minute.
func (m *Monitor) restartLoops(ctx context.Context, workloads []*admission.Summary, now time.Time) []trouble {
	var troubles []trouble
	seen, reads := map[string]*revisionChanges{}, 0
	recheckAfter := min(m.Config.Monitor.HeldAfter, time.Minute)
	for _, w := range workloads {
		if w.Owner == nil {
			continue
		}
		changes := cmp.Or(m.revisions[w.Ref.UID], &revisionChanges{revision: w.Template})
		seen[w.Ref.UID] = changes
		if changes.revision != w.Template {
			changes.revision, changes.previous, changes.latest = w.Template, changes.latest, now
		}

		isSuspect := now.Sub(changes.previous) < workload.LoopWindow
		if !isSuspect {
			changes.loop = nil
		} else if now.Sub(changes.checked) >= recheckAfter && reads < readsPerRound && m.covers(ctx, w) {
			read, _ := m.Cluster.WatchedOwner(ctx, w.Owner) // if unread, it counts as unchanged
			if revisions, err := m.Cluster.Revisions(ctx, w.Workload); err == nil {
				changes.loop = chain.RestartLoopOf(w.Workload, read, revisions, now)
			}
			changes.checked, reads = now, reads+1
		}
		if changes.loop != nil {
			troubles = append(troubles, loopTrouble(w, changes.loop))
		}
	}
	m.revisions = seen
	return troubles
}

func loopTrouble(w *admission.Summary, loop *workload.RestartLoop) trouble {
	found := workloadTrouble(w, finding.RestartLoop, fmt.Sprintf("%s restarts without end: %s", w.Title(), loop))
	found.occasion, found.finding.Note = loop.Path, "see: "+advice.Explain(w.Ref)
	return *found
}
