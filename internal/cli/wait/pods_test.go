package wait_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/cli/explain"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/test/apistub"
)

type podsRow struct {
	live []string
	done bool
	says string
}

// holdOnPods looks with wait at the first object, and with explain at all of them in a file.
func holdOnPods(t *testing.T, rows map[string]podsRow) {
	t.Helper()
	settings, err := config.Load("")
	require.NoError(t, err)
	for name, row := range rows {
		t.Run(name, func(t *testing.T) {
			done, output, err := run(t, apistub.New(t, row.live...), flags{Strict: true}, row.live[:1])
			require.NoError(t, err)
			require.Equal(t, row.done, done, output)
			require.Contains(t, output, row.says)
			require.NotContains(t, output, "hunter2")

			contents, err := cluster.ReadManifest(strings.NewReader(strings.Join(row.live, "\n---\n")))
			require.NoError(t, err)
			explained, err := explain.OpenFile(contents, settings.Settings).Explain(t.Context(), cluster.Query{}, "")
			require.NoError(t, err)
			require.Equal(t, row.done, isClean(explained))
		})
	}
}

func controlledBy(apiVersion, kind, name string) string {
	return fmt.Sprintf("metadata: {ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %[2]s-%[3]s, controller: true}]}", apiVersion, kind, name)
}

func barePod(name, controller string, patches ...string) string {
	named := fmt.Sprintf("metadata: {name: %s, uid: pod-%[1]s, labels: null}", name)
	return apistub.Pod("db", append([]string{named, controller}, patches...)...)
}

func running(container string) string { return "spec: {containers: [{name: db, " + container + "}]}" }

const (
	oldImage = "image: 'example/db:0'"
	observed = "status: {observedGeneration: 1}"
)

func TestAnOwnersOwnPodsAreComparedWithItsFields(t *testing.T) {
	own := controlledBy("example.com/v1", "Store", "db")
	two := apistub.With(store, "spec: {replicas: null, instances: 2}")
	first, second := barePod("db-1", own), barePod("db-2", own)
	newer := "metadata: {creationTimestamp: '" + apistub.Ago(time.Minute) + "'}"
	backup := barePod("db-backup-x", own, running(oldImage), "{spec: {restartPolicy: Never}, status: {conditions: null}}")
	viaReplicaSet := "{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: db-a, namespace: shop}}"
	holdOnPods(t, map[string]podsRow{
		"all have it":               {[]string{two, first, second}, true, "2 pods of 1 workload"},
		"the oldest lacks it":       {[]string{two, barePod("db-1", own, running(oldImage)), barePod("db-2", own, newer)}, false, "db-1, which still has example/db:0"},
		"a newer one lacks it":      {[]string{two, first, barePod("db-2", own, newer, running(oldImage))}, false, "db-2, which still has example/db:0"},
		"one is missing":            {[]string{two, first}, false, "spec.instances asks for 2"},
		"one is unready":            {[]string{two, first, apistub.With(second, "status: {conditions: null}")}, false, "db-2 is not ready"},
		"a variable is lacking":     {[]string{apistub.With(two, "spec: {env: [{name: A, value: hunter2}]}"), first, second}, false, "spec.env"},
		"one has ended":             {[]string{two, first, second, barePod("db-0", own, running(oldImage), "status: {phase: Failed}")}, true, "2 pods"},
		"a backup runs":             {[]string{two, first, second, backup}, true, "2 pods"},
		"a Job's pod is old":        {[]string{two, first, second, barePod("db-x", controlledBy("batch/v1", "Job", "db"), running(oldImage))}, true, "2 pods"},
		"beside a healthy workload": {[]string{two, first, barePod("db-2", own, running(oldImage)), apistub.Deployment("web", itsOwn)}, false, "db-2"},
		"through a ReplicaSet": {[]string{
			store, apistub.With(viaReplicaSet, own), barePod("db-a-x", controlledBy("apps/v1", "ReplicaSet", "db-a"), running(oldImage)),
		}, false, "db-a-x"},
	})
}

