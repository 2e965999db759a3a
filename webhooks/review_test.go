package webhooks

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

func TestAReviewIsReadAsKubernetesWritesIt(t *testing.T) {
	user := authenticationv1.UserInfo{Username: `dev "<é>"`, UID: "7", Groups: []string{"a", "b"}, Extra: map[string]authenticationv1.ExtraValue{"k": {"v"}}}
	for _, row := range []struct {
		options     runtime.Object
		manager     string
		propagation metav1.DeletionPropagation
	}{
		{options: nil},
		{options: &metav1.UpdateOptions{FieldManager: "helm", DryRun: []string{"All"}}, manager: "helm"},
		{options: &metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationForeground), OrphanDependents: new(false)}, propagation: "Foreground"},
		{options: &metav1.DeleteOptions{OrphanDependents: new(true)}, propagation: "Orphan"},
	} {
		body, err := json.Marshal(admissionv1.AdmissionReview{
			TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"},
			Request: &admissionv1.AdmissionRequest{
				UID: "1", UserInfo: user, DryRun: new(true), Options: runtime.RawExtension{Object: row.options},
				Resource: metav1.GroupVersionResource{Group: "apps", Version: "v1", Resource: "statefulsets"},
			},
		})
		require.NoError(t, err)
		request, err := decodeReview(body)
		require.NoError(t, err)
		require.Equal(t, user, request.User)
		require.Equal(t, "statefulsets.apps", request.Resource.String())
		require.True(t, request.DryRun)
		require.Equal(t, row.manager, request.FieldManager)
		require.Equal(t, row.propagation, request.Propagation)
	}
}
