package admission

import (
	"github.com/cespare/xxhash/v2"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// Seen is a write to a set that passed validation. It may still have
// lost a race in storage.
type Seen struct {
	User, Manager string
	pod, fields   string
	baseVersion   uint64
	base, result  Fingerprint
	// One changed field and a checksum of its value show whether it landed.
	marker    field.Path
	markerSum uint64
}

// Fingerprint stands for all of an object but its status.
type Fingerprint struct {
	generation int64
	metadata   uint64
}

// SeenWrite remembers an update.
func SeenWrite(write *object.Write, manager string) Seen {
	marker := write.Changes[len(write.Changes)-1]
	return Seen{
		User:        finding.Name(write.User.Username),
		pod:         finding.Name(write.Pod()),
		Manager:     finding.Name(manager),
		fields:      finding.List(write.Changes),
		baseVersion: write.Old.Version(),
		base:        FingerprintOf(write.Old),
		result:      FingerprintOf(write.New),
		marker:      marker.Path,
		markerSum:   checksum(marker.New),
	}
}

// SeenScale remembers a scale, which shows nothing of the set but its count.
func SeenScale(scale *object.Scale) Seen {
	change := scale.Change()
	return Seen{
		User: finding.Name(scale.User.Username), Manager: finding.Name(scale.Manager), pod: finding.Name(scale.Pod()),
		fields: finding.Path(change.Path), baseVersion: scale.Version, marker: change.Path, markerSum: checksum(change.New),
	}
}

// MayHaveSet reports whether this can be the write by which a manager came to hold a field.
func (w Seen) MayHaveSet(manager string, path field.Path) bool {
	return w.Manager == manager || w.Manager == "" && w.marker.Covers(path)
}

// FingerprintOf takes an object's fingerprint.
func FingerprintOf(o *object.Object) Fingerprint {
	metadata := o.Get("metadata")
	return Fingerprint{
		generation: o.Generation(),
		metadata:   checksum(metadata.Get("labels"), metadata.Get("annotations"), metadata.Get("ownerReferences"), metadata.Get("finalizers")),
	}
}

func checksum(values ...*field.Node) uint64 {
	var digest xxhash.Digest
	digest.Reset()
	for _, value := range values {
		_, _ = digest.Write(value.Raw()) // never fails
	}
	return digest.Sum64()
}

// managerIn falls back on the stored object, since a scale shows no manager.
func (w Seen) managerIn(stored *object.Object) string {
	for _, entry := range stored.Managed {
		if w.Manager == "" && entry.Fields().Holds(w.marker) {
			return entry.Manager
		}
	}
	return w.Manager
}

func (w Seen) landedIn(stored *object.Object) bool {
	return w.baseVersion < stored.Version() && FingerprintOf(stored) != w.base && checksum(stored.At(w.marker)) == w.markerSum
}

// showsUnchanged reports whether the object at a version was, status aside, what is stored now.
func (w Seen) showsUnchanged(stored *object.Object, version uint64) bool {
	now := FingerprintOf(stored)
	return w.baseVersion == version && w.base == now || w.baseVersion < version && w.result == now && w.landedIn(stored)
}
