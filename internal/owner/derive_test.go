package owner_test

import (
	"strings"
	"testing"

	"k8s.io/utils/dump"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/test/scenario"
)

// The set has 3 replicas of example/db:1, limited to 1 cpu and 2Gi, in a container called db.
func TestTheOwnersFieldIsDerivedOrLeftOpen(t *testing.T) {
	const (
		limits  = "{limits: {cpu: 1, memory: 2Gi}}"
		sidecar = "spec: {template: {spec: {$setElementOrder/containers: [{name: log-shipper}, {name: db}], containers: [{name: log-shipper, image: 'ship:1', resources: " + limits + "}]}}}"
	)
	scale := func(w scenario.Writer) scenario.Result { return w.Scale(5) }
	image := scenario.Writer.SetImage
	setImage := func(name string) func(scenario.Writer) scenario.Result {
		return func(w scenario.Writer) scenario.Result { return w.PatchContainer("image: '" + name + "'") }
	}
	cpu := func(w scenario.Writer) scenario.Result { return w.PatchContainer("resources: {limits: {cpu: 4}}") }
	inSidecar := func(members string) func(scenario.Writer) scenario.Result {
		return func(w scenario.Writer) scenario.Result {
			return w.PatchPod("{containers: [{name: log-shipper, " + members + "}]}")
		}
	}
	for name, row := range map[string]struct {
		set, spec string
		edit      func(scenario.Writer) scenario.Result
		// patch is empty where there must be none.
		patch, says string
	}{
		"a count":                     {"", "{numberOfInstances: 3}", scale, `{"spec":{"numberOfInstances":5}}`, ""},
		"beside other threes":         {"", "{size: 3, revisionHistoryLimit: 3, shards: 3, backup: {count: 3}, maxReplicas: 3}", scale, `{"spec":{"size":5}}`, ""},
		"by the set's name":           {"metadata: {name: db-meta}", "{data: {replicas: 3}, meta: {replicas: 3}}", scale, `{"spec":{"meta":{"replicas":5}}}`, ""},
		"by a label":                  {"metadata: {labels: {role: core}}", "{coreTemplate: {spec: {replicas: 3}}, replicantTemplate: {spec: {replicas: 3}}}", scale, `{"spec":{"coreTemplate":{"spec":{"replicas":5}}}}`, ""},
		"the name before the product": {"metadata: {name: db-pd, labels: {product: tidb-cluster}}", "{tidb: {replicas: 3}, pd: {replicas: 3}}", scale, `{"spec":{"pd":{"replicas":5}}}`, ""},
		"its own before the shared":   {"metadata: {name: db-leader}", "{clusterSize: 3, storeLeader: {replicas: 3}}", scale, `{"spec":{"storeLeader":{"replicas":5}}}`, ""},
		"a list item": {"metadata: {name: db-es-data-hot}", "{nodeSets: [{name: data, count: 3}, {name: data-hot, count: 3}, {name: cold, count: 3}]}", scale,
			`[{"op":"test","path":"/spec/nodeSets/1/name","value":"data-hot"},{"op":"add","path":"/spec/nodeSets/1/count","value":5}]`, ""},
		"replicas beside an equal size": {"", "{replicas: 3, size: 3}", scale, `{"spec":{"replicas":5}}`, ""},
		"replicas that are pending":     {"", "{replicas: 4, template: {size: 3}}", scale, `{"spec":{"replicas":5}}`, ""},
		"a tie":                         {"", "{members: 3, size: 3}", scale, "", "may be spec.members, spec.size"},
		"an item that does not name it": {"metadata: {name: db-repo-host}", "{instances: [{name: a, replicas: 3}]}", scale, "", ""},
		"a container's name":            {sidecar, "{logShipper: {replicas: 3}}", scale, "", ""},
		"a part that is switched off":   {"metadata: {name: db-proxy}", "{proxy: {enabled: false, replicas: 3}}", scale, "", ""},
		"the replicas of a volume":      {"", "{storage: {replicas: 3}}", scale, "", ""},
		"another part's count":          {"", "{proxy: {replicas: 3}}", scale, "", ""},
		"the right name, not value":     {"metadata: {name: db-meta}", "{data: {replicas: 3}, meta: {replicas: 1}}", scale, `{"spec":{"meta":{"replicas":5}}}`, ""},
		"a size with another value":     {"", "{size: 20}", scale, "", "may be spec.size"},
		"an item that goes by component": {"metadata: {name: db-data}", "{pools: [{component: masters, replicas: 3}, {component: data, replicas: 3}]}", scale,
			`[{"op":"test","path":"/spec/pools/1/component","value":"data"},{"op":"add","path":"/spec/pools/1/replicas","value":5}]`, `spec.pools[component="data"].replicas`},
		"a version that is a number":               {"", "{image: example/db, version: 1}", image, `{"spec":{"image":"example/db","version":2}}`, ""},
		"a number beside an image":                 {"", "{image: 'example/db:1', version: 1}", image, `{"spec":{"image":"example/db:2","version":2}}`, ""},
		"a tag that is no number":                  {"", "{image: example/db, version: 1}", setImage("example/db:2.1"), "", ""},
		"a full version alone":                     {scenario.Container("image: 'example/db:v1.2.3-ubi'"), "{version: 1.2.3}", setImage("example/db:v1.3.0-ubi"), `{"spec":{"version":"1.3.0"}}`, ""},
		"no version for another repository":        {scenario.Container("image: 'example/db:1.2.3'"), "{version: 1.2.3}", setImage("other/db:1.3.0"), "", ""},
		"an image of another repository":           {"", "{image: 'other/tool:1'}", image, "", "may be spec.image"},
		"an image":                                 {"", "{dockerImage: 'example/db:1', imagePullPolicy: Always}", image, `{"spec":{"dockerImage":"example/db:2"}}`, ""},
		"with a version beside it":                 {"", "{image: 'example/db:1', version: '1'}", image, `{"spec":{"image":"example/db:2","version":"2"}}`, ""},
		"a repository and a tag":                   {"", "{image: {repository: example/db, tag: '1'}}", image, `{"spec":{"image":{"repository":"example/db","tag":"2"}}}`, ""},
		"a version further up":                     {"", "{version: '1', db: {baseImage: example/db}}", image, `{"spec":{"db":{"baseImage":"example/db"},"version":"2"}}`, ""},
		"behind a registry":                        {"", "{registry: example, image: 'db:1'}", image, `{"spec":{"image":"db:2"}}`, ""},
		"a version alone":                          {"", "{version: '1'}", image, "", ""},
		"the same image, elsewhere":                {"", "{backup: {image: 'example/db:1'}}", image, "", ""},
		"resources, with defaults":                 {"", "{resources: {limits: {memory: 2048Mi}}, claim: {resources: {requests: {storage: 1Gi}}}}", cpu, `{"spec":{"resources":{"limits":{"cpu":"4"}}}}`, ""},
		"inline":                                   {"", "{db: {limits: {cpu: 1}, requests: {storage: 1Gi}}}", cpu, `{"spec":{"db":{"limits":{"cpu":"4"}}}}`, ""},
		"which the operator saw, and did not take": {"", "{resources: {limits: {cpu: 2}}}", cpu, "", "may be spec.resources"},
		"limits that may be another's":             {"", "{limits: {cpu: 2}}", cpu, "", "may be spec."},
		"not the sidecar's":                        {sidecar, "{resources: " + limits + ", logShipper: {resources: " + limits + "}}", cpu, `{"spec":{"resources":{"limits":{"cpu":"4"}}}}`, ""},
		"the sidecar's own":                        {sidecar, "{resources: " + limits + ", logShipper: {resources: " + limits + "}}", inSidecar("resources: {limits: {cpu: 4}}"), `{"spec":{"logShipper":{"resources":{"limits":{"cpu":"4"}}}}}`, ""},
		"a sidecar with no field":                  {sidecar, "{resources: " + limits + "}", inSidecar("resources: {limits: {cpu: 4}}"), "", ""},
		"a sidecar's image by value":               {sidecar, "{image: 'example/db:1', logging: {image: 'ship:1'}}", inSidecar("image: 'ship:2'"), `{"spec":{"logging":{"image":"ship:2"}}}`, ""},
		"a block that must be made": {"", "{template: {containers: [{name: db, resources: {limits: {cpu: 1}}}]}}",
			func(w scenario.Writer) scenario.Result {
				return w.PatchContainer("resources: {requests: {cpu: 1, memory: 1Gi}}")
			},
			`{"op":"add","path":"/spec/template/containers/0/resources/requests","value":{"cpu":"1","memory":"1Gi"}}]`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			denial := row.edit(scenario.New(t, scenario.Given{Set: row.set, Owner: "spec: " + row.spec}).Dev()).Finds(finding.EditDenied).Says(row.says, row.patch)
			if row.patch == "" {
				denial.Says("kubectl edit store").Omits("kubectl patch")
			}
		})
	}
}

