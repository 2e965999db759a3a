package owner_test

import (
	"testing"

	"github.com/stsguard/stsguard/internal/workload"
	"github.com/stsguard/stsguard/test/apistub"
)

// Each clause of the package has a row that fails without it. test/ablate lists those that lack one.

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
		"by value from a container's own part": {
			spec: "{agent: {tuning: {resources: " + twoGi + "}}}", workloads: app(running("a"), "{name: agent, image: b, resources: "+twoGi+"}"),
			want: ties{"app memory/agent": "spec.agent.tuning.resources"},
		},
		"a key with a number": {
			spec: "{zone12: {replicas: 3}}", workloads: list(set("app-zone12", 3), set("app-zone13", 3)),
			want: ties{"app-zone12 count": "spec.zone12.replicas", "app-zone13 count": ""},
		},
		"named items, beside a number in a workload's name": {
			spec: "{pools: [{name: hot, replicas: 3}, {name: cold, replicas: 2}]}", workloads: list(set("app-cold-0", 2)),
			want: ties{"app-cold-0 count": `spec.pools[name="cold"].replicas`},
		},
		"not the key of a list of unnamed items": {spec: "{agents: [{env: " + safe + "}]}", want: ties{"app env": ""}},
		"not a container with the workload's name": {
			spec: "{containers: [{name: meta, args: [-v]}]}", workloads: list(set("app-meta", 3)), want: ties{"app-meta args": ""},
		},
		"no layout that is an item": {spec: "{template: {containers: [{name: agent, env: " + safe + "}]}}", want: ties{"app env": ""}},
		"a container that only some workloads have": {
			spec: "{exporter: {args: [-v]}}", workloads: list(set("app-a", 3, db, exporter), set("app-b", 3)),
			want: ties{"app-a args/exporter": "spec.exporter.args, differs"},
		},
		"the part around an item that names the workload better": {
			spec: "{tiers: {compute: {env: " + safe + ", crews: [{name: big, replicas: 3}]}}}", workloads: list(set("app-compute-big", 3)),
			want: ties{"app-compute-big env": "spec.tiers.compute.env, differs"},
		},
		"an object that is named like env": {spec: "{environment: {resources: " + twoGi + "}}", want: ties{"app memory": "spec.environment.resources"}},
		"not by index where only a label has a 0": {
			spec: "{pools: [{replicas: 3}, {replicas: 2}]}", workloads: list(labelled("app-pool-1", "version: 1.0.0"), set("app-pool-2", 2)),
			want: ties{"app-pool-1 count": ""},
		},
		"the only item is for all, though they have numbers": {
			spec: "{shards: [{env: " + safe + "}]}", workloads: list(set("app-shard-0", 3), set("app-shard-1", 3)),
			want: ties{"app-shard-1 env": "spec.shards[0].env, differs"},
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
		"of two that agree, neither for any workload": {
			spec: "{size: 3, members: 3}", workloads: list(set("app-1", 3), set("app-2", 3)), want: ties{"app-1 count": ""},
		},
		"shared, and met by each":               {spec: "{replicas: 2}", workloads: list(set("app-1", 2), set("app-2", 2)), want: ties{"app-1 count": "spec.replicas, shared"}},
		"shared, and met by one":                {spec: "{replicas: 3}", workloads: list(set("app-1", 2), set("app-2", 3)), want: ties{"app-1 count": "spec.replicas, differs, shared"}},
		"a shared size that is met is no guess": {spec: "{size: 2}", workloads: list(set("app-1", 1), set("app-2", 1)), want: ties{"app-1 count": "spec.size, shared"}},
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
		"not a bucket in the workload's own storage": {
			spec: "{meta: {storage: {s3: {size: 1Gi}}}}", workloads: list(apistub.With(set("app-meta", 3), noClaims)),
			want: ties{"app-meta newSize": ""},
		},
		"nor that of a sidecar after the main container": {
			spec: "{resources: " + fourGi + "}", workloads: list(set("app-db", 3, db, exporter)), want: ties{"differing": "spec.resources"},
		},
		"a key names the workload and its storage": {spec: "{metaStorage: {size: 20Gi}}", workloads: list(set("app-meta", 3)), want: ties{"app-meta size": "spec.metaStorage.size, differs"}},
		"an abbreviation for a claim":              {spec: "{dataPVC: {size: 20Gi}}", want: ties{"app size": "spec.dataPVC.size, differs"}},
		"not another size in the storage":          {spec: "{storage: {cacheSize: 1Gi}}", want: ties{"app size": ""}},
		"not the size in one of two items without names": {
			spec: "{shards: [{storage: 20Gi}, {replicas: 2}]}", workloads: list(set("app-shard", 3)), want: ties{"app-shard size": ""},
		},
		"a key in the storage names a claim template": {
			spec: "{storage: {wal: {size: 2Gi}}}", workloads: appWith(withWAL), want: ties{"app wal": "spec.storage.wal.size, differs", "app size": ""},
		},
		"not a template's name outside the workload's part, or another name": {
			spec: "{cache: {data: {capacity: 20Gi}}, meta: {tuning: {buffer: {capacity: 20Gi}}}}", workloads: list(set("app-meta", 3)),
			want: ties{"app-meta size": ""},
		},
		"a plain size before a template's name behind an unknown key": {
			spec: "{storage: 10Gi, meta: {tuning: {data: {capacity: 20Gi}}}}", workloads: list(set("app-meta", 3)),
			want: ties{"app-meta size": "spec.storage"},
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
		"the main container meets a field first": {
			spec: "{args: [-v]}", workloads: list(set("app-db", 3, "{name: tool, image: a, args: [-v]}", "{name: db, image: a, args: [-v]}")),
			want: ties{"app-db args": "spec.args", "app-db args patch": ""},
		},
		"a pod's field beside a container's": {spec: "{containerSpec: {nodeSelector: {a: b}}}", want: ties{"app nodeSelector": "spec.containerSpec.nodeSelector, differs"}},
		"new env goes to the first list": {
			spec: "{env: " + fast + ", extraEnv: [{name: OTHER, value: a}]}", want: ties{"app env patch": "[spec.env]"},
		},
		"a list and a word, by value": {
			spec: "{engine: {args: [-v], dnsPolicy: None}}", workloads: appWith(inPod("dnsPolicy: None, containers: [{name: db, image: a, args: [-v]}]")),
			want: ties{"app args": "spec.engine.args", "app dnsPolicy": "spec.engine.dnsPolicy"},
		},
		"a list of init containers asks for their names": {spec: "{initContainers: [{name: setup, image: a}]}", want: ties{"differing": "spec.initContainers"}},
		"an empty list asks for nothing":                 {spec: "{containers: []}", want: ties{"app containers": ""}},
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
