package owner_test

import (
	"testing"

	"github.com/stsguard/stsguard/test/apistub"
)

// Each owner here is fully applied, and has a field that only looks like one of its workload's settings.
func TestADecoyGetsNoPatchAndRaisesNoAlarm(t *testing.T) {
	shards := list(set("app-shard-0", 2), set("app-shard-1", 2), set("app-config", 2))
	scratch := list(apistub.With(set("app", 3), noClaims))
	checkTies(t, map[string]tieCase{
		"a count of shards": {
			spec: "{replicas: 2, shardCount: 2}", workloads: shards,
			want: ties{"app-shard-0 count": "spec.replicas, shared"},
		},
		"the count of the primary's pooler": {
			spec: "{instances: 3, pooler: {primary: {replicas: 2}}}", workloads: list(set("app-primary", 3)),
			want: ties{"alarms": ""},
		},
		"a toolbox with the database's repository": {
			spec: "{version: 1.2.3, toolbox: {image: 'example/db:9'}}",
			want: ties{"alarms": "", "app image patch": ""},
		},
		"the database's version, for a sidecar with a default tag": {
			spec:      "{version: 16.1.0, exporter: {image: example/exporter}}",
			workloads: app(running("example/db:16.1.0"), exporter),
			want:      ties{"alarms": "", "app image/exporter patch": ""},
		},
		"a version that is no number": {
			spec: "{image: 'example/db:stable', version: enterprise}", workloads: app(running("example/db:stable")),
			want: ties{"app image patch": "[spec.image]"},
		},
		"a list of Secrets to take env from": {
			spec: "{envSecrets: [{name: passwords}]}", want: ties{"alarms": ""},
		},
		"the size of ephemeral storage": {
			spec: "{ephemeralStorage: 1Gi}", workloads: scratch, want: ties{"alarms": ""},
		},
		"the size of an ephemeral volume": {
			spec:      "{storage: {ephemeral: {volumeClaimTemplate: {spec: {resources: {requests: {storage: 1Gi}}}}}}}",
			workloads: scratch, want: ties{"alarms": ""},
		},
		"the size of an emptyDir": {
			spec: "{storage: {emptyDir: {sizeLimit: 1Gi}}}", workloads: scratch, want: ties{"alarms": ""},
		},
	})
}

func TestTheFieldsBesideADecoyStayTied(t *testing.T) {
	mirrored := running("mirror.example.com/db:1")
	checkTies(t, map[string]tieCase{
		"a count that names one workload": {
			spec: "{replicas: 2, brokerCount: 3}", workloads: list(set("app-broker", 3), set("app", 2)),
			want: ties{"app-broker count": "spec.brokerCount"},
		},
		"replicas that name several": {
			spec:      "{replicas: 1, shardReplicas: 2}",
			workloads: list(set("app-shard-a", 2), set("app-shard-b", 2), set("app", 1)),
			want:      ties{"app-shard-a count": "spec.shardReplicas, shared"},
		},
		"a count behind an unknown key, beside one that differs too": {
			spec: "{size: 9, tiers: {meta: {replicas: 4}}}", workloads: list(set("app-meta", 3)),
			want: ties{"app-meta count": "spec.tiers.meta.replicas, differs, no patch"},
		},
		"a count behind an unknown key, beside one that is met behind another": {
			spec:      "{tiers: {meta: {replicas: 4, size: 3}}}",
			workloads: list(set("app-meta", 3)),
			want:      ties{"app-meta count": "spec.tiers.meta.replicas, differs, no patch"},
		},
		"a size in a part that names several": {
			spec:      "{replicas: 1, shards: {size: 2}}",
			workloads: list(set("app-shard-a", 2), set("app-shard-b", 2), set("app", 1)),
			want:      ties{"app-shard-a count": "spec.shards.size, shared"},
		},
		"an image on its way, beside a version on its way": {
			spec: "{version: 1.3.0, engine: {image: 'example/db:1.3.0'}}",
			want: ties{"app image": "spec.engine.image, differs"},
		},
		"an image that has arrived, beside a version": {
			spec: "{version: 1.2.3, engine: {image: 'example/db:1.2.3'}}", want: ties{"app image": "spec.engine.image"},
		},
		"a sidecar's own version": {
			spec: "{exporter: {image: example/exporter, version: 1.3.0}}", workloads: app(db, exporter),
			want: ties{"app image/exporter": "spec.exporter.image and spec.exporter.version, differs"},
		},
		"an image behind the operator's registry": {
			spec: "{engine: {image: 'db:2'}}", workloads: app(mirrored), want: ties{"app image": "spec.engine.image, differs"},
		},
		"but not behind the registry of a hand edit": {
			spec: "{engine: {image: 'db:1'}}", workloads: app(mirrored), edited: "image", want: ties{"app image": ""},
		},
	})
}

