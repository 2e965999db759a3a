package cluster

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
)

// The indexes of the watches. They file a workload by its owner, and an owner by its parent,
// so that a reconcile takes no longer in a namespace of many owners.
const (
	byOwner                 Index = "owner"
	byOwnerKind             Index = "ownerKind"
	byNamespaceAndOwnerKind Index = "namespaceAndOwnerKind"
)

func indexByOwnerKind[T any](mirror *Mirror[T], ownerOf func(T) object.Ref) {
	mirror.AddIndex(byOwnerKind, func(item T) string {
		if of := ownerOf(item); of.IsCustom() {
			return of.GroupKind().String()
		}
		return ""
	})
	mirror.AddIndex(byNamespaceAndOwnerKind, func(item T) string {
		if of := ownerOf(item); of.IsCustom() {
			return of.Namespace + "/" + of.GroupKind().String()
		}
		return ""
	})
}

func parentOfOwner(read owner.Owner) object.Ref { return read.Parent }

func parentKeyOf(read owner.Owner) string {
	if !read.Parent.IsCustom() {
		return ""
	}
	return read.Parent.Key()
}

// knownOwners is where the generated owners of one namespace are found.
type knownOwners struct {
	// watches are the current ones, by Kind.group.
	watches map[string]*ownerWatch
	// others has the owners of all other kinds, and those above bare pods. Each of them is read by itself.
	others *generations
}

// Generated implements chain.Source.
func (s *watchedSource) Generated(ctx context.Context, of *config.OwnerRef) ([]*config.OwnerRef, error) {
	if !s.follower.IsCurrent() {
		return nil, errors.New("a watch of workloads is down")
	}
	if s.reader == nil && s.follower.MayNotWatch(ctx, of) {
		return nil, chain.ErrWithheld // as the owner itself is
	}
	known := s.owners.Get(struct{}{}, func() knownOwners { return s.readOwners(ctx) })
	generated, err := known.others.below(of)
	for _, child := range known.childrenOf(of.Ref, s.namespace) {
		isChild := func(listed *config.OwnerRef) bool { return kindAndName(listed) == kindAndName(child) }
		if !slices.ContainsFunc(known.others.generated[kindAndName(of)], isChild) {
			generated = append(generated, child)
		}
	}
	return generated, err
}

func kindAndName(of *config.OwnerRef) string { return of.Profile.Owner + "/" + of.Ref.Name }

// childrenOf returns the watched owners with this parent, in the namespace or cluster-scoped.
func (k knownOwners) childrenOf(parent object.Ref, namespace string) []*config.OwnerRef {
	var children []*config.OwnerRef
	for _, watch := range k.watches {
		for _, parent.Namespace = range []string{namespace, ""} {
			found, _ := watch.ByIndex(byOwner, parent.Key())
			for _, child := range found {
				child.Ref.Namespace = namespace
				children = append(children, &config.OwnerRef{Ref: child.Ref, Profile: watch.operator})
			}
		}
	}
	slices.SortFunc(children, func(a, b *config.OwnerRef) int { return cmp.Compare(kindAndName(a), kindAndName(b)) })
	return children
}

func (s *watchedSource) readOwners(ctx context.Context) knownOwners {
	parentOf := func(of *config.OwnerRef) (object.Ref, error) { return s.parentOf(ctx, of) }
	known := knownOwners{map[string]*ownerWatch{}, newGenerations(s.follower.catalog, kindAndName, parentOf)}
	for _, watch := range s.follower.ownerWatches() {
		if watch.IsCurrent() {
			known.watches[watch.operator.Owner] = watch
		}
	}

	for _, mirror := range s.follower.mirrors {
		addUnwatchedOwners(known, mirror, ownerOfWorkload, s.namespace)
	}
	for _, watch := range known.watches {
		addUnwatchedOwners(known, watch.Mirror, parentOfOwner, s.namespace)
		addUnwatchedOwners(known, watch.Mirror, parentOfOwner, "")
	}
	if s.reader != nil {
		known.others.addAbovePods(s.reader.barePodsIn(ctx, s.namespace).controllers)
	}
	return known
}

// addUnwatchedOwners adds the owners that a mirror's objects name in a namespace, where no current watch has the kind.
func addUnwatchedOwners[T any](known knownOwners, mirror *Mirror[T], ownerOf func(T) object.Ref, namespace string) {
	for _, kind := range mirror.store.ListIndexFuncValues(string(byOwnerKind)) {
		if known.watches[kind] != nil {
			continue
		}
		items, _ := mirror.ByIndex(byNamespaceAndOwnerKind, namespace+"/"+kind)
		for _, item := range items {
			known.others.addAbove(known.others.catalog.Reference(ownerOf(item)), false)
		}
	}
}

// parentOf also starts the watch of the owner's kind.
func (s *watchedSource) parentOf(ctx context.Context, of *config.OwnerRef) (object.Ref, error) {
	if !of.Ref.IsCustom() {
		return object.Ref{}, nil
	}
	read, isWatched := s.follower.WatchedOwner(ctx, of)
	if isWatched {
		return read.Parent, nil
	}
	read, err := s.Owner(ctx, of)
	return read.Parent, err
}
