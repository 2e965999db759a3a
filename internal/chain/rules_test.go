package chain_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/test/apistub"
)

// Each row that inShop plays fails without one of the rules of the owner's state. test/ablate lists those with no row.

const (
	seenAt1       = "status: {observedGeneration: 1}"
	readyTrue     = "status: {conditions: [{type: Ready, status: 'True'}]}"
	readyFalse    = "status: {conditions: [{type: Ready, status: 'False'}]}"
	hotAndCold    = "spec: {replicas: null, pools: [{name: hot, replicas: 1}, {name: cold, replicas: 2}]}"
	onlyVersion   = "spec: {replicas: null, image: null, version: '8.1'}"
	onePod        = "template: {spec: {containers: [{name: db, image: 'example/db:1'}]}}"
	customSet     = "spec: {image: null, selector: {}, " + onePod + "}"
	clusterScoped = "metadata: {namespace: null}"
	midRollout    = "status: {updatedReplicas: 0, updateRevision: b}"
	noPods        = "{spec: {replicas: 0}, status: {replicas: 0, readyReplicas: 0, updatedReplicas: 0}}"
	claimOf10Gi   = "spec: {volumeClaimTemplates: [{metadata: {name: data}, spec: {resources: {requests: {storage: 10Gi}}}}]}"
	aAndB         = "tolerations: [{key: a}, {key: b}]"
	imageField    = `"f:containers": {'k:{"name":"db"}': {"f:image": {}}}`
)

var errUnavailable = errors.New("the server is unavailable")

func podSpec(members string) string { return "spec: {template: {spec: {" + members + "}}}" }

func running(image string) string { return podSpec("containers: [{name: db, image: '" + image + "'}]") }

func made(span time.Duration) string {
	return fmt.Sprintf("metadata: {creationTimestamp: %q}", apistub.Ago(span))
}

func at(span time.Duration) string { return fmt.Sprintf("time: %q", apistub.Ago(span)) }

func barePod(name string, patches ...string) string {
	const byOwner = "metadata: {ownerReferences: [{apiVersion: example.com/v1, kind: Store, name: db, uid: Store-db, controller: true}]}"
	return apistub.With(apistub.Pod("db", byOwner, fmt.Sprintf("metadata: {name: %s, uid: %[1]s, labels: null}", name)), patches...)
}

// generatedOwner is a Depot that the Store controls, and the Depot's StatefulSet.
func generatedOwner(changed time.Duration) []string {
	return []string{apistub.Owner("Depot", "part", apistub.OwnedBy("Store", "db"), apistub.Changed(changed)), apistub.Set("part", apistub.OwnedBy("Depot", "part"))}
}

func cache() string {
	return ownedSet("cache", podSpec("containers: [{name: cache, image: 'example/cache:1'}]"))
}

