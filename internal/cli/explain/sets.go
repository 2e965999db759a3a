package explain

import (
	"context"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/cli/cluster"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/rules/diagnosis"
)

// namespacesAtOnce is how many are listed together where all cannot be listed in one.
const namespacesAtOnce = 32

// Scan summarises the selected sets, and calls progress, from any goroutine, for each.
func (s *Survey) Scan(ctx context.Context, progress func()) (Result, error) {
	return s.collect(ctx, func(set *diagnosis.Case) *diagnosis.Report {
		progress()
		return set.Summarise(s.reader.Evidence(ctx, set, set.SummaryWants()))
	})
}

// Explain reports in full on the selected sets.
func (s *Survey) Explain(ctx context.Context) (Result, error) {
	return s.collect(ctx, func(set *diagnosis.Case) *diagnosis.Report {
		wants := set.ExplainWants()
		evidence := s.reader.Evidence(ctx, set, wants)
		if wants.Guard {
			evidence.Guard = s.guardRights(ctx, set.Owner().Ref)
		}
		return set.Explain(evidence)
	})
}

func (s *Survey) collect(ctx context.Context, describe func(*diagnosis.Case) *diagnosis.Report) (Result, error) {
	report := func(set *object.Object) *diagnosis.Report {
		return describe(diagnosis.Open(set, s.setting(ctx, set.Ref.Namespace)))
	}
	var namespaces []string
	if s.query.Namespace == "" {
		namespaces, _ = s.listNamespaces(ctx) // without the right to list, they are read one by one
	}
	result := Result{NotInstalled: s.found.State == diagnosis.NotInstalled}
	var err error
	switch result.Items, err = cluster.MapSets(ctx, s.reader, s.query, report); {
	case apierrors.IsForbidden(err) && len(namespaces) > 0:
		result.Items, result.MissedSets, err = s.byNamespace(ctx, namespaces, report)
	case len(result.Items) == 0 && s.query.Namespace != "":
		if _, missing := s.reader.Client.CoreV1().Namespaces().Get(ctx, s.query.Namespace, metav1.GetOptions{}); apierrors.IsNotFound(missing) {
			err = missing
		}
	}
	result.Unread = s.reader.Unread()
	return result, err
}

// byNamespace tries each namespace, for a user who may not list all sets at once.
func (s *Survey) byNamespace(ctx context.Context, namespaces []string, report func(*object.Object) *diagnosis.Report) (_ []*diagnosis.Report, missed bool, err error) {
	reports := make([][]*diagnosis.Report, len(namespaces))
	var forbidden atomic.Bool
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.SetLimit(namespacesAtOnce)
	for i, namespace := range namespaces {
		tasks.Go(func() (err error) {
			query := s.query
			query.Namespace = namespace
			switch reports[i], err = cluster.MapSets(ctx, s.reader, query, report); {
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
