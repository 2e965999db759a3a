package owner_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stsguard/stsguard/internal/workload"
	"github.com/stsguard/stsguard/test/apistub"
)

// Each heuristic has a row, here or in ties_test.go and unread_test.go, that fails without it. A new one needs a row too.

const (
	exporter = "{name: exporter, image: 'example/exporter:1.2.3'}"
	// first and second are containers of which nothing shows which is the main one.
	first  = "{name: first, image: 'example/first:1.2.3', resources: " + twoGi + "}"
	second = "{name: second, image: 'example/second:1.2.3', env: " + fast + "}"

	noClaims = "spec: {volumeClaimTemplates: null}"
	withWAL  = `spec: {volumeClaimTemplates: [{metadata: {name: data}, spec: {resources: {requests: {storage: 10Gi}}}},
  {metadata: {name: wal}, spec: {resources: {requests: {storage: 1Gi}}}}]}`
)

func list(workloads ...string) []string { return workloads }

// app is the one set of an owner, with 3 pods.
func app(containers ...string) []string { return list(set("app", 3, containers...)) }

func appWith(patch string) []string { return list(apistub.With(set("app", 3), patch)) }

func running(image string) string { return "{name: db, image: '" + image + "'}" }

func inPod(members string) string { return "spec: {template: {spec: {" + members + "}}}" }

func TestKeysNameWorkloads(t *testing.T) {
	labelled := func(name, labels string) string {
		return apistub.With(set(name, 3), "metadata: {labels: {"+labels+"}}")
	}
	checkTies(t, map[string]tieCase{
		"the owner's kind":                {spec: "{store: {replicas: 3}}", workloads: app(), want: ties{"app count": "spec.store.replicas"}},
		"a label":                         {spec: "{core: {replicas: 3}}", workloads: list(labelled("app-x", "role: core")), want: ties{"app-x count": "spec.core.replicas"}},
		"no label with the owner's name":  {spec: "{app: {replicas: 3}}", workloads: list(labelled("app-x", "instance: app")), want: ties{"app-x count": ""}},
		"the name before a label":         {spec: "{core: {replicas: 3}, meta: {replicas: 3}}", workloads: list(labelled("app-meta", "role: core")), want: ties{"app-meta count": "spec.meta.replicas"}},
		"two words for one":               {spec: "{replicas: 3, dataNode: {replicas: 3}}", workloads: list(set("app-datanode", 3)), want: ties{"app-datanode count": "spec.dataNode.replicas"}},
		"the only item, with no name":     {spec: "{shards: [{replicas: 3}]}", workloads: list(set("app-shard", 3)), want: ties{"app-shard count": "spec.shards[0].replicas"}},
		"not one of two items without":    {spec: "{shards: [{replicas: 3}, {replicas: 2}]}", workloads: list(set("app-shard", 3)), want: ties{"app-shard count": ""}},
		"not the item of another":         {spec: "{pools: [{name: hot, env: " + fast + "}, {name: cold, replicas: 1}]}", workloads: list(set("app-cold", 1)), want: ties{"app-cold env": ""}},
		"the only item, by value":         {spec: "{pools: [{name: hot, env: " + fast + "}]}", workloads: app(), want: ties{"app env": `spec.pools[name="hot"].env`}},
		"not the item of a list of jobs":  {spec: "{backups: [{name: hot, replicas: 3}]}", workloads: list(set("app-hot", 3)), want: ties{"app-hot count": ""}},
		"not a part that is switched off": {spec: "{meta: {enabled: false, replicas: 3}}", workloads: list(set("app-meta", 3)), want: ties{"app-meta count": ""}},
		"a list of env, by its key":       {spec: "{extraEnvVars: " + safe + "}", workloads: app(), want: ties{"app env": "spec.extraEnvVars, differs"}},
		"not one of two such containers": {
			spec: "{exporter: {args: [-v]}}", workloads: app(db, "{name: exporter-a, image: a}", "{name: exporter-b, image: b}"),
			want: ties{"app args/exporter-a": "", "app args/exporter-b": ""},
		},
		"not a container that the pod lacks": {
			spec: "{containers: [{name: agent, nodeSelector: {a: b}, image: 'example/db:1.2.3'}, {name: db, args: [-v]}]}", workloads: app(),
			want: ties{"app image": "", "app args": `spec.containers[name="db"].args, differs`},
		},
		"no layout that has a count": {
			spec: "{template: {gateway: {replicas: 1, args: [-v]}}}", workloads: app(), want: ties{"app args": ""},
		},
		"a layout in a volume, beside a sidecar": {
			spec: "{storage: {local: {size: 20Gi}}}", workloads: app(db, exporter), want: ties{"app size": "spec.storage.local.size, differs, no patch"},
		},
		"a field behind no unknown key first": {
			spec: "{env: " + safe + ", podTuning: {env: " + safe + "}}", workloads: app(), want: ties{"app env": "spec.env, differs"},
		},
		"nothing in metadata, or in a claim but its size": {
			spec: "{labels: {db: {replicas: 3}}, volumeClaim: {spec: {env: " + fast + ", image: 'example/db:1.2.3', nodeSelector: {disk: ssd}}}}", workloads: appWith(inPod("nodeSelector: {disk: ssd}")),
			want: ties{"untied": "false", "app image": "", "app nodeSelector": ""},
		},
		"a better branch hides no container, and no branch of known keys": {
			spec: "{metaBig: {replicas: 3}, meta: {nodeSelector: {a: b}}, tuning: {containers: [{name: db, args: [-v]}]}}", workloads: list(set("app-meta-big", 3, db, exporter)),
			want: ties{"app-meta-big nodeSelector": "spec.meta.nodeSelector, differs", "app-meta-big args": `spec.tuning.containers[name="db"].args, differs`},
		},
		"not by value from another container's part": {
			spec: "{exporter: {tuning: {env: " + fast + "}}}", workloads: app(db, exporter),
			want: ties{"app env": "", "differing": ""},
		},
		"not the owner's kind behind an unknown key": {
			spec: "{tuning: {store: {replicas: 3, env: " + safe + "}}}", workloads: app(),
			want: ties{"app count": "", "app env": ""},
		},
		"a list of env that names a sidecar": {
			spec: "{exporterEnv: " + safe + "}", workloads: app(db, exporter),
			want: ties{"app env": "", "app env/exporter": "spec.exporterEnv, differs"},
		},
		"a key of two words that both fit": {
			spec: "{metaBig: {replicas: 3}}", workloads: list(set("app-big-meta", 3)),
			want: ties{"app-big-meta count": "spec.metaBig.replicas"},
		},
		"an item only with all its words": {
			spec: "{pools: [{name: data-hot, replicas: 3}]}", workloads: list(set("app-data", 3), set("app-hot", 3)),
			want: ties{"app-data count": "", "app-hot count": ""},
		},
		"an item by a label's value": {
			spec: "{pools: [{name: hot, replicas: 3}, {name: cold, replicas: 5}]}", workloads: list(labelled("app-x", "pool: hot"), labelled("app-y", "pool: app-cold")),
			want: ties{"app-x count": `spec.pools[name="hot"].replicas`, "app-y count": `spec.pools[name="cold"].replicas, differs`},
		},
		"not by a word of a label, or by the owner's name in one": {
			spec: "{pools: [{name: hot, replicas: 3}, {name: app, replicas: 3}]}", workloads: list(labelled("app-x", "disk: hot-ssd, instance: app")),
			want: ties{"app-x count": ""},
		},
		"items without names by their index": {
			spec: "{pools: [{replicas: 3}, {replicas: 5}]}", workloads: list(set("app-pool-0", 3), set("app-pool-1", 2)),
			want: ties{"app-pool-0 count": "spec.pools[0].replicas", "app-pool-1 count": "spec.pools[1].replicas, differs"},
		},
		"not where the workloads count from 1": {
			spec: "{pools: [{replicas: 3}, {replicas: 2}]}", workloads: list(set("app-pool-1", 3), set("app-pool-2", 2)),
			want: ties{"app-pool-1 count": ""},
		},
		"a container only by its whole name": {
			spec: "{containers: [{name: exporter, args: [-v]}]}", workloads: app(db, "{name: exporter-init, image: a}"),
			want: ties{"differing": "spec.containers"},
		},
		"not the replicas of a volume": {
			spec: "{storage: {replicas: 3}}", workloads: app(),
			want: ties{"app count": ""},
		},
	})
}

