package monitor

import (
	"context"

	"github.com/stsguard/stsguard/internal/admission"
	"github.com/stsguard/stsguard/internal/finding"
)

// reviewRights counts the owners that draw no warning and are not monitored, as when an operator is installed after the guard.
func (m *Monitor) reviewRights(ctx context.Context, owners map[string][]*admission.Summary) {
	byKind := counts{}
	for _, workloads := range owners {
		of := workloads[0].Owner
		if _, isWatched := m.Cluster.WatchedOwner(ctx, of); !isWatched && of.Ref.IsCustom() && m.Cluster.MayNotWatch(ctx, of) && m.covers(ctx, workloads[0]) {
			byKind.add(finding.Name(of.Ref.Kind))
		}
	}
	m.unreadable.export(byKind)
}
