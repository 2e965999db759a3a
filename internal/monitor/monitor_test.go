package monitor

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/stsguard/stsguard/internal/admission"
	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/record"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
	"github.com/stsguard/stsguard/internal/workload"
	"github.com/stsguard/stsguard/test/apistub"
)

// oneSet is a cluster with one held set, in a namespace that the webhook covers or not.
type oneSet struct {
	admission.Summary
	covered labels.Selector
	owner   owner.Owner
	// isLost takes the watch of owners down.
	isLost *atomic.Bool
}

func (c oneSet) HasLostOwners(context.Context, *config.OwnerRef) bool {
	return c.isLost != nil && c.isLost.Load()
}

func (c oneSet) MayNotWatch(context.Context, *config.OwnerRef) bool {
	return c.owner.Presence == owner.Unread
}

func (oneSet) ReleaseOf(_ context.Context, _ object.Ref, origin owner.Origin) (object.Ref, bool) {
	return origin.Ref(), origin.Ref().Kind != ""
}

func (oneSet) JudgesOverridesOn(context.Context, *config.OwnerRef) (bool, error) { return true, nil }

func (oneSet) Revisions(context.Context, *workload.Workload) ([]workload.Revision, error) {
	return nil, nil
}

func (c oneSet) WatchedOwner(context.Context, *config.OwnerRef) (owner.Owner, bool) {
	if c.isLost != nil && c.isLost.Load() {
		return owner.Owner{}, false
	}
	return c.owner, c.owner.Presence == owner.Present
}

func (c oneSet) Owner(context.Context, *config.OwnerRef, time.Time) (owner.Owner, error) {
	return c.owner, nil
}

// records has the controller find the owner in this state.
func (c oneSet) records(state chain.State) func() ([]*record.Summary, bool) {
	return func() ([]*record.Summary, bool) {
		kept := &record.Summary{Owner: rolloutcheck.Version{Ref: c.owner.Ref}, Alarm: rolloutcheck.Alarm{State: string(state)}}
		if c.isLost != nil && c.isLost.Load() {
			return nil, false
		}
		return []*record.Summary{kept}, true
	}
}

