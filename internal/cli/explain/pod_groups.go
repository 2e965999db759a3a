package explain

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
)

// podGroupReports reports on the pods below some custom resources that control them. isWanted picks among
// those and the owners above them. The selector goes by the labels that a group's pods share.
func podGroupReports(
	ctx context.Context, source chain.Source, assessor *chain.Assessor,
	controllers []*config.OwnerRef, isWanted func(object.Ref) bool, selector labels.Selector,
) []*advice.Report {
	var tops []chain.Target
	isListed, below := map[object.Ref]bool{}, map[string]bool{}
	for _, controller := range controllers {
		lineage := assessor.Lineage(ctx, controller)
		if !slices.ContainsFunc(lineage, func(of *config.OwnerRef) bool { return isWanted(of.Ref) }) {
			continue
		}
		top := lineage[len(lineage)-1].Ref
		top.UID, below[controller.Ref.Key()] = "", true
		if !isListed[top] {
			isListed[top], tops = true, append(tops, chain.Target{Ref: top})
		}
	}

	var reports []*advice.Report
	for _, root := range assessor.AssessAll(ctx, tops) {
		for node := range root.All {
			w := node.Workload
			if w == nil || w.Kind != workload.PodGroup {
				continue
			}
			isBelowWanted := below[node.Ref.Key()] || below[w.Owner.Ref.Key()]
			if isBelowWanted && selector.Matches(w.Labels()) {
				reports = append(reports, advice.OfPodGroup(ctx, source, node, assessor.Exemptions))
			}
		}
	}
	slices.SortStableFunc(reports, func(a, b *advice.Report) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return reports
}

// podGroups is nil where a workload was asked for by name.
func (s *Survey) podGroups(ctx context.Context) []*advice.Report {
	selector, err := labels.Parse(s.query.Selector)
	if s.query.Kind != nil || err != nil {
		return nil
	}
	controllers, _ := s.PodControllers(ctx, s.query.Namespace) // the reader notes why they are unread
	return podGroupReports(ctx, s, s.assessor(), controllers, s.isWanted, selector)
}

func (s *Survey) isWanted(of object.Ref) bool {
	wanted := s.query.Owner
	return wanted.Kind == "" || of.GroupKind() == wanted.GroupKind() && of.Name == wanted.Name
}

// summaries leaves out what scan does not print of any workload.
func summaries(reports []*advice.Report) []*advice.Report {
	for _, report := range reports {
		report.Chain, report.Next, report.Rollout.Pods = nil, nil, nil
	}
	return reports
}