func TestCounts(t *testing.T) {
	checkTies(t, map[string]tieCase{
		"a size that differs is a guess": {spec: "{size: 20}", workloads: app(), want: ties{"app count": "spec.size, differs, guess"}},
		"of two, the one that agrees":    {spec: "{size: 20, members: 3}", workloads: app(), want: ties{"app count": "spec.members"}},
		"of two that agree, neither":     {spec: "{size: 3, members: 3}", workloads: app(), want: ties{"app count": "", "app count patch": ""}},
		"replicas before an equal size":  {spec: "{size: 3, replicas: 4}", workloads: app(), want: ties{"app count": "spec.replicas, differs"}},
		"replicas of a workload that is read alone may count workloads": {
			spec: "{replicas: 4}", workloads: app(), unread: workload.Kinds, want: ties{"app count": "spec.replicas, differs, guess"},
		},
		"a count that names its pods, though another agrees": {
			spec: "{replicas: 3, metaReplicas: 4}", workloads: list(set("app-meta", 3)), want: ties{"app-meta count": "spec.metaReplicas, differs"},
		},
		"a hand edit hides whether a size agrees": {
			spec: "{size: 3}", workloads: app(), edited: "count", want: ties{"app count": "spec.size, guess"},
		},
		"none for a DaemonSet": {
			spec: "{replicas: 3}", workloads: appWith("{kind: DaemonSet, spec: {replicas: null}}"), want: ties{"app count": ""},
		},
		"shared, and met by the total": {
			spec: "{replicas: 2}", workloads: list(set("app-1", 1), set("app-2", 1)), want: ties{"app-1 count": "spec.replicas, shared"},
		},
		"shared, and met by neither": {
			spec: "{replicas: 3}", workloads: list(set("app-1", 2), set("app-2", 2)), want: ties{"app-1 count": "spec.replicas, differs, shared"},
		},
		"a shared size that differs is a guess": {
			spec: "{size: 3}", workloads: list(set("app-1", 3), set("app-2", 2)), want: ties{"app-1 count": "spec.size, differs, guess"},
		},
		"a shared count of 1 may ask for fewer workloads": {
			spec: "{replicas: 1}", workloads: list(set("app-1", 1), set("app-2", 1)), want: ties{"app-1 count": "spec.replicas, differs, guess"},
		},
		"a guess for unlike programs, of which none agrees": {
			spec: "{replicas: 7}", workloads: list(set("app-a", 3), deployment("app-web", web)), want: ties{"app-a count": "spec.replicas, differs, guess"},
		},
		"a number in a name leaves it the owner's": {
			spec: "{replicas: 5}", workloads: list(set("app-0", 3), deployment("app-web", web)), want: ties{"app-0 count": "spec.replicas, differs"},
		},
		"instances may count workloads": {
			spec: "{instances: 4}", workloads: app(),
			want: ties{"app count": "spec.instances, differs, guess"},
		},
		"instances are pods where there is no workload": {
			spec: "{instances: 4}", isOfPods: true, workloads: app(),
			want: ties{"app count": "spec.instances, differs"},
		},
		"a size is a guess there too": {
			spec: "{size: 4}", isOfPods: true, workloads: app(),
			want: ties{"app count": "spec.size, differs, guess"},
		},
		"zero agrees by chance while Deployments are unread": {
			spec: "{replicas: 0}", unread: allButSets, workloads: list(set("app-x", 0)),
			want: ties{"app-x count": "spec.replicas, guess"},
		},
		"one pod with the owner's name and image is sure then": {
			spec: "{replicas: 2, image: 'example/db:1.2.3'}", unread: allButSets, workloads: list(set("app", 1)),
			want: ties{"app count": "spec.replicas, differs"},
		},
	})
}

