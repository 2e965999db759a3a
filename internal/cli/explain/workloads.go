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
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
)

// namespacesAtOnce is how many are listed together where all cannot be listed in one.
const namespacesAtOnce = 32

// surveyed is a report, and the workload that it is about.
type surveyed struct {
	report   *advice.Report
	workload *workload.Workload
}

func (s *Survey) options() chain.Options {
	return chain.Options{Settings: s.found.Config.Settings, Settle: chain.DefaultSettle}
}

// Explain reports in full on the selected workloads.
func (s *Survey) Explain(ctx context.Context) (Result, error) {
	s.KeepsOwners = true
	if owner.ToolOf(s.query.Owner) != "" {
		return s.explainRelease(ctx)
	}
	assessor := chain.NewAssessor(s, s.options())
	found, err := s.collect(ctx, func(stored *advice.Stored, _ owner.Owner) *advice.Report {
		return stored.Explain(ctx, s, assessor.Around(ctx, stored.Workload()))
	})
	found.Items = append(found.Items, s.podGroups(ctx)...)
	if of := s.query.Owner; err == nil && len(found.Items) == 0 && of.Kind != "" {
		if node := chain.Assess(ctx, s, chain.Target{Ref: of}, s.options()); node.Err == nil {
			found.Items = append(found.Items, advice.Alone(node, false))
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

func (s *Survey) collect(ctx context.Context, describe func(*advice.Stored, owner.Owner) *advice.Report) (found collected, err error) {
	report := func(live *object.Object) *surveyed {
		of := ownership.OwnerOf(live, s.Catalog)
		if !s.isSelected(ctx, live, of) {
			return nil
		}
		var itsOwner owner.Owner
		if of != nil {
			itsOwner, _ = s.Owner(ctx, of) // the reader notes why it is unread
			itsOwner = itsOwner.For(of.Ref)
		}
		stored := advice.OpenComparing(live, s.setting(ctx, live.Ref.Namespace), itsOwner.HasFieldFor)
		return &surveyed{describe(stored, itsOwner), stored.Workload()}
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

// isSelected takes a Deployment or a DaemonSet only if it is asked for by name, or an operator owns it.
func (s *Survey) isSelected(ctx context.Context, live *object.Object, of *config.OwnerRef) bool {
	if s.query.Owner.Kind == "" {
		return s.query.Kind != nil || cluster.IsListed(live, s.Catalog)
	}
	return of != nil && slices.ContainsFunc(chain.NewAssessor(s, s.options()).Lineage(ctx, of), func(above *config.OwnerRef) bool {
		return s.isWanted(above.Ref)
	})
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
				_ = s.Missed("the StatefulSets in namespace "+namespace, err)
			case !apierrors.IsNotFound(err):
				return err
			}
			return nil
		})
	}
	err = tasks.Wait()
	return slices.Concat(reports...), forbidden.Load(), err
}