func TestPodsAreComparedWithTheirOwnersTemplates(t *testing.T) {
	const template = "template: {spec: {containers: [{name: db, image: 'example/db:1'%s}]}}"
	own := controlledBy("example.com/v1", "Store", "db")
	with := func(small, large string) string {
		groups := fmt.Sprintf("{groupName: small, replicas: 1, "+template+"}, {groupName: small-gpu, %s, "+template+"}", small, large, "")
		return apistub.With(store, apistub.Changed(10*time.Minute), "{spec: {replicas: null, image: null, groups: ["+groups+"]}, status: {observedGeneration: 2}}")
	}
	small, large := barePod("db-small-a", own), barePod("db-small-gpu-a", own)
	since := "metadata: {creationTimestamp: '" + apistub.Ago(5*time.Minute) + "'}"
	started := func(flag string) string {
		return apistub.With(large, running("image: 'example/db:1', args: ['start "+flag+"']"))
	}
	const variable = ", env: [{name: A, value: hunter2}]"
	holdOnPods(t, map[string]podsRow{
		"all have it":                   {[]string{with("", "replicas: 1"), small, large}, true, "2 pods of 2 workloads"},
		"one has an old image":          {[]string{with("", "replicas: 1"), small, apistub.With(large, since, running(oldImage))}, false, "spec.groups[1].template"},
		"one lacks a variable":          {[]string{with(variable, "replicas: 1"), small, large}, false, `env[name="A"]`},
		"the operator leaves that out":  {[]string{with(variable, "replicas: 1"), apistub.With(small, since), large}, true, "2 pods"},
		"it wraps the args in a script": {[]string{with(", args: [serve]", "replicas: 1"), apistub.With(small, running("image: 'example/db:1', args: ['init; serve']")), large}, true, "2 pods"},
		"a flag has changed":            {[]string{with("", "replicas: 1, startParams: {cpus: '8'}"), small, started("--cpus=80")}, false, "not started with the --cpus"},
		"it has the flag":               {[]string{with("", "replicas: 1, startParams: {cpus: '8', block: 'true'}"), small, started("--cpus=8")}, true, "2 pods"},
		"a group was removed":           {[]string{with("", "replicas: 1"), small, large, barePod("db-gone-a", own)}, false, "0 pods should exist"},
		"a group has no pod":            {[]string{with("", "replicas: 1"), small}, false, "1 pod should exist"},
		"a suspended group has none":    {[]string{with("", "replicas: 1, suspend: true"), small}, true, "1 pod"},
		"a replica is several pods":     {[]string{with("", "replicas: 1, numOfHosts: 2"), small, large}, false, "2 pods should exist"},
	})
}