func TestTheMainContainer(t *testing.T) {
	const resources = "{resources: " + fourGi + "}"
	checkTies(t, map[string]tieCase{
		"runs the owner's image": {
			spec: "{image: 'example/db:1.2.3', resources: " + fourGi + "}", workloads: app(exporter, db), want: ties{"app memory": "spec.resources, differs"},
		},
		"is named like the workload": {spec: resources, workloads: list(set("app-db", 3, exporter, db)), want: ties{"app-db memory": "spec.resources, differs"}},
		"is named like the owner":    {spec: resources, workloads: app(exporter, "{name: app, image: a}"), want: ties{"app memory/app": "spec.resources, differs"}},
		"is the profile's": {
			spec: resources, profile: "components: [{container: db}]", workloads: app(exporter, db), want: ties{"app memory": "spec.resources, differs"},
		},
		"that only comes first is sure of what agrees": {
			spec: "{version: 1.2.3, resources: " + twoGi + "}", workloads: app(first, second),
			want: ties{"app image/first": "spec.version", "app memory/first": "spec.resources"},
		},
		"that only comes first is unsure of what differs": {
			spec: "{version: 1.3.0, resources: " + fourGi + "}", workloads: app(first, second),
			want: ties{"app image/first": "spec.version, differs, guess", "app memory/first": "spec.resources, differs, guess"},
		},
		"that only comes first is unsure of another repository": {
			spec: "{image: 'other/db:1'}", workloads: app(first, second), want: ties{"app image/first": "spec.image, differs, guess"},
		},
		"that only comes first leaves env to the one that has it": {
			spec: "{env: " + fast + "}", workloads: app(first, second), want: ties{"app env/first": "", "app env/second": "spec.env"},
		},
	})
}

