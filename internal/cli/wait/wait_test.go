package wait_test

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/cli/wait"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/test/apistub"
)

// flags are those of the command, but nothing is on by default.
type flags struct {
	Timeout, Settle                     time.Duration
	Strict, IgnoreOwnerConditions, JSON bool
}

func (f flags) options() wait.Options {
	judging := chain.Options{Settle: f.Settle, AcceptsUnconfirmed: !f.Strict, IgnoresHealth: f.IgnoreOwnerConditions}
	return wait.Options{Options: judging, Timeout: f.Timeout, JSON: f.JSON}
}

// run looks once at the objects of a manifest, or with no manifest at the named ones.
func run(t *testing.T, api *apistub.Server, given flags, documents []string, names ...string) (done bool, output string, err error) {
	t.Helper()
	settings, err := config.Load("")
	require.NoError(t, err)
	var out strings.Builder
	clock, dated := &cluster.ServerClock{}, rest.CopyConfig(api.Config)
	dated.Wrap(clock.Wrap)
	waiter := wait.Waiter{
		Connection: cluster.Connection{Client: kubernetes.NewForConfigOrDie(dated), Mapper: api.Mapper, Catalog: settings.Catalog, Clock: clock}, Options: given.options(),
		Metadata: metadata.NewForConfigOrDie(api.Config), Out: &out, Warn: func(string) {},
	}
	waiter.Options.Settings = settings.Settings
	if documents == nil {
		waiter.Targets, err = wait.Named(api.Mapper, "shop", names)
	} else {
		contents, readErr := cluster.ReadManifest(strings.NewReader(strings.Join(documents, "\n---\n")))
		require.NoError(t, readErr)
		waiter.Targets, waiter.Skipped, err = wait.Declared(api.Mapper, "shop", contents)
	}
	require.NoError(t, err)
	done, err = waiter.Run(t.Context())
	return done, out.String(), err
}

var (
	store     = apistub.Owner("Store", "db")
	itsOwn    = apistub.OwnedBy("Store", "db")
	set, pod  = apistub.Set("db", itsOwn), apistub.Pod("db")
	stuck     = "status: {availableReplicas: 0, readyReplicas: 0}"
	generated = apistub.Owner("Depot", "part", itsOwn, "spec: {replicas: 2}")
	itsSet    = []string{apistub.Set("part", apistub.OwnedBy("Depot", "part")), apistub.Pod("part")}
)