func (c oneSet) Workloads() ([]*admission.Summary, bool) {
	return []*admission.Summary{&c.Summary}, true
}
func (c oneSet) Covered(context.Context) labels.Selector { return c.covered }
func (oneSet) Namespace(context.Context, string, time.Time) (config.Namespace, error) {
	return config.Namespace{}, nil
}
func (oneSet) EventSubject(_ context.Context, of *config.OwnerRef) object.Ref { return of.Ref }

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
			rollout := workload.Rollout{
				Plan:   workload.Plan{Replicas: 3, Partition: row.partition, Strategy: appsv1.RollingUpdateStatefulSetStrategyType},
				Status: workload.Status{Pods: 3, Ready: 3, Updated: 3 - row.partition, CurrentRevision: "a", UpdateRevision: "b"},
			}
			rollout.State = stateOf(rollout)
			held := &Monitor{
				Config: settings, Registry: prometheus.NewRegistry(), Report: func(finding.Finding, ...zap.Field) {},
				Cluster: oneSet{covered: row.covered, Summary: admission.Summary{Workload: &workload.Workload{Kind: workload.StatefulSet, Rollout: rollout}}},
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
	const newPodFails = "status: {readyReplicas: 0, updateRevision: b}"
	for name, row := range map[string]struct {
		owner, set string
		alarm      chain.State
		expected   []finding.Reason
	}{
		"a healthy owner":            {},
		"a pending owner":            {alarm: chain.Pending, expected: []finding.Reason{finding.OwnerNotApplied}},
		"a failing owner":            {alarm: chain.Failing, expected: []finding.Reason{finding.OwnerNotApplied}},
		"a paused owner":             {owner: "spec: {paused: true}", set: newPodFails},
		"a new pod that fails":       {set: newPodFails, expected: []finding.Reason{finding.RolloutStuck}},
		"a pod that is never made":   {set: "status: {replicas: 0, readyReplicas: 0, updatedReplicas: 0}", expected: []finding.Reason{finding.RolloutStuck}},
		"an unready pod, no rollout": {set: "status: {readyReplicas: 0}"},
	} {
		synctest.Test(t, func(t *testing.T) {
			settings, err := config.Read(strings.NewReader("operators: [{owner: Store.example.com, pause: [{field: spec.paused}]}]"))
			require.NoError(t, err)
			set := admission.Summarise(parse(t, apistub.Set("db", apistub.OwnedBy("Store", "db"), row.set)), settings.Catalog)
			started := time.Now()
			var reported []finding.Reason
			cluster := oneSet{set, labels.Everything(), owner.Read(parse(t, apistub.Owner("Store", "db", row.owner)), set.Owner.Profile), nil}
			watcher := &Monitor{
				Config: settings, Registry: prometheus.NewRegistry(), Cluster: cluster, Records: cluster.records(row.alarm),
				Report: func(found finding.Finding, _ ...zap.Field) {
					require.Greater(t, time.Since(started), 9*time.Minute, name)
					reported = append(reported, found.Reason)
				},
				WriteEvent: func(context.Context, object.Ref, finding.Finding, string) error { return nil },
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			watcher.Run(ctx)
			require.Equal(t, row.expected, reported, name)
		})
	}
}

func TestAnOverrideThatEndsWithItsEditIsReportedOnce(t *testing.T) {
	for name, row := range map[string]struct {
		lasts         time.Duration
		ownerAsks     string
		sawEdit       bool
		events, edits int
	}{
		"it runs out":              {lasts: time.Minute, events: 1, edits: 1},
		"it was removed at once":   {sawEdit: true, events: 1, edits: 1},
		"it still holds":           {lasts: 5 * time.Hour, sawEdit: true, edits: 1},
		"there never was one":      {edits: 1},
		"the owner has the change": {lasts: time.Minute, ownerAsks: "spec: {replicas: 2}"},
	} {
		synctest.Test(t, func(t *testing.T) {
			settings, err := config.Load("")
			require.NoError(t, err)
			scaled := strings.Replace(apistub.OwnedBy("Store", "db"), `"f:replicas": {}, `, "", 1)
			scaled = strings.Replace(scaled, "managedFields: [", `managedFields: [{manager: kubectl, fieldsV1: {"f:spec": {"f:replicas": {}}}}, `, 1)
			var override string
			if row.lasts > 0 {
				override = fmt.Sprintf("metadata: {annotations: {%s: %q, %s: INC-7}}", config.OverrideUntil, apistub.Ago(-row.lasts), config.OverrideReason)
			}
			stored := parse(t, apistub.Set("db", scaled, "spec: {replicas: 2}", override))
			set := admission.Summarise(stored, settings.Catalog)
			events := 0
			watcher := &Monitor{
				Config: settings, Registry: prometheus.NewRegistry(), Report: func(finding.Finding, ...zap.Field) {},
				Cluster: oneSet{set, labels.Everything(), owner.Read(parse(t, apistub.Owner("Store", "db", row.ownerAsks)), set.Owner.Profile), nil},
				WriteEvent: func(_ context.Context, _ object.Ref, found finding.Finding, _ string) error {
					if found.Reason == finding.OverrideEnded {
						events++
					}
					return nil
				},
			}
			if row.sawEdit {
				watcher.SawOverride(set.Ref)
			}
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Hour)
			defer cancel()
			watcher.Run(ctx)
			require.Equal(t, row.events, events, name)
			require.InDelta(t, row.edits, testutil.ToFloat64(watcher.edits.byOwnerKind.series.WithLabelValues("shop", "Store")), 0, name)
			require.InDelta(t, row.edits, testutil.ToFloat64(watcher.edits.byWorkload.series.WithLabelValues("shop", "db", "Store")), 0, name)
		})
	}
}