func TestNoOtherValueOfTheOwnerIsKept(t *testing.T) {
	resource, err := object.Parse([]byte(`{"apiVersion":"example.com/v1","metadata":{},"spec":{"image":"db:1","password":"hunter2","users":["hunter2"],"args":["hunter2"],
		"env":[{"name":"A","value":"hunter2"}],"repository":"https://user:hunter2@example.com","nodeSelector":{"key":"hunter2"},
		"login":{"metadata":{"name":"hunter2"},"replicas":1},"volumeClaim":{"metadata":{"name":"hunter2 !"},"size":"1Gi"}}}`))
	require.NoError(t, err)
	kept := dump.Pretty(owner.Read(resource, &config.Profile{}))
	require.Contains(t, kept, "db:1")
	require.NotContains(t, kept, "hunter2")
}

func TestALargeOwnerIsCompared(t *testing.T) {
	tables := strings.Repeat(`{name: orders, size: 10}, `, 2000)
	given := scenario.Given{Owner: "spec: {tables: [" + tables + "], replicas: 5}"}
	require.Greater(t, len(given.Owner), 45<<10)
	require.Contains(t, scenario.New(t, given).Explain().OwnerStatus.Message, "spec.replicas asks for 5, and db has 3")
}

func TestACountThatSetsShareGetsNoPatch(t *testing.T) {
	given := scenario.Given{Set: "metadata: {name: db-a-x7}", Siblings: []string{"metadata: {name: db-a-k2}"}, Owner: "spec: {instances: [{name: a, replicas: 3}]}"}
	scenario.New(t, given).Dev().Scale(5).Says("That count is about 2 StatefulSets").Omits("kubectl patch")
}
