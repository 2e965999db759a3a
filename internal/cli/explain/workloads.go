package explain

import (
	"context"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

const (
	// namespacesAtOnce is how many are listed together where all cannot be listed in one.
	namespacesAtOnce = 32
	// ownersAtOnce hides the round trips that are made for single owners.
	ownersAtOnce = 8
)

// surveyed is a report, and the workload that it is about.
type surveyed struct {
	report   *advice.Report
	workload *workload.Workload
}

// Scan summarises the selected workloads, and calls progress, from any goroutine, for each.
// An owner's chain needs all of its workloads, and so is added once they have been seen.
func (s *Survey) Scan(ctx context.Context, progress func()) (Result, error) {
	found, err := s.collect(ctx, func(stored *advice.Stored) *advice.Report {
		progress()
		return stored.Summarise(ctx, s)
	})

	byOwner := map[string][]*surveyed{}
	var all []*workload.Workload
	for _, one := range found.workloads {
		if of := one.workload.Owner; one.report.Owner != nil {
			byOwner[of.Key()], all = append(byOwner[of.Key()], one), append(all, one.workload)
		}
	}
	if s.query.Selector == "" && !found.MissedSets {
		for _, kind := range found.kindsRead {
			s.KnowWorkloads(kind, all)
		}
	}

	var tasks errgroup.Group
	tasks.SetLimit(ownersAtOnce)
	for _, siblings := range byOwner {
		tasks.Go(func() error {
			whole := chain.Assess(ctx, s, siblings[0].workload.Owner, s.options())
			for _, one := range siblings {
				one.report.AddChain(including(ctx, s, whole, one.workload, s.options()))
				one.report.OwnerUnread = one.report.OwnerStatus == nil
			}
			return nil
		})
	}
	_ = tasks.Wait() // none fails
	found.Unread = s.Unread()
	return found.Result, err
}

func (s *Survey) options() chain.Options {
	return chain.Options{Exemptions: s.found.Config.Exemptions, Settle: chain.DefaultSettle}
}

// including stands in for a chain that lacks a workload, as its siblings could not be listed or it has gone since.
func including(ctx context.Context, source chain.Source, whole *chain.Chain, w *workload.Workload, options chain.Options) *chain.Chain {
	if whole.Of(w.Ref) != nil {
		return whole
	}
	return chain.AssessAlone(ctx, source, w, options)
}

// Explain reports in full on the selected workloads.
func (s *Survey) Explain(ctx context.Context) (Result, error) {
	s.KeepsOwners = true
	if owner.ToolOf(s.query.Owner) != "" {
		return s.explainRelease(ctx)
	}
	return s.explain(ctx)
}

func (s *Survey) explain(ctx context.Context) (Result, error) {
	found, err := s.collect(ctx, func(stored *advice.Stored) *advice.Report {
		w := stored.Workload()
		if w.Owner == nil {
			return stored.Explain(ctx, s, nil)
		}
		whole := s.chains.Get(w.Owner.Key(), func() *chain.Chain { return chain.Assess(ctx, s, w.Owner, s.options()) })
		report := stored.Explain(ctx, s, including(ctx, s, whole, w, s.options()))
		report.OwnerUnread = report.Owner != nil && report.OwnerStatus == nil
		return report
	})
	if of := s.query.Owner; err == nil && len(found.Items) == 0 && of.Kind != "" && owner.ToolOf(of) == "" {
		whole := chain.Assess(ctx, s, &config.OwnerRef{Ref: of, Profile: s.Catalog.For(of.GroupKind())}, s.options())
		if whole.Tree.Owner.Presence == owner.Present {
			found.Items = append(found.Items, advice.OwnerAlone(whole, false))
		}
	}
	found.Unread = s.Unread()
	return found.Result, err
}

type collected struct {
	Result
	workloads []*surveyed
	kindsRead []*workload.Kind
}

func (s *Survey) collect(ctx context.Context, describe func(*advice.Stored) *advice.Report) (found collected, err error) {
	report := func(live *object.Object) *surveyed {
		stored := advice.Open(live, s.setting(ctx, live.Ref.Namespace))
		return &surveyed{describe(stored), stored.Workload()}
	}
	var namespaces []string
	if s.query.Namespace == "" {
		namespaces, _ = s.listNamespaces(ctx) // without the right to list, they are read one by one
	}

	found.NotInstalled = s.found.State == advice.NotInstalled
	found.workloads, found.kindsRead, err = cluster.MapSelected(ctx, s.Reader, s.query, report)
	switch {
	case apierrors.IsForbidden(err) && len(namespaces) > 0:
		found.workloads, found.MissedSets, err = s.byNamespace(ctx, namespaces, report)
	case len(found.workloads) == 0 && s.query.Namespace != "":
		if _, missing := s.Client.CoreV1().Namespaces().Get(ctx, s.query.Namespace, metav1.GetOptions{}); apierrors.IsNotFound(missing) {
			err = missing
		}
	}
	for _, one := range found.workloads {
		found.Items = append(found.Items, one.report)
	}
	return found, err
}

// byNamespace tries each namespace, for a user who may not list all sets at once.
func (s *Survey) byNamespace(ctx context.Context, namespaces []string, report func(*object.Object) *surveyed) (_ []*surveyed, missed bool, err error) {
	reports := make([][]*surveyed, len(namespaces))
	var forbidden atomic.Bool
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.SetLimit(namespacesAtOnce)
	for i, namespace := range namespaces {
		tasks.Go(func() (err error) {
			query := s.query
			query.Namespace = namespace
			reports[i], _, err = cluster.MapSelected(ctx, s.Reader, query, report)
			switch {
			case apierrors.IsForbidden(err):
				forbidden.Store(true)
				s.Missed("the StatefulSets in namespace "+namespace, err)
			case !apierrors.IsNotFound(err):
				return err
			}
			return nil
		})
	}
	err = tasks.Wait()
	return slices.Concat(reports...), forbidden.Load(), err
}
