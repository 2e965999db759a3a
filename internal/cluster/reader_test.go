package cluster_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
	"github.com/stsguard/stsguard/test/apistub"
)

func TestWhatAnArgumentNames(t *testing.T) {
	api := apistub.New(t, apistub.Owner("Store", "db"), apistub.Owner("Fleet", "all", "metadata: {namespace: null}"))
	here := cluster.Query{Namespace: "shop"}
	for arg, expected := range map[string]cluster.Query{
		"db":                      {Kind: workload.StatefulSet, Namespace: "shop", Name: "db"},
		"statefulsets.v1.apps/db": {Kind: workload.StatefulSet, Namespace: "shop", Name: "db"},
		"deploy/web":              {Kind: workload.Deployment, Namespace: "shop", Name: "web"},
		"store/db":                {Namespace: "shop", Owner: object.Ref{APIVersion: "example.com/v1", Kind: "Store", Namespace: "shop", Name: "db"}},
		"fleets.example.com/all":  {Owner: object.Ref{APIVersion: "example.com/v1", Kind: "Fleet", Name: "all"}},
	} {
		query, err := cluster.Target(api.Mapper, here, arg)
		require.NoError(t, err, arg)
		require.Equal(t, expected, query, arg)
	}
	_, err := cluster.Target(api.Mapper, here, "replicasets.apps/db")
	require.ErrorContains(t, err, "is not supported")
}

// explain returns the reports on the sets of an owner, and what could not be read for them.
func explain(t *testing.T, api *apistub.Server, arg string) ([]*advice.Report, []string) {
	t.Helper()
	settings, err := config.Load("")
	require.NoError(t, err)
	query, err := cluster.Target(api.Mapper, cluster.Query{Namespace: "shop"}, arg)
	require.NoError(t, err)
	reader := cluster.NewReader(cluster.Connection{Client: api.Client, Mapper: api.Mapper, Catalog: settings.Catalog}, "shop")
	assessor := chain.NewAssessor(reader, chain.Options{Settings: settings.Settings})
	reports, _, err := cluster.MapSelected(t.Context(), reader, query, func(set *object.Object) *advice.Report {
		stored := advice.Open(set, advice.Environment{Policy: settings.Settings})
		whole := assessor.Around(t.Context(), stored.Workload())
		return stored.Explain(t.Context(), reader, whole)
	})
	require.NoError(t, err)
	return reports, reader.Unread()
}

func TestTheSetsOfAGeneratedOwnerAreFound(t *testing.T) {
	api := apistub.New(t,
		apistub.Owner("Store", "db"), apistub.Owner("Depot", "part", apistub.OwnedBy("Store", "db")), apistub.Owner("Depot", "other"),
		apistub.Set("part", apistub.OwnedBy("Depot", "part")), apistub.Set("other", apistub.OwnedBy("Depot", "other")), apistub.Set("plain"))
	catalog := config.NewCatalog(nil)
	reader := cluster.NewReader(cluster.Connection{Client: api.Client, Mapper: api.Mapper, Catalog: catalog}, "shop")
	target := chain.Target{Ref: object.Ref{APIVersion: "example.com/v1", Kind: "Store", Namespace: "shop", Name: "db"}}
	var found []string
	for node := range chain.Assess(t.Context(), reader, target, chain.Options{Settings: config.Settings{Catalog: catalog}}).All {
		found = append(found, node.Ref.Kind+"/"+node.Ref.Name)
	}
	require.Equal(t, []string{"Store/db", "Depot/part", "StatefulSet/part"}, found)
}

func TestWhatCannotBeReadIsNotedOnce(t *testing.T) {
	owned := apistub.OwnedBy("Store", "db")
	api := apistub.New(t, apistub.Owner("Store", "db"), apistub.Set("a", owned), apistub.Set("b", owned))
	api.Refuses["pods"] = http.StatusForbidden
	reports, unread := explain(t, api, "store/db")
	require.True(t, reports[0].Rollout.Pods[0].Inferred)
	require.Equal(t, []string{"could not read pods, so their revisions are inferred, and those that have no StatefulSet, Deployment or DaemonSet are unknown: forbidden"}, unread)
}

func TestWhyAPodWaits(t *testing.T) {
	const unready = "status: {phase: Pending, conditions: []}"
	scheduler := func(message string) string {
		return "status: {phase: Pending, conditions: [{type: PodScheduled, status: 'False', message: '" + message + "'}]}"
	}
	event := func(uid string) string {
		return "{apiVersion: v1, kind: Event, metadata: {name: e, namespace: shop}, type: Warning, reason: FailedMount, message: no disk, involvedObject: {kind: Pod, name: db-0, uid: " + uid + "}}"
	}
	for _, row := range []struct{ pod, event, reason, message string }{
		{unready, event("pod-db"), "PodNotReady", "db-0 is not ready; its latest Warning Event is FailedMount: no disk"},
		{unready, event("its-predecessor"), "PodNotReady", "db-0 is not ready"},
		{"{spec: {schedulingGates: [{name: example.com/quota}]}, " + scheduler("blocked") + "}", "", "SchedulingGated", "db-0 is not scheduled while it has the scheduling gate example.com/quota"},
		{scheduler("did not match PersistentVolume node affinity"), "", "VolumeFault", "db-0 cannot be scheduled where its volume is: did not match PersistentVolume node affinity"},
		{"{metadata: {deletionTimestamp: '2030-01-01T00:00:00Z', finalizers: [example.com/keep]}, status: {phase: Succeeded}}", "", "PodTerminating", "db-0 has ended, and is held only by the finalizer example.com/keep"},
		{"metadata: {ownerReferences: [{apiVersion: apps.kruise.io/v1beta1, kind: StatefulSet, name: db, controller: true}]}", "", "PodNameTaken", "db-0 cannot be created, as the StatefulSet.apps.kruise.io db has pods by those names"},
	} {
		api := apistub.New(t, apistub.Set("db"), apistub.Pod("db", row.pod))
		if row.event != "" {
			api.Add(row.event)
		}
		reports, _ := explain(t, api, "db")
		blocker := reports[0].Rollout.Blockers[0]
		require.Equal(t, row.reason+": "+row.message, string(blocker.Reason)+": "+blocker.Message)
	}
}

func TestNotesAreNoFault(t *testing.T) {
	const spec = "{containers: [{name: db, image: 'example/db:1', resources: {requests: {memory: %s}}, volumeMounts: [{name: settings}]}], volumes: [{name: settings, configMap: {name: settings}}]}"
	api := apistub.New(t,
		apistub.Set("db", "spec: {template: {spec: "+fmt.Sprintf(spec, "2Gi")+"}}"),
		apistub.Pod("db", "spec: "+fmt.Sprintf(spec, "6Gi"), "status: {containerStatuses: [{name: db, state: {running: {startedAt: '"+apistub.AnHourAgo()+"'}}}]}"),
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop, managedFields: [{time: '"+apistub.Ago(0)+"', fieldsV1: {'f:data': {}}}]}}")
	reports, _ := explain(t, api, "db")
	require.True(t, reports[0].IsClean())
	require.Contains(t, reports[0].Notes[0], "requests.memory 6Gi in container db, where the template has 2Gi")
	require.Contains(t, reports[0].Notes[1], "ConfigMap settings changed after db-0 started")
}