func TestWhatTheGateSays(t *testing.T) {
	unconfirmed := apistub.With(store, apistub.Changed(time.Minute))
	leaving := apistub.Pod("web", `metadata: {deletionTimestamp: '2030-01-01T00:00:00Z', ownerReferences: [{kind: ReplicaSet, name: web-a, controller: true}]}`)
	notReady := apistub.With(store, "status: {conditions: [{type: Ready, status: 'False'}]}")
	monitor := apistub.Owner("Monitor", "m", "spec: {replicas: null, image: null, interval: 5s}")
	global := apistub.Owner("Issuer", "public", "metadata: {namespace: null}", "spec: {replicas: null, image: null}")
	for name, row := range map[string]struct {
		live, declared []string
		refuses        string
		options        flags
		done           bool
		says           string
	}{
		"all is done":                    {live: []string{store, set, pod}, declared: []string{store}, done: true, says: "shop/Store/db: Complete"},
		"a Deployment's old pod":         {live: []string{apistub.Deployment("web"), leaving}, declared: []string{apistub.Deployment("web")}, says: "still terminating"},
		"a paused Deployment at rest":    {live: []string{apistub.Deployment("web", "spec: {paused: true, progressDeadlineSeconds: 600}")}, declared: []string{apistub.Deployment("web")}, done: true},
		"a paused Deployment":            {live: []string{apistub.Deployment("web", "{spec: {paused: true}, status: {updatedReplicas: 0}}")}, declared: []string{apistub.Deployment("web")}, says: "DeploymentPaused"},
		"a Deployment past its deadline": {live: []string{apistub.Deployment("web", "status: {conditions: [{type: Progressing, status: 'False', reason: ProgressDeadlineExceeded}]}")}, declared: []string{apistub.Deployment("web")}, says: "ProgressDeadlineExceeded"},
		"an owner's Deployment lags":     {live: []string{apistub.With(store, "spec: {image: 'example/db:2'}"), apistub.Deployment("web", itsOwn)}, declared: []string{apistub.With(store, "spec: {image: 'example/db:2'}")}, says: "web has example/db:1"},
		"a stuck Deployment":             {live: []string{apistub.Deployment("web", stuck)}, declared: []string{apistub.Deployment("web")}, says: "WorkloadNotReady"},
		"an owner's stuck Deployment":    {live: []string{store, set, pod, apistub.Deployment("web", itsOwn, stuck)}, declared: []string{store}, says: "shop/Deployment/web"},
		"an owner of a Deployment":       {live: []string{store, apistub.Deployment("web", itsOwn)}, declared: []string{store}, done: true, says: "shop/Store/db: Complete"},
		"a failed upgrade of an owner":   {live: []string{store, set, pod}, declared: []string{apistub.With(store, "spec: {image: 'example/db:hunter2'}")}, says: "not the manifest's in .spec.image"},
		"a failed upgrade of a set":      {live: []string{set, pod}, declared: []string{apistub.With(set, "spec: {replicas: 2}")}, says: "ManifestDiffers"},
		"a generated owner lags":         {live: append([]string{store, generated}, itsSet...), declared: []string{store}, says: "shop/Depot/part: Pending"},
		"an Unconfirmed owner":           {live: []string{unconfirmed, set, pod}, declared: []string{store}, done: true, says: "Not checked:\n  shop/Store/db is Unconfirmed"},
		"the same with --strict":         {live: []string{unconfirmed, set, pod}, declared: []string{store}, options: flags{Strict: true}, says: "OwnerUnconfirmed"},
		"no time to settle":              {live: []string{unconfirmed, set, pod}, declared: []string{store}, options: flags{Settle: time.Hour}, done: true, says: "no time to see"},
		"a failing owner":                {live: []string{notReady, set, pod}, declared: []string{store}, says: "OwnerFailing"},
		"its conditions left out":        {live: []string{notReady, set, pod}, declared: []string{store}, options: flags{IgnoreOwnerConditions: true}, done: true},
		"an edited pod":                  {live: []string{set, apistub.With(pod, "spec: {containers: [{name: db, image: 'example/db:debug'}]}")}, declared: []string{set}, says: "PodEdited"},
		"a mirrored and meshed pod":      {live: []string{set, apistub.With(pod, "spec: {containers: [{name: mesh, image: mesh}, {name: db, image: 'mirror.example.com/example/db:1'}]}")}, declared: []string{set}, done: true},
		"other kinds":                    {live: []string{set, pod}, declared: []string{set, "{apiVersion: v1, kind: Service, metadata: {name: db}}"}, done: true, says: "objects of these kinds: Service"},
		"a resource with no workload":    {live: []string{set, pod, monitor}, declared: []string{set, monitor}, done: true, says: "shop/Monitor/m: it owns no workload"},
		"a cluster-scoped resource":      {live: []string{set, pod, global}, declared: []string{set, global}, refuses: "issuers", done: true, says: "Issuer/public: it may not be read"},
		"no right on Deployments":        {live: []string{store, set, pod}, declared: []string{store}, refuses: "deployments", options: flags{Strict: true}, says: "its Deployments may not be read"},
	} {
		t.Run(name, func(t *testing.T) {
			api := apistub.New(t, row.live...)
			api.Refuses[row.refuses] = http.StatusForbidden
			done, output, err := run(t, api, row.options, row.declared)
			require.NoError(t, err)
			require.Equal(t, row.done, done, output)
			require.Contains(t, output, row.says)
			require.NotContains(t, output, "hunter2")
		})
	}
}

func TestAGeneratedOwnerThatCannotBeReadHoldsTheGate(t *testing.T) {
	for _, code := range []int{http.StatusForbidden, http.StatusInternalServerError} {
		api := apistub.New(t, append([]string{store, set, pod, generated}, itsSet...)...)
		api.Refuses["depots"] = code
		done, output, err := run(t, api, flags{Strict: true}, nil, "store/db")
		require.NoError(t, err)
		require.False(t, done)
		require.Contains(t, output, "Depot/part may be generated by")
	}
}

func TestAWorkloadOfTheManifestThatMayNotBeReadIsAnError(t *testing.T) {
	api := apistub.New(t, set, pod, apistub.Deployment("web"))
	api.Refuses["deployments"] = http.StatusForbidden
	_, _, err := run(t, api, flags{}, []string{set, apistub.Deployment("web")})
	require.ErrorIs(t, err, chain.ErrWithheld)
}

func TestAnOwnerThatAFailedUpgradeNeverMadeIsAnError(t *testing.T) {
	_, _, err := run(t, apistub.New(t, store, set, pod), flags{}, []string{store, apistub.Owner("Store", "cache")})
	require.ErrorContains(t, err, "shop/Store/cache not found")
}

