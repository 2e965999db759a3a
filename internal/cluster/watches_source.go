package cluster

import (
	"context"
	"time"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

// watchSource is the guard's watches as a source. It reads no pods, claims, Events or autoscalers.
type watchSource struct {
	chain.Blind
	watches *Watches
}

// Source returns the watches as a source for one moment.
func (l *Watches) Source(now time.Time) chain.Source { return watchSource{chain.Blind{Time: now}, l} }

func (s watchSource) Owner(ctx context.Context, of *config.OwnerRef) owner.Owner {
	watched, _ := s.watches.WatchedOwner(ctx, of)
	return watched
}

func (s watchSource) Workloads(ctx context.Context, of *config.OwnerRef, kind *workload.Kind) ([]*workload.Workload, bool) {
	if s.watches.workloads[kind] == nil {
		return nil, false
	}
	workloads, err := s.watches.siblingsOfKind(ctx, of, kind)
	return workloads, err == nil
}

func (s watchSource) Revisions(ctx context.Context, w *workload.Workload) ([]workload.Revision, bool) {
	revisions, err := s.watches.Revisions(ctx, w)
	return revisions, err == nil
}
