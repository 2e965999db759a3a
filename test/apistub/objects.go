package apistub

import (
	"encoding/json"
	"fmt"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"sigs.k8s.io/yaml"
)

// The objects below are in the namespace shop, and were all written an hour ago.

// Ago returns a time in the past, as Kubernetes writes it.
func Ago(span time.Duration) string { return time.Now().Add(-span).UTC().Format(time.RFC3339) }

// started is fixed, so that all objects are of one age.
var started = time.Now()

// AnHourAgo goes by the test's own clock where that is simulated.
func AnHourAgo() string {
	if time.Now().Before(started) {
		return Ago(time.Hour)
	}
	return started.Add(-time.Hour).UTC().Format(time.RFC3339)
}

// With lays merge patches, written in YAML, over an object. It panics on bad YAML, which is a test's own fault.
func With(object string, patches ...string) string {
	merged := must(yaml.YAMLToJSON([]byte(object)))
	for _, patch := range patches {
		if patch != "" {
			merged = must(jsonpatch.MergePatch(merged, must(yaml.YAMLToJSON([]byte(patch)))))
		}
	}
	return string(merged)
}

func must(data []byte, err error) json.RawMessage {
	if err != nil {
		panic(err)
	}
	return data
}

// Owner returns a custom resource of the group example.com that asks for what Set has.
func Owner(kind, name string, patches ...string) string {
	return With(fmt.Sprintf(`{apiVersion: example.com/v1, kind: %s, spec: {replicas: 1, image: "example/db:1"},
  metadata: {name: %s, namespace: shop, uid: %[1]s-%[2]s, generation: 1, creationTimestamp: %q}}`, kind, name, AnHourAgo()), patches...)
}

// Changed is a patch for an owner whose spec was changed so long ago.
func Changed(span time.Duration) string {
	return fmt.Sprintf(`metadata: {generation: 2, managedFields: [{manager: helm, time: %q, fieldsV1: {"f:spec": {}}}]}`, Ago(span))
}

// OwnedBy is a patch for an object that the operator of such an owner made.
func OwnedBy(kind, name string) string {
	return fmt.Sprintf(`metadata: {ownerReferences: [{apiVersion: example.com/v1, kind: %s, name: %s, uid: %[1]s-%[2]s, controller: true}],
  managedFields: [{manager: operator, time: %q, fieldsV1: {"f:metadata": {"f:ownerReferences": {'k:{"uid":"%[1]s-%[2]s"}': {}}},
    "f:spec": {"f:replicas": {}, "f:template": {"f:spec": {"f:containers": {'k:{"name":"db"}': {".": {}, "f:image": {}}}}}}}}]}`, kind, name, AnHourAgo())
}

// Set returns a set of one pod whose rollout is complete.
func Set(name string, patches ...string) string {
	return With(fmt.Sprintf(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: %s, namespace: shop, uid: set-%[1]s, generation: 1, creationTimestamp: %q},
  spec: {replicas: 1, selector: {matchLabels: {app: %[1]s}}, template: {spec: {containers: [{name: db, image: "example/db:1"}]}}},
  status: {observedGeneration: 1, replicas: 1, readyReplicas: 1, updatedReplicas: 1, currentRevision: a, updateRevision: a}}`, name, AnHourAgo()), patches...)
}

// Pod returns the ready pod of such a set.
func Pod(set string, patches ...string) string {
	return With(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s-0, namespace: shop, uid: pod-%[1]s, creationTimestamp: %q,
    labels: {app: %[1]s, controller-revision-hash: a, statefulset.kubernetes.io/pod-name: %[1]s-0},
    ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: %[1]s, uid: set-%[1]s, controller: true}]},
  spec: {containers: [{name: db, image: "example/db:1"}]}, status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}`, set, AnHourAgo()), patches...)
}

// Deployment returns one of one pod whose rollout is complete.
func Deployment(name string, patches ...string) string {
	return With(fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, namespace: shop, generation: 1},
		spec: {replicas: 1, template: {spec: {containers: [{name: web, image: 'example/db:1'}]}}},
  status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1, conditions: [{type: Available, status: "True"}]}}`, name), patches...)
}
