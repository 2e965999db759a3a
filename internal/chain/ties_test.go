package chain_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/chain"
)

// choosingAlways starts the guard on an operator that has always overruled the owner's pull policy.
func choosingAlways(s *shop) {
	s.patchOwner("spec: {imagePullPolicy: IfNotPresent}", seenAt1)
	s.patchSet(container("imagePullPolicy: Always"))
	s.startGuard()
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
			s.accept(2)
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
			choosingAlways(s)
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
		"a part of a list is removed": func(s *shop) {
			tolerating(s, seenAt1)
			s.remove("tolerations: [{key: a}]")
			s.becomes(chain.Unconfirmed, "spec.tolerations")
			require.Len(s.t, s.record.Status.Workloads[0].Ties, 3, "one each for the count, the image and the tolerations")
		},
		"a field is removed after a change that never arrived": func(s *shop) {
			tolerating(s, seenAt1)
			s.change("tolerations", "[{key: a}, {key: b}, {key: c}]")
			s.becomes(chain.Pending)
			s.remove("tolerations: null")
			s.becomes(chain.Unconfirmed, "spec.tolerations")
		},
		"what the operator wrote before the removal is no answer": func(s *shop) {
			tolerating(s, seenAt1)
			s.writeSet(podSpec("tolerations: [{key: a}]"))
			s.assess()
			s.remove("tolerations: null")
			s.becomes(chain.Unconfirmed, "spec.tolerations")
		},
		"nor is what it added at rest": func(s *shop) {
			tolerating(s, seenAt1)
			s.writeSet(podSpec("tolerations: [{key: a}, {key: b}, {key: c}]"))
			s.assess()
			s.remove("tolerations: null")
			s.becomes(chain.Unconfirmed, "spec.tolerations")
		},
		"nor a rollout of something else": func(s *shop) {
			tolerating(s, seenAt1)
			s.remove("tolerations: null")
			s.writeSet(midRollout)
			s.becomes(chain.Unconfirmed, "spec.tolerations")
		},
		"the operator follows later": func(s *shop) {
			tolerating(s, "")
			s.remove("tolerations: null")
			s.becomes(chain.Unconfirmed, "spec.tolerations")
			s.stopGuard()
			s.editSet(podSpec("tolerations: null"))
			s.is(chain.Applied)
		},
		"or makes the workload anew": func(s *shop) {
			tolerating(s, seenAt1)
			s.remove("tolerations: null")
			s.becomes(chain.Unconfirmed)
			s.set = ownedSet("db", "metadata: {uid: anew}")
			s.is(chain.Applied)
		},
		"a removal while the guard is down": func(s *shop) {
			tolerating(s, seenAt1)
			s.stopGuard()
			s.remove("tolerations: null")
			s.startWait()
			s.becomes(chain.Unconfirmed, "spec.tolerations")
		},
		"fields of another API version are not compared": func(s *shop) {
			tolerating(s, seenAt1)
			s.stopGuard()
			s.patchOwner("apiVersion: example.com/v2")
			s.remove("tolerations: null, scheduling: {" + aAndB + "}")
			s.startWait()
			s.becomes(chain.Applied)
		},
		"a field of an owner with bare pods": func(s *shop) {
			s.patchOwner("spec: {"+aAndB+"}", seenAt1)
			s.set, s.others = "", []string{barePod("db-1", "spec: {"+aAndB+"}")}
			s.startGuard()
			s.remove("tolerations: null")
			s.becomes(chain.Unconfirmed, "spec.tolerations")
		},
		"a guess is not recorded": func(s *shop) {
			s.patchOwner("spec: {replicas: 2}", seenAt1)
			s.set, s.others = ownedSet("db-1"), []string{ownedSet("db-2")}
			s.startGuard()
			require.Len(s.t, s.record.Status.Workloads[0].Ties, 1, "the image's, as the count may be of sets")
		},
		"a size that the record knows to be a count": func(s *shop) {
			s.patchOwner("spec: {replicas: null, size: 1}", seenAt1)
			s.startGuard()
			s.change("size", "0")
			s.writeSet(noPods)
			s.becomes(chain.Applied)
			s.change("size", "3")
			s.becomes(chain.Unconfirmed, "spec.size")
		},
		"a stop does not excuse it while there are pods": func(s *shop) {
			s.patchOwner("spec: {replicas: null, size: 1}", seenAt1)
			s.startGuard()
			s.remove("size: 3, shutdown: true")
			s.becomes(chain.Unconfirmed, "spec.size")
		},
		"a count changes while the owner is stopped": func(s *shop) {
			tolerating(s, seenAt1)
			s.change("shutdown", "true")
			s.writeSet(noPods)
			s.becomes(chain.Applied)
			s.change("replicas", "3")
			s.becomes(chain.Applied)
		},
		"a choice ends when its field changes": func(s *shop) {
			choosingAlways(s)
			s.change("imagePullPolicy", "Never")
			s.becomes(chain.Pending, "spec.imagePullPolicy")
		},
		"a choice excuses no other setting": func(s *shop) {
			choosingAlways(s)
			s.change("image", "example/db:2")
			s.becomes(chain.Pending, "spec.image asks")
		},
	})
}

func TestWhenARemovalFromAPodTemplateIsOpen(t *testing.T) {
	removed := func(s *shop) {
		s.patchOwner("spec: {image: null, "+onePod+"}", "spec: {template: {spec: {"+aAndB+"}}}", seenAt1)
		s.set, s.others = "", []string{barePod("db-a", "spec: {"+aAndB+"}")}
		s.startGuard()
		s.remove("template: {spec: {tolerations: null}}")
		s.becomes(chain.Unconfirmed, "spec.template")
	}
	inShop(t, map[string]func(*shop){
		"until the pods are newer than the removal, whatever has changed since": func(s *shop) {
			removed(s)
			s.others = []string{barePod("db-b", made(time.Second))}
			s.change("tuning", "fast")
			s.becomes(chain.Applied)
		},
		"or a person accepts it": func(s *shop) {
			removed(s)
			s.accept(2)
			s.is(chain.Applied)
			s.change("tuning", "fast")
			s.becomes(chain.Applied)
		},
	})
}
