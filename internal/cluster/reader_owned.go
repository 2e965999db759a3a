package cluster

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
)

// strangersPatience is how long the read of another team's owner may take, as its conversion webhook may hang.
const strangersPatience = 5 * time.Second

// ownedWorkloads is the workloads that have an owner in one namespace, or in all.
type ownedWorkloads struct {
	all     []*workload.Workload
	byOwner map[string][]*workload.Workload
	// errs is in the order of workload.Kinds.
	errs []error

	// generations reads the owners, and so waits until it is needed.
	generations     *generations
	readGenerations sync.Once
}

func (r *Reader) ownedByNamespace(kind *workload.Kind) func(*object.Object) (*workload.Workload, string) {
	return func(live *object.Object) (*workload.Workload, string) {
		live.Ref = kind.Ref(live.Ref)
		holdings := ownership.Of(live, r.Catalog)
		if holdings == nil {
			return nil, ""
		}
		return holdings.Workload(workload.AllFields), live.Ref.Namespace
	}
}

// KnowWorkloads spares a second list to a caller that has read all owned workloads of some kinds in the reader's scope.
// It must be called before the reader is shared.
func (r *Reader) KnowWorkloads(kinds []*workload.Kind, workloads []*workload.Workload) {
	r.known = map[*workload.Kind]map[string][]*workload.Workload{}
	for _, kind := range kinds {
		r.known[kind] = map[string][]*workload.Workload{}
	}
	for _, w := range workloads {
		if ofKind := r.known[w.Kind]; ofKind != nil && w.Owner != nil {
			ofKind[w.Ref.Namespace] = append(ofKind[w.Ref.Namespace], w)
		}
	}
}

func (r *Reader) ownedAround(ctx context.Context, of *config.OwnerRef) *ownedWorkloads {
	return r.ownedIn(ctx, cmp.Or(r.asStored(of.Ref).Namespace, r.scope))
}

func (r *Reader) ownedIn(ctx context.Context, namespace string) *ownedWorkloads {
	return r.ownedWorkloads.Get(namespace, func() *ownedWorkloads {
		found := &ownedWorkloads{byOwner: map[string][]*workload.Workload{}}
		for _, kind := range workload.Kinds {
			listed := filed[*workload.Workload]{byKey: r.known[kind]}
			if listed.byKey == nil {
				listed = r.workloads[kind].filed(ctx, r.workloads[kind].allIn(namespace))
			}
			found.errs = append(found.errs, listed.err)
			found.all = append(found.all, listed.in(namespace)...)
		}
		for _, w := range found.all {
			key := r.KeyOfOwner(w.Owner)
			found.byOwner[key] = append(found.byOwner[key], w)
		}
		return found
	})
}

// Workloads implements chain.Source.
func (r *Reader) Workloads(
	ctx context.Context, of *config.OwnerRef, kind *workload.Kind,
) ([]*workload.Workload, error) {
	around := r.ownedAround(ctx, of)
	err := r.Missed(kind.Name+"s, so an owner's are unknown", around.errs[slices.Index(workload.Kinds, kind)])
	return ownedBy(of, kind, around.byOwner[r.KeyOfOwner(of)]), err
}

// ownedBy picks among workloads whose owners have one name.
func ownedBy(of *config.OwnerRef, kind *workload.Kind, workloads []*workload.Workload) []*workload.Workload {
	return slices.DeleteFunc(slices.Clone(workloads), func(w *workload.Workload) bool {
		return w.Kind != kind || !of.Ref.MayHaveUIDOf(w.Owner.Ref)
	})
}

// Generated implements chain.Source.
func (r *Reader) Generated(ctx context.Context, of *config.OwnerRef) ([]*config.OwnerRef, error) {
	namespace, around := cmp.Or(r.asStored(of.Ref).Namespace, r.scope), r.ownedAround(ctx, of)
	around.readGenerations.Do(func() {
		parentOf := func(other *config.OwnerRef) (object.Ref, error) {
			ctx := ctx
			if other.Ref.GroupKind().Group != of.Ref.GroupKind().Group {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, strangersPatience)
				defer cancel()
			}
			read, err := r.kept(ctx, other.Ref)
			return read.parent, classified(err)
		}
		around.generations = newGenerations(r.Catalog, r.KeyOfOwner, parentOf)
		around.generations.addAboveWorkloads(around.all)
		around.generations.addAbovePods(r.barePodsIn(ctx, namespace).controllers)
	})
	generated, err := around.generations.below(of)
	for _, profile := range r.Catalog.PartsOf(of.Ref.GroupKind()) {
		parts := r.objectsOf(profile.GroupKind())
		if parts.mapping == nil {
			err = cmp.Or(err, parts.err)
			continue
		}
		listed := parts.filed(ctx, parts.allIn(namespace))
		for _, part := range listed.in("") {
			generated = withPart(generated, of.Ref, part.ref, part.parent, profile)
		}
		err = cmp.Or(err, r.Missed(profile.Owner, listed.err))
	}
	return generated, err
}

// Deleted implements chain.Source.
func (r *Reader) Deleted(ctx context.Context, namespace string) ([]object.Ref, error) {
	pods, err := r.podReads.census.in(ctx, namespace, namespace)
	var deleted []object.Ref
	for _, pod := range pods {
		ref, hasWorkload := workload.OfPod(pod.ref, pod.controller)
		if !hasWorkload || !pod.isTerminating || slices.Contains(deleted, ref) {
			continue
		}
		exists, err := r.names[workload.KindOf(ref)].in(ctx, namespace, namespace+"/"+ref.Name)
		if chain.HasFailed(classified(err)) {
			return nil, err
		}
		if err == nil && exists == nil {
			deleted = append(deleted, ref)
		}
	}
	return deleted, classified(err)
}
