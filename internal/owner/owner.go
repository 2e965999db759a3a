// Package owner reads the custom resource that a set is written from, and finds
// the fields in it that decide the set's settings.
package owner

import (
	"slices"
	"strings"
	"time"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/ownership"
)

// Presence is what came of looking for an owner.
type Presence string

// The outcomes. Missing rights and a missing object are answers, not failures.
const (
	Unread  Presence = ""
	Present Presence = "present"
	Missing Presence = "missing"
	// NoSuchKind means that the cluster does not serve the owner's kind at all.
	NoSuchKind Presence = "no such kind"
)

// Owner is the little that is kept of an owner. It never changes once read, and is safe to share.
type Owner struct {
	Presence Presence
	Ref      object.Ref
	// Version is its resourceVersion.
	Version uint64
	// Changed is the latest write to its spec. It is zero where that is unknown.
	Created, Changed time.Time
	Terminating      bool
	PausedBy         []config.Switch
	// SeemsPausedBy is a field that says paused, whether a profile knows it or not. It admits no edit.
	SeemsPausedBy string
	// Stopped is true if the owner has a switch on that asks for no pods, whatever its counts say.
	Stopped bool

	// GrowsClaims is true if the operator applies a larger storage size itself.
	GrowsClaims bool
	OnRefusal   config.Refusal
	// Observed is the generation that the operator has seen, if it ReportsGeneration.
	Generation, Observed int64
	ReportsGeneration    bool
	Health

	// GeneratedBy is the owner's own controller, which undoes edits to it.
	GeneratedBy object.Ref
	// Parent is GeneratedBy, or else an owner that this one belongs to in a looser way.
	Parent object.Ref
	// IsPodSet is true of a custom set, which is to its parent what a StatefulSet would be.
	IsPodSet    bool
	ManagedBy   Origin
	HandPatches []HandPatch
	// StatusWriters are the managers of its status, and so names of the operator's. StatusWritten has the time of each.
	StatusWriters []string
	StatusWritten []time.Time
	// OperatorMovesGeneration is true if the operator writes more than /status, so that a new generation may be no change.
	OperatorMovesGeneration bool
	Override                config.Override

	// IsSlim is true of a copy that has left out the fields of a large spec.
	IsSlim bool

	// spec has the fields that may be settings, and no value that could be secret.
	spec  *Field
	fixed *fixedFields
	// podKeys are the keys that a pod or a container has for some of those fields.
	podKeys       []string
	isOnEveryNode bool
	extraReplicas []extraReplicas
}

// extraReplicas is how many pods the status accounts for on top of a count, as after a failover.
type extraReplicas struct {
	path  string
	count int
}

// Read takes what is needed of an owner.
func Read(resource *object.Object, operator *config.Profile) Owner {
	spec := specForWorkloads(resource, operator)
	owner := Owner{
		Presence: Present, Ref: resource.Ref, Version: resource.Version(), Created: resource.Created(), Changed: resource.Created(),
		Terminating: resource.Terminating(), PausedBy: operator.PausedBy(resource), Stopped: isStopped(spec) || operator.Stops(resource),
		Generation: resource.Generation(), Health: healthOf(resource, operator), SeemsPausedBy: pauseIn(spec),
		GeneratedBy: resource.Controller(), ManagedBy: OriginOf(resource), Override: config.OverrideOn(config.OnOwner, resource),
		spec:        readSpec(spec, operator),
		GrowsClaims: operator.GrowsClaimsOf(resource), OnRefusal: operator.OnRefusal(resource),
		isOnEveryNode: runsOnEveryNode(spec),
		Parent:        ParentOf(resource, operator), IsPodSet: isPodSet(spec),
	}
	owner.Observed, owner.ReportsGeneration = observedGeneration(resource.Get("status"))
	if owner.OnRefusal == config.DeletesPods {
		owner.fixed = readFixedFields(spec)
	}
	if owner.IsDeployed() {
		owner.HandPatches = handPatchesOf(resource, owner.ManagedBy.Tool)
	}
	owner.podKeys = podKeysIn(owner.spec)
	owner.readManagers(resource, operator)
	for _, component := range operator.Components {
		if extra := resource.Get(strings.Split(component.ExtraReplicas, ".")...).Len(); extra > 0 {
			owner.extraReplicas = append(owner.extraReplicas, extraReplicas{component.ExtraReplicas, extra})
		}
	}
	return owner
}

// specForWorkloads is nil for one of Kubernetes' own kinds that no profile describes. A Pod's spec is about the Pod, and not about what it owns.
func specForWorkloads(resource *object.Object, operator *config.Profile) *field.Node {
	if !resource.Ref.IsCustom() && len(operator.Components) == 0 {
		return nil
	}
	return resource.Get("spec")
}

