package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
)

// maxAncestors bounds the search through owners that are themselves generated.
const maxAncestors = 3

// ownersOf is what has been read of one kind. It has no mapping if the cluster has no such kind.
type ownersOf struct {
	mapping *meta.RESTMapping

	mu       sync.Mutex
	single   map[types.NamespacedName]func() (keptOwner, error)
	all      map[types.NamespacedName]keptOwner
	triedAll bool
}

// keptOwner has raw only where the reader keeps owners whole.
type keptOwner struct {
	owner.Owner
	raw []byte
}

// ReadOwner reads an owner, once. One that does not exist is no error.
func (r *Reader) ReadOwner(ctx context.Context, ref object.Ref) (owner.Owner, error) {
	kept, err := r.keptOwner(ctx, ref)
	return kept.Owner, err
}

// LiveOwner returns an owner that is present as a whole.
func (r *Reader) LiveOwner(ctx context.Context, ref object.Ref) (*object.Object, error) {
	kept, err := r.keptOwner(ctx, ref)
	if err != nil {
		return nil, err
	}
	return object.Parse(kept.raw)
}

func (r *Reader) keptOwner(ctx context.Context, ref object.Ref) (keptOwner, error) {
	known, err := r.ownersOf(ref.GroupKind())
	switch {
	case err != nil:
		return keptOwner{}, err
	case known.mapping == nil:
		return keptOwner{Owner: owner.Owner{Presence: owner.NoSuchKind}}, nil
	case len(content.IsPathSegmentName(ref.Name)) > 0:
		return missingOwner(), nil
	}
	return r.readOf(ctx, known, types.NamespacedName{Namespace: r.asStored(ref).Namespace, Name: ref.Name})()
}

// asStored drops the namespace of a cluster-scoped owner. An ownerReference does not say whether it has one.
func (r *Reader) asStored(ref object.Ref) object.Ref {
	known, err := r.ownersOf(ref.GroupKind())
	if err == nil && known.mapping != nil && known.mapping.Scope.Name() == meta.RESTScopeNameRoot {
		ref.Namespace = ""
	}
	return ref
}

// KeyOfOwner is the same for all the workloads whose owners have one name, in whatever namespace they are.
func (r *Reader) KeyOfOwner(of *config.OwnerRef) string { return keyOf(r.asStored(of.Ref)) }

func missingOwner() keptOwner { return keptOwner{Owner: owner.Owner{Presence: owner.Missing}} }

// readOf lists the whole kind once enough single owners have been asked for, given the right to.
func (r *Reader) readOf(ctx context.Context, known *ownersOf, name types.NamespacedName) func() (keptOwner, error) {
	known.mu.Lock()
	defer known.mu.Unlock()
	if known.single[name] != nil {
		return known.single[name]
	}
	if len(known.single) >= narrowReads && !known.triedAll {
		all := map[types.NamespacedName]keptOwner{}
		list := func() *rest.Request { return r.request(known.mapping, r.scope) }
		err := eachItem(ctx, list, metav1.ListOptions{}, r.keeping(known, func(kept keptOwner) {
			all[types.NamespacedName{Namespace: kept.Ref.Namespace, Name: kept.Ref.Name}] = kept
		}))
		known.triedAll = true
		if err == nil {
			known.all = all
		}
	}
	if known.all != nil {
		listed, found := known.all[name]
		if !found {
			listed = missingOwner()
		}
		return alreadyRead(listed)
	}
	known.single[name] = sync.OnceValues(func() (keptOwner, error) {
		found := missingOwner()
		err := visitOne(ctx, r.request(known.mapping, name.Namespace).Name(name.Name), r.keeping(known, func(kept keptOwner) { found = kept }))
		if err != nil && !apierrors.IsNotFound(err) {
			return keptOwner{}, err
		}
		return found, nil
	})
	return known.single[name]
}

func (r *Reader) keeping(known *ownersOf, keep func(keptOwner)) func(*object.Object) error {
	operator := r.Catalog.For(known.mapping.GroupVersionKind.GroupKind())
	return func(resource *object.Object) error {
		kept := keptOwner{Owner: owner.Read(resource, operator)}
		if r.KeepsOwners {
			kept.raw, _ = resource.MarshalJSON() // it came from JSON
		}
		keep(kept)
		return unreadable(resource)
	}
}

