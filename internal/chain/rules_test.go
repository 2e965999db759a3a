package chain_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
	"github.com/stsguard/stsguard/test/apistub"
)

// Each row in this file fails without one of the rules of the owner's state.

const (
	seenAt1     = "status: {observedGeneration: 1}"
	readyTrue   = "status: {conditions: [{type: Ready, status: 'True'}]}"
	readyFalse  = "status: {conditions: [{type: Ready, status: 'False'}]}"
	hotAndCold  = "spec: {replicas: null, pools: [{name: hot, replicas: 1}, {name: cold, replicas: 2}]}"
	onlyVersion = "spec: {replicas: null, image: null, version: '8.1'}"
	onePod      = "template: {spec: {containers: [{name: db, image: 'example/db:1'}]}}"
	midRollout  = "status: {updatedReplicas: 0, updateRevision: b}"
	noPods      = "{spec: {replicas: 0}, status: {replicas: 0, readyReplicas: 0, updatedReplicas: 0}}"
	claimOf10Gi = "spec: {volumeClaimTemplates: [{metadata: {name: data}, spec: {resources: {requests: {storage: 10Gi}}}}]}"
	aAndB       = "tolerations: [{key: a}, {key: b}]"
	imageField  = `"f:containers": {'k:{"name":"db"}': {"f:image": {}}}`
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

func TestWhatCannotBeRead(t *testing.T) {
	inShop(t, map[string]func(*shop){
		"no flag passes a failed read of the owner": func(s *shop) {
			s.errs["owner"] = errUnavailable
			require.Equal(s.t, chain.ByFailedRead, s.is(chain.Unconfirmed).Cause)
		},
		"nor an owner of which nothing could be listed": func(s *shop) {
			s.patchOwner(onlyVersion)
			s.set, s.errs["Deployment"] = "", chain.ErrWithheld
			require.Equal(s.t, chain.ByFailedRead, s.is(chain.Unconfirmed).Cause)
		},
		"a ready topic needs no list": func(s *shop) {
			s.patchOwner("spec: {image: null}", readyTrue)
			s.set, s.errs["Deployment"] = "", chain.ErrWithheld
			s.is(chain.Applied)
		},
		"nor does a workload that was named": func(s *shop) {
			s.namesTheSet, s.errs["Deployment"] = true, chain.ErrWithheld
			s.is(chain.Applied)
		},
		"an owner alone in a file": func(s *shop) {
			s.set, s.isFile = "", true
			s.is(chain.Unconfirmed, "its workloads were not read")
		},
		"the pods of an operator that runs its own": func(s *shop) {
			s.profile("runsPods: true")
			s.errs["Pod"] = chain.ErrWithheld
			s.is(chain.Unconfirmed, "its pods were not read")
		},
		"the pods of a custom set": func(s *shop) {
			s.patchOwner("spec: {image: null, selector: {}, " + onePod + "}")
			s.set, s.errs["Pod"] = "", chain.ErrWithheld
			s.is(chain.Unconfirmed, "its pods were not read")
		},
		"the claims of a smaller template": func(s *shop) {
			s.patchOwner("spec: {storage: {size: 20Gi}}")
			s.patchSet(claimOf10Gi)
			s.errs["claims"] = chain.ErrWithheld
			s.is(chain.Pending, "the claims may not be read")
		},
	})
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
	})
}

func TestWhichWriteAnswersAChange(t *testing.T) {
	twoPods := func(s *shop, status string, pods ...string) {
		s.patchOwner(apistub.Changed(5*time.Minute), "spec: {replicas: 2}")
		s.patchSet(written(4*time.Minute, "{spec: {replicas: 2}, status: {replicas: 2, readyReplicas: 2, "+status+"}}"))
		s.others = []string{apistub.Pod("db", pods[0]), apistub.Pod("db", "metadata: {name: db-1, uid: second, labels: {statefulset.kubernetes.io/pod-name: db-1}}", pods[1])}
	}
	const onB = "metadata: {labels: {controller-revision-hash: b}}"
	inShop(t, map[string]func(*shop){
		"one to a generated owner": func(s *shop) {
			s.patchOwner(apistub.Changed(5 * time.Minute))
			s.others = generatedOwner(4 * time.Minute)
			s.is(chain.Applied)
		},
		"a new bare pod": func(s *shop) {
			s.patchOwner(apistub.Changed(5*time.Minute), "spec: {replicas: 2}")
			s.set, s.others = "", []string{barePod("db-1"), barePod("db-2", made(4*time.Minute))}
			s.is(chain.Applied)
		},
		"not a step of a rollout that began before it": func(s *shop) {
			twoPods(s, "updatedReplicas: 1, updateRevision: b", "", onB)
			s.is(chain.Unconfirmed)
		},
		"a rollback to the template of the older pods": func(s *shop) {
			twoPods(s, "updatedReplicas: 1", "", onB)
			s.is(chain.Applied)
		},
		"one long after the last rollout": func(s *shop) {
			twoPods(s, "updatedReplicas: 2", made(50*time.Minute), "")
			s.around.Revisions = []workload.Revision{{Name: "a", Placed: time.Now().Add(-time.Hour), HasPlaced: true}}
			s.is(chain.Applied)
		},
		"not the one that made the workload": func(s *shop) {
			s.patchOwner(apistub.Changed(time.Hour))
			s.patchSet(podSpec(aAndB))
			s.is(chain.Unconfirmed, "that has tolerations, which the owner does not ask for")
		},
	})
}

