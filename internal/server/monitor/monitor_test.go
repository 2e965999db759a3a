package monitor

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/rules/finding"
	"github.com/stsguard/stsguard/internal/rules/owner"
	"github.com/stsguard/stsguard/internal/rules/policy"
	"github.com/stsguard/stsguard/internal/rules/profile"
	"github.com/stsguard/stsguard/internal/rules/rollout"
	"github.com/stsguard/stsguard/internal/rules/verdict"
	"github.com/stsguard/stsguard/test/apistub"
)

// oneSet is a cluster with one held set, in a namespace that the webhook covers or not.
type oneSet struct {
	verdict.Summary
	covered labels.Selector
	owner   owner.Snapshot
}

func (c oneSet) WatchedOwner(context.Context, *profile.Owner) (owner.Snapshot, bool) {
	return c.owner, c.owner.Presence == owner.Present
}

func (c oneSet) Sets() ([]*verdict.Summary, bool)                { return []*verdict.Summary{&c.Summary}, true }
func (c oneSet) Covered(context.Context, string) labels.Selector { return c.covered }
func (oneSet) Namespace(context.Context, string) (policy.Namespace, error) {
	return policy.Namespace{}, nil
}
func (oneSet) EventSubject(context.Context, *profile.Owner) object.Ref { return object.Ref{} }

func TestAStallsEventOutlivesItsHour(t *testing.T) {
	for name, row := range map[string]struct {
		config    string
		partition int
		covered   labels.Selector
		events    int
	}{
		"held":                      {"", 3, labels.Everything(), 5},
		"partly held":               {"", 2, labels.Everything(), 5},
		"partly held, and accepted": {"monitor: {partlyHeld: false}", 2, labels.Everything(), 0},
		"left out":                  {"", 3, labels.Nothing(), 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			settings, err := config.Read(strings.NewReader(row.config))
			require.NoError(t, err)
			var written []string
			held := &Monitor{
				Config: settings, Registry: prometheus.NewRegistry(), Report: func(finding.Finding, ...zap.Field) {},
				Cluster: oneSet{covered: row.covered, Summary: verdict.Summary{
					Plan:   rollout.Plan{Replicas: 3, Partition: row.partition, Strategy: appsv1.RollingUpdateStatefulSetStrategyType},
					Status: rollout.Status{Pods: 3, Ready: 3, Updated: 3 - row.partition, CurrentRevision: "a", UpdateRevision: "b"},
				}},
				WriteEvent: func(_ context.Context, _ object.Ref, _ finding.Finding, identity string) error {
					require.NotContains(t, written, identity)
					written = append(written, identity)
					return nil
				},
			}
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Hour+time.Minute)
			defer cancel()
			held.Run(ctx)
			require.Len(t, written, row.events, name)
		})
	}
}

func parse(t *testing.T, document string) *object.Object {
	t.Helper()
	parsed, err := object.Parse([]byte(document))
	require.NoError(t, err)
	return parsed
}

func TestWhatLastsIsReported(t *testing.T) {
	const (
		asksForMore = `spec: {image: "example/db:2"}`
		newPodFails = "status: {readyReplicas: 0, updateRevision: b}"
	)
	for name, row := range map[string]struct {
		owner, set string
		expected   []finding.Reason
	}{
		"a healthy owner":            {"", "", nil},
		"a pending owner":            {asksForMore, "", []finding.Reason{finding.OwnerNotApplied}},
		"a failing owner":            {"status: {phase: Failed}", "", []finding.Reason{finding.OwnerNotApplied}},
		"a guess":                    {`{spec: {replicas: null, size: 20}, status: {phase: Progressing}}`, "", nil},
		"a paused owner":             {`{spec: {paused: true, image: "example/db:2"}, status: {phase: Failed}}`, newPodFails, nil},
		"a new pod that fails":       {"", newPodFails, []finding.Reason{finding.RolloutStuck}},
		"a pod that is never made":   {"", "status: {replicas: 0, readyReplicas: 0, updatedReplicas: 0}", []finding.Reason{finding.RolloutStuck}},
		"an unready pod, no rollout": {"", "status: {readyReplicas: 0}", nil},
	} {
		synctest.Test(t, func(t *testing.T) {
			settings, err := config.Read(strings.NewReader("operators: [{owner: Store.example.com, pause: [{field: spec.paused}]}]"))
			require.NoError(t, err)
			set := verdict.Summarise(parse(t, apistub.Set("db", apistub.OwnedBy("Store", "db"), row.set)), settings.Catalog)
			var reported []finding.Reason
			watcher := &Monitor{
				Config: settings, Registry: prometheus.NewRegistry(),
				Cluster:    oneSet{set, labels.Everything(), owner.Read(parse(t, apistub.Owner("Store", "db", row.owner)), set.Owner.Profile)},
				Report:     func(found finding.Finding, _ ...zap.Field) { reported = append(reported, found.Reason) },
				WriteEvent: func(context.Context, object.Ref, finding.Finding, string) error { return nil },
			}
			go watcher.Run(t.Context())
			time.Sleep(9 * time.Minute)
			synctest.Wait()
			require.Empty(t, reported, name)
			time.Sleep(time.Hour)
			synctest.Wait()
			require.Equal(t, row.expected, reported, name)
		})
	}
}
