// Package owner reads the custom resource from which an operator makes its workloads, and finds the field of that
// owner which gives each setting of a workload. Such a pair is a tie: spec.meta.replicas and the replicas of db-meta.
//
// Read keeps the fields of the spec that may be settings, and what the status says. TieFields then splits the spec into
// parts by the workloads that its keys name (parts.go), ranks the fields of those parts for each workload
// (candidates.go), and matches them with counts, images, amounts and the rest (match_*.go).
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

// Presence is the outcome of reading an owner.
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
	// Version is the resourceVersion.
	Version uint64
	// Changed is the time of the latest write to the spec, or zero where that is unknown.
	Created, Changed time.Time
	Terminating      bool
	PausedBy         []config.Switch
	// SeemsPausedBy is a field such as spec.paused, whether a profile knows the field or not. It admits no edit.
	SeemsPausedBy string
	// Stopped is true if a switch such as spec.shutdown asks for no pods, whatever the counts say.
	Stopped bool

	// GrowsClaims is true if the operator applies a larger storage size itself.
	GrowsClaims bool
	OnRefusal   config.Refusal
	// Observed is the observedGeneration, where ReportsGeneration is true.
	Generation, Observed int64
	ReportsGeneration    bool
	Health

	// GeneratedBy is the owner's own controller, which undoes edits to the owner.
	GeneratedBy object.Ref
	// Parent is GeneratedBy, or else a resource that the owner belongs to, as a KafkaNodePool does to a Kafka.
	Parent object.Ref
	// IsPodSet is true of a kind such as CloneSet, which is to its parent what a StatefulSet would be.
	IsPodSet    bool
	ManagedBy   Origin
	HandPatches []HandPatch
	// StatusWriters are the managers of the status, and so names of the operator. StatusWritten has the time of each.
	StatusWriters []string
	StatusWritten []time.Time
	// OperatorMovesGeneration is true if the operator writes more than /status. A new generation may then be no change.
	OperatorMovesGeneration bool
	Override                config.Override

	// IsSlim is true of a copy that has left out the fields of a large spec.
	IsSlim bool

	// spec has the fields that may be settings, and no value that could be secret.
	spec  *Field
	fixed *fixedFields
	// podKeys are the keys of a pod or a container for which spec has a field, such as env and tolerations.
	podKeys       []string
	isOnEveryNode bool
	// extraReplicas has the number of entries at each path that the profile gives as extraReplicas.
	extraReplicas map[string]int
}

// Read takes what is needed of an owner.
func Read(resource *object.Object, operator *config.Profile) Owner {
	spec := resource.Get("spec")
	if !resource.Ref.IsCustom() && len(operator.Components) == 0 {
		spec = nil // the spec of a Pod is about the Pod, and not about a workload that the Pod owns
	}
	owner := Owner{
		Presence: Present, Ref: resource.Ref, Version: resource.Version(), Generation: resource.Generation(),
		Created: resource.Created(), Changed: resource.Created(), Terminating: resource.Terminating(),
		PausedBy: operator.PausedBy(resource), SeemsPausedBy: pauseIn(spec),
		GrowsClaims: operator.GrowsClaimsOf(resource), OnRefusal: operator.OnRefusal(resource),
		GeneratedBy: resource.Controller(), Parent: ParentOf(resource, operator), ManagedBy: OriginOf(resource),
		Stopped:       isStopped(spec) || operator.Stops(resource),
		Health:        healthOf(resource, operator),
		IsPodSet:      isPodSet(spec),
		Override:      config.OverrideOn(config.OnOwner, resource),
		spec:          readSpec(spec, operator),
		isOnEveryNode: runsOnEveryNode(spec),
		extraReplicas: map[string]int{},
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
		if path := component.ExtraReplicas; path != "" {
			owner.extraReplicas[path] = resource.Get(strings.Split(path, ".")...).Len()
		}
	}
	return owner
}

