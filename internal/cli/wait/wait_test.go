package wait_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/metadata"

	"github.com/stsguard/stsguard/internal/cli/wait"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/test/apistub"
)

// run looks once at the objects of a manifest, or with no manifest at the named ones.
func run(t *testing.T, api *apistub.Server, options wait.Options, documents []string, names ...string) (done bool, output string, err error) {
	t.Helper()
	settings, err := config.Load("")
	require.NoError(t, err)
	var out strings.Builder
	waiter := wait.Waiter{
		Connection: cluster.Connection{Client: api.Client, Mapper: api.Mapper, Catalog: settings.Catalog}, Options: options,
		Metadata: metadata.NewForConfigOrDie(api.Config), Settings: settings.Settings, Out: &out, Warn: func(string) {},
	}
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
	notReady := apistub.With(store, "status: {conditions: [{type: Ready, status: 'False'}]}")
	global := apistub.Owner("Issuer", "public", "metadata: {namespace: null}")
	for name, row := range map[string]struct {
		live, declared []string
		refuses        string
		options        wait.Options
		done           bool
		says           string
	}{
		"all is done":                  {live: []string{store, set, pod}, declared: []string{store}, done: true, says: "shop/Store/db: Complete"},
		"a stuck Deployment":           {live: []string{apistub.Deployment("web", stuck)}, declared: []string{apistub.Deployment("web")}, says: "WorkloadNotReady"},
		"an owner's stuck Deployment":  {live: []string{store, set, pod, apistub.Deployment("web", itsOwn, stuck)}, declared: []string{store}, says: "shop/Deployment/web"},
		"an owner of a Deployment":     {live: []string{store, apistub.Deployment("web", itsOwn)}, declared: []string{store}, done: true, says: "shop/Store/db: Complete"},
		"a failed upgrade of an owner": {live: []string{store, set, pod}, declared: []string{apistub.With(store, "spec: {image: 'example/db:hunter2'}")}, says: "not the manifest's in .spec.image"},
		"a failed upgrade of a set":    {live: []string{set, pod}, declared: []string{apistub.With(set, "spec: {replicas: 2}")}, says: "ManifestDiffers"},
		"a generated owner lags":       {live: append([]string{store, generated}, itsSet...), declared: []string{store}, says: "shop/Depot/part: Pending"},
		"an Unconfirmed owner":         {live: []string{unconfirmed, set, pod}, declared: []string{store}, done: true, says: "Not checked:\n  shop/Store/db is Unconfirmed"},
		"the same with --strict":       {live: []string{unconfirmed, set, pod}, declared: []string{store}, options: wait.Options{Strict: true, Timeout: time.Hour}, says: "OwnerUnconfirmed"},
		"no time to settle":            {live: []string{unconfirmed, set, pod}, declared: []string{store}, options: wait.Options{Settle: time.Hour}, done: true, says: "no time to see"},
		"a failing owner":              {live: []string{notReady, set, pod}, declared: []string{store}, says: "OwnerFailing"},
		"its conditions left out":      {live: []string{notReady, set, pod}, declared: []string{store}, options: wait.Options{IgnoreOwnerConditions: true}, done: true},
		"an edited pod":                {live: []string{set, apistub.With(pod, "spec: {containers: [{name: db, image: 'example/db:debug'}]}")}, declared: []string{set}, says: "PodEdited"},
		"a mirrored and meshed pod":    {live: []string{set, apistub.With(pod, "spec: {containers: [{name: mesh, image: mesh}, {name: db, image: 'mirror.example.com/example/db:1'}]}")}, declared: []string{set}, done: true},
		"other kinds":                  {live: []string{set, pod}, declared: []string{set, "{apiVersion: v1, kind: Service}"}, done: true, says: "objects of these kinds: Service"},
		"a resource with no workload":  {live: []string{set, pod, apistub.Owner("Monitor", "m")}, declared: []string{set, apistub.Owner("Monitor", "m")}, done: true, says: "shop/Monitor/m owns no workload"},
		"a cluster-scoped resource":    {live: []string{set, pod, global}, declared: []string{set, global}, refuses: "issuers", done: true, says: "Issuer/public may not be read"},
		"no right on Deployments":      {live: []string{store, set, pod}, declared: []string{store}, refuses: "deployments", done: true, says: "could not read deployments in namespace shop"},
		"OpenKruise's kind":            {live: []string{set, pod}, declared: []string{set, apistub.Set("db", "apiVersion: apps.kruise.io/v1beta1")}, done: true, says: "StatefulSet.apps.kruise.io/db is not supported"},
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

func TestAGeneratedOwnerThatCannotBeReadIsAnError(t *testing.T) {
	for _, code := range []int{http.StatusForbidden, http.StatusInternalServerError} {
		api := apistub.New(t, append([]string{store, set, pod, generated}, itsSet...)...)
		api.Refuses["depots"] = code
		_, _, err := run(t, api, wait.Options{}, nil, "store/db")
		require.ErrorContains(t, err, "Depot/part may be generated by")
	}
}

func TestAnOwnerThatAFailedUpgradeNeverMadeIsAnError(t *testing.T) {
	_, _, err := run(t, apistub.New(t, store, set, pod), wait.Options{}, []string{store, apistub.Owner("Store", "cache")})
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
	done, output, err := run(t, api, wait.Options{JSON: true}, declared)
	require.NoError(t, err)
	require.True(t, done)
	var result wait.Result
	require.NoError(t, json.Unmarshal([]byte(output), &result))
	require.Len(t, result.Items, 400)
	require.Less(t, len(api.Calls()), 50)
}