func TestALostWatchClearsNoAlarm(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		settings, err := config.Load("")
		require.NoError(t, err)
		set := admission.Summarise(parse(t, apistub.Set("db", apistub.OwnedBy("Store", "db"))), settings.Catalog)
		pending := owner.Read(parse(t, apistub.Owner("Store", "db", `spec: {image: "example/db:2"}`)), set.Owner.Profile)
		registry, isLost, reports := prometheus.NewRegistry(), &atomic.Bool{}, &atomic.Int32{}
		cluster := oneSet{set, labels.Everything(), pending, isLost}
		watcher := &Monitor{
			Config: settings, Registry: registry, Cluster: cluster, Records: cluster.records(chain.Pending),
			Report:     func(finding.Finding, ...zap.Field) { reports.Add(1) },
			WriteEvent: func(context.Context, object.Ref, finding.Finding, string) error { return nil },
		}
		go watcher.Run(t.Context())

		for _, lost := range []bool{false, true, false} {
			isLost.Store(lost)
			time.Sleep(15 * time.Minute)
			raised, err := testutil.GatherAndCount(registry, "stsguard_owner_not_applied")
			require.NoError(t, err)
			require.Equal(t, 1, raised, "lost: %v", lost)
		}
		require.EqualValues(t, 1, reports.Load())
	})
}