func TestWhenTheOperatorHasFinished(t *testing.T) {
	inShop(t, map[string]func(*shop){
		"wait does not settle for a first generation": func(s *shop) {
			s.startWait()
			require.Empty(s.t, s.is(chain.Applied).Caveats)
		},
		"nor after a rollout that it found under way": func(s *shop) {
			s.patchOwner(apistub.Changed(10 * time.Second))
			s.patchSet(written(5*time.Second), "status: {readyReplicas: 0}")
			s.others = []string{apistub.Pod("db", "status: {conditions: null}")}
			s.startWait()
			s.assess()
			s.patchSet("status: {readyReplicas: 1}")
			s.others = []string{apistub.Pod("db")}
			s.is(chain.Applied)
		},
		"the settle time runs from the end of a rollout": func(s *shop) {
			s.patchOwner(apistub.Changed(5*time.Minute), seenAt2)
			s.patchSet(midRollout)
			s.options.Memory = &chain.Memory{}
			s.assess()
			s.set = ownedSet("db")
			s.is(chain.Settling)
		},
		"and from a write to a generated owner": func(s *shop) {
			s.patchOwner(apistub.Changed(5 * time.Minute))
			s.others = generatedOwner(time.Second)
			s.is(chain.Settling)
		},
		"but not from a time on a wrong clock": func(s *shop) {
			s.patchOwner(apistub.Changed(5*time.Minute), seenAt2)
			s.others = []string{apistub.Pod("db", "status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: '2099-01-01T00:00:00Z'}]}")}
			s.is(chain.Applied)
		},
		"every generated owner was written": func(s *shop) {
			s.patchOwner(apistub.Changed(10*time.Second), noSettings)
			s.set, s.others = "", generatedOwner(5*time.Second)
			s.is(chain.Applied)
		},
		"every pod from a template is new": func(s *shop) {
			s.patchOwner(apistub.Changed(10*time.Second), "spec: {image: null, "+onePod+"}")
			s.set, s.others = "", []string{barePod("db-a", made(5*time.Second))}
			s.is(chain.Applied)
		},
		"a custom set never settles": func(s *shop) {
			s.patchOwner(apistub.Changed(time.Second), seenAt2, "spec: {image: null, selector: {}, "+onePod+"}")
			s.set, s.others = "", []string{barePod("db-a")}
			s.is(chain.Applied)
		},
		"the named workload was written": func(s *shop) {
			s.change("tuning", "fast")
			s.writeSet()
			s.others, s.namesTheSet = []string{cache()}, true
			s.is(chain.Applied)
		},
		"another was, and the owner is still at work": func(s *shop) {
			s.patchOwner(apistub.Changed(10*time.Second), "status: {phase: Updating}")
			s.others, s.namesTheSet = []string{apistub.With(cache(), written(time.Second), "metadata: {generation: 9}")}, true
			s.options.Memory = &chain.Memory{}
			s.is(chain.Settling)
		},
		"a workload that has gone may come back": func(s *shop) {
			s.change("tuning", "fast")
			s.writeSet()
			s.others, s.options.Memory = []string{cache()}, &chain.Memory{}
			s.assess()
			s.others = nil
			s.is(chain.Settling)
		},
		"its pods hold the owner, whatever its name": func(s *shop) {
			s.patchOwner(apistub.Changed(2*time.Hour), seenAt2)
			s.others, s.options.Memory = []string{cache()}, &chain.Memory{}
			s.is(chain.Applied)
			s.others, s.around.Deleted = nil, []object.Ref{s.parse(cache()).Ref}
			s.is(chain.Pending, "cache was deleted")
		},
		"long after a change, a name is not enough": func(s *shop) {
			s.patchOwner(apistub.Changed(2*time.Hour), seenAt2)
			s.around.Deleted = []object.Ref{{Name: "db-test"}}
			s.is(chain.Applied)
		},
	})
}

