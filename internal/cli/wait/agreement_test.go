package wait_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/cli/explain"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/test/apistub"
	"github.com/stsguard/stsguard/test/keeper"
)

// fixture is the owner Store/db with all that lies around it.
type fixture struct {
	objects []string
	done    bool
	// alarms is true where the fault is the owner's own, and sure.
	alarms bool
}

func fixtures() map[string]fixture {
	owner, own := apistub.Owner("Store", "db"), apistub.OwnedBy("Store", "db")
	set, pod := apistub.Set("db", own), apistub.Pod("db")
	with := func(patches ...string) []string { return []string{apistub.With(owner, patches...), set, pod} }
	part := []string{apistub.Owner("Depot", "part", own), apistub.Set("part", apistub.OwnedBy("Depot", "part")), apistub.Pod("part")}
	const tenGi = "spec: {volumeClaimTemplates: [{metadata: {name: data}, spec: {resources: {requests: {storage: 10Gi}}}}]}"
	const smallClaim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-db-0, namespace: shop}, status: {capacity: {storage: 5Gi}}}"
	refusal := fmt.Sprintf(`{apiVersion: v1, kind: Event, metadata: {name: e, namespace: shop}, reason: UpdateRefused, source: {component: stsguard},
		involvedObject: {kind: StatefulSet, namespace: shop, name: db, uid: set-db}, lastTimestamp: %q}`, apistub.Ago(time.Minute))
	return map[string]fixture{
		"healthy":                {objects: with(), done: true},
		"with a generated owner": {objects: append(with(), part...), done: true},
		"a new image":            {objects: with("spec: {image: 'example/db:2'}"), alarms: true},
		"failed":                 {objects: with("status: {phase: Failed}"), alarms: true},
		"Ready is unknown":       {objects: with("status: {conditions: [{type: Ready, status: Unknown}]}"), alarms: true},
		"unseen":                 {objects: with(apistub.Changed(5 * time.Minute))},
		"paused":                 {objects: with(apistub.Changed(5*time.Minute), "spec: {paused: true, replicas: 2}")},
		"a refused update":       {objects: append(with(), refusal), alarms: true},
		"an edited pod":          {objects: []string{owner, set, apistub.With(pod, "spec: {containers: [{name: db, image: 'example/db:debug'}]}")}},
		"a claim that is short":  {objects: []string{apistub.With(owner, "spec: {storage: {size: 10Gi}}"), apistub.With(set, tenGi), pod, smallClaim}, alarms: true},
		"a stuck Deployment":     {objects: append(with(), apistub.Deployment("web", own, stuck))},
		"a failed parent":        {objects: append([]string{apistub.With(owner, "status: {phase: Failed}")}, part...), alarms: true},
		"a failed child":         {objects: append(with(), apistub.With(part[0], "status: {phase: Failed}"), part[1], part[2])},
		"no workload":            {objects: []string{apistub.With(owner, "status: {phase: Failed}")}},
	}
}

func isClean(result explain.Result) bool {
	return len(result.Items) > 0 && !slices.ContainsFunc(result.Items, func(report *advice.Report) bool { return !report.IsClean() })
}

// answers returns whether each of the commands that read a cluster calls the owner done. An error is a no.
func answers(t *testing.T, api *apistub.Server) map[string]bool {
	t.Helper()
	done, _, err := run(t, api, flags{Strict: true, Settle: settle}, nil, "store/db")
	found := map[string]bool{"wait": done && err == nil}

	connection := cluster.Connection{Client: api.Client, Mapper: api.Mapper}
	query, err := cluster.Target(api.Mapper, cluster.Query{Namespace: "shop"}, "store/db")
	require.NoError(t, err)
	survey, err := explain.Start(t.Context(), connection, query, "")
	require.NoError(t, err)
	result, err := survey.Explain(t.Context())
	found["explain"] = err == nil && isClean(result)

	survey, err = explain.Start(t.Context(), connection, cluster.Query{Namespace: "shop"}, "")
	require.NoError(t, err)
	result, err = survey.Scan(t.Context())
	found["scan"] = err == nil && isClean(result)
	return found
}

func TestEveryCommandGivesOneAnswer(t *testing.T) {
	settings, err := config.Load("")
	require.NoError(t, err)
	for name := range fixtures() {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := fixtures()[name]
				found := answers(t, apistub.NewInMemory(t, f.objects...))
				contents, err := cluster.ReadManifest(strings.NewReader(strings.Join(f.objects, "\n---\n")))
				require.NoError(t, err)
				saved, err := explain.OpenFile(contents, settings.Settings).Explain(t.Context(), cluster.Query{}, "")
				require.NoError(t, err)
				found["explain -f"] = isClean(saved)
				isReady, raisesAnAlarm := checkOf(t, f.objects)
				found["the check"] = isReady
				for command, done := range found {
					require.Equal(t, f.done, done, command)
				}
				require.Equal(t, f.alarms, raisesAnAlarm)
			})
		})
	}
}

func TestAReadThatFailsGivesNoSurerAnswer(t *testing.T) {
	needed := []string{"stores", "depots", "statefulsets", "deployments", "daemonsets"}
	others := []string{"pods", "events", "persistentvolumeclaims", "controllerrevisions", "configmaps"}
	for name := range fixtures() {
		synctest.Test(t, func(t *testing.T) {
			f := fixtures()[name]
			for code, resources := range map[int][]string{http.StatusForbidden: needed, http.StatusInternalServerError: slices.Concat(needed, others)} {
				for _, resource := range resources {
					api := apistub.NewInMemory(t, f.objects...)
					api.Refuse(resource, code)
					found := answers(t, api)
					wasAsked := slices.ContainsFunc(api.Calls(), func(call string) bool { return strings.Contains(call, "/"+resource) })
					for command, done := range found {
						require.Equal(t, f.done && !wasAsked, done, "%s: %s with %d on %s", name, command, code, resource)
					}
				}
			}
		})
	}
}

// checkOf returns the record that the controller makes of a fixture's owner.
func checkOf(t *testing.T, objects []string) (isReady, raisesAnAlarm bool) {
	t.Helper()
	guard := keeper.New(t, apistub.NewInMemory(t, objects...), object.Ref{APIVersion: "example.com/v1", Kind: "Store", Namespace: "shop", Name: "db"})
	defer guard.Lead(0)()
	time.Sleep(time.Minute)
	return guard.IsReady(), guard.Record().Status.Alarm.State != ""
}
