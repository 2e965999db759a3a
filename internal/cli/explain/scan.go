package explain

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/workload"
)

// ownersAtOnce hides the round trips that are made for single owners.
const ownersAtOnce = 8

// Scan summarises the selected workloads, and calls progress, from any goroutine, for each.
// An owner's chain needs all of its workloads, and so is added once they have been seen.
func (s *Survey) Scan(ctx context.Context, progress func()) (Result, error) {
	found, err := s.collect(ctx, func(stored *advice.Stored) *advice.Report {
		progress()
		return stored.Summarise(ctx, s)
	})
	var listedWhole []*workload.Kind
	if s.query.Selector == "" && !found.MissedSets {
		listedWhole = found.kindsRead
	}

	byOwner := map[string][]*surveyed{}
	for _, one := range found.workloads {
		if one.report.Owner != nil {
			key := s.KeyOfOwner(one.workload.Owner)
			byOwner[key] = append(byOwner[key], one)
		}
	}

	// In a large cluster the workloads are half of what is kept, so each owner's go once it is assessed.
	found.workloads = nil
	var tasks errgroup.Group
	tasks.SetLimit(ownersAtOnce)
	for key, siblings := range byOwner {
		delete(byOwner, key)
		tasks.Go(func() error {
			s.addChains(ctx, listed{Survey: s, kinds: listedWhole, workloads: siblings})
			return nil
		})
	}
	_ = tasks.Wait() // none fails
	found.Unread = s.Unread()
	return found.Result, err
}

// addChains makes one chain for each UID, as an owner may have been made anew under its old name.
func (s *Survey) addChains(ctx context.Context, source listed) {
	chains := map[string]*chain.Chain{}
	for _, one := range source.workloads {
		of := one.workload.Owner
		if chains[of.Key()] == nil {
			chains[of.Key()] = chain.Assess(ctx, source, of, s.options())
		}
		one.report.AddChain(including(ctx, source, chains[of.Key()], one.workload, s.options()))
	}
}

// listed is a source that need not list again the workloads of one owner.
type listed struct {
	*Survey
	// kinds are those of which it has all.
	kinds     []*workload.Kind
	workloads []*surveyed
}

func (l listed) Workloads(ctx context.Context, of *config.OwnerRef, kind *workload.Kind) ([]*workload.Workload, bool) {
	if !slices.Contains(l.kinds, kind) {
		return l.Survey.Workloads(ctx, of, kind)
	}
	var ofKind []*workload.Workload
	for _, one := range l.workloads {
		if one.workload.Kind == kind && of.Ref.MayHaveUIDOf(one.workload.Owner.Ref) {
			ofKind = append(ofKind, one.workload)
		}
	}
	return ofKind, true
}
