// Package ownership works out which operator a workload belongs to, and which of the workload's fields only that
// operator may change.
package ownership

import (
	"maps"
	"slices"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// ownerOf returns a workload's owner, or nil. The path is that of the ownerReference that names an owner, or nil.
func ownerOf(live *object.Object, catalog *config.Catalog) (*config.OwnerRef, field.Path) {
	reference, referenced := guardingReference(live)
	matched := catalog.Matching(live)
	switch {
	case !referenced && matched == nil:
		return nil, nil
	case !referenced:
		matched.ByLabelsAlone = true
		return matched, nil
	case matched == nil, matched.Ref.GroupKind() == reference.GroupKind():
	case copiesReference(live, matched.Profile.Match, reference):
		return matched, reference.Path()
	}
	return &config.OwnerRef{Ref: reference.Ref, Profile: catalog.For(reference.GroupKind())}, reference.Path()
}

// guardingReference returns the ownerReference with controller: true. The Ansible and Java SDKs do not set that flag,
// so a reference also counts if its manager made a container. One that someone added for clean-up does not.
func guardingReference(live *object.Object) (object.Reference, bool) {
	references := live.References()
	i := slices.IndexFunc(references, func(r object.Reference) bool { return r.Controls })
	if i < 0 {
		i = slices.IndexFunc(references, func(r object.Reference) bool {
			return r.IsCustom() && slices.ContainsFunc(live.Holders(r.Path()), func(holder string) bool {
				return CanBeOperator(holder) && madeAContainer(live, named(holder))
			})
		})
	}
	if i < 0 {
		return object.Reference{}, false
	}
	return references[i], true
}

// copiesReference reports whether one manager wrote both a profile's labels and the ownerReference. Some operators
// copy their owner's own ownerReferences onto the workload, and the labels then name the real owner.
func copiesReference(live *object.Object, match *config.Match, reference object.Reference) bool {
	keys := append(slices.Collect(maps.Keys(match.Labels)), match.OwnerNameLabel)
	return len(live.Managed) == 0 || slices.ContainsFunc(live.Holders(reference.Path()), func(holder string) bool {
		lacks := func(key string) bool { return !live.HeldBy(field.NewPath("metadata", "labels", key), named(holder)) }
		mayBeOperator := CanBeOperator(holder) || Inherits(holder)
		return mayBeOperator && !slices.ContainsFunc(keys, lacks)
	})
}

// madeAContainer reports whether such a manager holds a container itself, and not just a field in one.
func madeAContainer(live *object.Object, match func(manager string) bool) bool {
	containers := field.NewPath("spec", "template", "spec", "containers")
	for _, container := range live.At(containers).Items {
		path := containers.Item("name", container.Get("name").Text())
		holdsIt := func(entry *object.Entry) bool { return match(entry.Manager) && entry.Fields().Has(path) }
		if slices.ContainsFunc(live.Managed, holdsIt) {
			return true
		}
	}
	return false
}

func named(manager string) func(string) bool {
	return func(name string) bool { return name == manager }
}

// Guarded is Of for admission. It is nil for a workload that is terminating, or whose kind the config does not guard.
func Guarded(live *object.Object, catalog *config.Catalog) *Holdings {
	if live.Terminating() {
		return nil
	}
	if h := Of(live, catalog); h != nil && catalog.Guards(h.Kind().Name, h.Owner) {
		return h
	}
	return nil
}

// OwnerOf returns a workload's owner, or nil.
func OwnerOf(live *object.Object, catalog *config.Catalog) *config.OwnerRef {
	owner, _ := ownerOf(live, catalog)
	return owner
}
