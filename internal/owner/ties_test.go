package owner_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/test/apistub"
	"github.com/stsguard/stsguard/test/scenario"
)

const claimOf20Gi = "[{metadata: {name: data}, spec: {resources: {requests: {storage: 20Gi}}}}]"

func TestAnUnknownKeyHidesNoPartThatNamesAWorkload(t *testing.T) {
	compute, group := []string{set("app-compute", 2), set("app-meta", 1)}, "spec.tiers.compute.crews[0]"
	checkTies(t, map[string]tieCase{
		"an entry with an empty name": {
			spec: "{tiers: {compute: {crews: [{name: '', replicas: 2, template: {spec: " +
				"{resources: " + twoGi + "}}}]}}}",
			workloads: compute, unread: allButSets,
			want: ties{
				"app-compute count": group + ".replicas", "app-compute memory": group + ".template.spec.resources",
				"app-meta count": "", "app-meta memory": "",
			},
		},
		"a change to all of that entry": {
			spec: "{tiers: {compute: {crews: [{name: '', replicas: 3, volumeClaimTemplates: " + claimOf20Gi + ", " +
				"template: {spec: {image: 'example/db:1.3.0', resources: " + fourGi + ", env: " + safe + "}}}]}}}",
			workloads: compute,
			want: ties{
				"app-compute count":  group + ".replicas, differs, no patch",
				"app-compute image":  group + ".template.spec.image, differs",
				"app-compute memory": group + ".template.spec.resources, differs, no patch",
				"app-compute env":    group + ".template.spec.env, differs",
				"app-compute size":   group + ".volumeClaimTemplates[0].spec.resources.requests.storage, differs, no patch",
			},
		},
		"an empty name beside another": {
			spec:      "{compute: {crews: [{name: big, replicas: 2}, {name: '', replicas: 2, env: " + safe + "}]}}",
			workloads: []string{set("app-compute", 2), set("app-compute-big", 2)},
			want: ties{
				"app-compute count":     "spec.compute.crews[1].replicas",
				"app-compute-big count": `spec.compute.crews[name="big"].replicas`,
				"app-compute-big env":   "",
			},
		},
		"a map of pools": {
			spec:      "{compute: {crews: {hot: {replicas: 2}, cold: {replicas: 2}}}}",
			workloads: []string{set("app-compute-hot", 2)},
			want:      ties{"app-compute-hot count": "spec.compute.crews.hot.replicas"},
		},
		"a container by its name": {
			spec:      "{tuning: {containers: [{name: db, resources: " + fourGi + "}]}}",
			workloads: []string{set("app", 1)},
			want:      ties{"app memory": `spec.tuning.containers[name="db"].resources, differs, no patch`},
		},
		"an unknown key in a pod's template, and in a volume": {
			spec: "{compute: {template: {chief: {resources: {limits: {memory: 9Gi}}, env: " + safe + "}}, " +
				"storage: {local: {storageSize: 20Gi}}}}",
			workloads: compute,
			want: ties{
				"app-compute memory": "spec.compute.template.chief.resources, differs, no patch",
				"app-compute env":    "spec.compute.template.chief.env, differs",
				"app-compute size":   "spec.compute.storage.local.storageSize, differs, no patch",
			},
		},
		"a claim template by its name": {
			spec: "{compute: {tuning: {storage: {data: {capacity: 20Gi}}}}}", workloads: compute,
			want: ties{"app-compute size": "spec.compute.tuning.storage.data.capacity, differs", "app-meta size": ""},
		},
	})
}

