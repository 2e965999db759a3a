package e2e

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/test/harness"
)

func TestEveryDashboardQueryHasAnAnswerFromARealPrometheus(t *testing.T) {
	own := ownSite(t)
	own.guard(t, "{mode: warn, rolloutChecks: {settle: 0s}, config: {monitor: {heldAfter: 1s}}, "+readsStores+"}")
	query, err := own.StartPrometheus(own.replica)
	require.NoError(t, err)
	s := own.space(t, "", "").withSet(unknownKind, replicas(1), partition(1))
	s.dev(setImage + " --dry-run=server").warns("enforce would deny")
	s.dev(setImage).warns("enforce would deny")
	require.InDelta(t, 1, own.replica.Metric("stsguard_foreign_edits_total", `{owner_kind="Store",result="warned",set_namespace="`+s.name+`"}`), 0)

	own.space(t, "", "").withStuckRollout()
	landing := own.space(t, "", "").withSet(unknownKind, replicas(1))
	landing.awaitCheck("db.store.example.com", "Complete")
	eventually(t, "a scrape before the first change", func() bool {
		answer, _ := query("stsguard_change_landing_seconds_count")
		return len(answer) > 0
	})
	landing.apart().patchOwner(unknownKind, `{"spec":{"image":"example/db:2"}}`).operatorSets(`"image":"example/db:2"`)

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
	expected := map[string]model.Metric{
		"What enforce would have denied in the last 7 days": {"cluster": "test", "owner_kind": "Store", "set_namespace": model.LabelValue(s.name)},
		"Workloads with a hand edit":                        {"cluster": "test", "owner_kind": "Store", "set_namespace": model.LabelValue(s.name), "set_name": "db"},
		"Owners that are not ready": {
			"cluster": "test", "owner_kind": "Store", "owner_namespace": model.LabelValue(s.name), "owner_name": "db", "reason": "PartitionHolds",
		},
	}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			inCluster := func(name string) (model.Vector, error) {
				return query(strings.NewReplacer("$__rate_interval", "1m", "$cluster", name).Replace(target.Expr))
			}
			require.NoError(t, harness.Eventually(func() error {
				s.dev("kubectl set env statefulset db DEBUG=1 --dry-run=server").succeeds() // rates need calls
				answer, err := inCluster("test")
				if err == nil && !slices.ContainsFunc(answer, func(sample *model.Sample) bool {
					labels, isKnown := expected[panel.Title]
					return !math.IsNaN(float64(sample.Value)) && (!isKnown || sample.Metric.Equal(labels) && sample.Value == 1)
				}) {
					err = fmt.Errorf("the answer is %v", answer)
				}
				return err
			}), panel.Title)
			elsewhere, err := inCluster("other")
			require.NoError(t, err)
			require.Empty(t, elsewhere, panel.Title)
		}
		delete(expected, panel.Title)
	}
	require.Empty(t, expected)
}