func TestImages(t *testing.T) {
	const digest = "@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
	checkTies(t, map[string]tieCase{
		"another repository may be pending": {spec: "{image: 'other/db:1'}", workloads: app(), want: ties{"app image": "spec.image, differs"}},
		"not a registry, or one of Git":     {spec: "{imageRegistry: 'other:5000', repository: 'other/db:1'}", workloads: app(), want: ties{"app image": ""}},
		"a key called name below image":     {spec: "{image: {name: 'example/db:2'}}", workloads: app(), want: ties{"app image": "spec.image.name, differs"}},
		"not a repository without a tag":    {spec: "{image: example/db}", workloads: app(), want: ties{"app image": "", "app image patch": "[spec.image]"}},
		"not a version that is not full":    {spec: "{version: '2'}", workloads: app(running("example/db:1")), want: ties{"app image": ""}},
		"not a version of another form":     {spec: "{version: 1.2.3.4}", workloads: app(), want: ties{"app image": ""}},
		"a version is spelled like the tag": {spec: "{version: 1.3.0}", workloads: app(running("example/db:v1.2.3-ubi")), want: ties{"app image asks": "example/db:v1.3.0-ubi"}},
		"also beside a repository":          {spec: "{image: example/db, version: 1.3.0}", workloads: app(running("example/db:v1.2.3")), want: ties{"app image": "spec.image and spec.version, differs", "app image asks": "example/db:v1.3.0"}},
		"a tag is taken as it is":           {spec: "{image: example/db, tag: 1.3.0}", workloads: app(running("example/db:v1.2.3")), want: ties{"app image asks": "example/db:1.3.0"}},
		"a tag before a version":            {spec: "{image: example/db, imageVersion: 1.2.3, tag: latest}", workloads: app(), want: ties{"app image": "spec.image and spec.tag, differs"}},
		"not the tag of another image":      {spec: "{image: example/db, agentTag: '7', version: 1.2.3}", workloads: app(), want: ties{"app image": "spec.image and spec.version"}},
		"a version of another form is a guess": {
			spec: "{image: example/db, version: '1'}", workloads: app(), want: ties{"app image": "spec.image and spec.version, differs, guess"},
		},
		"a version further up": {
			spec: "{version: 1.2.3, store: {image: example/db}}", workloads: app(), want: ties{"app image": "spec.store.image and spec.version"},
		},
		"a patch leaves a version that does not repeat the tag": {
			spec: "{image: 'example/db:1.2.3', version: 7.0.0}", workloads: app(), want: ties{"app image patch": "[spec.image]"},
		},
		"a patch leaves what the operator holds": {
			spec: "{image: 'example/db:1.2.3', version: 1.2.3}", operatorHolds: `"f:version": {}`, workloads: app(), want: ties{"app image patch": "[spec.image]"},
		},
		"a patch leaves the operator's repository": {
			spec: "{image: {repository: example/db, tag: 1.2.3}}", operatorHolds: `"f:image": {"f:repository": {}}`, workloads: app(),
			want: ties{"app image patch": "[spec.image.tag]"},
		},
		"the operator's registry and digest are no difference": {
			spec: "{image: 'db:1'}", workloads: app(running("mirror.example.com/db:1" + digest)), want: ties{"app image": "spec.image"},
		},
		"the digest goes with the old tag": {spec: "{image: 'db:2'}", workloads: app(running("db:1" + digest)), want: ties{"app image asks": "db:2"}},
		"a version is a guess where a hand edit hides the repository": {
			spec: "{version: 1.2.3}", workloads: app(running("other/db:1.3.0")), edited: "image", want: ties{"app image": "spec.version, differs, guess"},
		},
		"an override that is not running loses": {
			spec: "{image: 'example/db:1.2.3', compute: {tool: {image: 'example/db:9'}}}", workloads: list(set("app-compute", 3)),
			want: ties{"app-compute image": "spec.image"},
		},
		"a sidecar's, by its name": {
			spec: "{exporter: {image: example/exporter, version: 1.3.0}}", workloads: app(db, exporter),
			want: ties{"app image/exporter": "spec.exporter.image and spec.exporter.version, differs"},
		},
		"a sidecar's, by its repository": {
			spec: "{metrics: {image: 'example/exporter:2'}}", workloads: app(db, exporter), want: ties{"app image/exporter": "spec.metrics.image, differs"},
		},
		"a sidecar's is not pending for the main container": {
			spec: "{image: 'example/exporter:1.2.3'}", profile: "components: [{container: db}]", workloads: app(db, exporter),
			want: ties{"app image": "", "app image/exporter": "spec.image"},
		},
		"a sidecar never gets the main container's field": {
			spec: "{image: 'example/db:1.2.3'}", workloads: app(db, "{name: tool, image: 'example/db:1'}"), want: ties{"app image/tool": ""},
		},
		"a sidecar with the main image gets no other field": {
			spec:      "{version: 1.2.3, backup: {image: 'example/db:1'}}",
			workloads: app(db, "{name: tool, image: 'example/db:1.2.3'}"), want: ties{"app image/tool": ""},
		},
		"a patch has the user's repository and tag": {
			spec: "{image: {repository: example/db, tag: 1.2.3}}", workloads: app(),
			want: ties{"app image patch": "[spec.image.repository spec.image.tag]"},
		},
		"not a number that is no version": {spec: "{release: 1.2.3, imagePullPolicy: Always}", workloads: app(), want: ties{"app image": ""}},
		"not a tag that is none": {
			spec: "{imageTag: 'a b', image: example/db, apiLevel: 1.2.3}", workloads: app(),
			want: ties{"app image": ""},
		},
	})
}