func TestAPartThatOnlyMentionsAWorkloadIsNotItsOwn(t *testing.T) {
	primary := []string{set("app-primary", 2)}
	checkTies(t, map[string]tieCase{
		"its exporter": {
			spec: "{monitoring: {primary: {image: 'example/exporter:1', resources: {limits: {memory: 64Mi}}, " +
				"env: " + safe + "}}}",
			workloads: primary,
			want:      ties{"app-primary image": "", "app-primary memory": "", "app-primary env": ""},
		},
		"its autoscaler": {
			spec: "{autoscaling: {primary: {minReplicas: 2, resources: {limits: {memory: 9Gi}}}}}", workloads: primary,
			want: ties{"app-primary count": "", "app-primary memory": ""},
		},
		"its proxy, which runs something else": {
			spec: "{primaryProxy: {replicas: 2, image: 'nginx:1'}}", workloads: primary, unread: allButSets,
			want: ties{"app-primary count": "", "app-primary image": ""},
		},
		"a group of the same name in an unread workload's part": {
			spec: "{tiers: {compute: {crews: [{name: big, replicas: 2}]}, " +
				"frontend: {crews: [{name: big, replicas: 2, env: " + safe + "}]}}}",
			workloads: []string{set("app-compute-big", 2)}, unread: allButSets,
			want: ties{"app-compute-big count": `spec.tiers.compute.crews[name="big"].replicas`, "app-compute-big env": ""},
		},
		"a sidecar in its template": {
			spec:      "{template: {metrics: {env: " + safe + "}}}",
			workloads: []string{set("app", 2, db, "{name: exporter, image: 'example/exporter:1'}")},
			want:      ties{"app env": ""},
		},
		"a group of the same name in the part of a workload that is yet to come": {
			spec: "{chiefs: {crews: {plain: {replicas: 1}}}, " +
				"workers: {crews: {plain: {replicas: 3, tuning: {storage: {data: {capacity: 20Gi}}}}}}}",
			workloads: list(set("app-chief-plain", 1)),
			want:      ties{"app-chief-plain count": "spec.chiefs.crews.plain.replicas", "app-chief-plain size": ""},
		},
	})
}

func TestASettingBelongsToTheOneFieldThatHasItsValue(t *testing.T) {
	app := []string{set("app", 3)}
	scheduled := []string{apistub.With(app[0], "spec: {template: {spec: {hostNetwork: true, nodeSelector: {disk: ssd}}}}")}
	checkTies(t, map[string]tieCase{
		"whatever the keys": {
			spec: "{engine: {replicas: 3, image: 'example/db:1.2.3', quota: " + twoGi + ", env: " + fast + ", " +
				"nodeSelector: {disk: ssd}, hostNetwork: true, diskSize: 10Gi}}",
			workloads: scheduled,
			want: ties{
				"app image": "spec.engine.image", "app memory": "spec.engine.quota", "app size": "spec.engine.diskSize",
				"app env": "spec.engine.env", "app nodeSelector": "spec.engine.nodeSelector",
				"app count": "", "app hostNetwork": "",
			},
		},
		"a pod's field that each set has": {
			spec: "{engine: {env: " + fast + "}}", workloads: []string{set("app-a", 3), set("app-b", 3)},
			want: ties{"app-a env": "spec.engine.env", "app-b env": "spec.engine.env"},
		},
		"a version": {
			spec: "{basics: {version: 1.2.3}, agent: {version: 0.9.0}}", workloads: app,
			want: ties{"app image": "spec.basics.version"},
		},
		"a value that has moved a little": {
			spec: "{basics: {version: 1.3.0, resources: " + fourGi + "}}", workloads: app,
			want: ties{
				"app image":  "spec.basics.version, differs, guess",
				"app memory": "spec.basics.resources, differs, guess",
			},
		},
		"not another value": {
			spec: "{agent: {version: 7.0.0, resources: {limits: {cpu: 2, memory: 1Gi}}, " +
				"env: " + safe + ", diskSize: 1Gi}}",
			workloads: app,
			want:      ties{"app image": "", "app memory": "", "app env": "", "app size": ""},
		},
		"not surely a part of the value": {
			spec: "{agent: {resources: {limits: {memory: 2Gi}}}}", workloads: app,
			want: ties{"app memory": "spec.agent.resources, guess"},
		},
		"not one of two": {
			spec: "{left: {resources: " + twoGi + ", env: " + fast + "}, " +
				"right: {resources: " + twoGi + ", env: " + fast + "}}",
			workloads: app,
			want:      ties{"app memory": "", "app env": ""},
		},
		"not one that a sidecar has too": {
			spec:      "{metrics: {resources: " + twoGi + "}}",
			workloads: []string{set("app", 3, db, "{name: exporter, image: 'example/exporter:1', resources: "+twoGi+"}")},
			want:      ties{"app memory": "", "app memory/exporter": ""},
		},
		"not one that another workload has too": {
			spec: "{engine: {resources: " + twoGi + "}}", workloads: []string{set("app-a", 3), set("app-b", 3)},
			want: ties{"app-a memory": "", "app-b memory": ""},
		},
		"not one beside another workload's count": {
			spec:      "{replicas: 3, gateway: {replicas: 3, pod: {image: 'example/db:1.2.3', resources: " + twoGi + "}}}",
			workloads: app, unread: allButSets,
			want: ties{"app image": "", "app memory": ""},
		},
	})
}

