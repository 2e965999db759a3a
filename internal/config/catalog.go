package config

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stsguard/stsguard/internal/kube/object"
)

// Catalog is the profiles in force.
type Catalog struct {
	// workloads are the guarded kinds, where a profile has none of its own.
	workloads []WorkloadKind
	profiles  []*Profile
	byKind    map[schema.GroupKind]*Profile
}

// NewCatalog merges profiles. For one owner kind, later keys replace earlier ones.
func NewCatalog(profiles []Profile) *Catalog {
	catalog := &Catalog{byKind: map[schema.GroupKind]*Profile{}}
	for _, profile := range profiles {
		if known := catalog.byKind[profile.GroupKind()]; known != nil {
			known.overlay(&profile)
			continue
		}
		catalog.byKind[profile.GroupKind()] = &profile
		catalog.profiles = append(catalog.profiles, &profile)
	}
	return catalog
}

// Profiles lists the profiles.
func (c *Catalog) Profiles() []*Profile { return c.profiles }

// For returns the profile of an owner kind. An unknown kind has an empty one.
func (c *Catalog) For(kind schema.GroupKind) *Profile {
	if profile := c.byKind[kind]; profile != nil {
		return profile
	}
	return &Profile{Owner: kind.String()}
}

// Knows reports whether an owner kind has a profile.
func (c *Catalog) Knows(kind schema.GroupKind) bool { return c.byKind[kind] != nil }

// OwnerRef names the custom resource that a workload is written from.
type OwnerRef struct {
	// Ref has no UID when the owner was recognised by labels.
	Ref     object.Ref
	Profile *Profile
	// ByLabelsAlone is true where the workload has no ownerReference at all.
	ByLabelsAlone bool
}

func (o *OwnerRef) String() string { return o.Ref.Kind + "/" + o.Ref.Name }

// Key is the same for all workloads of one owner, even in different namespaces under a cluster-scoped owner.
func (o *OwnerRef) Key() string { return o.Keys()[0] }

// Keys returns Key, and the key of the workloads that name the owner by labels and so lack its UID.
func (o *OwnerRef) Keys() []string {
	byName := o.Ref.Namespace + "/" + o.Profile.Owner + "/" + o.Ref.Name
	if o.Ref.UID == "" {
		return []string{byName}
	}
	return []string{o.Ref.UID, byName}
}

// Matching returns the owner that a workload's labels name by a profile's match, or nil.
func (c *Catalog) Matching(workload *object.Object) *OwnerRef {
	for _, profile := range c.profiles {
		if name, hasLabels := profile.Match.ownerName(workload); hasLabels && name != "" {
			kind := profile.GroupKind()
			apiVersion := kind.Group + "/" + cmp.Or(profile.Match.OwnerVersion, "v1")
			ref := object.Ref{APIVersion: apiVersion, Kind: kind.Kind, Namespace: workload.Ref.Namespace, Name: name}
			return &OwnerRef{Ref: ref, Profile: profile}
		}
	}
	return nil
}

// NearlyMatching returns the profile whose labels a workload has, though not the one that names the owner, or nil.
func (c *Catalog) NearlyMatching(workload *object.Object) *Profile {
	for _, profile := range c.profiles {
		if name, hasLabels := profile.Match.ownerName(workload); hasLabels && name == "" {
			return profile
		}
	}
	return nil
}

func (m *Match) ownerName(workload *object.Object) (name string, hasLabels bool) {
	if m == nil {
		return "", false
	}
	return workload.Label(m.OwnerNameLabel), workload.HasLabels(m.Labels)
}

// Reference names an owner together with its kind's profile.
func (c *Catalog) Reference(owner object.Ref) *OwnerRef {
	return &OwnerRef{Ref: owner, Profile: c.For(owner.GroupKind())}
}

// PartsOf returns the profiles of the kinds that belong to an owner of this kind by a label.
func (c *Catalog) PartsOf(whole schema.GroupKind) []*Profile {
	return slices.DeleteFunc(slices.Clone(c.profiles), func(part *Profile) bool {
		return part.BelongsTo == nil || part.BelongsTo.Owner != whole.String()
	})
}
