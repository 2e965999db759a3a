package object

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/text"
)

// Entry is one managedFields entry.
type Entry struct {
	Manager     string
	Operation   string
	Subresource string
	Time        time.Time

	status bool
	raw    *field.Node
	fields *field.Set
	err    error
}

func newEntry(node *field.Node) *Entry {
	entry := &Entry{
		Manager:     node.Get("manager").Text(),
		Operation:   node.Get("operation").Text(),
		Subresource: node.Get("subresource").Text(),
		raw:         node.Get("fieldsV1"),
	}
	// Before Kubernetes 1.22 the entries of status named no subresource.
	startsWithStatus := bytes.HasPrefix(bytes.TrimLeft(entry.raw.Raw(), "{ \t\r\n"), []byte(`"f:status"`))
	isOldStatus := entry.Subresource == "" && startsWithStatus && entry.raw.Len() == 1
	entry.status = entry.Subresource == "status" || isOldStatus
	if written := node.Get("time").Text(); written != "" {
		var err error
		entry.Time, err = parseTime(written)
		if err != nil {
			entry.err = fmt.Errorf("the time of manager %s is not RFC 3339", text.Clip(entry.Manager, 64))
		}
	}
	return entry
}

// Fields returns the entry's fields, parsing them on first use. A failure
// shows in the object's Err.
func (e *Entry) Fields() *field.Set {
	if e.fields == nil {
		fields, err := field.ParseSet(e.raw.Raw())
		e.fields, e.err = fields, cmp.Or(e.err, err)
	}
	return e.fields
}

// holds searches the entry, and parses it only if the search is not sure.
// Parsing an operator's entry costs more than all the rest of a review.
func (e *Entry) holds(path field.Path) bool {
	if e.fields == nil {
		if held, sure := field.Find(e.raw.Raw(), path); sure {
			return held
		}
	}
	return e.Fields().Holds(path)
}

// IsStatus reports whether the entry records writes to status.
func (e *Entry) IsStatus() bool { return e.status }

// SameFields reports whether two entries list their fields identically.
func (e *Entry) SameFields(other *Entry) bool { return bytes.Equal(e.raw.Raw(), other.raw.Raw()) }

// Counterpart returns this object's version of an entry from another version, or nil. A scale that
// changes nothing can leave a manager two entries, of which the next write keeps the last.
func (o *Object) Counterpart(of *Entry) *Entry {
	for _, entry := range slices.Backward(o.Managed) {
		if entry.Manager == of.Manager && entry.Operation == of.Operation && entry.Subresource == of.Subresource {
			return entry
		}
	}
	return nil
}

// HeldBy reports whether a manager that match accepts holds the field or anything below it.
func (o *Object) HeldBy(path field.Path, match func(manager string) bool) bool {
	return slices.ContainsFunc(o.Managed, func(entry *Entry) bool {
		return match(entry.Manager) && !entry.IsStatus() && entry.holds(path)
	})
}

// Holders names the managers that hold the field or anything below it.
func (o *Object) Holders(path field.Path) []string {
	var holders []string
	for _, entry := range o.Managed {
		if !entry.IsStatus() && entry.holds(path) {
			holders = append(holders, entry.Manager)
		}
	}
	return holders
}

// LastWrite returns the latest time of the managers that match accepts and that hold the field or anything below it.
func (o *Object) LastWrite(path field.Path, match func(manager string) bool) time.Time {
	var latest time.Time
	for _, entry := range o.Managed {
		if !entry.IsStatus() && entry.Time.After(latest) && match(entry.Manager) && entry.holds(path) {
			latest = entry.Time
		}
	}
	return latest
}

// AnyManager accepts every manager.
func AnyManager(string) bool { return true }

// SetThroughStatus reports whether a write to /status gave a field its value.
func (o *Object) SetThroughStatus(path field.Path) bool {
	return slices.ContainsFunc(o.Managed, func(entry *Entry) bool { return entry.IsStatus() && entry.holds(path) })
}

// ParseManagedFields is for a caller that will ask about many fields. Each search reads the whole entry,
// so without it a write that adds thousands of env entries would outlast the webhook's timeout.
func (o *Object) ParseManagedFields() {
	for _, entry := range o.Managed {
		if !entry.IsStatus() {
			entry.Fields()
		}
	}
}

// SetByRollback reports whether a rollback gave a Deployment's annotation its value. The deployment
// controller copies annotations to a ReplicaSet and never removes them, and a rollback copies them back.
func (o *Object) SetByRollback(annotation field.Path) bool {
	return o.Ref.Kind == "Deployment" && slices.ContainsFunc(o.Managed, func(entry *Entry) bool {
		return entry.Operation == "Update" && rollsBack(entry.Manager) && entry.holds(annotation)
	})
}

// rollsBack knows kubectl rollout undo by its program's name, such as kubectl or kubectl.exe.
// The commands with which people annotate have names of their own, such as kubectl-patch.
func rollsBack(manager string) bool {
	isBareKubectl := strings.HasPrefix(manager, "kubectl") && !strings.HasPrefix(manager, "kubectl-")
	return isBareKubectl || manager == "kube-controller-manager"
}
