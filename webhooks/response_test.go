package webhooks

import (
	"testing"

	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/stsguard/stsguard/internal/admission"
	"github.com/stsguard/stsguard/internal/finding"
)

func TestAnAnswerIsWrittenAsKubernetesReadsIt(t *testing.T) {
	const message = "a \"quoted\" \\ <é>\nline"
	outcome := admission.Outcome{Notices: []string{"notice"}, Verdict: admission.Verdict{
		Denial: message, Annotate: &admission.Annotation{Key: "a/b"},
		Findings: []finding.Finding{finding.New(finding.EditDenied, "denied"), finding.New(finding.SpecDrift, "first"), finding.New(finding.SpecDrift, "second")},
	}}
	var review admissionv1.AdmissionReview
	// The strict reader also refuses a key that is given twice.
	require.NoError(t, yaml.UnmarshalStrict(respond(&admission.Request{UID: "7"}, outcome), &review))
	require.Equal(t, metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"}, review.TypeMeta)
	require.Equal(t, &admissionv1.AdmissionResponse{
		UID: "7", Result: &metav1.Status{Code: 403, Reason: "Forbidden", Message: message},
		Patch: []byte(`[{"op":"remove","path":"/metadata/annotations/a~1b"}]`), PatchType: new(admissionv1.PatchTypeJSONPatch),
		AuditAnnotations: map[string]string{"EditDenied": "denied", "SpecDrift": "second"}, Warnings: []string{"notice", "first", "second"},
	}, review.Response)
}