func TestTheCallsDoNotGrowWithTheOwners(t *testing.T) {
	api := apistub.New(t)
	var declared []string
	for i := range 200 {
		name := fmt.Sprint("db", i)
		declared = append(declared, apistub.Owner("Store", name))
		api.Add(declared[i], apistub.Set(name, apistub.OwnedBy("Store", name)), apistub.Pod(name))
	}
	done, output, err := run(t, api, flags{JSON: true}, declared)
	require.NoError(t, err)
	require.True(t, done)
	var result wait.Result
	require.NoError(t, json.Unmarshal([]byte(output), &result))
	require.Len(t, result.Items, 400)
	require.Less(t, len(api.Calls()), 80, "a few kinds are each read twenty times, and then listed")
}

func TestASetWaitsForItsOwnersChangeToIt(t *testing.T) {
	sibling := apistub.Set("db-other", itsOwn, "spec: {replicas: 0}", "status: {replicas: 0, readyReplicas: 0, updatedReplicas: 0}")
	for name, row := range map[string]struct {
		owner, sibling, refuses string
		done                    bool
		says                    string
	}{
		"nothing has changed":  {done: true},
		"a new image":          {owner: "spec: {image: 'example/db:2'}", says: "spec.image asks for example/db:2"},
		"an unseen change":     {owner: apistub.Changed(time.Minute), says: "OwnerUnconfirmed"},
		"its sibling's change": {owner: "spec: {other: {replicas: 2}}", done: true},
		"a failing owner":      {owner: "status: {phase: Failed}", says: "OwnerFailing"},
		"an owner at work":     {owner: "status: {phase: Upgrading}", says: "phase=Upgrading"},
		"at work on a sibling": {owner: "status: {phase: Upgrading}", sibling: "metadata: {generation: 9}", done: true, says: "phase=Upgrading"},
		"an unreadable owner":  {refuses: "stores", says: "--strict=false"},
	} {
		api := apistub.New(t, apistub.With(sibling, row.sibling), apistub.With(store, "spec: {other: {replicas: 0}}", row.owner), set, pod)
		api.Refuses[row.refuses] = http.StatusForbidden
		done, output, err := run(t, api, flags{Strict: true}, nil, "db")
		require.NoError(t, err, name)
		require.Equal(t, row.done, done, "%s: %s", name, output)
		require.Contains(t, output, row.says, name)
	}
}

func TestTheLastLineSaysWhatWasProven(t *testing.T) {
	seen := apistub.With(store, apistub.Changed(time.Minute), "status: {observedGeneration: 2}")
	for last, declared := range map[string]string{
		"Done: there is nothing to wait for.\n": "{apiVersion: v1, kind: ConfigMap, metadata: {name: db}}",
		"Done: 1 pod of 1 workload on the template and available, 0 of them replaced since it last changed; " +
			"the operator saw the change to shop/Store/db and wrote no workload.\n": store,
	} {
		done, output, err := run(t, apistub.New(t, seen, set, pod), flags{Strict: true}, []string{declared})
		require.NoError(t, err)
		require.True(t, done, output)
		require.True(t, strings.HasSuffix(output, last), output)
	}
}

func TestNoPodsAreCountedAsReplacedWhereTheTimesCannotTell(t *testing.T) {
	changedInItsFirstSecond := apistub.Set("db", "metadata: {generation: 2}", "status: {observedGeneration: 2}")
	done, output, err := run(t, apistub.New(t, changedInItsFirstSecond, pod), flags{Strict: true}, nil, "db")
	require.NoError(t, err)
	require.True(t, done, output)
	require.Contains(t, output, "Done: 1 pod of 1 workload on the template and available.\n")
}

func TestAnotherKindsBrokenConversionIsNoError(t *testing.T) {
	theirs := []string{apistub.Owner("Queue", "jobs", "apiVersion: other.example.org/v1"), apistub.Set("jobs", apistub.OwnedBy("Queue", "jobs"))}
	theirs[1] = strings.Replace(theirs[1], "example.com/v1", "other.example.org/v1", 1)
	api := apistub.New(t, append(theirs, store, set, pod)...)
	api.Refuses["queues"] = http.StatusInternalServerError
	done, output, err := run(t, api, flags{Strict: true}, nil, "store/db")
	require.NoError(t, err)
	require.True(t, done, output)
}

func TestANewOwnerWhoseOperatorIsDownIsMissing(t *testing.T) {
	done, output, err := run(t, apistub.New(t, store), flags{}, []string{store})
	require.NoError(t, err)
	require.False(t, done)
	require.Contains(t, output, "shop/Store/db: Missing")
}

// resetting breaks the connection of the first list.
type resetting struct {
	next http.RoundTripper
	done atomic.Bool
}

func (r *resetting) RoundTrip(request *http.Request) (*http.Response, error) {
	if strings.HasSuffix(request.URL.Path, "/statefulsets") && !r.done.Swap(true) {
		return nil, &net.OpError{Op: "read", Err: syscall.ECONNRESET}
	}
	return r.next.RoundTrip(request)
}

