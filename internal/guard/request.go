package guard

import (
	"errors"
	"fmt"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stsguard/stsguard/internal/field"
	"github.com/stsguard/stsguard/internal/object"
	"github.com/stsguard/stsguard/internal/writer"
)

// Request is an admission request whose objects are mostly unopened JSON.
type Request struct {
	UID               string
	Resource          schema.GroupResource
	SubResource       string
	Namespace, Name   string
	Operation         admissionv1.Operation
	User              authenticationv1.UserInfo
	FieldManager      string
	DryRun            bool
	Object, OldObject *field.Node
	// Subject is the object that findings are about, once it has been read.
	Subject object.Ref
}

// isUpdate leaves out the control plane, whose writes are never judged.
func (r *Request) isUpdate() bool {
	return r.Operation == admissionv1.Update && !writer.IsControlPlane(r.User.Username)
}

func (r *Request) onSets() bool {
	return r.Resource == schema.GroupResource{Group: "apps", Resource: "statefulsets"}
}

func (r *Request) isSet() bool   { return r.onSets() && r.SubResource == "" }
func (r *Request) isScale() bool { return r.onSets() && r.SubResource == "scale" }

func (r *Request) isConfiguration() bool {
	return r.Resource.Group == "" && (r.Resource.Resource == "secrets" || r.Resource.Resource == "configmaps")
}

func (r *Request) write() (*object.Write, error) {
	old, err := object.From(r.OldObject)
	if err != nil {
		return nil, fmt.Errorf("oldObject: %w", err)
	}
	if r.Subject = old.Ref; r.onSets() {
		r.Subject.APIVersion, r.Subject.Kind = "apps/v1", "StatefulSet" // a Scale has its set's name and UID
	}
	updated, err := object.From(r.Object)
	if err != nil {
		return nil, fmt.Errorf("object: %w", err)
	}
	if r.User.Username == "" {
		return nil, errors.New("the request names no user")
	}
	write := &object.Write{Old: old, New: updated, User: r.User, FieldManager: r.FieldManager, DryRun: r.DryRun}
	write.Changes = field.Diff(old.Node, updated.Node)
	return write, write.Err()
}