func TestHowADifferenceIsShown(t *testing.T) {
	isBlamed := func(s *shop) bool { return s.is(chain.Pending).Difference.Edit != nil }
	inShop(t, map[string]func(*shop){
		"an exempt field is none": func(s *shop) {
			s.config = "exemptions: [{fields: [.spec.replicas]}]"
			s.patchOwner("spec: {replicas: 2}")
			s.is(chain.Applied)
		},
		"a bare pod is named": func(s *shop) {
			s.patchOwner("spec: {image: 'example/db:2'}")
			s.set, s.others = "", []string{barePod("db-1")}
			s.is(chain.Pending, "db-1 has example/db:1")
		},
		"a limit that was raised to the minimum": func(s *shop) {
			s.profile("minimumLimits: true, components: [{resources: spec.resources}]")
			s.patchOwner("spec: {resources: {limits: {memory: 128Mi}}}")
			s.patchSet(container("resources: {limits: {memory: 250Mi}}"))
			s.is(chain.Applied, "raises a limit to its minimum")
		},
		"a limit that the operator has added": func(s *shop) {
			s.patchOwner("spec: {resources: {requests: {cpu: 1}}}")
			s.patchSet(container("resources: {requests: {cpu: 1}, limits: {cpu: 2}}"))
			require.Contains(s.t, fmt.Sprintf("%#v", s.assess().Children[0].Workload.AllLinks(nil)), "the operator added it")
		},
		"a hand edit is not blamed for a later change": func(s *shop) {
			s.editByHand(at(time.Minute), imageField, running("example/db:debug"))
			require.True(s.t, isBlamed(s))
			s.change("image", "example/db:2")
			require.False(s.t, isBlamed(s))
		},
		"unless the edit has no time": func(s *shop) {
			s.editByHand("", imageField, running("example/db:debug"))
			require.True(s.t, isBlamed(s))
		},
		"or the change has none": func(s *shop) {
			s.patchOwner("metadata: {generation: 2}")
			s.editByHand(at(time.Minute), imageField, running("example/db:debug"))
			require.True(s.t, isBlamed(s))
		},
		"what the operator has not applied comes first": func(s *shop) {
			s.editByHand(at(time.Minute), imageField, running("example/db:debug"))
			s.others = []string{ownedSet("db-b", running("example/db:0"))}
			s.is(chain.Pending, "db-b has example/db:0")
		},
	})
}

