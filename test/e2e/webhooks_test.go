package e2e

import (
	"context"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/stsguard/stsguard/test/harness"
)

func TestAnotherWebhooksChangesAreNotTheWriters(t *testing.T) {
	s := inParallel(t, "").withSet(unknownKind)
	s.addMutatingWebhook(func() admission.Response {
		return admission.Patched("",
			webhook.JSONPatchOp{Operation: "replace", Path: "/spec/template/spec/containers/0/image", Value: "mirror.example.com/db:1"},
			webhook.JSONPatchOp{Operation: "add", Path: "/spec/template/spec/containers/0/args", Value: []string{"--injected"}},
			webhook.JSONPatchOp{Operation: "remove", Path: "/spec/template/spec/containers/0/env/0"})
	})
	eventually(t, "the other webhook", func() bool {
		return strings.Contains(s.dev(`kubectl patch statefulset db -p '{"metadata":{"labels":{"a":"b"}}}' --dry-run=server -o yaml`).isSilent().Stdout, "mirror.example.com")
	})
	s.dev("kubectl set resources statefulset db --limits=cpu=2").isDenied("limits.cpu").omits(imagePath, "args", "ROLE")
	s.patch(s.Dev.Named("dashboard"), `{"metadata":{"labels":{"a":"b"}}}`).isSilent()
	require.Equal(t, "mirror.example.com/db:1", s.get().Spec.Template.Spec.Containers[0].Image)
}

func TestEditedManagedFieldsDoNotPassForAnotherWebhook(t *testing.T) {
	s := inParallel(t, "").withSet(unknownKind)
	s.patch(s.Dev.Named("decoy"), `{"metadata":{"labels":{"a":"b"}}}`).isSilent()
	time.Sleep(2 * time.Second) // room for a later time that still sorts first
	s.update(s.Dev.Named("script"), s.get(), func(set *appsv1.StatefulSet) {
		set.Spec.Template.Spec.Containers[0].Image = "example/db:2"
		for _, entry := range set.ManagedFields {
			if entry.Manager == "decoy" {
				entry.Time.Time = entry.Time.Add(time.Second)
			}
		}
	}).isDenied(imagePath)
}

// The two reasons why the transport is our own, and why reason codes are plain words.
func TestWhatTheAPIServerMakesOfAWebhooksAnswer(t *testing.T) {
	s := inParallel(t, "").withSet("")
	s.addMutatingWebhook(func() admission.Response { panic("boom") })
	eventually(t, "a panic to deny despite failurePolicy: Ignore", func() bool {
		return strings.Contains(s.patch(s.Dev, imagePatch).Output(), "denied the request: panic: boom")
	})

	audited := s.space(t, "", "").withSet("")
	audited.addMutatingWebhook(func() admission.Response {
		response := admission.Allowed("")
		response.AuditAnnotations = map[string]string{"plain": "kept", "a/b": "dropped", strings.Repeat("k", 64): "dropped"}
		return response
	})
	eventually(t, "the audit annotation", func() bool {
		audited.patch(s.Dev, imagePatch).succeeds()
		return strings.Contains(s.AuditLog(), `"injector.example.com/plain":"kept"`)
	})
	require.NotContains(t, s.AuditLog(), `"dropped"`)
}

func (s *space) addMutatingWebhook(answer func() admission.Response) {
	server := httptest.NewTLSServer(&admission.Webhook{Handler: admission.HandlerFunc(func(context.Context, admission.Request) admission.Response {
		return answer()
	})})
	s.t.Cleanup(server.Close)
	_, err := s.Admin.AdmissionregistrationV1().MutatingWebhookConfigurations().Create(s.t.Context(), &registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: s.name},
		Webhooks: []registrationv1.MutatingWebhook{{
			Name: "injector.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(registrationv1.SideEffectClassNone),
			FailurePolicy:     new(registrationv1.Ignore),
			ClientConfig:      registrationv1.WebhookClientConfig{URL: &server.URL, CABundle: harness.ServerCA(server)},
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.name}},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Update},
				Rule:       registrationv1.Rule{APIGroups: []string{"apps"}, APIVersions: []string{"v1"}, Resources: []string{"statefulsets"}},
			}},
		}},
	}, metav1.CreateOptions{})
	require.NoError(s.t, err)
}