// readManagers leaves the operator's own writes out of the time of the last change. Where a kind
// has no status subresource, each write of the status moves the time of the defaults that the operator holds.
func (o *Owner) readManagers(resource *object.Object, operator *config.Profile) {
	spec, status := field.NewPath("spec"), field.NewPath("status")
	for _, entry := range resource.Managed {
		isItself := func(manager string) bool { return manager == entry.Manager }
		if ownership.CanBeOperator(entry.Manager) && (entry.IsStatus() || resource.HeldBy(status, isItself)) {
			o.StatusWriters = append(o.StatusWriters, entry.Manager)
			o.StatusWritten = append(o.StatusWritten, entry.Time)
		}
	}

	isOperator := func(manager string) bool {
		return slices.Contains(o.StatusWriters, manager) || slices.Contains(operator.Managers, manager)
	}
	o.OperatorMovesGeneration = resource.HeldBy(spec, isOperator) || resource.HeldBy(status, isOperator)
	for _, entry := range resource.Managed {
		if o.spec != nil && !entry.IsStatus() && isOperator(entry.Manager) {
			o.spec.markOperators(spec, entry.Fields())
		}
	}
	if o.Generation <= 1 {
		return
	}
	o.Changed = resource.LastWrite(spec, func(manager string) bool { return !isOperator(manager) })
	if o.Changed.IsZero() || o.GeneratedBy.Kind != "" {
		o.Changed = resource.LastWrite(spec, object.AnyManager)
	}
}

// markOperators does not look into an atomic list. An operator holds all of that once it has added one default to it.
func (f *Field) markOperators(path field.Path, held *field.Set) {
	if !held.Holds(path) {
		return
	}
	f.isOperators = f.isOperators || f.value != ""
	for _, child := range f.children {
		if child.isItem() {
			child.markOperators(path.Item(child.step.By, child.step.Name), held)
		} else {
			child.markOperators(path.Below(child.step.Key), held)
		}
	}
}

// Gone reports whether the owner is known not to exist.
func (o Owner) Gone() bool { return o.Presence == Missing || o.Presence == NoSuchKind }

// Paused reports whether the operator leaves the owner's sets alone.
func (o Owner) Paused() bool { return len(o.PausedBy) > 0 }

// MayDeletePodsOverSize reports whether a larger storage size may make the operator delete a set with its pods.
func (o Owner) MayDeletePodsOverSize() bool {
	return o.OnRefusal == config.DeletesPods || o.OnRefusal == config.MayDeletePods && !o.GrowsClaims
}

// Unobserved reports whether the status is about another generation. After a restore from a backup, that may be a higher one.
func (o Owner) Unobserved() bool {
	return o.ReportsGeneration && o.Generation > 0 && o.Observed != o.Generation
}

// Precedes reports whether the owner's latest change is known to be no later than a write. The same second counts.
func (o Owner) Precedes(write time.Time) bool {
	return !o.Changed.IsZero() && !write.Before(o.Changed)
}

// HasSettings reports whether the owner has a count, an image, a version, resources or a storage size, as one that makes workloads would.
func (o Owner) HasSettings() bool {
	return o.HasPodCount() || o.has(Image, Version, Resources, Size)
}

// DescribesPods reports whether the owner has both a count and what to run. A KafkaTopic has only the one, and a backup only the other.
func (o Owner) DescribesPods() bool { return o.HasPodCount() && o.has(Image, Resources) }

// HasPodCount reports whether the owner has a count at the top of its spec, or replicas anywhere.
func (o Owner) HasPodCount() bool {
	for f := range o.spec.all {
		if f.fieldType == Count && (f.parent == o.spec || isReplicasKey(f.step.Key)) {
			return true
		}
	}
	return false
}

func (o Owner) has(types ...FieldType) bool {
	for f := range o.spec.all {
		if slices.Contains(types, f.fieldType) {
			return true
		}
	}
	return false
}

// IsImageOrQuantity reports whether the field at a path is an image, a limit or a request.
func (o Owner) IsImageOrQuantity(path string) bool {
	for f := range o.spec.all {
		if (f.fieldType == Image || f.fieldType == Quantity) && strings.HasSuffix(path, f.step.Key) && f.Path().String() == path {
			return true
		}
	}
	return false
}

// HasFieldFor reports whether the owner may ask for something in a field of a pod or a container, such as env or tolerations.
func (o Owner) HasFieldFor(key string) bool { return slices.Contains(o.podKeys, key) }

// AsksForNoPods reports whether the owner is stopped, or has counts that are all zero.
func (o Owner) AsksForNoPods() bool {
	counts := filter(slices.Collect(o.spec.all), func(f *Field) bool { return f.fieldType == Count })
	return o.Stopped || !o.isOnEveryNode && counts != nil && !slices.ContainsFunc(counts, func(f *Field) bool { return f.value != "0" })
}

// For returns the owner as it bears on a reference. An object of the same name that was made later is not the owner.
func (o Owner) For(reference object.Ref) Owner {
	if o.Presence == Present && !o.Ref.MayHaveUIDOf(reference) {
		return Owner{Presence: Missing}
	}
	return o
}

// Size is about how many bytes the owner takes.
func (o Owner) Size() int {
	bytes := 1024
	for f := range o.spec.all {
		bytes += 192 + 4*len(f.wish)
	}
	return bytes
}

// maxKeptSize is that of some forty pools.
const maxKeptSize = 64 << 10

// Slim returns the owner as a watch keeps it. Whoever needs the fields of a large one must read it anew.
func (o Owner) Slim() Owner {
	if o.Size() > maxKeptSize {
		o.spec, o.fixed, o.IsSlim = nil, nil, true
	}
	return o
}
