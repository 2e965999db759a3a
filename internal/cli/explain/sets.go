package explain

import (
	"context"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
)

const (
	// namespacesAtOnce is how many are listed together where all cannot be listed in one.
	namespacesAtOnce = 32
	// ownersAtOnce is lower, as each owner has all of its sets open while it is assessed.
	ownersAtOnce = 8
)

// surveyed is a report, and what its owner's state needs of the set.
type surveyed struct {
	*advice.Report
	// owner is nil for a set that has none.
	owner   *config.OwnerRef
	outline owner.Outline
}

// Scan summarises the selected sets, and calls progress, from any goroutine, for each.
// An owner's state needs all of its sets, and so is added once they have been seen.
func (s *Survey) Scan(ctx context.Context, progress func()) (Result, error) {
	sets, result, err := s.collect(ctx, func(set *advice.StoredSet) *surveyed {
		progress()
		evidence := s.reader.Evidence(ctx, set, set.SummaryWants())
		if evidence.Owner.Override.Given() {
			evidence.Guard = s.guardRights(ctx, set.Owner().Ref, true)
		}
		found := &surveyed{Report: set.Summarise(evidence), owner: set.Owner()}
		if found.owner != nil && evidence.Owner.Presence == owner.Present {
			found.outline = set.Outline()
		}
		return found
	})
	byOwner := map[string][]*surveyed{}
	outlines := map[string][]owner.Outline{}
	for _, set := range sets {
		if set.owner != nil {
			key := set.owner.Key()
			byOwner[key] = append(byOwner[key], set)
			outlines[key] = append(outlines[key], set.outline)
		}
	}
	if s.query.Selector == "" && !result.MissedSets {
		s.reader.KnowSets(outlines)
	}
	var tasks errgroup.Group
	tasks.SetLimit(ownersAtOnce)
	for _, siblings := range byOwner {
		tasks.Go(func() error {
			s.addOwnerStatus(ctx, siblings)
			return nil
		})
	}
	_ = tasks.Wait() // none fails
	result.Unread = s.reader.Unread()
	return result, err
}

func (s *Survey) addOwnerStatus(ctx context.Context, siblings []*surveyed) {
	of := siblings[0].owner
	snapshot, _ := s.reader.Owner(ctx, of.Ref) // read with the sets, and noted there if that failed
	status := advice.StatusOf(snapshot.For(of.Ref), s.assess(ctx, of, snapshot).result, nil)
	for _, set := range siblings {
		set.OwnerStatus, set.OwnerUnread = status, status == nil
	}
}

// Explain reports in full on the selected sets.
func (s *Survey) Explain(ctx context.Context) (Result, error) {
	_, result, err := s.collect(ctx, func(set *advice.StoredSet) *surveyed {
		wants := set.ExplainWants()
		evidence := s.reader.Evidence(ctx, set, wants)
		if wants.Owner {
			evidence.Guard = s.guardRights(ctx, set.Owner().Ref, wants.Guard || evidence.Owner.Override.Given())
			assessed := s.assess(ctx, set.Owner(), evidence.Owner)
			around := assessed.around[set.Set().Ref.AsSet()]
			evidence.State, evidence.Claims, evidence.Autoscaled = assessed.result, around.Claims, evidence.Autoscaled || around.Autoscaled
			evidence.Warnings = append(evidence.Warnings, s.reader.Warnings(ctx, evidence.Owner.Ref)...)
		}
		s.reader.AddVolumes(ctx, set, &evidence)
		report := set.Explain(evidence)
		report.OwnerUnread = report.Owner != nil && report.OwnerStatus == nil
		return &surveyed{Report: report}
	})
	result.Unread = s.reader.Unread()
	return result, err
}

func (s *Survey) collect(ctx context.Context, describe func(*advice.StoredSet) *surveyed) ([]*surveyed, Result, error) {
	report := func(set *object.Object) *surveyed {
		return describe(advice.Open(set, s.setting(ctx, set.Ref.Namespace)))
	}
	var namespaces []string
	if s.query.Namespace == "" {
		namespaces, _ = s.listNamespaces(ctx) // without the right to list, they are read one by one
	}
	result := Result{NotInstalled: s.found.State == advice.NotInstalled}
	sets, err := cluster.MapSets(ctx, s.reader, s.query, report)
	switch {
	case apierrors.IsForbidden(err) && len(namespaces) > 0:
		sets, result.MissedSets, err = s.byNamespace(ctx, namespaces, report)
	case len(sets) == 0 && s.query.Namespace != "":
		if _, missing := s.reader.Client.CoreV1().Namespaces().Get(ctx, s.query.Namespace, metav1.GetOptions{}); apierrors.IsNotFound(missing) {
			err = missing
		}
	}
	for _, set := range sets {
		result.Items = append(result.Items, set.Report)
	}
	return sets, result, err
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
			reports[i], err = cluster.MapSets(ctx, s.reader, query, report)
			switch {
			case apierrors.IsForbidden(err):
				forbidden.Store(true)
				s.reader.Missed("the StatefulSets in namespace "+namespace, err)
			case !apierrors.IsNotFound(err):
				return err
			}
			return nil
		})
	}
	err = tasks.Wait()
	return slices.Concat(reports...), forbidden.Load(), err
}
