package config

import (
	"embed"
	"io/fs"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stsguard/stsguard/internal/kube/object"
)

//go:embed builtin/*.yaml
var builtin embed.FS

// Builtin returns the shipped profiles, as config files under builtin/.
func Builtin() fs.FS { return builtin }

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
	// ByLabelsAlone is true where the set has no ownerReference at all.
	ByLabelsAlone bool
}

func (o *OwnerRef) String() string { return o.Ref.Kind + "/" + o.Ref.Name }

// Key is the same for all sets of one owner, also for those of a cluster-scoped one.
func (o *OwnerRef) Key() string { return o.Keys()[0] }

// Keys adds the key of the sets that name the owner by labels, and so without its UID.
func (o *OwnerRef) Keys() []string {
	byName := o.Ref.Namespace + "/" + o.Profile.Owner + "/" + o.Ref.Name
	if o.Ref.UID == "" {
		return []string{byName}
	}
	return []string{o.Ref.UID, byName}
}

// Matching returns the owner that a set's labels name by a profile's match, or nil.
func (c *Catalog) Matching(set *object.Object) *OwnerRef {
	for _, profile := range c.profiles {
		if match := profile.Match; match != nil && set.Label(match.OwnerNameLabel) != "" && set.HasLabels(match.Labels) {
			kind := profile.GroupKind()
			return &OwnerRef{Profile: profile, Ref: object.Ref{
				APIVersion: kind.Group + "/" + match.version(), Kind: kind.Kind, Namespace: set.Ref.Namespace, Name: set.Label(match.OwnerNameLabel),
			}}
		}
	}
	return nil
}

// NearlyMatching returns the profile whose labels a set has, though not the one that names the owner, or nil.
func (c *Catalog) NearlyMatching(set *object.Object) *Profile {
	for _, profile := range c.profiles {
		if match := profile.Match; match != nil && set.Label(match.OwnerNameLabel) == "" && set.HasLabels(match.Labels) {
			return profile
		}
	}
	return nil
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
