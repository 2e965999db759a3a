package admission

import (
	"github.com/cespare/xxhash/v2"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// pastWrite is a write to a workload that this replica admitted. Unlike managedFields, it names the user and the pod.
// The write may still have lost a race in storage.
type pastWrite struct {
	user, pod, manager string
	fields             string
	// baseVersion is the resourceVersion that the write started from.
	baseVersion  uint64
	base, result fingerprint
	// One changed field and a checksum of its new value show whether the write was stored.
	marker    field.Path
	markerSum uint64
}

func pastUpdate(write *object.Write, manager string) pastWrite {
	marker := write.Changes[len(write.Changes)-1]
	return pastWrite{
		user: finding.Name(write.User.Username), pod: finding.Name(write.Pod()), manager: finding.Name(manager),
		fields: finding.List(write.Changes), marker: marker.Path, markerSum: checksum(marker.New),
		baseVersion: write.Old.Version(), base: fingerprintOf(write.Old), result: fingerprintOf(write.New),
	}
}

// pastScale has no fingerprints, as a Scale shows nothing of the workload but its count.
func pastScale(scale *object.Scale) pastWrite {
	change := scale.Change()
	return pastWrite{
		user: finding.Name(scale.User.Username), pod: finding.Name(scale.Pod()), manager: finding.Name(scale.Manager),
		fields: finding.Path(change.Path), marker: change.Path, markerSum: checksum(change.New),
		baseVersion: scale.Version,
	}
}

// mayHaveSet reports whether this can be the write by which a manager came to hold a field.
func (w pastWrite) mayHaveSet(manager string, path field.Path) bool {
	if w.manager == manager {
		return true
	}
	return w.manager == "" && w.marker.Covers(path)
}

// managerIn falls back on the stored object's managedFields, since a scale may show no manager.
func (w pastWrite) managerIn(stored *object.Object) string {
	for _, entry := range stored.Managed {
		if w.manager == "" && entry.Fields().Holds(w.marker) {
			return entry.Manager
		}
	}
	return w.manager
}

func (w pastWrite) landedIn(stored *object.Object) bool {
	hasMoved := w.baseVersion < stored.Version() && fingerprintOf(stored) != w.base
	return hasMoved && checksum(stored.At(w.marker)) == w.markerSum
}

// showsUnchanged reports whether the object at a resourceVersion was, status aside, what is stored now.
func (w pastWrite) showsUnchanged(stored *object.Object, version uint64) bool {
	if w.baseVersion == version {
		return w.base == fingerprintOf(stored)
	}
	return w.baseVersion < version && w.result == fingerprintOf(stored) && w.landedIn(stored)
}

// fingerprint stands for all of an object but its status.
type fingerprint struct {
	generation int64
	metadata   uint64
}

func fingerprintOf(o *object.Object) fingerprint {
	meta := o.Get("metadata")
	sum := checksum(meta.Get("labels"), meta.Get("annotations"), meta.Get("ownerReferences"), meta.Get("finalizers"))
	return fingerprint{generation: o.Generation(), metadata: sum}
}

func checksum(values ...*field.Node) uint64 {
	digest := xxhash.New()
	for _, value := range values {
		_, _ = digest.Write(value.Raw()) // never fails
	}
	return digest.Sum64()
}
