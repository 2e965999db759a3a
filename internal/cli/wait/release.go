package wait

import (
	"context"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

// expand replaces each Flux or Argo CD object among the targets with what it deploys now, and returns the items of the releases.
func (w *Waiter) expand(ctx context.Context) (targets []Target, releases []item, err error) {
	for _, target := range w.Targets {
		if owner.ToolOf(target.Ref) == "" {
			targets = append(targets, target)
			continue
		}
		deployed, err := cluster.ReadDeployed(ctx, w.Connection, target.Ref)
		if err != nil {
			return nil, nil, err
		}
		for i, release := range deployed.Releases {
			found := releaseItem(release)
			if i == 0 && target.Declared != nil {
				blocker, err := w.compareRelease(ctx, target)
				if err != nil {
					return nil, nil, err
				}
				found.block(blocker)
			}
			releases = append(releases, found)
		}
		for _, ref := range deployed.Objects {
			targets = append(targets, Target{Ref: ref, isDeployed: true})
		}
	}
	return targets, releases, nil
}

func (w *Waiter) compareRelease(ctx context.Context, target Target) (*workload.Blocker, error) {
	s := w.newScope(target.Namespace, []Target{target}, false)
	live, err := s.reader.LiveOwner(ctx, target.Ref)
	if err != nil {
		return nil, err
	}
	return s.compare(ctx, chain.Manifest{Declared: target.Declared, Live: live}), nil
}

func releaseItem(release chain.Release) item {
	found := newItem(release.Ref, string(release.State), release.Message)
	if found.Done = release.State == chain.Applied; found.Done {
		found.State = string(workload.Complete)
	} else {
		found.Blockers = []workload.Blocker{{Reason: reasonFor(release.State), Message: release.Message, Next: advice.ReleaseStep(release)}}
	}
	return found
}
