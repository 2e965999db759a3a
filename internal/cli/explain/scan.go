package explain

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

// ownersAtOnce hides the round trips that are made for single owners.
const ownersAtOnce = 16

// Scan summarises the selected workloads.
// An owner's chain needs all of its workloads, and so is added once they have been seen.
func (s *Survey) Scan(ctx context.Context) (Result, error) {
	found, err := s.collect(ctx, func(stored *advice.Stored, of owner.Owner) *surveyed {
		return &surveyed{stored.Summarise(of), stored.Workload(), s.keyOfTree(ctx, stored.Workload())}
	})
	if s.query.Selector == "" && !found.MissedSets {
		workloads := make([]*workload.Workload, len(found.workloads))
		for i, one := range found.workloads {
			workloads[i] = one.workload
		}
		s.KnowWorkloads(found.kindsRead, workloads)
	}

	trees := map[string][]*surveyed{}
	for _, one := range found.workloads {
		trees[one.tree] = append(trees[one.tree], one)
	}

	// Each tree has an assessor of its own, so that it need not be kept once its reports are complete.
	var tasks errgroup.Group
	tasks.SetLimit(ownersAtOnce)
	for _, related := range trees {
		tasks.Go(func() error {
			assessor := s.assessor()
			for _, one := range related {
				one.report.AddScanned(ctx, s, assessor.Around(ctx, one.workload), s.Catalog)
			}
			return nil
		})
	}
	_ = tasks.Wait() // none fails
	found.Items = append(found.Items, summaries(s.podGroups(ctx))...)
	found.Items = append(found.Items, s.withoutWorkloads(ctx, found.Result)...)
	found.Unread = s.Unread()
	return found.Result, err
}
