package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/test/harness"
)

// makesPod has an operator replace a pod of its owner, and report that in the owner's status.
func (s *space) makesPod(name, image string) {
	s.t.Helper()
	const kind = "cluster.postgresql.cnpg.io"
	const script = `owner=$(kubectl get "$1" db -o 'jsonpath=apiVersion: {.apiVersion}, kind: {.kind}, uid: {.metadata.uid}') &&
		kubectl delete pod "$2" --ignore-not-found && kubectl create --field-manager=operator -f - <<<"{apiVersion: v1, kind: Pod,
			metadata: {name: $2, ownerReferences: [{$owner, name: db, controller: true}]}, spec: {containers: [{name: postgres, image: '$3'}]}}" &&
		kubectl wait --for=condition=Ready "pod/$2"`
	s.admin(script, kind, name, image).succeeds()
	s.setsStatus(kind, "db", fmt.Sprintf(`{"phase":"Cluster in healthy state","latest":"%s %s"}`, name, image))
}

func TestAnOwnerOfBarePodsIsFollowedByEveryCommandAndItsCheck(t *testing.T) {
	const (
		kind   = "cluster.postgresql.cnpg.io"
		record = "db." + kind
		gate   = "stsguard wait " + kind + "/db" + lookOnce
	)
	s := inParallel(t, "")
	_, err := s.CreateOwner(harness.KindOf("Cluster.postgresql.cnpg.io"), s.name, "db", map[string]any{"instances": int64(2), "imageName": "example/db:1"})
	require.NoError(t, err)
	s.admin(gate).exits(1).says("no workload yet")
	s.makesPod("db-1", "example/db:1")
	s.makesPod("db-2", "example/db:1")
	require.Equal(t, "2/2", s.awaitCheck(record, "Complete").Status.UpdatedPods)
	s.admin("stsguard scan --strict -n $NS").says("pod/db-*", "no: its pods have no StatefulSet")

	s.admin(`sleep 1; kubectl patch "$1" db --type=merge -p '{"spec":{"imageName":"example/db:2"}}'`, kind).succeeds()
	s.makesPod("db-2", "example/db:2")
	s.admin(gate).exits(1).says("PodOutdated", "db-1, which still has example/db:1")
	s.admin("stsguard explain --strict pod/db-2 -n $NS").exits(1).says("[db-1 old] [db-2 new]")
	s.awaitCheck(record, "db-1 has example/db:1")
	s.as(s.person(harness.Rule("postgresql.cnpg.io", "clusters", "get"), harness.Rule("apps", "*", "list")), gate).exits(1).says("its pods were not read")

	s.makesPod("db-1", "example/db:2")
	s.awaitCheck(record, "Complete")
	s.admin(gate).succeeds()

	s.admin(`kubectl annotate "$1" db cnpg.io/hibernation=on && kubectl delete pods --all`, kind).succeeds()
	s.admin(gate).succeeds()
}

func TestAChangeToWhatIsReadAtTheStartIsNotDelivered(t *testing.T) {
	const (
		reads = `"envFrom":[{"secretRef":{"name":"login"}}]`
		gate  = "stsguard wait db" + lookOnce
	)
	s := inParallel(t, "").withSet("", replicas(1))
	s.admin(`kubectl create secret generic login --from-literal=PASSWORD=a && kubectl patch statefulset db -p "$1"`, containerPatch(reads)).succeeds()
	s.settle(1)
	s.admin(`kubectl patch pod db-0 --subresource=status -p "$(printf "$1" "$(date -u +%FT%TZ)")"`,
		`{"status":{"containerStatuses":[{"name":"db","image":"example/db:1","imageID":"","ready":true,"restartCount":0,"state":{"running":{"startedAt":"%s"}}}]}}`).succeeds()
	s.admin(gate).succeeds()

	s.admin(`sleep 1; kubectl patch secret login -p '{"stringData":{"PASSWORD":"hunter2"}}'`).succeeds()
	held := s.admin(gate).exits(1).says("ConfigNotLoaded", "Secret login").omits("hunter2", "aHVudGVyMg")
	s.as(s.person(harness.Rule("", "pods", "list")), gate).succeeds().says("could not read Secrets")

	s.admin(harness.CommandIn(held.Output(), "kubectl rollout restart") + " && stsguard wait db -n $NS").succeeds()
}
