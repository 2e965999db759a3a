package cluster

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
)

// objectsOf reads one kind. It has no mapping if the cluster has no such kind.
type objectsOf struct {
	*lister[kept]
	mapping *meta.RESTMapping
	err     error
}

// kept is an object as an owner. It has raw unless it is a custom resource, and the reader does not keep those whole.
type kept struct {
	owner.Owner
	raw []byte
}

// Owner implements chain.Source. One that does not exist is no error.
func (r *Reader) Owner(ctx context.Context, of *config.OwnerRef) (owner.Owner, error) {
	found, err := r.kept(ctx, of.Ref)
	return found.Owner, r.Missed(of.Profile.Owner+", so what the owner asks for is unknown", err)
}

// Object implements chain.Source.
func (r *Reader) Object(ctx context.Context, ref object.Ref) (*object.Object, error) {
	found, err := r.kept(ctx, ref)
	if err != nil || found.Gone() {
		return nil, r.Missed(ref.Kind+" objects", err)
	}
	if found.raw == nil {
		request := get(r.Client, r.objectsOf(ref.GroupKind()).mapping.Resource, found.Ref.Namespace).Name(ref.Name)
		if found.raw, err = readJSON(ctx, request); err != nil {
			return nil, r.Missed(ref.Kind+" objects", err)
		}
	}
	live, err := object.Parse(found.raw)
	if err == nil {
		live.Ref = found.Ref
	}
	return live, err
}

func (r *Reader) kept(ctx context.Context, ref object.Ref) (kept, error) {
	missing := kept{Owner: owner.Owner{Presence: owner.Missing}}
	switch objects := r.objectsOf(ref.GroupKind()); {
	case objects.err != nil:
		return kept{}, objects.err
	case objects.mapping == nil:
		return kept{Owner: owner.Owner{Presence: owner.NoSuchKind}}, nil
	case ref.Name == "", len(content.IsPathSegmentName(ref.Name)) > 0:
		return missing, nil
	default:
		ref = r.asStored(ref)
		found, err := objects.selected(ctx, selection{namespace: ref.Namespace, name: ref.Name}, ref.Namespace+"/"+ref.Name)
		if err != nil {
			return kept{}, err
		}
		if found == nil {
			return missing, nil
		}
		return found[0], nil
	}
}

func (r *Reader) objectsOf(kind schema.GroupKind) objectsOf {
	return r.objects.Get(kind, func() objectsOf {
		mapping, err := r.Mapper.RESTMapping(kind, r.Versions[kind]...)
		if meta.IsNoMatchError(err) {
			r.rediscover.Do(func() { meta.MaybeResetRESTMapper(r.Mapper) })
			mapping, err = r.Mapper.RESTMapping(kind, r.Versions[kind]...)
		}
		switch {
		case meta.IsNoMatchError(err):
			return objectsOf{}
		case err != nil:
			return objectsOf{err: err}
		}
		objects := whole(r, mapping.Resource, byName(r.keep(mapping.GroupVersionKind)))
		objects.isMetadataOnly = kind.Group == "" && (kind.Kind == "ConfigMap" || kind.Kind == "Secret")
		return objectsOf{mapping: mapping, lister: objects}
	})
}

func (r *Reader) keep(kind schema.GroupVersionKind) func(*object.Object) kept {
	operator := r.Catalog.For(kind.GroupKind())
	return func(live *object.Object) kept {
		live.Ref.APIVersion, live.Ref.Kind = kind.ToAPIVersionAndKind() // an item of a list may lack them
		found := kept{Owner: owner.Read(live, operator)}
		if r.KeepsOwners || !live.Ref.IsCustom() {
			found.raw, _ = live.MarshalJSON() // it came from JSON
		}
		return found
	}
}

// asStored drops the namespace of a cluster-scoped owner. An ownerReference does not say whether it has one.
func (r *Reader) asStored(ref object.Ref) object.Ref {
	if mapping := r.objectsOf(ref.GroupKind()).mapping; mapping != nil && mapping.Scope.Name() == meta.RESTScopeNameRoot {
		ref.Namespace = ""
	}
	return ref
}

// KeyOfOwner is the same for all the workloads whose owners have one name, in whatever namespace they are.
func (r *Reader) KeyOfOwner(of *config.OwnerRef) string { return keyOf(r.asStored(of.Ref)) }

// ResourceOf returns the resource under which an owner's kind is served.
func (r *Reader) ResourceOf(ref object.Ref) (schema.GroupResource, bool) {
	mapping := r.objectsOf(ref.GroupKind()).mapping
	if mapping == nil {
		return schema.GroupResource{}, false
	}
	return mapping.Resource.GroupResource(), true
}
