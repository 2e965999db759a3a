package owner_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stsguard/stsguard/internal/owner"
)

func TestTiesThatAProfileNames(t *testing.T) {
	const (
		withList = "components: [{image: spec.image, resources: spec.resources, containers: spec.extra}]"
		failover = "components: [{replicas: spec.replicas, extraReplicas: status.failed}]"
	)
	checkTies(t, map[string]tieCase{
		"whatever the keys": {
			spec:    "{a: 4, b: example/db, c: 1.3.0, d: " + fourGi + ", envList: " + safe + ", replicas: 3, env: " + fast + "}",
			profile: "components: [{replicas: spec.a, image: spec.b, imageTag: spec.c, resources: spec.d, env: spec.envList}]", workloads: app(running("example/db:v1.2.3")),
			want: ties{"app count": "spec.a, differs", "app image asks": "example/db:1.3.0", "app memory": "spec.d, differs", "app env": "spec.envList, differs"},
		},
		"a field without a value is still patched": {
			spec: "{replicas: 3}", profile: "components: [{replicas: spec.size}]", workloads: app(), want: ties{"app count": "", "app count patch": "[spec.size]"},
		},
		"the first tag that has a value": {
			spec: "{b: 1.3.0}", profile: "components: [{imageTag: spec.a, otherImageTags: [spec.b]}]", workloads: app(), want: ties{"app image": "spec.b, differs"},
		},
		"a list of containers wins, and resources are merged": {
			spec:    "{image: 'example/db:1', resources: " + twoGi + ", extra: [{name: db, image: 'example/db:2', resources: {limits: {memory: 4Gi}}}]}",
			profile: withList, workloads: app(),
			want: ties{"app image asks": "example/db:2", "app memory asks": "4Gi", "app cpu": "spec.resources"},
		},
		"another workload's fields are not derived": {
			spec:      "{replicas: 3, resources: " + twoGi + ", env: " + safe + "}",
			profile:   "components: [{nameSuffix: -a, replicas: spec.replicas, resources: spec.resources, env: spec.env}]",
			workloads: list(set("app-a", 3), set("app-b", 3)), want: ties{"app-b count": "", "app-b memory": "", "app-b env": ""},
		},
		"no count is derived where the profile knows how it scales": {
			spec: "{replicas: 5}", profile: "components: [{scaling: fixed}]", workloads: app(), want: ties{"app count": ""},
		},
		"a count of workloads": {
			spec: "{size: 3, image: 'example/db:1.2.3'}", profile: "components: [{replicas: spec.size, image: spec.image, scaling: setPerReplica}]", workloads: list(set("app-0", 1)),
			want: ties{"app-0 count": "spec.size, differs, shared", "app-0 image": "spec.image"},
		},
		"a pod that the status accounts for": {spec: "{replicas: 2}", status: "{failed: [a]}", profile: failover, workloads: app(), want: ties{"app count": "spec.replicas"}},
		"not two":                            {spec: "{replicas: 1}", status: "{failed: [a]}", profile: failover, workloads: app(), want: ties{"app count": "spec.replicas, differs"}},
		"not one too few":                    {spec: "{replicas: 4}", status: "{failed: [a]}", profile: failover, workloads: app(), want: ties{"app count": "spec.replicas, differs"}},
		"no second tie is derived, or taken from a fallback": {
			spec: "{resources: " + fourGi + ", env: " + fast + ", b: " + fourGi + ", " +
				"extra: [{name: db, resources: " + twoGi + "}]}",
			profile: "components: [{resources: spec.b, containers: spec.extra, env: spec.env}]", workloads: app(),
			want: ties{"differing": "", "app env patch": "[spec.env]"},
		},
		"the plain field, where the list has no such container": {
			spec: "{image: 'example/db:2', extra: []}", profile: withList, workloads: app(),
			want: ties{"app image": "spec.image, differs"},
		},
		"a count is each workload's own, and is patched though the operator holds it": {
			spec: "{replicas: 3}", profile: failover, operatorHolds: `"f:replicas": {}`, workloads: list(set("app-a", 3), set("app-b", 3)),
			want: ties{"app-a count": "spec.replicas"},
		},
		"nor tied by their values": {
			spec: "{engine: {resources: " + twoGi + "}}", profile: "components: [{nameSuffix: -a, resources: spec.engine.resources}]",
			workloads: list(set("app-a", 3), set("app-b", 3)), want: ties{"app-b memory": ""},
		},
		"no count for a DaemonSet": {
			spec: "{replicas: 3}", profile: "components: [{kinds: [DaemonSet], replicas: spec.replicas}]", workloads: appWith("{kind: DaemonSet, spec: {replicas: null}}"),
			want: ties{"app count": ""},
		},
		"no tag for an image that has none": {
			spec: "{version: 1.3.0}", profile: "components: [{imageTag: spec.version}]", workloads: app(running("example/db")), want: ties{"app image": ""},
		},
		"no image where the owner has none": {
			spec: "{}", profile: "components: [{image: spec.image}]", workloads: app(running("example/db")), want: ties{"app image": ""},
		},
		"not for one of two containers, unless it is named": {
			spec: "{a: example/db:2}", profile: "components: [{image: spec.a}]", workloads: app(exporter, db), want: ties{"app image/exporter": ""},
		},
		"a container that is named after the set": {
			spec: "{a: " + fourGi + "}", profile: "components: [{containerNamedAfterSet: true, resources: spec.a}]", workloads: app(db, "{name: app, image: a}"),
			want: ties{"app memory/app": "spec.a, differs"},
		},
		"not for an init container": {
			spec: "{resources: " + fourGi + ", extra: [{name: setup, resources: " + fourGi + "}]}", profile: withList,
			workloads: appWith(inPod("initContainers: [{name: setup, image: a}]")), want: ties{"differing": "spec.resources"},
		},
		"a stop": {spec: "{replicas: 3, idle: true}", profile: "stop: [{field: spec.idle}]", want: ties{"switches": "no pods"}},
	})
}

func TestAListOfContainersMayWinInAnOwnerThatWasNotRead(t *testing.T) {
	for profile, want := range map[string]bool{
		"components: [{image: spec.image}]":                         false,
		"components: [{image: spec.image, containers: spec.extra}]": true,
	} {
		_, _, workloads := tieCase{spec: "{}", profile: profile}.read(t)
		location := owner.TieFieldsAlone(owner.Owner{}, workloads[0]).Location(settings["image"])
		assert.Equal(t, want, location.MayBeOverridden, profile)
	}
}

func TestAProfilesItemGetsTheIndexThatAJSONPatchNeeds(t *testing.T) {
	tree := tieCase{
		spec: "{pools: [{name: hot, size: 3}, {name: cold, size: 3}]}", workloads: list(set("app-cold", 3)),
		profile: "components: [{itemAfter: '-', replicas: 'spec.pools[].size'}]",
	}.tree(t)
	assert.Equal(t, owner.Step{Index: 1, By: "name", Name: "cold"}, tree.Workloads[0].Location(settings["count"]).Path[2])
}
