package e2e

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/test/harness"
)

func TestEveryDashboardQueryHasAnAnswerFromARealPrometheus(t *testing.T) {
	own := ownSite(t)
	own.guard(t, "{mode: warn, config: {monitor: {heldAfter: 1s}}, "+readsStores+"}")
	query, err := own.StartPrometheus(own.replica)
	require.NoError(t, err)
	s := own.space(t, "", "").withSet(unknownKind, replicas(1), partition(1))
	s.dev(setImage + " --dry-run=server").warns("enforce would deny")
	s.dev(setImage).warns("enforce would deny")
	require.InDelta(t, 1, own.replica.Metric("stsguard_foreign_edits_total", `{owner_kind="Store",result="warned",set_namespace="`+s.name+`"}`), 0)

	own.space(t, "", "").withStuckRollout()

	content, err := os.ReadFile(filepath.Join(harness.Root(), "deploy/chart/files/dashboard.json"))
	require.NoError(t, err)
	var dashboard struct {
		Panels []struct {
			Title   string
			Targets []struct{ Expr string }
		}
	}
	require.NoError(t, json.Unmarshal(content, &dashboard))
	require.NotEmpty(t, dashboard.Panels)
	for _, panel := range dashboard.Panels {
		var answer model.Vector
		require.NoError(t, harness.Eventually(func() (err error) {
			s.dev("kubectl set env statefulset db DEBUG=1 --dry-run=server").succeeds() // rates need calls
			answer, err = query(strings.ReplaceAll(panel.Targets[0].Expr, "$__rate_interval", "1m"))
			if err == nil && len(answer) == 0 {
				err = errors.New("no series")
			}
			return err
		}), panel.Title)
		if strings.Contains(panel.Title, "would have denied") {
			require.Len(t, answer, 1)
			require.Equal(t, model.Metric{"cluster": "test", "owner_kind": "Store", "set_namespace": model.LabelValue(s.name)}, answer[0].Metric)
			require.EqualValues(t, 1, answer[0].Value, "the one edit was missed")
		}
	}
}
