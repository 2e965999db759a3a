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

// kept is what a reader keeps of an object: the owner that it reads as, or else its JSON, which is read on demand.
type kept struct {
	ref, parent object.Ref
	owner       *owner.Owner
	// packed is the JSON, compressed. For 5,000 owners that saves a tenth of the memory of explain -A.
	packed []byte
}

// recentOwners is how many owners stay read where their JSON is kept. Each is asked for several times in a row.
const recentOwners = 256

// Owner implements chain.Source. One that does not exist is no error.
func (r *Reader) Owner(ctx context.Context, of *config.OwnerRef) (owner.Owner, error) {
	found, err := r.kept(ctx, of.Ref)
	if err != nil {
		return owner.Owner{}, r.Missed(of.Profile.Owner+", so what the owner asks for is unknown", err)
	}
	if found.owner != nil {
		return *found.owner, nil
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

// pack leaves out the spare room of the encoder.
func pack(raw []byte) []byte { return slices.Clone(s2.Encode(nil, raw)) }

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
	if err != nil || found.ref.Name == "" {
		return nil, r.Missed(ref.Kind+" objects", err)
	}
	if found.packed == nil {
		request := get(r.Client, r.objectsOf(ref.GroupKind()).mapping.Resource, found.ref.Namespace).Name(ref.Name)
		raw, err := readJSON(ctx, request)
		if err != nil {
			return nil, r.Missed(ref.Kind+" objects", err)
		}
		found.packed = pack(raw)
	}
	return found.parse()
}

func (r *Reader) kept(ctx context.Context, ref object.Ref) (kept, error) {
	missing := kept{owner: &owner.Owner{Presence: owner.Missing}}
	switch objects := r.objectsOf(ref.GroupKind()); {
	case objects.err != nil:
		return kept{}, objects.err
	case objects.mapping == nil:
		return kept{owner: &owner.Owner{Presence: owner.NoSuchKind}}, nil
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
		found := kept{ref: live.Ref, parent: owner.ParentOf(live, operator)}
		if live.Ref.IsCustom() && !r.KeepsOwners {
			found.owner = new(owner.Read(live, operator))
			return found
		}
		raw, _ := live.MarshalJSON() // it came from JSON
		found.packed = pack(raw)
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
