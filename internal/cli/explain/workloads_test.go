package explain_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/cli/explain"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/test/apistub"
)

// everyWay reports on all the workloads with scan and explain, from a cluster and from a file.
func everyWay(t *testing.T, objects ...string) map[string]explain.Result {
	t.Helper()
	must := func(result explain.Result, err error) explain.Result {
		require.NoError(t, err)
		return result
	}
	survey := func() *explain.Survey {
		api := apistub.New(t, objects...)
		started, err := explain.Start(t.Context(), cluster.Connection{Client: api.Client, Mapper: api.Mapper}, cluster.Query{}, "")
		require.NoError(t, err)
		return started
	}
	contents, err := cluster.ReadManifest(strings.NewReader("---\n" + strings.Join(objects, "\n---\n")))
	require.NoError(t, err)
	settings, err := config.Load("")
	require.NoError(t, err)
	return map[string]explain.Result{
		"scan":       must(survey().Scan(t.Context())),
		"explain":    must(survey().Explain(t.Context())),
		"scan -f":    must(explain.OpenFile(contents, settings.Settings).Scan(t.Context(), cluster.Query{})),
		"explain -f": must(explain.OpenFile(contents, settings.Settings).Explain(t.Context(), cluster.Query{}, "")),
	}
}

func TestAClusterScopedOwnerHasWorkloadsOfOneNameInSeveralNamespaces(t *testing.T) {
	const (
		elsewhere = "metadata: {namespace: yard, uid: other}"
		oldImage  = "spec: {template: {spec: {containers: [{name: db, image: 'example/db:0'}]}}}"
	)
	owned := apistub.OwnedBy("Fleet", "all")
	for way, result := range everyWay(t,
		apistub.Owner("Fleet", "all", "metadata: {namespace: null}"),
		apistub.Set("db", owned), apistub.Set("db", owned, elsewhere, oldImage),
	) {
		require.Len(t, result.Items, 2, way)
		inShop, inYard := result.Items[0], result.Items[1]
		require.Equal(t, chain.Pending, inYard.OwnerStatus.State, way)
		require.Contains(t, inYard.OwnerStatus.Message, "example/db:0", way)
		require.Nil(t, inYard.LaggingSibling, way)
		require.NotNil(t, inShop.LaggingSibling, way)
		require.Equal(t, "yard", inShop.LaggingSibling.Namespace, way)
	}
}

func TestOwnersOfOneNameInTwoNamespacesAreKeptApart(t *testing.T) {
	const elsewhere = "metadata: {namespace: yard}"
	owned := apistub.OwnedBy("Store", "db")
	for way, result := range everyWay(t,
		apistub.Owner("Store", "db"), apistub.Set("db", owned),
		apistub.Owner("Store", "db", elsewhere, apistub.Changed(0), "spec: {image: 'example/db:2'}", "metadata: {uid: Store-other}"),
		apistub.Set("db", strings.ReplaceAll(owned, "Store-db", "Store-other"), elsewhere),
	) {
		require.Equal(t, chain.Applied, result.Items[0].OwnerStatus.State, way)
		require.Equal(t, chain.Pending, result.Items[1].OwnerStatus.State, way)
	}
}

func TestAWorkloadIsNotCleanWithoutItsOwner(t *testing.T) {
	for way, result := range everyWay(t,
		apistub.Owner("Store", "other"),
		apistub.Set("db", apistub.OwnedBy("Store", "db")), apistub.Pod("db"),
		apistub.Set("plain"), apistub.Pod("plain"),
	) {
		require.False(t, result.Items[0].IsClean(), way)
		require.True(t, result.Items[1].IsClean(), way)
	}
}

// A LeaderWorkerSet's workers belong to their leader's pod.
func TestAnOwnerThatIsNoCustomResourceIsReadAndAsksForNothing(t *testing.T) {
	leader := apistub.Pod("leader", "spec: {containers: [{name: db, image: 'example/db:1', args: [lead]}], tolerations: [{operator: Exists}]}")
	const ownedByAPod = "metadata: {ownerReferences: [{apiVersion: v1, kind: Pod, name: leader-0, uid: pod-leader, controller: true}]}"
	for way, result := range everyWay(t, leader, apistub.Set("workers", ownedByAPod), apistub.Pod("workers")) {
		require.True(t, result.Items[0].IsClean(), way)
	}
}

// A live scan keeps no more of a pod than its owner has fields for.
func TestEachKindOfPodFieldIsCompared(t *testing.T) {
	const (
		env    = "env: [{name: ROLE, value: hot}]"
		mounts = "volumeMounts: [{name: data, mountPath: /data}]"
		group  = "{fsGroup: 7}"
	)
	for asked, pod := range map[string]string{
		env:                                   "containers: [{name: db, image: 'example/db:1', " + env + "}]",
		mounts:                                "containers: [{name: db, image: 'example/db:1', " + mounts + "}]",
		"podSecurityContext: " + group:        "securityContext: " + group,
		"tolerations: [{operator: 'Exists'}]": "tolerations: [{operator: 'Exists'}]",
	} {
		store, owned := apistub.Owner("Store", "db", "spec: {"+asked+"}"), apistub.OwnedBy("Store", "db")
		for way, result := range everyWay(t, store, apistub.Set("db", owned)) {
			require.Equal(t, chain.Pending, result.Items[0].OwnerStatus.State, "%s: %s", way, asked)
		}
		for way, result := range everyWay(t, store, apistub.Set("db", owned, "spec: {template: {spec: {"+pod+"}}}")) {
			require.Equal(t, chain.Applied, result.Items[0].OwnerStatus.State, "%s: %s", way, asked)
		}
	}
}

// There are more workloads than are read one by one, and their owners are gone or have no namespace.
func TestScanOfOneNamespaceReadsNoOther(t *testing.T) {
	api := apistub.New(t, apistub.Owner("Store", "other"), apistub.Owner("Fleet", "all", "metadata: {namespace: null}"))
	for i := range 50 {
		name := fmt.Sprint("db", i)
		api.Add(apistub.Set(name, apistub.OwnedBy("Store", name)), apistub.Pod(name), apistub.Deployment(name, apistub.OwnedBy("Fleet", "all")))
	}
	for _, selector := range []string{"", "!other"} {
		query := cluster.Query{Namespace: "shop", Selector: selector}
		survey, err := explain.Start(t.Context(), cluster.Connection{Client: api.Client, Mapper: api.Mapper}, query, "")
		require.NoError(t, err)
		result, err := survey.Scan(t.Context())
		require.NoError(t, err)
		require.Len(t, result.Items, 100)
	}
	for _, call := range api.Calls() {
		require.Regexp(t, "/namespaces/shop|/fleets/all$|webhookconfigurations", call)
	}
}
