// Package ownership works out whose set a StatefulSet is, and which of its
// fields are closed to everyone but that operator.
package ownership

import (
	"maps"
	"slices"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// ownerOf returns a set's owner, or nil, and the reference that makes the set guarded, if there is one.
func ownerOf(set *object.Object, catalog *config.Catalog) (*config.OwnerRef, field.Path) {
	reference, referenced := guardingReference(set)
	matched := catalog.Matching(set)
	switch {
	case !referenced && matched == nil:
		return nil, nil
	case !referenced:
		matched.ByLabelsAlone = true
		return matched, nil
	case matched != nil && matched.Ref.GroupKind() != reference.GroupKind() && copiesReference(set, matched.Profile.Match, reference):
		return matched, reference.Path()
	}
	return &config.OwnerRef{Ref: reference.Ref, Profile: catalog.For(reference.GroupKind())}, reference.Path()
}

// guardingReference is the controller reference, or else one that the maker of
// the pods wrote, as the Ansible and Java SDKs do. One added for clean-up is neither.
func guardingReference(set *object.Object) (object.Reference, bool) {
	references := set.References()
	i := slices.IndexFunc(references, func(r object.Reference) bool { return r.Controls })
	if i < 0 {
		i = slices.IndexFunc(references, func(r object.Reference) bool {
			return r.IsCustom() && slices.ContainsFunc(set.Holders(r.Path()), func(holder string) bool {
				return CanBeOperator(holder) && madeAContainer(set, named(holder))
			})
		})
	}
	if i < 0 {
		return object.Reference{}, false
	}
	return references[i], true
}

// copiesReference reports whether one manager wrote both the labels and the
// reference. Some operators copy their owner's own references onto the set.
func copiesReference(set *object.Object, match *config.Match, reference object.Reference) bool {
	keys := append(slices.Collect(maps.Keys(match.Labels)), match.OwnerNameLabel)
	return len(set.Managed) == 0 || slices.ContainsFunc(set.Holders(reference.Path()), func(holder string) bool {
		lacks := func(key string) bool { return !set.HeldBy(field.NewPath("metadata", "labels", key), named(holder)) }
		return (CanBeOperator(holder) || Inherits(holder)) && !slices.ContainsFunc(keys, lacks)
	})
}

// madeAContainer reports whether such a manager holds a container itself, and not just a field in one.
func madeAContainer(set *object.Object, match func(manager string) bool) bool {
	containers := field.NewPath("spec", "template", "spec", "containers")
	for _, container := range set.At(containers).Items {
		path := containers.Item("name", container.Get("name").Text())
		if slices.ContainsFunc(set.Managed, func(entry *object.Entry) bool { return match(entry.Manager) && entry.Fields().Has(path) }) {
			return true
		}
	}
	return false
}

func named(manager string) func(string) bool {
	return func(name string) bool { return name == manager }
}

// Guarded is Of for admission, which leaves alone a workload that is terminating, or of a kind that the config does not list.
func Guarded(set *object.Object, catalog *config.Catalog) *Holdings {
	if set.Terminating() {
		return nil
	}
	if h := Of(set, catalog); h != nil && catalog.Guards(h.Kind().Name, h.Owner) {
		return h
	}
	return nil
}

// OwnerOf returns a set's owner, or nil.
func OwnerOf(set *object.Object, catalog *config.Catalog) *config.OwnerRef {
	owner, _ := ownerOf(set, catalog)
	return owner
}