func TestACustomSetIsAWorkload(t *testing.T) {
	const status = "status: {observedGeneration: 1, updateRevision: web-b, updatedReplicas: %d, availableReplicas: 2}"
	set := func(kind string, updated int, patches ...string) string {
		spec := "spec: {replicas: 2, image: null, selector: {}, template: {spec: {containers: [{name: db, image: 'example/db:1'}]}}}"
		return apistub.Owner(kind, "web", append([]string{"apiVersion: apps.kruise.io/v1beta1", spec, fmt.Sprintf(status, updated)}, patches...)...)
	}
	pods := func(kind, revision string, patches ...string) []string {
		own := controlledBy("apps.kruise.io/v1beta1", kind, "web")
		labelled := func(revision string) string {
			return "metadata: {labels: {controller-revision-hash: " + revision + "}}"
		}
		return []string{barePod("web-0", own, append(patches, labelled(revision))...), barePod("web-1", own, labelled("web-b"))}
	}
	clone := func(updated int, patch, revision string, podPatches ...string) []string {
		return append([]string{set("CloneSet", updated, patch)}, pods("CloneSet", revision, podPatches...)...)
	}
	const closedGate = "{spec: {readinessGates: [{conditionType: InPlaceUpdateReady}]}, status: {conditions: [{type: Ready, status: 'True'}, {type: InPlaceUpdateReady, status: 'False'}]}}"
	byAuthor := func(part, key string) string {
		return fmt.Sprintf(`metadata: {managedFields: [{manager: deployer, time: %q, fieldsV1: {"f:%s": {"f:%s": {}}}}]}`, apistub.Ago(time.Minute), part, key)
	}
	settings := apistub.With("{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop}}", byAuthor("data", "A"))
	reading := "{" + running("image: 'example/db:1', envFrom: [{configMapRef: {name: settings}}]") +
		", status: {containerStatuses: [{name: db, state: {running: {startedAt: '" + apistub.AnHourAgo() + "'}}}]}}"
	parent := func(patch string) []string {
		return append([]string{apistub.With(store, "spec: {replicas: 2}", patch)}, clone(2, controlledBy("example.com/v1", "Store", "db"), "b")...)
	}
	holdOnPods(t, map[string]podsRow{
		"it has rolled":                  {clone(2, "", "b"), true, "2 pods"},
		"a partition holds":              {clone(1, "spec: {updateStrategy: {partition: 50%}}", "web-a"), false, "partition 1 keeps the change from web-0"},
		"it is paused":                   {clone(1, "spec: {updateStrategy: {rollingUpdate: {paused: true}}}", "web-a"), false, "RolloutPaused"},
		"its status omits a zero":        {clone(0, "status: {updatedReplicas: null}", "web-a"), false, "0 of 2 pods"},
		"its author changed a ConfigMap": {append(clone(2, byAuthor("spec", "replicas"), "b", reading), settings), false, "ConfigNotLoaded"},
		"its controller is stopped":      {clone(2, "metadata: {generation: 2}", "b"), false, "GenerationNotObserved"},
		"an update in place has begun":   {clone(2, "", "b", closedGate), false, "web-0 is not ready"},
		"its owner asks for the same":    {parent(""), true, "CloneSet/web: Complete"},
		"its owner asks for more":        {parent("spec: {image: 'example/db:2'}"), false, "spec.image asks for example/db:2, and web has example/db:1"},
	})
}

func TestAKafkaHasThePodsOfItsNodePools(t *testing.T) {
	const (
		strimzi = "apiVersion: kafka.strimzi.io/v1"
		limit   = "resources: {limits: {memory: %s}}"
	)
	kafka := apistub.Owner("Kafka", "bus", strimzi, observed, "spec: {replicas: null, image: null, kafka: {version: 4.1.0}}")
	side := apistub.Deployment("bus-entity-operator", strings.ReplaceAll(apistub.OwnedBy("Kafka", "bus"), "example.com", "kafka.strimzi.io"),
		"spec: {template: {spec: {containers: [{name: topic-operator, image: 'example/operator:0.49.0'}]}}}")
	pool := func(name, memory string) string {
		return apistub.Owner("KafkaNodePool", name, strimzi, observed, "metadata: {labels: {strimzi.io/cluster: bus}}", "spec: {image: null, "+fmt.Sprintf(limit, memory)+"}")
	}
	container := func(memory string) string { return running("image: 'example/db:1', " + fmt.Sprintf(limit, memory)) }
	set := func(memory string, current int) string {
		return apistub.Owner("StrimziPodSet", "bus-brokers", "apiVersion: core.strimzi.io/v1", observed, fmt.Sprintf("status: {currentPods: %d}", current),
			strings.Replace(controlledBy("kafka.strimzi.io/v1", "KafkaNodePool", "brokers"), "true", "false", 1),
			"spec: {replicas: null, image: null, selector: {}, pods: [{metadata: {name: bus-brokers-0}, "+container(memory)+"}]}")
	}
	broker := barePod("bus-brokers-0", controlledBy("core.strimzi.io/v1", "StrimziPodSet", "bus-brokers"), container("2Gi"))
	changed := apistub.Changed(time.Minute)
	seen := "status: {observedGeneration: 2}"
	healthy := []string{kafka, side, pool("brokers", "2Gi"), set("2Gi", 1), broker}
	holdOnPods(t, map[string]podsRow{
		"all have it":          {healthy, true, "StrimziPodSet/bus-brokers: Complete"},
		"the Kafka is changed": {append([]string{apistub.With(kafka, changed, seen)}, healthy[1:]...), true, "Kafka/bus: Complete"},
		"the set is behind":    {[]string{kafka, side, apistub.With(pool("brokers", "4Gi"), changed, seen), set("2Gi", 1), broker}, false, "asks for 4Gi"},
		"a broker is behind":   {[]string{kafka, side, pool("brokers", "4Gi"), set("4Gi", 0), broker}, false, "bus-brokers-0, which still has 2Gi"},
		"a pool has no pod":    {append(healthy, pool("more", "2Gi")), false, "KafkaNodePool/more: Missing"},
	})
	for _, forbidden := range []string{"pods", "strimzipodsets", "kafkanodepools"} {
		api := apistub.New(t, healthy...)
		api.Refuse(forbidden, http.StatusForbidden)
		done, output, err := run(t, api, flags{Strict: true}, nil, "kafka/bus")
		require.NoError(t, err)
		require.False(t, done, "%s: %s", forbidden, output)
	}
}