func (r *Reader) ownersOf(kind schema.GroupKind) (*ownersOf, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.owners[kind] == nil {
		mapping, err := r.Mapper.RESTMapping(kind, r.Versions[kind]...)
		if err != nil && !meta.IsNoMatchError(err) {
			return nil, err
		}
		r.owners[kind] = &ownersOf{mapping: mapping, single: map[types.NamespacedName]func() (keptOwner, error){}}
	}
	return r.owners[kind], nil
}

func (r *Reader) request(mapping *meta.RESTMapping, namespace string) *rest.Request {
	root := "/apis"
	if mapping.Resource.Group == "" {
		root = "/api"
	}
	return asJSON(r.Client.Discovery().RESTClient().Get().AbsPath(root, mapping.Resource.Group, mapping.Resource.Version).
		NamespaceIfScoped(namespace, namespace != "" && mapping.Scope.Name() != meta.RESTScopeNameRoot).Resource(mapping.Resource.Resource))
}

// ResourceOf returns the resource under which an owner's kind is served.
func (r *Reader) ResourceOf(ref object.Ref) (schema.GroupResource, bool) {
	known, err := r.ownersOf(ref.GroupKind())
	if err != nil || known.mapping == nil {
		return schema.GroupResource{}, false
	}
	return known.mapping.Resource.GroupResource(), true
}

// Ancestry returns an owner and those that generate it, as far as one of the wanted. It is nil if none of them is wanted.
//
// An owner that cannot be read hides the rest. That is an error if its group or its name
// ties it to a wanted one. Otherwise it is most likely another team's, and is only noted.
func (r *Reader) Ancestry(ctx context.Context, ref object.Ref, wanted *Wanted) ([]object.Ref, error) {
	var line []object.Ref
	for range maxAncestors {
		line = append(line, ref)
		if wanted.Has(ref) {
			return line, nil
		}
		read, err := r.readAncestor(ctx, ref, wanted.resembles(ref))
		switch {
		case err != nil && ctx.Err() == nil && !wanted.resembles(ref):
			r.Missed(ref.GroupKind().String()+", so it is unknown whether such an owner is generated by one that was asked for", err)
			return nil, nil
		case err != nil:
			return nil, fmt.Errorf("%s/%s may be generated by an owner that was asked for: %w", ref.Kind, ref.Name, err)
		case read.GeneratedBy.Kind == "":
			return nil, nil
		}
		ref = read.GeneratedBy
	}
	return nil, nil
}

// strangersPatience is how long another team's owner may take. A conversion webhook that hangs would use up a whole look.
const strangersPatience = 5 * time.Second

func (r *Reader) readAncestor(ctx context.Context, ref object.Ref, mayBeWanted bool) (owner.Owner, error) {
	if mayBeWanted {
		return r.ReadOwner(ctx, ref)
	}
	ctx, cancel := context.WithTimeout(ctx, strangersPatience)
	defer cancel()
	return r.ReadOwner(ctx, ref)
}

// Wanted is some owners within one reader's scope. Its zero value has none.
type Wanted struct {
	names  map[string]bool
	owners []object.Ref
}

// OwnerName tells apart the owners within one reader's scope.
func OwnerName(ref object.Ref) string { return ref.GroupKind().String() + "/" + ref.Name }

// Add adds an owner.
func (w *Wanted) Add(ref object.Ref) {
	if w.names == nil {
		w.names = map[string]bool{}
	}
	w.names[OwnerName(ref)], w.owners = true, append(w.owners, ref)
}

// Has reports whether an owner was added.
func (w *Wanted) Has(ref object.Ref) bool { return w.names[OwnerName(ref)] }

// IsEmpty reports whether none was.
func (w *Wanted) IsEmpty() bool { return len(w.owners) == 0 }

func (w *Wanted) resembles(ref object.Ref) bool {
	return slices.ContainsFunc(w.owners, func(other object.Ref) bool {
		return other.GroupKind().Group == ref.GroupKind().Group || strings.Contains(ref.Name, other.Name)
	})
}
