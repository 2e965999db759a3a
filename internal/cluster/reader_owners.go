package cluster

import (
	"context"
	"slices"

	"github.com/klauspost/compress/s2"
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

// kept is what a reader keeps of an object.
type kept struct {
	presence    owner.Presence
	ref, parent object.Ref
	// packed is the JSON, compressed. For 5,000 owners that saves a tenth of the memory of explain -A.
	packed []byte
}

// recentOwners is how many owners stay parsed. Each is asked for several times in a row.
const recentOwners = 256

// Owner implements chain.Source. One that does not exist is no error.
func (r *Reader) Owner(ctx context.Context, of *config.OwnerRef) (owner.Owner, error) {
	found, err := r.kept(ctx, of.Ref)
	if err != nil {
		return owner.Owner{}, r.Missed(of.Profile.Owner+", so what the owner asks for is unknown", err)
	}
	if found.presence != owner.Present {
		return owner.Owner{Presence: found.presence}, nil
	}
	if read, isRecent := r.recentOwners.Get(found.ref); isRecent {
		return read, nil
	}
	live, err := found.parse()
	if err != nil {
		return owner.Owner{}, err
	}
	read := owner.Read(live, of.Profile)
	if live.Err() != nil {
		return owner.Owner{}, r.Missed(of.Profile.Owner, unreadable(live))
	}
	r.recentOwners.Add(found.ref, read)
	return read, nil
}

func (k kept) parse() (*object.Object, error) {
	raw, _ := s2.Decode(nil, k.packed) // we have packed it
	live, err := object.Parse(raw)
	if err == nil {
		live.Ref = k.ref
	}
	return live, err
}

// Object implements chain.Source.
func (r *Reader) Object(ctx context.Context, ref object.Ref) (*object.Object, error) {
	found, err := r.kept(ctx, ref)
	if err != nil || found.presence != owner.Present {
		return nil, r.Missed(ref.Kind+" objects", err)
	}
	return found.parse()
}

func (r *Reader) kept(ctx context.Context, ref object.Ref) (kept, error) {
	objects := r.objectsOf(ref.GroupKind())
	if objects.mapping == nil {
		return kept{presence: owner.NoSuchKind}, objects.err
	}
	if ref.Name == "" || len(content.IsPathSegmentName(ref.Name)) > 0 {
		return kept{presence: owner.Missing}, nil
	}
	ref = r.asStored(ref)
	found, err := objects.selected(ctx, selection{namespace: ref.Namespace, name: ref.Name}, ref.Namespace+"/"+ref.Name)
	if found == nil {
		return kept{presence: owner.Missing}, err
	}
	return found[0], nil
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
		raw, _ := live.MarshalJSON()                                    // it came from JSON
		packed := slices.Clone(s2.Encode(nil, raw))                     // without the encoder's spare room
		return kept{owner.Present, live.Ref, owner.ParentOf(live, operator), packed}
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
func (r *Reader) KeyOfOwner(of *config.OwnerRef) string { return r.asStored(of.Ref).Key() }

// ResourceOf returns the resource under which an owner's kind is served.
func (r *Reader) ResourceOf(ref object.Ref) (schema.GroupResource, bool) {
	mapping := r.objectsOf(ref.GroupKind()).mapping
	if mapping == nil {
		return schema.GroupResource{}, false
	}
	return mapping.Resource.GroupResource(), true
}