func TestWhatAPodReallyRuns(t *testing.T) {
	const data = `"f:data": {"f:A": {}, "f:B": {}}`
	started := "status: {containerStatuses: [{name: db, state: {running: {startedAt: '" + apistub.AnHourAgo() + "'}}%s}]}"
	using := func(members, reported string) []string {
		container := "{containers: [{name: db, image: 'example/db:1', " + members + "}], volumes: [{name: v, configMap: {name: settings}}]}"
		return []string{store, apistub.With(set, "spec: {template: {spec: "+container+"}}"), apistub.With(pod, "spec: "+container, fmt.Sprintf(started, reported))}
	}
	written := func(members, kind, manager string, age time.Duration, fields string) []string {
		return append(using(members, ""), fmt.Sprintf(`{apiVersion: v1, kind: %s, data: {A: hunter2}, metadata: {name: settings, namespace: shop,
			managedFields: [{manager: %s, time: %q, fieldsV1: {%s}}]}}`, kind, manager, apistub.Ago(age), fields))
	}
	const (
		all    = "envFrom: [{configMapRef: {name: settings}}]"
		one    = "env: [{name: A, valueFrom: {secretKeyRef: {name: settings, key: A}}}]"
		unsure = "if what changed is something that they read at their start"
	)
	resized := using("resources: {limits: {memory: 6Gi}}", ", resources: {limits: {memory: 2Gi}}")
	unseen := using("resources: {limits: {memory: 6Gi}}", "")
	unseen[2] = apistub.With(unseen[2], "{metadata: {generation: 2}, status: {observedGeneration: 1}}")
	inPlace := func(age time.Duration) []string {
		live := using("args: []", ", image: 'example/db:0'")
		live[2] = apistub.With(live[2], fmt.Sprintf(`metadata: {generation: 2, managedFields: [{manager: operator, time: %q,
			fieldsV1: {"f:spec": {"f:containers": {'k:{"name":"db"}': {"f:image": {}}}}}}]}`, apistub.Ago(age)))
		return live
	}
	holdOnPods(t, map[string]podsRow{
		"a ConfigMap has changed":       {written(all, "ConfigMap", "deployer", time.Minute, data), false, "ConfigNotLoaded: ConfigMap settings changed after db-0"},
		"before the start":              {written(all, "ConfigMap", "deployer", 2*time.Hour, data), true, "Done"},
		"by the operator":               {written(all, "ConfigMap", "operator", time.Minute, data), true, "Done"},
		"by one who holds a label too":  {written(all, "ConfigMap", "helm", time.Minute, data+`, "f:metadata": {"f:labels": {"f:a": {}}}`), true, unsure},
		"a Secret's one key":            {written(one, "Secret", "sync", time.Minute, `"f:type": {}, "f:data": {"f:A": {}}`), false, "Secret settings"},
		"that or another key":           {written(one, "Secret", "sync", time.Minute, data), true, unsure},
		"a mount with subPath":          {written("volumeMounts: [{name: v, subPath: A}]", "ConfigMap", "sync", time.Minute, `"f:data": {"f:A": {}}`), false, "ConfigNotLoaded"},
		"a plain mount":                 {written("volumeMounts: [{name: v}]", "ConfigMap", "sync", time.Minute, data), true, "Done"},
		"a resize is not carried out":   {resized, false, "ResizePending"},
		"the kubelet has not seen it":   {unseen, false, "ResizePending"},
		"an image was changed in place": {inPlace(time.Minute), false, "has not restarted db-0"},
		"the runtime knows another tag": {inPlace(2 * time.Hour), true, "Done"},
		"a resize is":                   {using("resources: {limits: {memory: 6Gi}}", ", resources: {limits: {memory: 6144Mi}}"), true, "Done"},
		"an autoscaler's is not": {[]string{
			resized[0], resized[1], apistub.With(resized[2], running("image: 'example/db:1', resources: {limits: {memory: 9Gi}}")),
		}, true, "Done"},
		"two builds of one tag": {[]string{
			apistub.With(store, "spec: {replicas: 2}"), apistub.With(set, "{spec: {replicas: 2}, status: {replicas: 2, readyReplicas: 2, updatedReplicas: 2}}"),
			apistub.With(pod, fmt.Sprintf(started, ", imageID: 'example/db@sha256:aa'")),
			apistub.With(pod, "metadata: {name: db-1}", fmt.Sprintf(started, ", imageID: 'example/db@sha256:bb'")),
		}, true, "two builds of example/db:1"},
	})
}

