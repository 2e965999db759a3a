package explain

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

// ownersAtOnce hides the round trips that are made for single owners.
const ownersAtOnce = 16

// Scan summarises the selected workloads, and calls progress, from any goroutine, for each.
// An owner's chain needs all of its workloads, and so is added once they have been seen.
func (s *Survey) Scan(ctx context.Context, progress func()) (Result, error) {
	found, err := s.collect(ctx, func(stored *advice.Stored, of owner.Owner) *advice.Report {
		progress()
		return stored.Summarise(of)
	})
	if s.query.Selector == "" && !found.MissedSets {
		workloads := make([]*workload.Workload, len(found.workloads))
		for i, one := range found.workloads {
			workloads[i] = one.workload
		}
		s.KnowWorkloads(found.kindsRead, workloads)
	}

	// Each tree has an assessor of its own, so that it need not be kept once its reports are complete.
	var tasks errgroup.Group
	tasks.SetLimit(ownersAtOnce)
	for _, related := range s.byTopOwner(ctx, found.workloads) {
		tasks.Go(func() error {
			assessor := chain.NewAssessor(s, s.options())
			for _, one := range related {
				one.report.AddScanned(ctx, s, assessor.Around(ctx, one.workload), s.Catalog)
			}
			return nil
		})
	}
	_ = tasks.Wait() // none fails
	found.Items = append(found.Items, summaries(s.podGroups(ctx))...)
	found.Unread = s.Unread()
	return found.Result, err
}

func (s *Survey) byTopOwner(ctx context.Context, all []*surveyed) map[string][]*surveyed {
	related, assessor := map[string][]*surveyed{}, chain.NewAssessor(s, s.options())
	for _, one := range all {
		key := one.workload.Ref.UID
		if of := one.workload.Owner; of != nil {
			lineage := assessor.Lineage(ctx, of)
			key = s.KeyOfOwner(lineage[len(lineage)-1])
		}
		related[key] = append(related[key], one)
	}
	return related
}
