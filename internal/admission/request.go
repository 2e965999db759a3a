package admission

import (
	"cmp"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
)

// Request is an admission request whose objects are mostly unparsed JSON.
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

func (r *Request) isWrite() bool { return r.is(admissionv1.Update) || r.is(admissionv1.Create) }

// kind is nil unless the request is about a workload.
func (r *Request) kind() *workload.Kind { return workload.KindOfResource(r.Resource) }

func (r *Request) isWorkload() bool { return r.kind() != nil && r.SubResource == "" }
func (r *Request) isScale() bool    { return r.kind() != nil && r.SubResource == "scale" }

// Any custom resource counts as an owner, as the chart sends only the kinds that own workloads.
func (r *Request) isCustom() bool     { return strings.Contains(r.Resource.Group, ".") }
func (r *Request) isOwner() bool      { return r.isCustom() && r.SubResource == "" }
func (r *Request) isOwnerScale() bool { return r.isCustom() && r.SubResource == "scale" }

func (r *Request) isCore(resource string) bool {
	return r.Resource == schema.GroupResource{Resource: resource}
}

func (r *Request) isNamespace() bool         { return r.isCore("namespaces") }
func (r *Request) isSecretOrConfigMap() bool { return r.isCore("secrets") || r.isCore("configmaps") }

// Subject names the object that findings are about. It has no name where the request has no object.
func (r *Request) Subject() object.Ref {
	subject := object.RefOf(cmp.Or(r.OldObject, r.Object))
	switch {
	case r.isNamespace():
		subject.Namespace = subject.Name // so that kubectl get events -n NAME lists the namespace's own Events
	case r.kind() != nil:
		return r.kind().Ref(subject)
	}
	return subject
}