func TestResourcesAndSizes(t *testing.T) {
	const requests = "{requests: {memory: 1Gi}}"
	claim := func(name, size string) string {
		return "{metadata: {name: " + name + "}, spec: {resources: {requests: {storage: " + size + "}}}}"
	}
	const twoLogs = `spec: {volumeClaimTemplates: [{metadata: {name: log}, spec: {resources: {requests: {storage: 10Gi}}}},
  {metadata: {name: wal}, spec: {resources: {requests: {storage: 1Gi}}}}]}`
	checkTies(t, map[string]tieCase{
		"huge pages and scratch space, and no other limit": {
			spec: "{resources: {limits: {hugepages-2Mi: 1Gi, ephemeral-storage: 1Gi, connections: 9}}}", workloads: app(),
			want: ties{"differing": "spec.resources spec.resources"},
		},
		"requests and a device": {
			spec: "{resources: {requests: {memory: 1Gi}, limits: {example.com/gpu: 1}}}", workloads: app(),
			want: ties{"app request": "spec.resources, differs", "app gpu": "spec.resources, differs"},
		},
		"the main container's own block before the shared one": {
			spec: "{resources: " + twoGi + ", db: {resources: " + fourGi + "}}", workloads: app(), want: ties{"app memory": "spec.db.resources, differs"},
		},
		"the container that has the values, where none is surely the main one": {
			spec: "{resources: " + twoGi + "}", workloads: app(second, first),
			want: ties{"app memory/first": "spec.resources", "app memory/second": ""},
		},
		"a sidecar's, by value": {
			spec: "{backup: {resources: " + requests + "}}", workloads: app(db, "{name: agent, image: a, resources: "+requests+"}"),
			want: ties{"app request/agent": "spec.backup.resources"},
		},
		"by value, past a limit that was edited by hand": {
			spec:      "{engine: {resources: " + fourGi + "}}",
			workloads: app(), edited: "memory",
			want: ties{"app memory": "spec.engine.resources, differs"},
		},
		"not by value, if no value agrees": {
			spec: "{engine: {resources: " + requests + "}}", workloads: app(running("a")), want: ties{"app request": ""},
		},
		"not by value beside a count that differs": {
			spec: "{engine: {replicas: 5, resources: " + twoGi + "}}", workloads: app(), want: ties{"app memory": ""},
		},
		"a limit that the operator has raised is a guess, and a request is not": {
			spec: "{resources: {limits: {memory: 1Gi}, requests: {memory: 1Mi}}}", profile: "minimumLimits: true",
			workloads: app("{name: db, image: a, resources: {limits: {memory: 2Gi}, requests: {memory: 2Gi}}}"),
			want:      ties{"app memory": "spec.resources, differs, guess", "app request": "spec.resources, differs"},
		},
		"a higher limit differs for any other operator": {
			spec: "{resources: {limits: {memory: 1Gi}}}", workloads: app(), want: ties{"app memory": "spec.resources, differs"},
		},
		"no patch for requests that the operator holds": {
			spec: "{resources: " + requests + "}", operatorHolds: `"f:resources": {"f:requests": {"f:memory": {}}}`, workloads: app(),
			want: ties{"app request": "spec.resources, differs, no patch"},
		},
		"a key names a claim template": {
			spec: "{storage: {size: 20Gi}, walStorage: {size: 2Gi}}", workloads: appWith(withWAL),
			want: ties{"app size": "spec.storage.size, differs", "app wal": "spec.walStorage.size, differs"},
		},
		"an item names a claim template": {
			spec: "{volumeClaimTemplates: [" + claim("wal", "2Gi") + ", " + claim("data", "20Gi") + "]}", workloads: list(apistub.With(set("app-wal", 3), withWAL)),
			want: ties{"app-wal wal asks": "2Gi", "app-wal size asks": "20Gi"},
		},
		"an item with a name does too": {
			spec: "{volumeClaims: [{name: wal, size: 2Gi}, {name: other, size: 5Gi}]}", workloads: list(apistub.With(set("app-wal", 3), withWAL)),
			want: ties{"app-wal wal asks": "2Gi", "app-wal size": ""},
		},
		"an unnamed size is the one for data": {
			spec: "{storage: 20Gi}", workloads: appWith(withWAL), want: ties{"app size": "spec.storage, differs", "app wal": ""},
		},
		"with no template for data, a size that differs has no tie": {
			spec: "{storage: 2Gi}", workloads: appWith(twoLogs), want: ties{"app wal": ""},
		},
		"a bare size that differs has no tie": {spec: "{size: 1Gi}", workloads: app(), want: ties{"app size": ""}},
		"a bare size that agrees is sure":     {spec: "{size: 10Gi}", workloads: app(), want: ties{"app size": "spec.size"}},
		"a size without a claim template":     {spec: "{storage: {size: 1Gi}}", workloads: appWith(noClaims), want: ties{"app newSize": "spec.storage.size, differs"}},
		"also behind an unknown key": {
			spec: "{tiers: {meta: {replicas: 3, storage: {size: 1Gi}}}}", workloads: list(apistub.With(set("app-meta", 3), noClaims)),
			want: ties{"app-meta newSize asks": "1Gi"},
		},
		"not the size of something else": {
			spec: "{size: 1Gi, storage: {s3: {size: 1Gi}, emptyDir: {size: 1Gi}}}", workloads: appWith(noClaims), want: ties{"app newSize": ""},
		},
		"not a size that another workload has": {
			spec: "{storage: 10Gi}", workloads: list(set("app-a", 3), apistub.With(set("app-b", 3), noClaims)), want: ties{"app-b newSize": ""},
		},
		"not for a Deployment": {spec: "{storage: 10Gi}", workloads: list(deployment("app")), want: ties{"app newSize": ""}},
		"the shared block is not a sidecar's": {
			spec: "{resources: " + fourGi + "}", workloads: list(set("app-db", 3, exporter, db)),
			want: ties{"app-db memory/exporter": "", "differing": "spec.resources"},
		},
		"a pending block before one that only has the values": {
			spec: "{resources: " + fourGi + ", engine: {resources: " + twoGi + "}}", workloads: app(),
			want: ties{"app memory": "spec.resources, differs"},
		},
		"not a template's name outside the workload's part, or another name": {
			spec: "{cache: {data: {capacity: 20Gi}}, meta: {tuning: {buffer: {capacity: 20Gi}}}}", workloads: list(set("app-meta", 3)),
			want: ties{"app-meta size": ""},
		},
		"a plain size before a template's name behind an unknown key": {
			spec: "{storage: 10Gi, meta: {tuning: {data: {capacity: 20Gi}}}}", workloads: list(set("app-meta", 3)),
			want: ties{"app-meta size": "spec.storage"},
		},
		"not a bucket in the workload's own storage": {
			spec: "{meta: {storage: {s3: {size: 1Gi}}}}", workloads: list(apistub.With(set("app-meta", 3), noClaims)),
			want: ties{"app-meta newSize": ""},
		},
	})
}

