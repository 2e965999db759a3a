package explain

import (
	"context"
	"slices"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"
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

// surveyed is a report. scan also keeps the workload that it is about, to complete the report later.
type surveyed struct {
	report   *advice.Report
	workload *workload.Workload
	tree     string
}

func (s *Survey) options() chain.Options {
	return chain.Options{Settings: s.found.Config.Settings, Settle: chain.DefaultSettle}
}

// recentTrees is how many owners' trees explain keeps. A list has the workloads of one owner close together.
const recentTrees = 64

// Explain reports in full on the selected workloads.
func (s *Survey) Explain(ctx context.Context) (Result, error) {
	if owner.ToolOf(s.query.Owner) != "" {
		return s.explainRelease(ctx)
	}
	assessors, _ := lru.New[string, *chain.Assessor](recentTrees) // fails only for a size below one
	var reports atomic.Int64
	found, err := s.collect(ctx, func(stored *advice.Stored, _ owner.Owner) *surveyed {
		assessor := s.assessor()
		if earlier, isRecent, _ := assessors.PeekOrAdd(s.keyOfTree(ctx, stored.Workload()), assessor); isRecent {
			assessor = earlier
		}
		report := stored.Explain(ctx, s, assessor.Around(ctx, stored.Workload()))
		if reports.Add(1) > 1 && s.IsForOverview {
			keepOnlyLead(report)
		}
		return &surveyed{report: report}
	})
	found.Items = append(found.Items, s.podGroups(ctx)...)
	found.Items = append(found.Items, s.withoutWorkloads(ctx, found.Result)...)
	if of := s.query.Owner; err == nil && len(found.Items) == 0 && of.Kind != "" {
		if node := chain.Assess(ctx, s, chain.Target{Ref: of}, s.options()); node.Err == nil {
			found.Items = append(found.Items, advice.Alone(node, false))
		}
	}
	found.Unread = s.Unread()
	return found.Result, err
}

// withoutWorkloads reports on the owners that lack all their workloads, if a whole namespace or cluster is asked for.
// No list of workloads leads to such an owner, but its record does.
func (s *Survey) withoutWorkloads(ctx context.Context, found Result) []*advice.Report {
	if s.query != (cluster.Query{Namespace: s.query.Namespace}) || found.MissedSets {
		return nil
	}
	isReported := map[string]bool{}
	for _, report := range found.Items {
		if report.Owner != nil {
			isReported[s.KeyOfOwner(s.Catalog.Reference(*report.Owner))] = true
		}
	}
	records, _ := s.Records(ctx) // there are none without the guard, or without the right to list them
	var targets []chain.Target
	for _, record := range records {
		if key := s.KeyOfOwner(s.Catalog.Reference(record.Owner())); !isReported[key] {
			isReported[key] = true
			targets = append(targets, chain.Target{Ref: record.Owner()})
		}
	}
	var reports []*advice.Report
	for _, node := range s.assessor().AssessAll(ctx, targets) {
		if node.Err == nil && node.State == chain.Missing && node.Children == nil {
			reports = append(reports, advice.Alone(node, false))
		}
	}
	return reports
}

func (s *Survey) assessor() *chain.Assessor { return chain.NewAssessor(s, s.options()) }

// keyOfTree is the same for all workloads below one topmost owner.
func (s *Survey) keyOfTree(ctx context.Context, w *workload.Workload) string {
	if w.Owner == nil {
		return w.Ref.UID
	}
	lineage := s.assessor().Lineage(ctx, w.Owner)
	return s.KeyOfOwner(lineage[len(lineage)-1])
}

type collected struct {
	Result
	workloads []*surveyed
	kindsRead []*workload.Kind
}

func (s *Survey) collect(
	ctx context.Context, describe func(*advice.Stored, owner.Owner) *surveyed,
) (found collected, err error) {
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
		stored := advice.OpenComparing(live, s.environment(ctx, live.Ref.Namespace), itsOwner.HasFieldFor)
		return describe(stored, itsOwner)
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
		_, missing := s.Client.CoreV1().Namespaces().Get(ctx, s.query.Namespace, metav1.GetOptions{})
		if apierrors.IsNotFound(missing) {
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
	isWanted := func(above *config.OwnerRef) bool { return s.isWanted(above.Ref) }
	return of != nil && slices.ContainsFunc(s.assessor().Lineage(ctx, of), isWanted)
}

// byNamespace tries each namespace, for a user who may not list all workloads at once.
func (s *Survey) byNamespace(
	ctx context.Context, namespaces []string, report func(*object.Object) *surveyed,
) (_ []*surveyed, missed bool, err error) {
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
