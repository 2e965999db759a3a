package webhooks

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/stsguard/stsguard/internal/admission"
)

const reviewKind, reviewVersion = "AdmissionReview", admissionv1.GroupName + "/v1"

// respond encodes the AdmissionReview that answers a request.
func respond(request *admission.Request, outcome admission.Outcome) []byte {
	response := &admissionv1.AdmissionResponse{
		UID:      types.UID(request.UID),
		Allowed:  outcome.Denial == "",
		Warnings: slices.Clip(outcome.Notices),
	}
	if !response.Allowed {
		// With 409 kubectl scale hangs. With 422 kubectl edit hides the message,
		// and some operators delete the StatefulSet.
		response.Result = &metav1.Status{Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden}
		response.Result.Message = outcome.Denial
	}
	if outcome.Annotate != nil {
		response.Patch, _ = json.Marshal([]webhook.JSONPatchOp{annotate(outcome.Annotate)}) // strings always encode
		response.PatchType = new(admissionv1.PatchTypeJSONPatch)
	}

	response.AuditAnnotations = map[string]string{}
	for _, found := range outcome.Findings {
		response.AuditAnnotations[string(found.Reason)] = found.Detail()
		if !found.Reason.Denies() {
			response.Warnings = append(response.Warnings, found.Message)
		}
	}

	review := admissionv1.AdmissionReview{Response: response}
	review.Kind, review.APIVersion = reviewKind, reviewVersion
	encoded, _ := json.Marshal(review) // Kubernetes' types always encode
	return encoded
}

func annotate(annotation *admission.Annotation) webhook.JSONPatchOp {
	const annotations = "/metadata/annotations"
	path := annotations + "/" + strings.ReplaceAll(annotation.Key, "/", "~1")
	switch {
	case annotation.Value == "":
		return webhook.JSONPatchOp{Operation: "remove", Path: path}
	case annotation.First:
		all := map[string]string{annotation.Key: annotation.Value}
		return webhook.JSONPatchOp{Operation: "add", Path: annotations, Value: all}
	}
	return webhook.JSONPatchOp{Operation: "add", Path: path, Value: annotation.Value}
}
