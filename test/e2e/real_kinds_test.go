//go:build recorded

package e2e

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stsguard/stsguard/test/harness"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/test/apistub"
)

func TestRealWritesToDeploymentsAndDaemonSets(t *testing.T) {
	own := siteWithRealCRDs(t, "workloads")
	own.guard(t, "config: {"+allKinds+"}")

	for _, file := range realFiles(t, "workloads/*-writes.jsonl.gz") {
		plain := filepath.Join(t.TempDir(), "writes.jsonl")
		own.system(t).admin(`gunzip -c "$1" > "$2"`, file, plain).succeeds()
		calls, err := harness.ReadRecording(plain)
		require.NoError(t, err)
		own.system(t).replayWrites(calls)
	}
}

func (s *space) replayWrites(calls []harness.Recorded) {
	t := s.t
	firstRaw := calls[slices.IndexFunc(calls, func(call harness.Recorded) bool { return call.Request.SubResource == "" })].Request.OldObject.Raw
	first, err := object.Parse(firstRaw)
	require.NoError(t, err)
	require.NoError(t, client.IgnoreAlreadyExists(s.Namespace(first.Ref.Namespace, nil)))
	// A scale shows no owner, so the workload must be stored.
	stored := s.admin(`command kubectl create -o 'jsonpath={.metadata.uid}' --field-manager="$2" -f - <<<"$1"`,
		apistub.With(string(firstRaw), "metadata: {resourceVersion: null, uid: null, managedFields: null}"), first.Holders(object.Template())[0]).succeeds().Stdout
	owner := first.Controller().GroupKind()
	for _, call := range calls {
		if user := call.Request.UserInfo.Username; strings.Contains(user, "operator") {
			plural := strings.ToLower(owner.Kind) + "s"
			require.NoError(t, s.Grant(user, harness.Rule(owner.Group, plural+","+plural+"/status", "update")))
			break
		}
	}

	webhook, denied := harness.WebhookClient(s.certificateSecret()["ca.crt"]), 0
	for _, call := range calls {
		review := call.Review
		if call.Request.SubResource == "scale" {
			review = bytes.ReplaceAll(review, []byte(first.Ref.UID), []byte(stored))
		}
		response, err := harness.Post(webhook, "https://"+s.replica.Address+"/validate", review)
		require.NoError(t, err)
		require.NotContains(t, response.AuditAnnotations, "FailedOpen", call.Step)
		switch {
		case object.IsServiceAccount(call.Request.UserInfo.Username):
			assert.True(t, response.Allowed, call.Step)
			assert.Empty(t, response.Patch, call.Step)
			assert.NotContains(t, response.AuditAnnotations, "WriterUnverified", call.Step)
		case regexp.MustCompile(`set image|set resources|scale`).MatchString(call.Step):
			assert.False(t, response.Allowed, call.Step)
			denied++
		case regexp.MustCompile(`restart|annotate`).MatchString(call.Step):
			assert.True(t, response.Allowed, call.Step)
		}
	}
	require.GreaterOrEqual(t, denied, 2)
}
