package explain

import (
	"cmp"
	"context"
	"fmt"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
)

// explainRelease reports on all that a release deploys, and on the releases and bare owners that are not done.
func (s *Survey) explainRelease(ctx context.Context) (Result, error) {
	root := chain.Assess(ctx, s, chain.Target{Ref: s.query.Owner}, s.options())
	if root.Err != nil {
		return Result{}, root.Err
	}
	result := Result{NotInstalled: s.found.State == advice.NotInstalled}
	explained := map[object.Ref]bool{}
	for node := range root.All {
		switch {
		case explained[node.Ref]:
		case node.Workload != nil && node.Workload.Kind == workload.PodGroup:
			result.Items = append(result.Items, advice.OfPodGroup(ctx, s, node, s.options().Exemptions))
		case node.Workload != nil:
			live, err := s.Object(ctx, node.Ref)
			if live == nil {
				return result, cmp.Or(err, fmt.Errorf("%s was deleted while it was read", node.Workload.Title()))
			}
			result.Items = append(result.Items, advice.Open(live, s.environment(ctx, node.Ref.Namespace)).Explain(ctx, s, node))
		case !node.Passes && (node.IsRelease() || node.Children == nil):
			result.Items = append(result.Items, advice.Alone(node, false))
		}
		explained[node.Ref] = true
	}
	if result.Items == nil {
		result.Items = append(result.Items, advice.Alone(root, false))
	}
	result.Unread = s.Unread()
	return result, nil
}
