package wait

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
)

// singleReads is how many workloads of a kind are read one by one, which needs no right to list them.
const singleReads = 20

// waited is a workload that is waited for.
type waited struct {
	item
	workload *workload.Workload
	// line is its owner, and those that generate that one as far as a target. It is nil if none is a target.
	line []object.Ref
}

// workloads reads those of one kind that are targets, or belong to one.
func (s *scope) workloads(ctx context.Context, kind *workload.Kind) ([]*waited, error) {
	resource := kind.Resource
	named, queries := map[string]Target{}, []cluster.Query{}
	for _, target := range s.targets {
		if workload.KindOf(target.Ref) == kind {
			named[target.Name] = target
			queries = append(queries, cluster.Query{Namespace: s.namespace, Name: target.Name, Selector: target.Selector})
		}
	}
	if !s.owners.IsEmpty() || len(named) > singleReads {
		queries = []cluster.Query{{Namespace: s.namespace}}
	}
	var found []*waited
	for _, query := range queries {
		described, err := cluster.MapWorkloads(ctx, s.reader, kind, query, func(live *object.Object) (*waited, error) {
			target, isNamed := named[live.Ref.Name]
			return s.describe(ctx, live, target.Declared, isNamed || query.Selector != "")
		})
		switch {
		case apierrors.IsForbidden(err) && s.mayGoUnread(kind) && !s.wasRead[s.namespace+"/"+resource]:
			s.reader.Missed(strings.TrimSuffix(resource+" in namespace "+s.namespace, " in namespace "), err)
			return nil, nil
		case err != nil && !apierrors.IsNotFound(err):
			return nil, err
		}
		found = append(found, described...)
		s.wasRead[s.namespace+"/"+resource] = true
	}
	for _, one := range found {
		delete(named, one.Object.Name)
		delete(named, "") // a selector is content with one set
	}
	if !s.owners.IsEmpty() && !slices.ContainsFunc(found, func(one *waited) bool { return one.line == nil && one.isOwned }) {
		known := make([]*workload.Workload, len(found))
		for i, one := range found {
			known[i] = one.workload
		}
		s.reader.KnowWorkloads(kind, known)
	}
	return found, s.lacking(resource, named)
}

// mayGoUnread is true of what a pipeline's rights need not cover: all that it did not ask for by name, but for its own namespace's sets.
func (s *scope) mayGoUnread(kind *workload.Kind) bool {
	fromManifest := !slices.ContainsFunc(s.targets, func(target Target) bool { return !target.isListed() })
	if kind == workload.StatefulSet {
		return fromManifest && s.namespace == ""
	}
	return fromManifest || !slices.ContainsFunc(s.targets, func(target Target) bool { return target.Kind == kind.Name })
}

// lacking deals with the targets that were not found.
func (s *scope) lacking(resource string, targets map[string]Target) error {
	for _, target := range targets {
		switch {
		case !s.first, target.isDeployed:
			target.Name = cmp.Or(target.Name, target.Selector)
			s.items = append(s.items, absent(target.Ref))
		case target.Selector != "":
			return fmt.Errorf("no StatefulSet in namespace %s matches %s", target.Namespace, target.Selector)
		default:
			return apierrors.NewNotFound(schema.GroupResource{Group: "apps", Resource: resource}, target.Name)
		}
	}
	return nil
}

// describe returns nil for a workload that is no target, and belongs to none.
func (s *scope) describe(ctx context.Context, live, declared *object.Object, isTarget bool) (*waited, error) {
	found := &waited{}
	if of := ownership.OwnerOf(live, s.Catalog); of != nil && !s.owners.IsEmpty() {
		var err error
		found.line, err = s.reader.Ancestry(ctx, of.Ref, &s.owners)
		if err != nil {
			return nil, errors.New(err.Error()) // unwrapped, a 403 would pass for one on the workloads
		}
	}
	switch {
	case isTarget || found.line != nil:
	case s.belonged[live.Ref.UID] && live.Ref.UID != "" && live.Controller().Kind != "":
		return nil, fmt.Errorf("the owner of %s can no longer be read", nameOf(live.Ref))
	default:
		return nil, nil
	}

	stored := advice.Open(live, advice.Environment{Now: s.Clock.Now(), Policy: s.Settings})
	found.workload, found.item = stored.Workload(), s.workloadItem(live.Ref, stored.Rollout(ctx, s.reader))
	found.isOwned = found.workload.Owner != nil
	found.proof = s.proofOf(ctx, found.workload)
	found.block(s.compare(ctx, chain.Manifest{Declared: declared, Live: live}))
	return found, nil
}

func (s *scope) workloadItem(ref object.Ref, state advice.Rollout) item {
	found := newItem(ref, string(state.State), state.Summary)
	found.Blockers, found.pods = state.Blockers, state.Pods
	switch {
	case state.State == workload.Complete:
		found.Done, found.Summary = true, fmt.Sprintf("%d of %d pods are on the template and available", state.Updated, state.Replicas)
	case state.Canary && s.AllowPartition:
		found.Done, found.Summary = true, state.Summary+" (accepted as a canary)"
	}
	return found
}
