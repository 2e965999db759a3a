//go:build recorded

package e2e

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/test/harness"
)

// These tests read real operators' traffic, which is not part of the
// repository, from the directory that STSGUARD_RECORDINGS names.

func TestRecordedTraffic(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(os.Getenv("STSGUARD_RECORDINGS"), "*.jsonl"))
	require.NoError(t, err)
	require.NotEmpty(t, files, "STSGUARD_RECORDINGS has no .jsonl file")
	for _, mode := range []string{"enforce", "annotate"} {
		t.Run(mode, func(t *testing.T) {
			own := siteToBreak(t, "")
			require.NoError(t, own.AddKinds(harness.KindOf(nebulaKind), harness.KindOf("EMQX.apps.emqx.io")))
			// The recordings have no owners, and one that is missing gets no patch.
			own.guard(t, "{rbac: {readOwners: false}, mode: "+mode+"}")
			for _, file := range files {
				t.Run(filepath.Base(file), func(t *testing.T) { own.space(t, "default", "").replay(file, mode == "enforce") })
			}
		})
	}
}

func (s *space) replay(file string, enforcing bool) {
	t := s.t
	calls, err := harness.ReadRecording(file)
	require.NoError(t, err)
	require.NoError(t, s.Grant(calls[0].Request.UserInfo.Username,
		harness.Rule("apps.nebula-graph.io,apps.emqx.io", "nebulaclusters,nebulaclusters/status,emqxes,emqxes/status", "update")))
	uid := s.createForScale(calls[0].Request)
	client, checked := harness.WebhookClient(s.certificateSecret()["ca.crt"]), 0
	for _, call := range calls {
		route := map[string]string{"mutating": "/mutate", "validating": "/validate"}[call.Phase]
		review := call.Review
		if call.Request.SubResource == "scale" {
			recordedUID := field.NewNode(call.Request.Object.Raw).Get("metadata", "uid").Text()
			review = bytes.ReplaceAll(review, []byte(recordedUID), []byte(uid))
		}
		response, err := harness.Post(client, "https://"+s.replica.Address+route, review)
		require.NoError(t, err)
		require.NotContains(t, response.AuditAnnotations, "FailedOpen")
		switch {
		case object.IsServiceAccount(call.Request.UserInfo.Username):
			require.True(t, response.Allowed, call.Step)
			require.Empty(t, response.Patch, call.Step)
			for reason := range response.AuditAnnotations {
				require.Contains(t, []string{"RolloutHeld", "ConflictStatusOnly"}, reason, call.Step)
			}
		case route == "/validate":
			protected := call.Step == "kubectl set resources" || call.Step == "kubectl scale"
			require.Equal(t, enforcing && protected, !response.Allowed, call.Step)
			if !response.Allowed {
				require.Contains(t, response.Result.Message, "kubectl patch")
			}
			checked++
		case call.Step == "kubectl set resources":
			require.Equal(t, !enforcing && strings.Contains(file, "emqx"), response.Patch != nil)
		}
	}
	require.Equal(t, 4, checked)
}

// createForScale stores the recorded set, which the guard reads to judge a scale, and returns its new uid.
func (s *space) createForScale(create *admissionv1.AdmissionRequest) string {
	var set appsv1.StatefulSet
	require.NoError(s.t, json.Unmarshal(create.Object.Raw, &set))
	// The garbage collector leaves it alone, as the recorded owner's version is not served.
	set.Spec.Replicas, set.ManagedFields = new(int32(0)), nil
	created, err := s.sets(s.Admin).Create(s.t.Context(), &set, metav1.CreateOptions{})
	require.NoError(s.t, err)
	return string(created.UID)
}

func TestRecordedIncident(t *testing.T) {
	inParallel(t, "").dev(`KUBECONFIG=/dev/null stsguard explain -f "$STSGUARD_RECORDINGS/nebula-incident.yaml" --exit-code`).exits(1).says(
		"limits.cpu: Apache-HttpClient holds it at 2 where the operator declared 1",
		"reaches 0 of 3 pods: partition 3",
		"the NebulaCluster's spec.storaged.resources")
}
