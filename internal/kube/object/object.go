// Package object reads the parts of a raw Kubernetes object that the guard needs.
package object

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-faster/jx"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stsguard/stsguard/internal/kube/field"
)

// Ref names an object.
type Ref struct {
	APIVersion string `json:"apiVersion,omitempty"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	UID        string `json:"uid,omitempty"`
}

// GroupKind returns the reference's kind and API group.
func (r Ref) GroupKind() schema.GroupKind {
	return schema.FromAPIVersionAndKind(r.APIVersion, r.Kind).GroupKind()
}

// Key is the same for all references to one object, whatever their API versions and UIDs.
func (r Ref) Key() string { return r.GroupKind().String() + "/" + r.Namespace + "/" + r.Name }

// builtInGroups are the groups below k8s.io that the API server or its usual extensions serve.
// Other groups below k8s.io, such as gateway.networking.k8s.io, have custom resources.
var builtInGroups = strings.Fields(`admissionregistration apiextensions apiregistration authentication authorization
	certificates coordination discovery events flowcontrol.apiserver internal.apiserver metrics networking node
	rbac.authorization resource scheduling storage storagemigration`)

// IsCustom reports whether the kind is a custom resource, going by its group.
func (r Ref) IsCustom() bool {
	group := r.GroupKind().Group
	name, isKubernetes := strings.CutSuffix(group, ".k8s.io")
	isBuiltIn := isKubernetes && slices.Contains(builtInGroups, name)
	return strings.Contains(group, ".") && !isBuiltIn
}

// SharesDomainWith is true of groups such as kafka.strimzi.io and core.strimzi.io, which are likely one operator's.
func (r Ref) SharesDomainWith(other Ref) bool {
	domain := func(ref Ref) string {
		labels := strings.Split(ref.GroupKind().Group, ".")
		return strings.Join(labels[max(len(labels)-2, 0):], ".")
	}
	return domain(r) == domain(other)
}

// MayHaveUIDOf is false of an earlier or a later object of the same name.
// The UID may be missing from a saved file, and always is from an owner that only labels name.
func (r Ref) MayHaveUIDOf(other Ref) bool {
	return r.UID == "" || other.UID == "" || r.UID == other.UID
}

// Object is one version of an object. It is not safe for concurrent use.
type Object struct {
	*field.Node
	Ref     Ref
	Managed []*Entry
}

// Parse reads an object. Most of it stays unread until it is asked for, so
// check Err before acting on what was read.
func Parse(raw []byte) (*Object, error) { return read(jx.DecodeBytes(raw)) }

func read(d *jx.Decoder) (*Object, error) {
	root, err := field.Read(d)
	if err != nil {
		return nil, cmp.Or(root.Err(), field.ErrInvalidJSON)
	}
	return From(root)
}

// From is Parse for JSON that has been read already.
func From(root *field.Node) (*Object, error) {
	metadata := root.Get("metadata")
	if !metadata.IsObject() {
		return nil, errors.New("the object has no metadata")
	}
	object := &Object{Node: root, Ref: RefOf(root)}
	for _, entry := range metadata.Get("managedFields").Items {
		if entry.IsObject() {
			object.Managed = append(object.Managed, newEntry(entry))
		}
	}
	return object, root.Err()
}

// Scratch returns the same object with nothing opened. What is read of an object stays in memory with it,
// at several times its size, so whoever keeps thousands reads each through a scratch copy.
func (o *Object) Scratch() *Object {
	raw, _ := o.MarshalJSON() // it never fails
	scratch := &Object{Node: field.NewNode(raw), Ref: o.Ref}
	for _, entry := range o.Managed {
		unparsed := *entry
		unparsed.raw = field.NewNode(entry.raw.Raw())
		unparsed.fields = nil
		scratch.Managed = append(scratch.Managed, &unparsed)
	}
	return scratch
}

// RefOf names an object, and reads no more of it.
func RefOf(root *field.Node) Ref {
	metadata := root.Get("metadata")
	return Ref{
		APIVersion: root.Get("apiVersion").Text(),
		Kind:       root.Get("kind").Text(),
		Namespace:  metadata.Get("namespace").Text(),
		Name:       metadata.Get("name").Text(),
		UID:        metadata.Get("uid").Text(),
	}
}

// Err reports the first problem met in any part that was read.
func (o *Object) Err() error {
	for _, entry := range o.Managed {
		if entry.err != nil {
			return entry.err
		}
	}
	return o.Node.Err()
}

// Label returns a label's value, or "".
func (o *Object) Label(key string) string { return o.Get("metadata", "labels", key).Text() }

// Labels returns all labels.
func (o *Object) Labels() labels.Set { return labelsIn(o.Get("metadata", "labels")) }

// Selector returns a label selector that matches at least what a workload's own does.
func (o *Object) Selector() string {
	return labelsIn(o.Get("spec", "selector", "matchLabels")).String()
}

// HasLabels reports whether the object has all of these labels.
func (o *Object) HasLabels(want map[string]string) bool {
	for key, value := range want {
		if o.Label(key) != value {
			return false
		}
	}
	return true
}

func labelsIn(node *field.Node) labels.Set {
	set := labels.Set{}
	for key, value := range node.Members {
		set[key] = value.Text()
	}
	return set
}

// Annotation returns an annotation's value, or "".
func (o *Object) Annotation(key string) string { return o.Get("metadata", "annotations", key).Text() }

// Generation returns metadata.generation, or 0 where the object has none.
func (o *Object) Generation() int64 { return o.Get("metadata", "generation").Int(0) }

// Version returns the resourceVersion as a number, or 0 where it is none.
func (o *Object) Version() uint64 {
	version, err := strconv.ParseUint(o.Get("metadata", "resourceVersion").Text(), 10, 64)
	if err != nil {
		return 0
	}
	return version
}

// Terminating reports whether the object is being deleted.
func (o *Object) Terminating() bool { return o.Get("metadata", "deletionTimestamp") != nil }

// Created returns metadata.creationTimestamp, or the zero time.
func (o *Object) Created() time.Time { return TimeIn(o.Get("metadata", "creationTimestamp")) }

// TimeIn reads a time, and gives the zero time for anything else.
func TimeIn(node *field.Node) time.Time {
	at, _ := parseTime(node.Text())
	return at
}

// parseTime allows for YAML libraries, which rewrite the T of a time as a space.
func parseTime(written string) (time.Time, error) {
	return time.Parse(time.RFC3339, strings.Replace(written, " ", "T", 1))
}

// Finalizers returns metadata.finalizers.
func (o *Object) Finalizers() []string {
	var finalizers []string
	for _, finalizer := range o.Get("metadata", "finalizers").Items {
		finalizers = append(finalizers, finalizer.Text())
	}
	return finalizers
}

// Reference is an ownerReference.
type Reference struct {
	Ref
	Controls bool
}

// Path returns where the reference stands in its object.
func (r Reference) Path() field.Path {
	return field.NewPath("metadata", "ownerReferences").Item("uid", r.UID)
}

// References returns the ownerReferences.
func (o *Object) References() []Reference {
	var references []Reference
	for _, ref := range o.Get("metadata", "ownerReferences").Items {
		references = append(references, Reference{Controls: ref.Get("controller").Text() == "true", Ref: Ref{
			APIVersion: ref.Get("apiVersion").Text(),
			Kind:       ref.Get("kind").Text(),
			Namespace:  o.Ref.Namespace,
			Name:       ref.Get("name").Text(),
			UID:        ref.Get("uid").Text(),
		}})
	}
	return references
}

// Controller returns the controller ownerReference, or the zero Ref.
func (o *Object) Controller() Ref {
	for _, reference := range o.References() {
		if reference.Controls {
			return reference.Ref
		}
	}
	return Ref{}
}