// watch runs a monitor for an hour, and returns the reasons of its Events by the kind that they are on.
func watch(t *testing.T, configured, workloadYAML, ownerYAML string) (events map[string]finding.Reason, registry *prometheus.Registry) {
	t.Helper()
	settings, err := config.Read(strings.NewReader(configured))
	require.NoError(t, err)
	cluster := oneSet{Summary: admission.Summarise(parse(t, workloadYAML), settings.Catalog), covered: labels.Everything()}
	if ownerYAML != "" {
		cluster.owner = owner.Read(parse(t, ownerYAML), cluster.Workload.Owner.Profile)
	}
	events, registry = map[string]finding.Reason{}, prometheus.NewRegistry()
	watcher := &Monitor{
		Config: settings, Registry: registry, Cluster: cluster, Report: func(finding.Finding, ...zap.Field) {},
		WriteEvent: func(_ context.Context, on object.Ref, found finding.Finding, _ string) error {
			events[on.Kind] = found.Reason
			return nil
		},
	}
	if ownerYAML != "" {
		watcher.Records = cluster.records(chain.Pending)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	watcher.Run(ctx)
	return events, registry
}

func TestWhatStallsEachKind(t *testing.T) {
	const (
		all      = "workloads: [StatefulSet, Deployment, DaemonSet]"
		onDelete = "{spec: {updateStrategy: {type: OnDelete}}, status: {updatedReplicas: 0, updateRevision: b}}"
		paused   = "{spec: {paused: true}, status: {updatedReplicas: 0}}"
		overdue  = "status: {conditions: [{type: Progressing, status: 'False', reason: ProgressDeadlineExceeded}]}"
		onNodes  = "{kind: DaemonSet, status: {desiredNumberScheduled: 1, currentNumberScheduled: 1, numberReady: 1}}"
	)
	owned := apistub.OwnedBy("Store", "db")
	for name, row := range map[string]struct {
		config, workload, kind string
		reason                 finding.Reason
	}{
		"an operator's set under OnDelete": {"", apistub.Set("db", owned, onDelete), "StatefulSet", finding.RolloutStalled},
		"a chart's set under OnDelete":     {"", apistub.Set("db", onDelete), "StatefulSet", ""},
		"a paused Deployment":              {all, apistub.Deployment("db", owned, paused), "Deployment", finding.RolloutStalled},
		"one that is not guarded":          {"", apistub.Deployment("db", owned, paused), "Deployment", ""},
		"one past its deadline":            {all, apistub.Deployment("db", owned, overdue), "Deployment", finding.RolloutStuck},
		"a DaemonSet under OnDelete":       {all, apistub.Set("db", owned, onDelete, onNodes), "DaemonSet", finding.RolloutStalled},
	} {
		synctest.Test(t, func(t *testing.T) {
			events, _ := watch(t, row.config, row.workload, "")
			require.Equal(t, row.reason, events[row.kind], name)
		})
	}
}

// changing is a oneSet whose workload a test replaces while the monitor runs.
type changing struct {
	oneSet
	current *atomic.Pointer[admission.Summary]
}

func (c changing) Workloads() ([]*admission.Summary, bool) {
	return []*admission.Summary{c.current.Load()}, true
}

func TestADaemonSetWhoseLastPodFailsIsStuckOnlyInARollout(t *testing.T) {
	type step struct{ template, ready int }
	for name, row := range map[string]struct {
		steps []step
		stuck int
	}{
		"on a new template":          {[]step{{1, 1}, {2, 0}}, 1},
		"at rest":                    {[]step{{1, 1}, {1, 0}}, 0},
		"after the rollout":          {[]step{{1, 1}, {2, 1}, {2, 0}}, 0},
		"since before the guard ran": {[]step{{2, 0}}, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			settings, err := config.Read(strings.NewReader("workloads: [DaemonSet]"))
			require.NoError(t, err)
			cluster := changing{oneSet{covered: labels.Everything()}, &atomic.Pointer[admission.Summary]{}}
			registry := prometheus.NewRegistry()
			watcher := &Monitor{
				Config: settings, Registry: registry, Cluster: cluster, Report: func(finding.Finding, ...zap.Field) {},
				WriteEvent: func(context.Context, object.Ref, finding.Finding, string) error { return nil },
			}
			for i, step := range row.steps {
				onOneNode := fmt.Sprintf(`{kind: DaemonSet, metadata: {annotations: {deprecated.daemonset.template.generation: "%d"}},
  status: {desiredNumberScheduled: 1, currentNumberScheduled: 1, updatedNumberScheduled: 1, numberReady: %d, numberAvailable: %[2]d}}`, step.template, step.ready)
				summary := admission.Summarise(parse(t, apistub.Set("db", apistub.OwnedBy("Store", "db"), onOneNode)), settings.Catalog)
				cluster.current.Store(&summary)
				if i == 0 {
					go watcher.Run(t.Context())
				}
				time.Sleep(15 * time.Minute)
			}
			stuck, err := testutil.GatherAndCount(registry, "stsguard_rollout_stuck")
			require.NoError(t, err)
			require.Equal(t, row.stuck, stuck, name)
		})
	}
}

func TestTheEventGoesOnTheReleaseToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const deployed = "{metadata: {labels: {helm.toolkit.fluxcd.io/name: shop, helm.toolkit.fluxcd.io/namespace: flux}}, spec: {replicas: 2}}"
		events, _ := watch(t, "", apistub.Set("db", apistub.OwnedBy("Store", "db")), apistub.Owner("Store", "db", deployed))
		require.Equal(t, finding.OwnerNotApplied, events["HelmRelease"])
	})
}

func TestAKindThatCannotBeReadIsCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, registry := watch(t, "", apistub.Set("db", apistub.OwnedBy("Store", "db")), "")
		require.NoError(t, testutil.GatherAndCompare(registry, strings.NewReader(`
# HELP stsguard_unreadable_owners Owners of guarded workloads that the guard may not read, by kind.
# TYPE stsguard_unreadable_owners gauge
stsguard_unreadable_owners{owner_kind="Store"} 1
`), "stsguard_unreadable_owners"))
	})
}

func stateOf(rollout workload.Rollout) workload.State {
	return (&workload.Workload{Kind: workload.StatefulSet, Rollout: rollout}).Assess(workload.Evidence{}).State
}