func TestWhenARecordedTieIsOpen(t *testing.T) {
	tolerating := func(s *shop, status string) {
		s.patchOwner("spec: {"+aAndB+"}", status)
		s.patchSet(podSpec(aAndB))
		s.startGuard()
	}
	const tolerations = `"f:tolerations": {}`
	inShop(t, map[string]func(*shop){
		"an acceptance closes it for good": func(s *shop) {
			tolerating(s, seenAt1)
			s.remove("tolerations: null")
			s.becomes(chain.Unconfirmed)
			s.record.Annotations = map[string]string{"stsguard.io/accepted-generation": "2"}
			s.errs["Deployment"] = errUnavailable
			s.is(chain.Unconfirmed, "could not be read")
			clear(s.errs)
			s.is(chain.Applied)
			s.change("tuning", "fast")
			s.becomes(chain.Applied)
		},
		"a hand edit closes it only with the new value": func(s *shop) {
			tolerating(s, seenAt1)
			s.remove("tolerations: [{key: a}]")
			s.editByHand(at(0), tolerations, podSpec("tolerations: [{key: a}]"))
			s.becomes(chain.Applied)
			s.remove("tolerations: null")
			s.editByHand(at(0), tolerations, podSpec("tolerations: [{key: a}, {key: c}]"))
			s.becomes(chain.Unconfirmed, "spec.tolerations")
		},
		"taking a hand edit back does not close it": func(s *shop) {
			tolerating(s, seenAt1)
			s.editByHand(at(0), tolerations, podSpec("tolerations: [{key: c}]"))
			s.assess()
			s.writeSet(podSpec(aAndB))
			s.remove("tolerations: null")
			s.becomes(chain.Unconfirmed, "spec.tolerations")
		},
		"the workload already has what was added": func(s *shop) {
			s.patchOwner("spec: {tolerations: [{key: a}]}", seenAt1)
			s.patchSet(podSpec(aAndB))
			s.startGuard()
			s.change("tolerations", "[{key: a}, {key: b}]")
			s.is(chain.Settling)
			s.becomes(chain.Applied)
		},
		"a limit stays at the operator's minimum": func(s *shop) {
			s.profile("minimumLimits: true, components: [{resources: spec.resources}]")
			s.patchOwner("spec: {resources: {limits: {memory: 250Mi}}}", seenAt1)
			s.patchSet(container("resources: {limits: {memory: 250Mi}}"))
			s.startGuard()
			s.change("resources", "{limits: {memory: 128Mi}}")
			s.becomes(chain.Applied)
		},
		"the claims grow without their template": func(s *shop) {
			s.patchOwner("spec: {storage: {size: 10Gi}}", seenAt1)
			s.patchSet(claimOf10Gi)
			s.startGuard()
			s.change("storage", "{size: 20Gi}")
			s.around.Claims = []chain.Claim{{Name: "data-db-0", Size: "20Gi"}}
			s.becomes(chain.Applied)
		},
		"a count is removed": func(s *shop) {
			tolerating(s, seenAt1)
			s.remove("replicas: null")
			s.becomes(chain.Applied)
		},
		"a count is autoscaled": func(s *shop) {
			tolerating(s, seenAt1)
			s.around.Autoscaled = true
			s.change("replicas", "2")
			s.becomes(chain.Applied)
		},
		"the workload has no pods": func(s *shop) {
			s.patchSet(noPods)
			tolerating(s, "{spec: {replicas: 0}, "+seenAt1+"}")
			s.remove("tolerations: null")
			s.becomes(chain.Applied)
		},
		"pods that roll are named in its place": func(s *shop) {
			s.patchOwner("spec: {image: null, "+onePod+"}", seenAt1)
			s.set, s.others = "", []string{barePod("db-a")}
			s.startGuard()
			s.change("template", "{spec: {containers: [{name: db, image: 'example/db:2'}]}}")
			s.becomes(chain.Applied)
			require.False(s.t, s.assess().Done)
		},
		"a hand edit is never the operator's choice": func(s *shop) {
			s.patchOwner("spec: {imagePullPolicy: IfNotPresent}", seenAt1)
			s.patchSet(container("imagePullPolicy: Always"))
			s.startGuard()
			s.change("tuning", "fast")
			s.becomes(chain.Applied)
			s.editByHand(at(0), `"f:containers": {'k:{"name":"db"}': {"f:imagePullPolicy": {}}}`, container("imagePullPolicy: Never"))
			s.is(chain.Pending, "after a hand edit")
		},
		"a setting that follows answers the change at once": func(s *shop) {
			tolerating(s, "")
			s.remove("tolerations: null")
			s.editSet(podSpec("tolerations: null"))
			s.is(chain.Applied)
		},
		"but not a second change": func(s *shop) {
			tolerating(s, "")
			s.stopGuard()
			s.remove("tolerations: null")
			s.editSet(podSpec("tolerations: null"))
			s.change("tuning", "fast")
			s.becomes(chain.Unconfirmed)
		},
		"and not if it is a count": func(s *shop) {
			tolerating(s, "")
			s.change("replicas", "2")
			s.editSet("spec: {replicas: 2}")
			s.becomes(chain.Unconfirmed)
		},
	})
}

