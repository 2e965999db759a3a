package admission

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/ownership"
)

// Request is an admission request whose objects are mostly unopened JSON.
type Request struct {
	object.Sender
	UID             string
	Resource        schema.GroupResource
	SubResource     string
	Namespace, Name string
	Operation       admissionv1.Operation
	// Propagation is a delete's policy.
	Propagation       metav1.DeletionPropagation
	Object, OldObject *field.Node
}

// is leaves out the control plane, whose writes are never judged.
func (r *Request) is(operation admissionv1.Operation) bool {
	return r.Operation == operation && !ownership.IsControlPlane(r.User.Username)
}

func (r *Request) onSets() bool {
	return r.Resource == schema.GroupResource{Group: "apps", Resource: "statefulsets"}
}

func (r *Request) isSet() bool   { return r.onSets() && r.SubResource == "" }
func (r *Request) isScale() bool { return r.onSets() && r.SubResource == "scale" }

// isOwner is true of any custom resource, as the chart sends only the kinds that own sets.
func (r *Request) isOwner() bool {
	return strings.Contains(r.Resource.Group, ".") && r.SubResource == ""
}

func (r *Request) isNamespace() bool {
	return r.Resource == schema.GroupResource{Resource: "namespaces"}
}

func (r *Request) isWrite() bool { return r.is(admissionv1.Update) || r.is(admissionv1.Create) }

func (r *Request) isConfiguration() bool {
	return r.Resource.Group == "" && (r.Resource.Resource == "secrets" || r.Resource.Resource == "configmaps")
}

// Subject names the object that findings are about. It has no name where the request has no object.
func (r *Request) Subject() object.Ref {
	subject := object.RefOf(cmp.Or(r.OldObject, r.Object))
	switch {
	case r.isNamespace():
		subject.Namespace = subject.Name // its Events belong with those on what it holds
	case r.onSets():
		return subject.AsSet()
	}
	return subject
}

// opened is a request whose objects have their metadata read. A delete has no updated object, and a create an empty old one.
type opened struct {
	*Request
	old, updated *object.Object
}

func (r *Request) open() (o opened, err error) {
	o.Request = r
	stored := r.OldObject
	if r.Operation == admissionv1.Create {
		stored = field.NewNode([]byte(`{"metadata":{}}`))
	}
	o.old, err = object.From(stored)
	if err != nil {
		return o, fmt.Errorf("oldObject: %w", err)
	}
	if r.Operation != admissionv1.Delete {
		o.updated, err = object.From(r.Object)
		if err != nil {
			return o, fmt.Errorf("object: %w", err)
		}
	}
	// The API server stores no such reference. A made-up review could learn of an owner through it.
	if slices.ContainsFunc(o.old.References(), func(reference object.Reference) bool { return reference.UID == "" }) {
		return o, errors.New("an ownerReference has no uid")
	}
	if r.User.Username == "" {
		return o, errors.New("the request names no user")
	}
	return o, nil
}

func (o opened) write() *object.Write { return object.NewWrite(o.Sender, o.old, o.updated) }

func (o opened) isStale() bool { return IsStale(o.old, o.updated) }

func (o opened) inquiry(question Case) inquiry {
	return inquiry{Case: question, user: o.User, namespace: cmp.Or(o.updated, o.old).Ref.Namespace}
}

// err reports the first problem met while reading either object.
func (o opened) err() error {
	if o.updated == nil {
		return o.old.Err()
	}
	return cmp.Or(o.old.Err(), o.updated.Err())
}