func TestFieldsOfPodsAndContainers(t *testing.T) {
	const asRoot = "{runAsUser: 1}"
	checkTies(t, map[string]tieCase{
		"the two security contexts": {
			spec: "{podSecurityContext: " + asRoot + ", containerSecurityContext: " + asRoot + "}", workloads: app(),
			want: ties{"app podSecurity": "spec.podSecurityContext, differs", "app security": "spec.containerSecurityContext, differs"},
		},
		"a plain securityContext is the pod's, unless it lies in a container": {
			spec: "{securityContext: " + asRoot + ", container: {securityContext: " + asRoot + "}}", workloads: app(),
			want: ties{"app podSecurity": "spec.securityContext, differs", "app security": "spec.container.securityContext, differs"},
		},
		"a false that the pod has true": {
			spec: "{hostNetwork: false}", workloads: appWith(inPod("hostNetwork: true")), want: ties{"app hostNetwork": "spec.hostNetwork, differs"},
		},
		"not a value of another type": {
			spec: "{dnsPolicy: custom, nodeSelector: [a], securityContext: {runAsUser: 1, custom: 1}}", workloads: app(),
			want: ties{"app dnsPolicy": "", "app nodeSelector": "", "app podSecurity": ""},
		},
		"not a pod's field in a sidecar's part": {
			spec: "{exporter: {nodeSelector: {a: b}}}", workloads: app(db, exporter), want: ties{"app nodeSelector": ""},
		},
		"a list of containers asks for their names": {
			spec: "{containers: [{name: agent, image: a}]}", workloads: app(), want: ties{"app containers": "spec.containers, differs"},
		},
		"of two fields, the one that is met": {
			spec: "{env: " + safe + ", extraEnv: " + fast + "}", workloads: app(), want: ties{"app env": "spec.extraEnv", "app env patch": "[spec.extraEnv]"},
		},
		"a field that names a container is not met by another": {
			spec: "{db: {args: [-v]}}", workloads: app(db, "{name: tool, image: a, args: [-v]}"), want: ties{"app args": "spec.db.args, differs"},
		},
		"nor is one that was edited by hand": {
			spec:      "{args: [-v]}",
			workloads: app("{name: db, image: a, args: [-q]}", "{name: tool, image: a, args: [-v]}"), edited: "args",
			want: ties{"app args": "spec.args, differs"},
		},
		"not a key that owners use for other things": {spec: "{hostname: db.example.com, priority: 3}", workloads: app(), want: ties{"differing": ""}},
		"a value that the API server takes": {
			spec: "{dnsPolicy: None}", workloads: app(),
			want: ties{"app dnsPolicy": "spec.dnsPolicy, differs"},
		},
		"no other list asks for containers": {
			spec: "{agents: [{name: agent, image: a}], containers: [{name: agent, custom: 1}]}", workloads: app(),
			want: ties{"differing": ""},
		},
	})
}

func TestAFieldThatTheOperatorHasNotFollowed(t *testing.T) {
	const changed = "{replicas: 5, resources: " + fourGi + ", env: " + safe + ", args: [-v]}"
	checkTies(t, map[string]tieCase{
		"is a guess if the operator may adjust it": {
			spec: changed, isSeen: true, workloads: app(),
			want: ties{"app memory": "spec.resources, differs, guess", "app count": "spec.replicas, differs", "app env": "spec.env, differs"},
		},
		"stays sure where it agrees": {spec: "{resources: " + twoGi + "}", isSeen: true, workloads: app(), want: ties{"app memory": "spec.resources"}},
		"stays the place to edit if the profile names it": {
			spec: changed, isSeen: true, profile: "components: [{resources: spec.resources}]", workloads: app(),
			want: ties{"app memory": "spec.resources, differs, guess", "app cpu": "spec.resources", "app memory patch": "[spec.resources]"},
		},
		"is the operator's choice if the owner was never changed, unless it is lacking or a count": {
			spec: changed, isUnchanged: true, workloads: app(),
			want: ties{"app env": "spec.env, differs, guess", "app args": "spec.args, differs", "app count": "spec.replicas, differs"},
		},
		"is no choice where it is met": {spec: "{env: " + fast + "}", isUnchanged: true, workloads: app(), want: ties{"app env": "spec.env"}},
		"is no choice after a hand edit": {
			spec: "{args: [-v]}", isUnchanged: true, workloads: app("{name: db, image: a, args: [-q]}"), edited: "args",
			want: ties{"app args": "spec.args, differs"},
		},
	})
}