func TestWhatARecordKnowsOfAChange(t *testing.T) {
	// The operator has given db a new image, and has nothing to write to cache.
	newImage := func(s *shop, before func()) {
		s.patchOwner(seenAt1)
		s.others = []string{cache()}
		s.startGuard()
		before()
		s.change("image", "example/db:2")
		s.writeSet(running("example/db:2"))
	}
	inShop(t, map[string]func(*shop){
		"the time of a removal": func(s *shop) {
			s.patchOwner("spec: {tuning: fast}")
			s.editSet()
			s.startGuard()
			s.remove("tuning: null")
			s.becomes(chain.Unconfirmed, "nothing shows")
		},
		"a removal that it missed is new": func(s *shop) {
			s.editSet()
			s.patchOwner(apistub.Changed(2*time.Hour), "spec: {tuning: fast}")
			s.startGuard()
			s.stopGuard()
			s.remove("tuning: null")
			s.options.KeepsRecord = true
			s.becomes(chain.Unconfirmed, "nothing shows")
		},
		"or as old as the operator's next write": func(s *shop) {
			s.startGuard()
			s.change("tuning", "fast")
			s.writeSet()
			s.becomes(chain.Applied)
			s.stopGuard()
			s.remove("tuning: null")
			s.writeSet()
			s.becomes(chain.Applied)
		},
		"a generation that the operator has moved is no change": func(s *shop) {
			s.profile("managers: [operator]")
			s.patchOwner("status: {leader: db-0}", `metadata: {managedFields: [{manager: helm, `+at(time.Hour)+`, fieldsV1: {"f:spec": {"f:image": {}}}},
				{manager: operator, `+at(time.Hour)+`, fieldsV1: {"f:spec": {"f:replicas": {}}, "f:status": {"f:leader": {}}}}]}`)
			s.startGuard()
			s.patchOwner("metadata: {generation: 2}")
			require.Len(s.t, s.assess().Changes(), 1)
		},
		"a change in the second of the creation": func(s *shop) {
			s.patchOwner(made(-time.Minute))
			s.patchSet(made(-time.Minute), written(-time.Minute), "{metadata: {generation: 1}, status: {observedGeneration: 1}}")
			s.startGuard()
			s.change("tuning", "fast")
			s.becomes(chain.Applied)
		},
		"a change has landed, though the evidence is gone": func(s *shop) {
			s.startGuard()
			s.change("tuning", "fast")
			s.around.Dependents = []chain.Write{{Manager: "operator", Time: time.Now()}}
			s.becomes(chain.Applied)
			s.around.Dependents = nil
			s.editSet()
			s.is(chain.Applied)
		},
		"a revert of what a workload has already got": func(s *shop) {
			s.startGuard()
			s.change("tuning", "fast")
			s.writeSet(midRollout)
			s.becomes(chain.Applied)
			s.remove("tuning: null")
			s.becomes(chain.Unconfirmed)
		},
		"a workload that was made anew was written": func(s *shop) {
			s.editSet()
			s.startGuard()
			s.change("tuning", "fast")
			s.set = ownedSet("db", written(0), made(0), "{metadata: {uid: anew, generation: 1}, status: {observedGeneration: 1}}")
			s.is(chain.Applied)
		},
		"a field that is met needs only the guard's settle time": func(s *shop) {
			newImage(s, func() {})
			s.is(chain.Applied)
			s.stopGuard()
			s.options.Settle = time.Hour
			s.is(chain.Settling)
		},
		"not beside a removal": func(s *shop) {
			newImage(s, func() {})
			s.record.Status.Changes[0].Removed = []string{"spec.tuning"}
			s.is(chain.Settling)
		},
		"not after a change that the guard missed": func(s *shop) {
			newImage(s, func() { s.patchOwner("{metadata: {generation: 2}, spec: {tuning: fast}}") })
			s.is(chain.Settling)
		},
		"not in a list of containers": func(s *shop) {
			s.patchOwner("spec: {initContainers: [{name: setup, image: 'example/setup:1'}]}")
			setup := podSpec("initContainers: [{name: setup, image: 'example/setup:1', workingDir: /data}]")
			s.patchSet(setup)
			s.others = []string{apistub.With(cache(), setup)}
			s.startGuard()
			s.change("initContainers", "[{name: setup, image: 'example/setup:1', workingDir: /data}]")
			s.writeSet()
			s.is(chain.Settling)
		},
		"wait has no caveat for a change that has landed": func(s *shop) {
			s.patchOwner(apistub.Changed(2*time.Hour), seenAt2)
			s.startGuard()
			s.startWait()
			require.Empty(s.t, s.is(chain.Applied).Caveats)
		},
		"nor for one that is newer than the record": func(s *shop) {
			s.patchOwner(seenAt1)
			s.startGuard()
			s.stopGuard()
			s.change("tuning", "fast")
			s.startWait()
			require.Empty(s.t, s.becomes(chain.Applied).Caveats)
		},
		"a record that was cut": func(s *shop) {
			s.startGuard()
			s.record.Status.Workloads, s.record.Status.Truncated = nil, true
			s.is(chain.Applied, "no room for all its workloads")
		},
	})
}
