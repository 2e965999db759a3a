package profile

import (
	"embed"
	"io/fs"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stsguard/stsguard/internal/object"
)

//go:embed builtin/*.yaml
var builtin embed.FS

// Builtin returns the shipped profiles, as config files under builtin/.
func Builtin() fs.FS { return builtin }

// Catalog is the profiles in force.
type Catalog struct {
	profiles []*Profile
	byKind   map[schema.GroupKind]*Profile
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

// Owner is the custom resource that a set is written from.
type Owner struct {
	// Ref has no UID when the owner was recognised by labels.
	Ref     object.Ref
	Profile *Profile
}

func (o *Owner) String() string { return o.Ref.Kind + "/" + o.Ref.Name }

// OwnerOf returns a set's owner, or nil. Labels decide first, because some
// operators copy their owner's own references onto the set.
func (c *Catalog) OwnerOf(set *object.Object) *Owner {
	controller := set.Controller()
	for _, profile := range c.profiles {
		match := profile.Match
		if match == nil || set.Label(match.OwnerNameLabel) == "" || !hasLabels(set, match.Labels) {
			continue
		}
		kind := profile.GroupKind()
		if controller.GroupKind() == kind {
			break
		}
		ref := object.Ref{APIVersion: kind.Group + "/" + match.version(), Kind: kind.Kind, Namespace: set.Ref.Namespace, Name: set.Label(match.OwnerNameLabel)}
		return &Owner{Ref: ref, Profile: profile}
	}
	if controller.Kind == "" {
		return nil
	}
	profile := c.byKind[controller.GroupKind()]
	if profile == nil {
		profile = &Profile{Owner: controller.GroupKind().String()}
	}
	return &Owner{Ref: controller, Profile: profile}
}

// Guarding returns the owner of a guarded set, and nil for any other set.
func (c *Catalog) Guarding(set *object.Object) *Owner {
	if set.Terminating() {
		return nil
	}
	return c.OwnerOf(set)
}

func hasLabels(set *object.Object, want map[string]string) bool {
	for key, value := range want {
		if set.Label(key) != value {
			return false
		}
	}
	return true
}
