//go:build recorded

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/test/harness"
)

// realFiles lists files of the real data, which is not part of the repository.
func realFiles(t *testing.T, pattern string) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(os.Getenv("STSGUARD_REAL_DATA"), pattern))
	require.NoError(t, err)
	require.NotEmpty(t, files, "STSGUARD_REAL_DATA has no %s", pattern)
	return files
}

func TestRealWritesAreNeitherDeniedNorAlteredNorDoubted(t *testing.T) {
	own := siteToBreak(t, "")
	require.NoError(t, own.AddKinds(harness.KindOf("EMQX.apps.emqx.io"), harness.KindOf("RabbitmqCluster.rabbitmq.com"), harness.KindOf(zalandoKind)))
	var calls []harness.Recorded
	users := map[string]bool{}
	for _, file := range realFiles(t, "live/*-writes.jsonl.gz") {
		recorded, err := harness.ReadRecording(file)
		require.NoError(t, err)
		calls = append(calls, recorded...)
	}
	for _, call := range calls {
		users[call.Request.UserInfo.Username] = true
		require.NoError(t, own.Namespace(call.Request.Namespace, nil))
	}
	for user := range users {
		require.NoError(t, own.Grant(user, harness.Rule("apps.emqx.io,rabbitmq.com,acid.zalan.do",
			"emqxes,emqxes/status,rabbitmqclusters,rabbitmqclusters/status,postgresqls,postgresqls/status", "update")))
	}

	own.guard(t, "")
	for _, mode := range []config.Mode{config.Enforce, config.Annotate, config.Warn, config.Off} {
		require.NoError(t, own.addon.Upgrade(fmt.Sprintf("{mode: %q, config: {deletion: deny}}", mode)))
		own.replaceGuard(t)
		client := harness.WebhookClient(own.system(t).certificateSecret()["ca.crt"])
		for _, call := range calls {
			for _, route := range []string{"/mutate", "/validate"} {
				response, err := harness.Post(client, "https://"+own.replica.Address+route, call.Review)
				require.NoError(t, err)
				require.True(t, response.Allowed, call.Step)
				require.Empty(t, response.Patch, call.Step)
				// The recordings have the operator undo hand edits, and the replay packs them into a moment.
				delete(response.AuditAnnotations, "TugOfWar")
				require.Empty(t, response.AuditAnnotations, call.Step)
			}
		}
		require.Equal(t, mode != config.Off, own.replica.Metric("stsguard_requests_total", `writer="operator"`) > 0)
		require.Zero(t, own.replica.Metric("stsguard_requests_total", `writer="unverified"`)+own.replica.Metric("stsguard_requests_total", `writer="foreign"`))
	}
	t.Logf("replayed %d writes", len(calls))
}
