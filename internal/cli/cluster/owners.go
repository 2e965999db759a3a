package cluster

import (
	"context"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/rules/owner"
	"github.com/stsguard/stsguard/internal/rules/ownership"
)

// maxAncestors bounds the search through owners that are themselves generated.
const maxAncestors = 3

// ownersOf is what has been read of one kind. It has no mapping if the cluster has no such kind.
type ownersOf struct {
	mapping *meta.RESTMapping

	mu    sync.Mutex
	asked int
	all   map[types.NamespacedName]owner.Snapshot
}

// Owner reads an owner. One that does not exist is no error.
func (r *Reader) Owner(ctx context.Context, ref object.Ref) (owner.Snapshot, error) {
	known, err := r.ownersOf(ref.GroupKind())
	if err != nil {
		return owner.Snapshot{}, err
	}
	if known.mapping == nil {
		return owner.Snapshot{Presence: owner.NoSuchKind}, nil
	}
	state := owner.Snapshot{Presence: owner.Missing}
	if len(content.IsPathSegmentName(ref.Name)) > 0 {
		return state, nil
	}
	name := types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}
	if known.mapping.Scope.Name() == meta.RESTScopeNameRoot {
		name.Namespace = ""
	}
	if all := r.listedOwners(ctx, known); all != nil {
		if listed, found := all[name]; found {
			state = listed
		}
		return state, nil
	}
	err = visitOne(ctx, r.request(known.mapping, name.Namespace).Name(name.Name), parsed(func(resource *object.Object) {
		state = owner.Read(resource, r.Catalog.For(ref.GroupKind()))
	}))
	if err != nil && !apierrors.IsNotFound(err) {
		return owner.Snapshot{}, err
	}
	return state, nil
}

func (r *Reader) ownersOf(kind schema.GroupKind) (*ownersOf, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.owners[kind] == nil {
		mapping, err := r.Mapper.RESTMapping(kind)
		if err != nil && !meta.IsNoMatchError(err) {
			return nil, err
		}
		r.owners[kind] = &ownersOf{mapping: mapping}
	}
	return r.owners[kind], nil
}

// listedOwners is nil until enough single owners have been asked for, and without the right to list them.
func (r *Reader) listedOwners(ctx context.Context, known *ownersOf) map[types.NamespacedName]owner.Snapshot {
	known.mu.Lock()
	defer known.mu.Unlock()
	if known.asked++; known.asked == narrowReads+1 {
		all, operator := map[types.NamespacedName]owner.Snapshot{}, r.Catalog.For(known.mapping.GroupVersionKind.GroupKind())
		if eachItem(ctx, func() *rest.Request { return r.request(known.mapping, r.scope) }, metav1.ListOptions{}, parsed(func(resource *object.Object) {
			all[types.NamespacedName{Namespace: resource.Ref.Namespace, Name: resource.Ref.Name}] = owner.Read(resource, operator)
		})) == nil {
			known.all = all
		}
	}
	return known.all
}

func (r *Reader) request(mapping *meta.RESTMapping, namespace string) *rest.Request {
	root := "/apis"
	if mapping.Resource.Group == "" {
		root = "/api"
	}
	return r.Client.Discovery().RESTClient().Get().AbsPath(root, mapping.Resource.Group, mapping.Resource.Version).
		NamespaceIfScoped(namespace, namespace != "" && mapping.Scope.Name() != meta.RESTScopeNameRoot).Resource(mapping.Resource.Resource)
}

// ResourceOf returns the resource under which an owner's kind is served.
func (r *Reader) ResourceOf(ref object.Ref) (schema.GroupResource, bool) {
	known, err := r.ownersOf(ref.GroupKind())
	if err != nil || known.mapping == nil {
		return schema.GroupResource{}, false
	}
	return known.mapping.Resource.GroupResource(), true
}

// descends reports whether a set belongs to an owner, directly or through owners that it generates.
func (r *Reader) descends(ctx context.Context, set *object.Object, ancestor object.Ref) bool {
	holdings := ownership.Of(set, r.Catalog)
	if holdings == nil {
		return false
	}
	ref := holdings.Owner.Ref
	for range maxAncestors {
		if ref.GroupKind() == ancestor.GroupKind() && ref.Name == ancestor.Name {
			return true
		}
		state, _ := r.Owner(ctx, ref) // an owner that cannot be read leads no further
		if ref = state.GeneratedBy; ref.Kind == "" {
			break
		}
	}
	return false
}