func TestAnImageWithTheRepositoryBeatsAVersion(t *testing.T) {
	app := []string{set("app", 3)}
	checkTies(t, map[string]tieCase{
		"where both agree": {
			spec: "{version: 1.2.3, shared: {chief: {image: 'example/db:1.2.3'}}}", workloads: app,
			want: ties{"app image": "spec.shared.chief.image"},
		},
		"where the operator's copy of the version is behind": {
			spec: "{version: 1.2.3, shared: {chief: {image: 'example/db:1.3.0'}}}", workloads: app,
			operatorHolds: `"f:version": {}`,
			want:          ties{"app image": "spec.shared.chief.image, differs"},
		},
		"and the running one in the workload's own part beats the shared one": {
			spec:      "{image: 'example/db:1.0.0', compute: {overrides: {image: 'example/db:1.2.3'}}}",
			workloads: []string{set("app-compute", 3)},
			want:      ties{"app-compute image": "spec.compute.overrides.image"},
		},
	})
}

func TestAFieldThatTheOperatorHoldsIsComparedAndGetsNoPatch(t *testing.T) {
	checkTies(t, map[string]tieCase{
		"a version, a count and a limit": {
			spec: "{version: 1.3.0, replicas: 3, resources: " + twoGi + "}", workloads: []string{set("app", 3)},
			operatorHolds: `"f:version": {}, "f:replicas": {}, "f:resources": {"f:limits": {"f:memory": {}}}`,
			want: ties{
				"app image": "spec.version, differs, no patch", "app count": "spec.replicas, no patch",
				"app memory": "spec.resources, no patch",
			},
		},
		"in one entry of a list": {
			spec:          "{pools: [{name: hot, replicas: 3}, {name: cold, replicas: 3}]}",
			workloads:     []string{set("app-hot", 3), set("app-cold", 3)},
			operatorHolds: `"f:pools": {'k:{"name":"hot"}': {"f:replicas": {}}}`,
			want: ties{
				"app-hot count":  `spec.pools[name="hot"].replicas, no patch`,
				"app-cold count": `spec.pools[name="cold"].replicas`,
			},
		},
		"not an empty block or an atomic list that it wrote back": {
			spec:          "{resources: " + twoGi + ", pools: [{name: hot, replicas: 3}]}",
			workloads:     []string{set("app-hot", 3)},
			operatorHolds: `"f:resources": {}, "f:pools": {}`,
			want:          ties{"app-hot count": `spec.pools[name="hot"].replicas`, "app-hot memory": "spec.resources"},
		},
	})
}

func TestAnImagesPatchLeavesOutWhatTheOperatorHolds(t *testing.T) {
	for want, c := range map[string]tieCase{
		"[spec.image.tag] ": {
			spec: "{image: {repository: example/db, tag: 1.2.3}}", operatorHolds: `"f:image": {"f:repository": {}}`,
		},
		"[spec.image] ":             {spec: "{image: 'example/db:1.2.3', version: 1.2.3}", operatorHolds: `"f:version": {}`},
		"[spec.image] spec.version": {spec: "{image: 'example/db:1.2.3', version: 1.2.3}"},
	} {
		c.workloads = []string{set("app", 3)}
		of, read, workloads := c.read(t)
		location := owner.TieFields(of, read, workloads, nil).Workloads[0].Location(settings["image"])
		require.Equal(t, owner.Derived, location.Basis)
		require.Equal(t, want, fmt.Sprint(location.Fields(), " ", location.Version))
	}
}

func TestFieldsThatLookAlikeAreToldApart(t *testing.T) {
	withExporter := []string{set("app", 3, db, "{name: exporter, image: 'example/exporter:1.2.3', args: [-v]}")}
	checkTies(t, map[string]tieCase{
		"the database's version is not a sidecar's tag": {
			spec: "{version: 1.2.3, tool: {image: busybox}}", workloads: app(db, "{name: tool, image: busybox}"),
			want: ties{"app image/tool patch": "", "alarms": ""},
		},
		"a field that names no container is met by any": {
			spec: "{args: [-v]}", workloads: withExporter,
			want: ties{"app args": "", "app args/exporter": "spec.args"},
		},
	})
}

func TestAPatchTestsAnEmptyName(t *testing.T) {
	spec := "spec: {compute: {crews: [{name: '', replicas: 3}]}}"
	given := scenario.Given{Set: "metadata: {name: db-compute}", Owner: spec}
	scenario.New(t, given).Dev().Scale(5).Says(`[{"op":"test","path":"/spec/compute/crews/0/name","value":""},`)
}