func TestAFieldThatSeveralWorkloadsMatch(t *testing.T) {
	const tolerant = "nodeSelector: {disk: ssd}"
	unlike := list(set("app-a", 3), deployment("app-web", web))
	checkTies(t, map[string]tieCase{
		"an image is for those that run its repository": {
			spec: "{image: 'example/db:2'}", workloads: list(set("app-a", 3), deployment("app-b"), deployment("app", web)),
			want: ties{"app-a image": "spec.image, differs", "app-b image": "spec.image, differs", "app image/web": ""},
		},
		"a version is pending for a pool while another has it": {
			spec: "{version: 1.2.3}", workloads: list(set("app-a", 3), set("app-b", 3, running("example/db:1.2.2")), deployment("app-web", web)),
			want: ties{"app-b image": "spec.version, differs", "app-web image/web": ""},
		},
		"a version is for the primary program": {
			spec: "{version: 2.0.0}", workloads: list(set("app", 3), deployment("app-web", web)), want: ties{"app image": "spec.version, differs", "app-web image/web": ""},
		},
		"a version stays for the primary program while a helper has it": {
			spec: "{version: 1.0.0}", workloads: list(set("app", 3), deployment("app-web", web)),
			want: ties{"app image": "spec.version, differs", "app-web image/web": "spec.version"},
		},
		"a version is a guess without a primary program": {spec: "{version: 2.0.0}", workloads: unlike, want: ties{"app-a image": "spec.version, differs, guess"}},
		"so is a pod's field":                            {spec: "{" + tolerant + "}", workloads: unlike, want: ties{"app-a nodeSelector": "spec.nodeSelector, differs, guess"}},
		"a pod's field is for the program that has it": {
			spec: "{" + tolerant + "}", workloads: list(apistub.With(unlike[0], inPod(tolerant)), unlike[1]),
			want: ties{"app-a nodeSelector": "spec.nodeSelector", "app-web nodeSelector": ""},
		},
		"a pod's field is a guess for a pool while another has it": {
			spec: "{" + tolerant + "}", workloads: list(apistub.With(unlike[0], inPod(tolerant)), set("app-b", 3)),
			want: ties{"app-b nodeSelector": "spec.nodeSelector, differs, guess"},
		},
		"and for the primary program while a helper has it": {
			spec: "{" + tolerant + "}", workloads: list(set("app", 3), apistub.With(unlike[1], inPod(tolerant))),
			want: ties{"app nodeSelector": "spec.nodeSelector, differs, guess", "app-web nodeSelector": "spec.nodeSelector"},
		},
		"the image of another part makes no program primary": {
			spec: "{replicas: 3, web: {image: 'example/web:1.0.0'}}", workloads: unlike, want: ties{"app-a count": "spec.replicas"},
		},
		"an image is pending for a pool while another has it": {
			spec: "{image: 'example/db:2'}", workloads: list(set("app-a", 3, running("example/db:2")), set("app-b", 3)),
			want: ties{"app-b image": "spec.image, differs"},
		},
	})
}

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
			spec: "{size: 3}", profile: "components: [{replicas: spec.size, scaling: setPerReplica}]", workloads: list(set("app-0", 1)),
			want: ties{"app-0 count": "spec.size, differs, shared"},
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
	})
}

