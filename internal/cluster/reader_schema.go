package cluster

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// IsPruned reports whether the API server drops a field of a custom resource, as the kind's schema does not have it.
// It is false where the schema cannot be read.
func (r *Reader) IsPruned(ctx context.Context, ref object.Ref, path field.Path) bool {
	at := r.schemaOf(ctx, schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind))
	for i := range path {
		name := path.Name(i)
		switch next := cmp.Or(at.Get("properties", name), at.Get("additionalProperties")); {
		case name == "":
			at = at.Get("items")
		case next != nil:
			at = next
		default:
			return at.Get("properties") != nil && at.Get("x-kubernetes-preserve-unknown-fields").Text() != "true"
		}
	}
	return false
}

func (r *Reader) schemaOf(ctx context.Context, kind schema.GroupVersionKind) *field.Node {
	raw := r.schemas.Get(kind.GroupVersion(), func() []byte {
		request := r.Client.Discovery().RESTClient().Get().AbsPath("/openapi/v3/apis", kind.Group, kind.Version)
		request.SetHeader("Accept", "application/json")
		raw, _ := readJSON(ctx, request) // without it, nothing counts as pruned
		return raw
	})
	for _, candidate := range field.NewNode(raw).Get("components", "schemas").Members {
		for _, served := range candidate.Get("x-kubernetes-group-version-kind").Items {
			if served.Get("kind").Text() == kind.Kind && served.Get("group").Text() == kind.Group {
				return candidate
			}
		}
	}
	return nil
}