func TestWhenAnOwnerIsMissing(t *testing.T) {
	inShop(t, map[string]func(*shop){
		"it is gone": func(s *shop) {
			s.isOwnerGone = true
			s.is(chain.Missing, "it is gone")
		},
		"another pool's workload does not hold a named one": func(s *shop) {
			s.patchOwner(hotAndCold)
			s.set, s.namesTheSet = ownedSet("db-hot"), true
			s.is(chain.Applied)
		},
		"nor does a pool that is left over": func(s *shop) {
			s.patchOwner(apistub.Changed(5*time.Minute), seenAt2, "spec: {replicas: null, pools: [{name: hot, replicas: 1}]}")
			s.set, s.others, s.namesTheSet = ownedSet("db-hot"), []string{ownedSet("db-cold")}, true
			s.is(chain.Applied)
		},
		"a stopped owner needs no workload for a pool": func(s *shop) {
			s.patchOwner(hotAndCold, "spec: {shutdown: true}")
			s.set = ownedSet("db-hot", noPods)
			s.is(chain.Applied)
		},
		"a count may be for a generated owner": func(s *shop) {
			s.profile("components: [{replicas: spec.replicas}]")
			s.set, s.others = "", generatedOwner(time.Hour)
			s.is(chain.Applied)
		},
		"or for pods from a template": func(s *shop) {
			s.profile("components: [{replicas: spec.replicas}]")
			s.patchOwner("spec: {image: null, " + onePod + "}")
			s.set, s.others = "", []string{barePod("db-a")}
			s.is(chain.Applied)
		},
		"or for a workload in another namespace": func(s *shop) {
			s.patchOwner(hotAndCold, "metadata: {namespace: null}")
			s.set = ownedSet("db-hot")
			s.is(chain.Missing)
			s.options.OneNamespace = "shop"
			s.is(chain.Applied)
		},
		"a count of zero needs no workload": func(s *shop) {
			s.patchOwner("spec: {replicas: 0}")
			s.set = ""
			s.is(chain.Applied)
		},
		"a failure says more than a lacking workload": func(s *shop) {
			s.patchOwner(onlyVersion, "status: {phase: Failed}")
			s.set = ""
			s.is(chain.Failing)
		},
		"it once had a workload": func(s *shop) {
			s.patchOwner(noSettings)
			s.startWait()
			s.is(chain.Applied)
			s.set = ""
			s.is(chain.Missing)
		},
		"its kind has a profile": func(s *shop) {
			s.profile("managers: [operator]")
			s.patchOwner(noSettings)
			s.set = ""
			s.is(chain.Missing)
		},
		"a ConfigMap is an error that is not tried again": func(s *shop) {
			s.patchOwner("{apiVersion: v1, kind: ConfigMap, spec: null}")
			s.set = ""
			node := s.assess()
			require.EqualError(s.t, node.Err, "shop/ConfigMap/db is no workload, and owns none")
			require.False(s.t, chain.HasFailed(node.Err))
			require.False(s.t, node.Done)
		},
		"a named workload whose owner is being deleted is no such error": func(s *shop) {
			s.patchOwner("metadata: {deletionTimestamp: '2020-01-01T00:00:00Z'}")
			s.namesTheSet = true
			node := s.assess()
			require.NoError(s.t, node.Err)
			require.Equal(s.t, chain.Missing, node.Verdict.State)
		},
		"an owner in a namespace has no workload elsewhere": func(s *shop) {
			s.patchOwner(hotAndCold)
			s.set, s.options.OneNamespace = ownedSet("db-hot"), "shop"
			s.is(chain.Missing)
		},
		"ignoring the health needs no status that says done": func(s *shop) {
			s.patchOwner(onlyVersion)
			s.set, s.options.IgnoresHealth = "", true
			s.is(chain.Applied)
		},
		"one that owns a workload is an owner": func(s *shop) {
			s.patchOwner("{apiVersion: v1, kind: ConfigMap, spec: null}")
			s.patchSet("metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: db, uid: Store-db, controller: true}]}")
			require.True(s.t, s.assess().Done)
			s.patchOwner(beingDeleted)
			require.NoError(s.t, s.assess().Err)
		},
		"and so is one with a profile, or with workloads that were not read": func(s *shop) {
			s.patchOwner("{apiVersion: batch/v1, kind: Job, spec: null}")
			s.set, s.errs["Deployment"] = "", chain.ErrWithheld
			require.NoError(s.t, s.assess().Err)
			clear(s.errs)
			s.config = "operators: [{owner: Job.batch}]"
			require.NoError(s.t, s.assess().Err)
		},
		"a ConfigMap that does not exist is not found": func(s *shop) {
			s.patchOwner("{apiVersion: v1, kind: ConfigMap, spec: null}")
			s.set, s.isOwnerGone = "", true
			require.ErrorIs(s.t, s.assess().Err, chain.ErrNotFound)
		},
		"a custom resource may yet get a workload": func(s *shop) {
			s.set = ""
			require.NoError(s.t, s.assess().Err)
		},
	})
}