// readManagers reads from managedFields who the operator is, which fields it holds, and when the spec last changed.
// The operator's own writes are no change: without a status subresource, each write of the status would count as one.
func (o *Owner) readManagers(resource *object.Object, operator *config.Profile) {
	spec, status := field.NewPath("spec"), field.NewPath("status")
	for _, entry := range resource.Managed {
		isItself := func(manager string) bool { return manager == entry.Manager }
		writesStatus := entry.IsStatus() || resource.HeldBy(status, isItself)
		if writesStatus && ownership.CanBeOperator(entry.Manager) {
			o.StatusWriters = append(o.StatusWriters, entry.Manager)
			o.StatusWritten = append(o.StatusWritten, entry.Time)
		}
	}

	isOperator := func(manager string) bool {
		return slices.Contains(o.StatusWriters, manager) || slices.Contains(operator.Managers, manager)
	}
	o.OperatorMovesGeneration = resource.HeldBy(spec, isOperator) || resource.HeldBy(status, isOperator)
	for _, entry := range resource.Managed {
		if o.spec != nil && isOperator(entry.Manager) {
			o.spec.markHeld(spec, entry.Fields())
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

// markHeld marks the values that a manager holds. It marks nothing in an atomic list,
// as an operator holds all of such a list once it has added one default.
func (f *Field) markHeld(path field.Path, held *field.Set) {
	if !held.Holds(path) {
		return
	}
	f.isHeld = f.value != ""
	for _, child := range f.children {
		if child.isItem() {
			child.markHeld(path.Item(child.step.By, child.step.Name), held)
		} else {
			child.markHeld(path.Below(child.step.Key), held)
		}
	}
}

// Gone reports whether the owner is known not to exist.
func (o Owner) Gone() bool { return o.Presence == Missing || o.Presence == NoSuchKind }

// Paused reports whether the operator leaves the owner's workloads alone.
func (o Owner) Paused() bool { return len(o.PausedBy) > 0 }

// MayDeletePodsOverSize reports whether a larger storage size may make the operator delete a StatefulSet with its pods.
func (o Owner) MayDeletePodsOverSize() bool {
	if o.OnRefusal == config.MayDeletePods {
		return !o.GrowsClaims
	}
	return o.OnRefusal == config.DeletesPods
}

// Unobserved reports whether the status is about another generation. After a restore, that may be a higher one.
func (o Owner) Unobserved() bool {
	return o.ReportsGeneration && o.Generation > 0 && o.Observed != o.Generation
}

// Precedes reports whether the owner's latest change is known to be no later than a write. The same second counts.
func (o Owner) Precedes(write time.Time) bool {
	return !o.Changed.IsZero() && !write.Before(o.Changed)
}

// HasSettings reports whether the owner has a count, an image, a version, resources or a storage size.
func (o Owner) HasSettings() bool {
	return o.HasPodCount() || o.spec.contains(ofType(imageField, versionField, resourcesField, sizeField))
}

// DescribesPods reports whether the owner has both a count and something to run.
// A KafkaTopic has only a count, and a backup only an image.
func (o Owner) DescribesPods() bool {
	return o.HasPodCount() && o.spec.contains(ofType(imageField, resourcesField))
}

// HasPodCount reports whether the owner has a count at the top of its spec, or replicas anywhere.
func (o Owner) HasPodCount() bool {
	return slices.ContainsFunc(o.spec.find(ofType(countField)), func(count *Field) bool {
		return count.parent == o.spec || count.isReplicas()
	})
}

// IsImageOrQuantity reports whether the field at a path is an image, a limit or a request.
func (o Owner) IsImageOrQuantity(path string) bool {
	return slices.ContainsFunc(o.spec.find(ofType(imageField, quantityField)), func(f *Field) bool {
		return strings.HasSuffix(path, f.step.Key) && f.Path().String() == path
	})
}

// HasFieldFor reports whether the owner has a field for a key of a pod or a container, such as env or tolerations.
func (o Owner) HasFieldFor(key string) bool { return slices.Contains(o.podKeys, key) }

// AsksForNoPods reports whether the owner is stopped, or has counts that are all zero and asks for no DaemonSet.
func (o Owner) AsksForNoPods() bool {
	if o.Stopped {
		return true
	}
	counts := o.spec.find(ofType(countField))
	isAboveZero := func(count *Field) bool { return count.value != "0" }
	return counts != nil && !slices.ContainsFunc(counts, isAboveZero) && !o.isOnEveryNode
}

// For returns the owner that an ownerReference means. An object of the same name with another UID counts as missing.
func (o Owner) For(reference object.Ref) Owner {
	if !o.Ref.MayHaveUIDOf(reference) {
		return Owner{Presence: Missing}
	}
	return o
}

// Size is about how many bytes the owner takes.
func (o Owner) Size() int {
	bytes := 1024
	for _, f := range o.spec.find(func(*Field) bool { return true }) {
		bytes += 192 + 4*len(f.fingerprint)
	}
	return bytes
}

// maxKeptSize is the size of an owner with some forty pools.
const maxKeptSize = 64 << 10

// Slim returns the owner as a watch keeps it. Whoever needs the fields of a large one must read it anew.
func (o Owner) Slim() Owner {
	if o.Size() > maxKeptSize {
		o.spec, o.fixed, o.IsSlim = nil, nil, true
	}
	return o
}