func TestWorkloadsThatAreReplacedLeftOverOrLost(t *testing.T) {
	made := func(name string, replicas int, age time.Duration, labels string) string {
		return apistub.With(set(name, replicas), fmt.Sprintf("metadata: {creationTimestamp: %q, labels: {%s}}", apistub.Ago(age), labels))
	}
	const (
		hot     = "{pools: [{name: hot, replicas: 3}]}"
		both    = "{pools: [{name: hot, replicas: 3}, {name: cold, replicas: 3}]}"
		hotMap  = "{pools: {hot: {replicas: 3}}}"
		ofParts = "components: [{nameSuffix: -a, replicas: spec.a.replicas}, {nameSuffix: -b, replicas: spec.b.replicas}]"
	)
	old, recent, none := 3*time.Hour, 2*time.Hour, ties{"superseded": ""}
	pools := list(set("app-hot", 3), set("app-cold", 3))
	checkTies(t, map[string]tieCase{
		"replaced by one with another hash": {
			spec: "{replicas: 3}", workloads: list(made("app-b", 3, recent, "template-hash: b"), made("app-a", 3, old, "template-hash: a")),
			want: ties{"superseded": "app-a", "app-b count": "spec.replicas"},
		},
		"not replaced without a hash":       {spec: "{}", workloads: list(made("app-a", 3, old, ""), made("app-b", 3, recent, "")), want: none},
		"drained for a newer one":           {spec: "{}", workloads: list(made("app-a", 0, old, ""), made("app-b", 3, recent, "")), want: ties{"superseded": "app-a"}},
		"not drained for an older one":      {spec: "{}", workloads: list(made("app-a", 3, old, ""), made("app-b", 0, recent, "")), want: none},
		"not drained for one with no pods":  {spec: "{}", workloads: list(made("app-a", 0, old, ""), made("app-b", 0, recent, "")), want: none},
		"not drained by hand":               {spec: "{}", edited: "count", workloads: list(made("app-a", 0, old, ""), made("app-b", 3, recent, "")), want: none},
		"not drained for another pool":      {spec: both, workloads: list(made("app-hot", 0, old, ""), made("app-cold", 3, recent, "")), want: none},
		"retired, by the profile":           {spec: "{}", profile: "retiredAnnotation: gone", workloads: list(set("app-a", 3), apistub.With(set("app-b", 3), "metadata: {annotations: {gone: x}}")), want: ties{"superseded": "app-b"}},
		"left over from a list":             {spec: hot, workloads: pools, want: ties{"leftover": "app-cold of spec.pools"}},
		"left over from a map":              {spec: hotMap, workloads: pools, want: ties{"leftover": "app-cold of spec.pools"}},
		"left over, by the profile":         {spec: hot, profile: "components: [{itemAfter: '-', replicas: 'spec.pools[].replicas'}]", workloads: pools[1:], want: ties{"leftover": "app-cold of spec.pools"}},
		"not left over once written":        {spec: hot, isSeen: true, workloads: pools, want: ties{"leftover": ""}},
		"not left over without a change":    {spec: hot, isUnchanged: true, workloads: pools, want: ties{"leftover": ""}},
		"not left over without pods":        {spec: hot, workloads: list(pools[0], set("app-cold", 0)), want: ties{"leftover": ""}},
		"not left over with other names":    {spec: hot, workloads: list(set("app-x-hot-y", 3), set("app-x-cold", 3), set("app-cold-y", 3)), want: ties{"leftover": ""}},
		"not left over with its own part":   {spec: "{pools: [{name: hot, replicas: 3}], cold: {replicas: 3}}", workloads: pools, want: ties{"leftover": ""}},
		"not left over with an item":        {spec: "{pools: [{name: hot, replicas: 3}, {name: cold, env: " + fast + "}]}", workloads: pools, want: ties{"leftover": ""}},
		"not left over from unlike parts":   {spec: hotMap, workloads: list(pools[0], set("app-cold", 3, "{name: other, image: 'example/db:1'}")), want: ties{"leftover": ""}},
		"not left over as another program":  {spec: hot, workloads: list(pools[0], set("app-cold", 3, web)), want: ties{"leftover": ""}},
		"lost from a list":                  {spec: both, workloads: pools[:1], want: ties{"lost": `spec.pools[name="cold"].replicas`, "untied": "true"}},
		"not lost with a workload":          {spec: both, workloads: pools, want: ties{"lost": "", "untied": "false"}},
		"not lost at zero":                  {spec: "{size: 7, pools: [{name: hot, replicas: 3}, {name: cold, replicas: 0}]}", workloads: pools[:1], want: ties{"lost": "", "untied": "false"}},
		"not lost beside a set of no part":  {spec: both, workloads: list(pools[0], set("app-x", 3)), want: ties{"lost": ""}},
		"lost beside such a Deployment":     {spec: both, workloads: list(pools[0], deployment("app-x")), want: ties{"lost": `spec.pools[name="cold"].replicas`}},
		"lost, by the profile":              {spec: "{a: {replicas: 3}, b: {}}", profile: ofParts, workloads: list(set("app-a", 3), set("app-x", 3)), want: ties{"lost": "spec.b.replicas"}},
		"not lost if its kind is unread":    {spec: "{b: {}}", profile: ofParts, workloads: list(deployment("app-x")), unread: workload.Kinds, want: ties{"lost": ""}},
		"not lost unless it is switched on": {spec: "{a: {enabled: true}, b: {}}", profile: ofParts, workloads: list(set("app-a", 3)), want: ties{"lost": ""}},
		"lost if it is":                     {spec: "{a: {}, b: {enabled: true}}", profile: ofParts, workloads: list(set("app-a", 3)), want: ties{"lost": "spec.b.replicas"}},
		"not lost without any count":        {spec: "{}", profile: "components: [{replicas: spec.replicas}]", workloads: list(deployment("app-x")), want: ties{"lost": ""}},
		"lost with a count at the top": {
			spec: "{replicas: 1}", profile: "components: [{replicas: spec.replicas}]", workloads: appWith("kind: DaemonSet"),
			want: ties{"lost": "spec.replicas"},
		},
		"left over from a list, with other containers": {
			spec: hot, workloads: list(pools[0], set("app-cold", 3, "{name: other, image: 'example/db:1'}")),
			want: ties{"leftover": "app-cold of spec.pools"},
		},
	})
}

func TestSwitchesInTheSpec(t *testing.T) {
	cases := map[string]tieCase{}
	for spec, want := range map[string]string{
		"{paused: true}":              "spec.paused",
		"{pauseReconciliation: true}": "spec.pauseReconciliation",
		"{paused: false, skipBackup: true, autoReconcile: true}": "",
		"{replicas: 3, shutdown: true}":                          "no pods",
		"{replicas: 0, daemonSet: true}":                         "",
		"{replicas: 0, mode: daemonset}":                         "",
		"{replicas: 0, daemonSet: false, tls: true}":             "no pods",
		"{replicas: 0, meta: {replicas: 1}}":                     "",
	} {
		cases[spec] = tieCase{spec: spec, workloads: app(), want: ties{"switches": want}}
	}
	checkTies(t, cases)
}
