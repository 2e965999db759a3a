package webhooks

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/go-faster/jx"
	"gomodules.xyz/jsonpatch/v2"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/admission"
	"github.com/stsguard/stsguard/internal/finding"
)

const reviewKind, reviewVersion = "AdmissionReview", admissionv1.GroupName + "/v1"

// respond encodes the AdmissionReview that answers a request.
func respond(request *admission.Request, outcome admission.Outcome) []byte {
	const usualBytes = 256
	out := &jx.Encoder{}
	out.Grow(usualBytes + 2*len(outcome.Denial))
	out.ObjStart()
	writeText(out, "kind", reviewKind)
	writeText(out, "apiVersion", reviewVersion)
	out.Field("response", func(out *jx.Encoder) {
		out.ObjStart()
		writeText(out, "uid", request.UID)
		writeVerdict(out, outcome.Verdict)
		writeAuditAnnotations(out, outcome.Findings)
		writeWarnings(out, outcome)
		out.ObjEnd()
	})
	out.ObjEnd()
	return out.Bytes()
}

func writeVerdict(out *jx.Encoder, decided admission.Verdict) {
	out.FieldStart("allowed")
	out.Bool(decided.Denial == "")
	if decided.Denial != "" {
		// With 409 kubectl scale hangs. With 422 kubectl edit hides the message,
		// and some operators delete the set.
		out.FieldStart("status")
		out.ObjStart()
		writeText(out, "message", decided.Denial)
		writeText(out, "reason", string(metav1.StatusReasonForbidden))
		out.FieldStart("code")
		out.Int(http.StatusForbidden)
		out.ObjEnd()
	}
	if decided.Annotate != nil {
		patch, _ := json.Marshal([]jsonpatch.Operation{annotate(decided.Annotate)}) // strings always encode
		out.FieldStart("patch")
		out.Base64(patch)
		writeText(out, "patchType", string(admissionv1.PatchTypeJSONPatch))
	}
}

// writeAuditAnnotations keeps the last finding of each reason.
func writeAuditAnnotations(out *jx.Encoder, findings []finding.Finding) {
	if len(findings) == 0 {
		return
	}
	out.FieldStart("auditAnnotations")
	out.ObjStart()
	for i, found := range findings {
		if !slices.ContainsFunc(findings[i+1:], func(later finding.Finding) bool { return later.Reason == found.Reason }) {
			writeText(out, string(found.Reason), found.Detail())
		}
	}
	out.ObjEnd()
}

func writeWarnings(out *jx.Encoder, outcome admission.Outcome) {
	warnings := slices.Clip(outcome.Notices)
	for _, found := range outcome.Findings {
		if !found.Reason.Denies() {
			warnings = append(warnings, found.Message)
		}
	}
	if len(warnings) == 0 {
		return
	}
	out.FieldStart("warnings")
	out.ArrStart()
	for _, warning := range warnings {
		out.Str(warning)
	}
	out.ArrEnd()
}

func writeText(out *jx.Encoder, name, text string) {
	out.FieldStart(name)
	out.Str(text)
}

func annotate(annotation *admission.Annotation) jsonpatch.Operation {
	const annotations = "/metadata/annotations"
	path := annotations + "/" + strings.ReplaceAll(annotation.Key, "/", "~1")
	switch {
	case annotation.Value == "":
		return jsonpatch.NewOperation("remove", path, nil)
	case annotation.First:
		return jsonpatch.NewOperation("add", annotations, map[string]string{annotation.Key: annotation.Value})
	}
	return jsonpatch.NewOperation("add", path, annotation.Value)
}
