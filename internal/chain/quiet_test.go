package chain_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/test/apistub"
)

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
			s.patchOwner(apistub.Changed(time.Second), seenAt2, customSet)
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
		"a deleted workload holds an owner that was never changed": func(s *shop) {
			s.others, s.options.Memory = []string{cache()}, &chain.Memory{}
			s.is(chain.Applied)
			s.others, s.around.Deleted = nil, []object.Ref{s.parse(cache()).Ref}
			s.is(chain.Pending, "cache was deleted")
		},
		"and one that asks for no pods": func(s *shop) {
			s.change("replicas", "0")
			s.set, s.around.Deleted = "", []object.Ref{{Name: "db"}}
			s.is(chain.Pending, "db was deleted")
		},
		"the settle time runs from the last write": func(s *shop) {
			s.patchOwner(apistub.Changed(5 * time.Minute))
			s.writeSet()
			s.others = []string{cache()}
			s.is(chain.Settling)
		},
		"a write that has moved no pod is not enough": func(s *shop) {
			s.others = []string{apistub.Pod("db")}
			s.change("tuning", "fast")
			s.writeSet()
			s.is(chain.Settling)
		},
		"nor is one that has left the generation as it was": func(s *shop) {
			s.startGuard()
			s.change("tuning", "fast")
			s.patchSet(written(0), "{metadata: {generation: 1}, status: {observedGeneration: 1}}")
			s.is(chain.Settling)
		},
		"a new generation counts until the rollout ends": func(s *shop) {
			s.startGuard()
			s.change("tuning", "fast")
			s.writeSet(midRollout)
			s.is(chain.Applied)
			s.is(chain.Applied)
		},
		"a write since wait began answers a removal too": func(s *shop) {
			s.patchOwner(apistub.Changed(5 * time.Minute))
			s.startWait()
			s.writeSet()
			s.is(chain.Applied)
		},
		"an earlier write to a generated owner does not": func(s *shop) {
			s.patchOwner(apistub.Changed(5*time.Minute), noSettings)
			s.set, s.others = "", generatedOwner(4*time.Minute)
			s.startWait()
			s.is(chain.Settling)
		},
		"a count beside generated owners may be for one more": func(s *shop) {
			s.patchOwner(apistub.Changed(10 * time.Second))
			s.set, s.others = "", generatedOwner(5*time.Second)
			s.is(chain.Settling)
		},
		"an operator that has pod templates may do more than roll": func(s *shop) {
			s.patchOwner(apistub.Changed(time.Second), seenAt2, "spec: {image: null, "+onePod+"}")
			s.set, s.others = "", []string{barePod("db-a")}
			s.is(chain.Settling)
		},
		"so may one that only looks like a custom set": func(s *shop) {
			s.patchOwner(apistub.Changed(time.Second), seenAt2, customSet)
			s.is(chain.Settling)
		},
		"a count with no pods beside bare ones may be for more": func(s *shop) {
			s.patchOwner(apistub.Changed(10*time.Second), "spec: {proxy: {replicas: 2}}")
			s.set, s.others = "", []string{barePod("db-1", made(5*time.Second))}
			s.is(chain.Settling)
		},
		"a status that has only ever said done shows nothing": func(s *shop) {
			s.others, s.options.Memory = []string{cache()}, &chain.Memory{}
			s.change("tuning", "fast")
			s.writeSet()
			s.is(chain.Settling)
		},
		"nor does work that ended before the first write": func(s *shop) {
			s.others, s.options.Memory = []string{cache()}, &chain.Memory{}
			s.change("tuning", "fast")
			s.patchOwner("status: {phase: Updating}")
			s.is(chain.Pending)
			s.patchOwner("status: {phase: Running}")
			s.writeSet()
			s.is(chain.Settling)
		},
		"nor work on an earlier change": func(s *shop) {
			s.others, s.options.Memory = []string{cache()}, &chain.Memory{}
			s.change("tuning", "fast")
			s.writeSet()
			s.patchOwner("status: {phase: Updating}")
			s.is(chain.Pending)
			time.Sleep(time.Minute)
			s.change("tuning", "safe")
			s.writeSet()
			s.patchOwner("status: {phase: Running}")
			s.is(chain.Settling)
		},
	})
}