func TestOneConnectionResetAtTheFirstLookIsNoFailure(t *testing.T) {
	api := apistub.NewInMemory(t, store, set, pod)
	api.Config.Transport = &resetting{next: api}
	done, output, err := run(t, api, flags{Strict: true}, nil, "store/db")
	require.NoError(t, err)
	require.True(t, done, output)
}

func TestTheConditionThatHoldsARolloutIsQuoted(t *testing.T) {
	const says = "status: {phase: Upgrading, conditions: [{type: SafeToRestart, status: 'False', message: a replica lags}]}"
	held := apistub.With(set, "{spec: {updateStrategy: {rollingUpdate: {partition: 1}}}, status: {updatedReplicas: 0, updateRevision: b}}")
	_, output, err := run(t, apistub.New(t, apistub.With(store, says), held, pod), flags{}, nil, "store/db")
	require.NoError(t, err)
	require.Contains(t, output, "its status says phase=Upgrading, SafeToRestart=False: a replica lags")
	require.Contains(t, output, "The Store says: phase=Upgrading; SafeToRestart=False: a replica lags")
}

func TestReleasesThatWaitOnOneThingSayItOnce(t *testing.T) {
	var releases, names []string
	for _, name := range []string{"a", "b", "c", "d"} {
		names = append(names, "kustomization/"+name)
		releases = append(releases, apistub.Owner("Kustomization", name, "apiVersion: kustomize.toolkit.fluxcd.io/v1",
			"status: {observedGeneration: 1, inventory: {}, conditions: [{type: Ready, status: 'False', message: dependency base is not ready}]}"))
	}
	_, output, err := run(t, apistub.New(t, releases...), flags{}, nil, names...)
	require.NoError(t, err)
	progress, end, _ := strings.Cut(output, "Not done after")
	require.Contains(t, progress, "shop/Kustomization/a, shop/Kustomization/b, shop/Kustomization/c, shop/Kustomization/d: Failing")
	require.Equal(t, 1, strings.Count(progress, "ReleaseFailing"), progress)
	require.Equal(t, 1, strings.Count(end, "ReleaseFailing"), end)
}

func TestAWriteThatMovesNoPodDoesNotEndTheSettleTime(t *testing.T) {
	justNow := strings.ReplaceAll(itsOwn, apistub.AnHourAgo(), apistub.Ago(0))
	annotated := apistub.Set("db", justNow, "{metadata: {generation: 3}, status: {observedGeneration: 3}}")
	api := apistub.New(t, apistub.With(store, apistub.Changed(time.Second), "status: {observedGeneration: 2}"), annotated, pod)
	done, output, err := run(t, api, flags{Strict: true, Settle: time.Minute}, nil, "store/db")
	require.NoError(t, err)
	require.False(t, done, output)
	require.Contains(t, output, "--timeout must leave room")

	done, output, err = run(t, api, flags{Strict: true}, nil, "store/db")
	require.NoError(t, err)
	require.True(t, done, output)
	require.Contains(t, output, "a removal that the operator has ignored would not show")
}

func TestAHealthyPrometheusPasses(t *testing.T) {
	const group = "apiVersion: monitoring.coreos.com/v1"
	owned := strings.Replace(apistub.OwnedBy("Prometheus", "db"), "example.com/v1", "monitoring.coreos.com/v1", 1)
	runs := func(tag string) string {
		return "spec: {template: {spec: {containers: [{name: prometheus, image: 'example/prometheus:" + tag + "'}]}}}"
	}
	retained := "metadata: {annotations: {operator.prometheus.io/deletion-deadline: '2099-01-01T00:00:00Z'}}"
	for says, live := range map[string][]string{
		"Prometheus/db: Complete": {
			apistub.Owner("Prometheus", "db", group, "spec: {image: null, version: v3.5.0, tag: v3.4.0}"), apistub.Set("prometheus-db", owned, runs("v3.4.0")),
		},
		"prometheus-db-shard-1: its operator has retired it": {
			apistub.Owner("Prometheus", "db", group, "spec: {image: null, version: v3.6.0}"),
			apistub.Set("prometheus-db", owned, runs("v3.6.0")), apistub.Set("prometheus-db-shard-1", owned, runs("v3.5.0"), retained),
		},
	} {
		api := apistub.New(t, live...)
		api.Refuse("pods", http.StatusForbidden)
		done, output, err := run(t, api, flags{Strict: true}, nil, "prometheus/db")
		require.NoError(t, err)
		require.True(t, done, output)
		require.Contains(t, output, says)
	}
}
