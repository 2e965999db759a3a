package explain

import (
	"context"
	"maps"
	"slices"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// explainRelease reports on all that a release deploys, after the releases themselves if they are not applied.
func (s *Survey) explainRelease(ctx context.Context) (Result, error) {
	deployed, err := cluster.ReadDeployed(ctx, s.Connection, s.query.Owner)
	if err != nil {
		return Result{}, err
	}
	all := Result{NotInstalled: s.found.State == advice.NotInstalled}
	for _, release := range deployed.Releases {
		if release.State != chain.Applied || len(deployed.Objects) == 0 {
			all.Items = append(all.Items, advice.OfRelease(release))
		}
	}

	byNamespace := map[string][]object.Ref{}
	for _, ref := range deployed.Objects {
		byNamespace[ref.Namespace] = append(byNamespace[ref.Namespace], ref)
	}
	explained := map[object.Ref]bool{}
	for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
		// A cluster-scoped object may have workloads anywhere. Most have none, and few users may look everywhere.
		if namespace == "" {
			continue
		}
		inNamespace := &Survey{Reader: cluster.NewReader(s.Connection, namespace), found: s.found, account: s.account}
		inNamespace.KeepsOwners = true
		inNamespace.query = cluster.Query{Namespace: namespace, Owner: s.query.Owner, Deployed: slices.Concat(byNamespace[namespace], byNamespace[""])}
		result, err := inNamespace.explain(ctx)
		if err != nil {
			return all, err
		}
		for _, report := range result.Items {
			if !explained[report.Ref()] {
				explained[report.Ref()], all.Items = true, append(all.Items, report)
			}
		}
		all.Unread = append(all.Unread, result.Unread...)
	}
	return all, nil
}