func TestWhenAComplaintOrAPauseCounts(t *testing.T) {
	inShop(t, map[string]func(*shop){
		"a rollout excuses no failed reconcile": func(s *shop) {
			s.patchOwner(apistub.Changed(time.Minute), seenAt2, "status: {conditions: [{type: ReconcileFailed, status: 'True'}]}")
			s.patchSet(midRollout)
			s.is(chain.Failing)
		},
		"a held rollout excuses nothing": func(s *shop) {
			s.patchOwner(apistub.Changed(time.Minute), seenAt2, readyFalse)
			s.patchSet(midRollout, "spec: {updateStrategy: {rollingUpdate: {partition: 1}}}")
			s.is(chain.Failing)
		},
		"nor does a count of zero while there are pods": func(s *shop) {
			s.patchOwner("spec: {replicas: 0}", readyFalse)
			s.is(chain.Failing)
		},
		"nor a topic's count of zero": func(s *shop) {
			s.patchOwner("spec: {replicas: 0, image: null}", readyFalse)
			s.set = ""
			s.is(chain.Failing)
		},
		"an owner at work names a guess that differs": func(s *shop) {
			s.patchOwner("{spec: {replicas: null, size: 5}, status: {phase: Scaling}}")
			s.is(chain.Pending, "spec.size asks for 5")
		},
		"a paused owner may say so": func(s *shop) {
			s.profile("pause: [{field: spec.paused}]")
			s.patchOwner("{spec: {paused: true}, status: {phase: Paused}}")
			s.is(chain.Applied)
		},
		"a generation that a pause in the spec has made": func(s *shop) {
			s.profile("pause: [{field: spec.handsOff}]")
			s.patchOwner(apistub.Changed(5*time.Minute), seenAt2, "spec: {handsOff: true}")
			s.is(chain.Paused)
		},
		"a generation from before a pause by annotation": func(s *shop) {
			s.profile("pause: [{annotation: example.com/paused}]")
			s.patchOwner(apistub.Changed(5*time.Minute), seenAt2, "metadata: {annotations: {example.com/paused: 'true'}}")
			s.is(chain.Applied)
		},
		"ignoring the health lifts a pause that no profile names": func(s *shop) {
			s.patchOwner(apistub.Changed(5*time.Minute), seenAt2, "spec: {paused: true}")
			s.options.IgnoresHealth = true
			s.is(chain.Applied)
		},
		"and a restored generation": func(s *shop) {
			s.patchOwner("status: {observedGeneration: 7}")
			s.options.IgnoresHealth = true
			s.is(chain.Applied)
		},
		"and a failure": func(s *shop) {
			s.patchOwner(readyFalse)
			s.options.IgnoresHealth = true
			s.is(chain.Applied)
		},
		"a rollout that has ended excuses nothing": func(s *shop) {
			s.patchOwner(apistub.Changed(time.Minute), seenAt2, readyFalse)
			s.is(chain.Failing)
		},
		"nor do pods that are asked for and lacking": func(s *shop) {
			s.patchOwner(readyFalse)
			s.patchSet(noPods)
			s.is(chain.Failing)
		},
		"a complaint that says why is quoted alone": func(s *shop) {
			s.patchOwner("status: {conditions: [{type: Ready, status: 'False', message: no quorum}]}")
			require.Equal(s.t, "it reports Ready=False: no quorum", s.is(chain.Failing).Message)
		},
		"a complaint may be about a sibling that is not done": func(s *shop) {
			s.patchOwner(readyFalse)
			s.others, s.namesTheSet = []string{apistub.With(cache(), midRollout)}, true
			s.is(chain.Applied, "another workload of the owner is not done, and the owner reports Ready=False")
		},
		"not about one that is": func(s *shop) {
			s.patchOwner(readyFalse)
			s.others, s.namesTheSet = []string{cache()}, true
			s.is(chain.Failing)
		},
		"and a workload is not its own sibling": func(s *shop) {
			s.patchOwner(readyFalse)
			s.patchSet(midRollout)
			s.namesTheSet = true
			s.is(chain.Failing)
		},
		"a paused topic has no workload that could lack a change": func(s *shop) {
			s.patchOwner(apistub.Changed(5*time.Minute), noSettings, "spec: {paused: true}")
			s.set = ""
			s.is(chain.Applied)
		},
	})
}