func TestWhatHoldsADeploymentIsNamed(t *testing.T) {
	member := func(name, patch string) string {
		return barePod(name, controlledBy("apps/v1", "ReplicaSet", "web-a"), "{metadata: {labels: {pod-template-hash: a}}, spec: {nodeName: n1}}", patch)
	}
	surging := apistub.Deployment("web", "status: {replicas: 2}")
	warning := func(message string) string {
		return `{apiVersion: v1, kind: Event, metadata: {name: e, namespace: shop}, type: Warning, reason: Failed, message: ` + message + `,
			involvedObject: {kind: Pod, namespace: shop, name: web-a-2, uid: pod-web-a-2}}`
	}
	old, unready := member("web-a-1", ""), member("web-a-2", "status: {conditions: null}")
	stuck := apistub.Deployment("web", "{spec: {strategy: {rollingUpdate: {maxUnavailable: 1}}}, status: {updatedReplicas: 0, readyReplicas: 0, availableReplicas: 0}}")
	leaving := apistub.With(unready, "metadata: {deletionTimestamp: '2000-01-01T00:00:00Z'}")
	const down = "{apiVersion: v1, kind: Node, metadata: {name: n1}, status: {conditions: [{type: Ready, status: Unknown}]}}"
	held := apistub.With(set, "{spec: {updateStrategy: {type: OnDelete}}, status: {updatedReplicas: 0, updateRevision: b}}")
	budget := func(healthy int) string {
		return fmt.Sprintf(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: keep, namespace: shop},
			spec: {selector: {matchLabels: {app: db}}}, status: {disruptionsAllowed: 0, expectedPods: 1, currentHealthy: %d}}`, healthy)
	}
	holdOnPods(t, map[string]podsRow{
		"a pod with a Warning":     {[]string{surging, old, unready, warning("no such secret")}, false, "web-a-2 is not ready (on node n1); its latest Warning Event is Failed: no such secret"},
		"a volume that is in use":  {[]string{surging, old, unready, warning("Multi-Attach error")}, false, "VolumeInUse"},
		"a node that is down":      {[]string{stuck, leaving, down}, false, "stays terminating (on node n1, which is down)"},
		"maxUnavailable":           {[]string{stuck, unready}, false, "maxUnavailable (1) is used up by web-a-2"},
		"a quota":                  {[]string{apistub.With(surging, "status: {conditions: [{type: ReplicaFailure, status: 'True', message: over quota}]}"), old}, false, "FailedCreate: over quota"},
		"a budget":                 {[]string{store, held, pod, budget(1)}, false, "the PodDisruptionBudget keep allows no eviction"},
		"one that waits for a pod": {[]string{store, held, pod, budget(0)}, false, "only when deleted\n"},
	})
}
