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