func TestANeighbourWithALikeNameTakesNoTie(t *testing.T) {
	const claims = `spec: {volumeClaimTemplates: [
  {metadata: {name: data}, spec: {resources: {requests: {storage: 10Gi}}}},
  {metadata: {name: cold-data}, spec: {resources: {requests: {storage: 10Gi}}}}]}`
	servers := list(set("app-server", 2), set("app-repo-server", 2))
	sentinel := list(set("app-a", 3), deployment("app-sentinel", running("example/db:1.0.0")))
	checkTies(t, map[string]tieCase{
		"a workload": {
			spec: "{server: {resources: " + twoGi + "}, repo: {resources: " + fourGi + "}}", workloads: servers,
			want: ties{"app-repo-server memory": "spec.repo.resources, differs", "app-server memory": "spec.server.resources"},
		},
		"a claim template": {
			spec: "{volumes: [{name: data, size: 20Gi}, {name: cold-data, size: 10Gi}]}", workloads: appWith(claims),
			want: ties{"app size": `spec.volumes[name="data"].size, differs`},
		},
		"a container": {
			spec: "{exporter: {args: [-v]}}", workloads: app(db, "{name: exporter-init, image: a}", exporter),
			want: ties{"app args/exporter": "spec.exporter.args, differs"},
		},
		"a sidecar that already has the env entry": {
			spec:      "{image: 'example/db:1.2.3', env: " + safe + "}",
			workloads: app(db, "{name: shipper, image: a, env: "+safe+"}"),
			want:      ties{"app env": "spec.env, differs"},
		},
		"a sidecar with other arguments": {
			spec: "{image: 'example/db:1.2.3', args: [-v]}", workloads: app(db, "{name: shipper, image: a, args: [-q]}"),
			want: ties{"app args": "spec.args, differs"},
		},
		"unlike one with those very arguments": {
			spec: "{image: 'example/db:1.2.3', args: [-v]}", workloads: app(db, "{name: shipper, image: a, args: [-v]}"),
			want: ties{"app args/shipper": "spec.args"},
		},
		"a part that is named like the product": {
			spec: "{store: {replicas: 3, image: 'example/db:1.2.3'}, sentinel: {replicas: 2}}", workloads: sentinel,
			want: ties{"app-a image": "spec.store.image", "app-sentinel image": ""},
		},
		"unless that part has no pods of its own": {
			spec: "{store: {image: 'example/db:1.2.3'}, sentinel: {replicas: 2}}", workloads: sentinel,
			want: ties{"app-sentinel image": "spec.store.image, differs"},
		},
		"or the workload's own part has none": {
			spec: "{store: {replicas: 3, image: 'example/db:1.2.3'}, sentinel: {args: [-v]}}", workloads: sentinel,
			want: ties{"app-sentinel image": "spec.store.image, differs"},
		},
		"or lies within it": {
			spec: "{store: {replicas: 3, image: 'example/db:1.2.3', sentinel: {replicas: 2}}}", workloads: sentinel,
			want: ties{"app-sentinel image": "spec.store.image, differs"},
		},
	})
}

func TestAKeyAboutThePodOnlyGroupsSettings(t *testing.T) {
	const block = "{resources: " + fourGi + "}"
	asked := func(path string) ties { return ties{"app memory": path + ".resources, differs, no patch"} }
	checkTies(t, map[string]tieCase{
		"the config for Kubernetes": {spec: "{kubernetesConfig: " + block + "}", want: asked("spec.kubernetesConfig")},
		"the options of the pod": {
			spec: "{customKubeOptions: {podOptions: " + block + "}}", want: asked("spec.customKubeOptions.podOptions"),
		},
		"not a sidecar": {spec: "{kubeProxy: " + block + "}", want: ties{"alarms": ""}},
		"not an agent":  {spec: "{agentConfig: " + block + "}", want: ties{"alarms": ""}},
		"not a job":     {spec: "{podBackup: " + block + "}", want: ties{"alarms": ""}},
	})
}

func TestAClaimsSizeBehindAnUnknownKeyMayBePending(t *testing.T) {
	const claim = "{pvc: {spec: {resources: {requests: {storage: 20Gi}}}}}"
	checkTies(t, map[string]tieCase{
		"for the only claim template": {
			spec: "{buffer: " + claim + "}",
			want: ties{"app size": "spec.buffer.pvc.spec.resources.requests.storage, differs, guess"},
		},
		"not for one of two": {spec: "{buffer: " + claim + "}", workloads: appWith(withWAL), want: ties{"app size": ""}},
	})
}

func TestAWorkloadOutsideTheListOfPools(t *testing.T) {
	const hot = "pools: [{name: hot, replicas: 3}]"
	both, left := list(set("app-hot", 3), set("app-cfg", 3)), ties{"leftover": "app-cfg of spec.pools"}
	checkTies(t, map[string]tieCase{
		"may come from a part with another name": {
			spec: "{" + hot + ", sharding: {configServers: {size: 3, storage: 10Gi}}}", workloads: both,
			want: ties{"leftover": ""},
		},
		"also without claims": {
			spec:      "{" + hot + ", sharding: {configServers: {size: 3}}}",
			workloads: list(both[0], apistub.With(both[1], noClaims)), want: ties{"leftover": ""},
		},
		"not from one with another count": {
			spec: "{" + hot + ", sharding: {configServers: {size: 5, storage: 10Gi}}}", workloads: both, want: left,
		},
		"not from one that has no storage": {spec: "{" + hot + ", dashboards: {replicas: 3}}", workloads: both, want: left},
		"not from another pool": {
			spec: "{pools: [{name: hot, replicas: 3, storage: 10Gi}]}", workloads: both, want: left,
		},
		"is left over though it has a sidecar": {
			spec: "{" + hot + "}", workloads: list(both[0], set("app-cfg", 3, db, exporter)), want: left,
		},
	})
}
