package chain_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/workload"
	"github.com/stsguard/stsguard/test/apistub"
)

const (
	runsOnce = "spec: {restartPolicy: Never}"
	oldImage = "spec: {containers: [{name: db, image: 'example/db:0'}]}"
)

// has checks the names of the owner's children, and whether all is done.
func (s *shop) has(isDone bool, children ...string) *chain.Node {
	s.t.Helper()
	node := s.assess()
	var names []string
	for _, child := range node.Children {
		names = append(names, child.Ref.Name)
	}
	require.ElementsMatch(s.t, children, names)
	_, blocker := node.FirstBlocker()
	require.Equal(s.t, isDone, node.Done, blocker.Message)
	return node
}

func (s *shop) hasOnly(pods ...string) { s.set, s.others = "", pods }

func pools(names ...string) string {
	var entries []string
	for _, name := range names {
		entries = append(entries, "{name: "+name+", replicas: 1, "+onePod+"}")
	}
	return "spec: {replicas: null, image: null, pools: [" + strings.Join(entries, ",") + "]}"
}

// generatedSet is a custom set that the Store controls, and its pod.
func generatedSet() []string {
	set := apistub.Owner("Depot", "part", apistub.OwnedBy("Store", "db"), customSet)
	return []string{set, barePod("part-a", apistub.OwnedBy("Depot", "part"))}
}

func TestHowBarePodsAreGrouped(t *testing.T) {
	const otherContainer = "spec: {containers: [{name: agent, image: 'example/agent:1'}]}"
	inShop(t, map[string]func(*shop){
		"by a label that has the template's name": func(s *shop) {
			s.patchOwner(pools("hot", "cold"))
			s.hasOnly(barePod("one-a", "metadata: {labels: {pool: hot}}"), barePod("two-a", "metadata: {labels: {pool: cold}}"))
			s.has(true, "one-*", "two-*")
		},
		"by the pod's own name before that": func(s *shop) {
			s.patchOwner(pools("hot", "cold"))
			s.hasOnly(barePod("hot", "metadata: {labels: {leader: cold}}"), barePod("cold"))
			require.True(s.t, s.assess().Done)
		},
		"a pod with another container is from no template": func(s *shop) {
			s.patchOwner(pools("hot"))
			s.hasOnly(barePod("db-hot-a"), barePod("db-hot-b", otherContainer))
			s.has(false, "db-hot-*", "db-hot/agent-*")
		},
		"nor is it left over from a removed one": func(s *shop) {
			s.patchOwner(pools("hot"))
			s.hasOnly(barePod("db-hot-a"), barePod("agent-a", otherContainer))
			s.has(true, "db-hot-*", "agent-*")
		},
		"a template that asks for no pod has no group": func(s *shop) {
			s.patchOwner(strings.Replace(pools("cold", "hot"), "replicas: 1", "replicas: 0", 1))
			s.hasOnly(barePod("db-hot-a"))
			s.has(true, "db-hot-*")
		},
		"nor has one that may be for a workload": func(s *shop) {
			s.patchOwner(pools("hot"), "spec: {agent: {replicas: 1, template: {"+otherContainer+"}}}")
			s.set, s.others = ownedSet("db-agent", "spec: {template: {"+otherContainer+"}}"), []string{barePod("db-hot-a")}
			s.has(true, "db-agent", "db-hot-*")
		},
		"or where no pod is from a template": func(s *shop) {
			s.patchOwner(pools("hot"))
			s.hasOnly(barePod("agent-a", otherContainer))
			require.Len(s.t, s.assess().Children, 1)
		},
		"a pod that runs once counts if it is from a template": func(s *shop) {
			s.patchOwner(pools("hot", "cold"))
			s.hasOnly(barePod("db-hot-a"), barePod("db-cold-a", runsOnce))
			s.has(true, "db-hot-*", "db-cold-*")
		},
		"or if the count can be of nothing else": func(s *shop) {
			s.hasOnly(barePod("db-1", runsOnce))
			s.has(true, "db-*")
		},
		"not beside a workload": func(s *shop) {
			s.others = []string{barePod("backup-1", runsOnce)}
			s.has(true, "db")
		},
		"nor beside a custom set": func(s *shop) {
			s.hasOnly(append(generatedSet(), barePod("backup-1", runsOnce))...)
			s.has(true, "part")
		},
		"the oldest pod dates the group": func(s *shop) {
			s.patchOwner(apistub.Changed(10*time.Second), "spec: {replicas: 2}")
			s.hasOnly(barePod("db-1", made(time.Second)), barePod("db-2"))
			s.is(chain.Settling)
		},
		"a label of one pod is not the group's": func(s *shop) {
			s.patchOwner("spec: {replicas: 2, leader: {replicas: 1}}")
			s.hasOnly(barePod("db-1", "metadata: {labels: {app.kubernetes.io/component: leader}}"), barePod("db-2"))
			require.Nil(s.t, s.assess().Verdict.Difference)
		},
		"a failed list of them lets nothing pass": func(s *shop) {
			s.errs["Pod"] = errUnavailable
			s.has(false, "db")
		},
		"nor does a failed read of the owner's templates": func(s *shop) {
			s.others, s.errs["whole Store"] = []string{barePod("db-a")}, errUnavailable
			s.has(false, "db")
		},
		"none is listed for an owner that is gone, or built in": func(s *shop) {
			s.isOwnerGone, s.errs["Pod"] = true, errUnavailable
			require.False(s.t, s.assess().HasFailedRead())
			s.isOwnerGone = false
			s.patchOwner("{apiVersion: v1, kind: ConfigMap, spec: null}")
			require.False(s.t, s.assess().HasFailedRead())
		},
		"by their names, where there is no template": func(s *shop) {
			s.patchOwner(noSettings)
			s.hasOnly(barePod("db-1"), barePod("agent-1", otherContainer))
			s.has(true, "db-*", "agent-*")
		},
		"a pod that runs once is no part beside lasting ones": func(s *shop) {
			s.hasOnly(barePod("db-1"), barePod("backup-1", runsOnce))
			s.has(true, "db-*")
		},
		"the pod of a template that was removed is left over": func(s *shop) {
			s.patchOwner(pools("hot"))
			s.hasOnly(barePod("db-hot-a"), barePod("db-cold-a"))
			_, blocker := s.has(false, "db-hot-*", "db-cold-*").FirstBlocker()
			require.Contains(s.t, blocker.Message, "0 pods should exist")
		},
		"a template with no pod lacks its count": func(s *shop) {
			s.patchOwner(pools("hot", "cold"))
			s.hasOnly(barePod("db-hot-a"))
			node := s.has(false, "db-hot-*", "db-cold-*")
			require.Equal(s.t, "Store", node.Children[0].Workload.Evidence.OwnerKind)
		},
	})
}

func TestWhatABarePodLacks(t *testing.T) {
	template := func(members string) string {
		return "spec: {image: null, template: {spec: {containers: [{name: db, image: 'example/db:1', " + members + "}]}}}"
	}
	lacks := func(s *shop) string { return s.assess().Children[0].Workload.Evidence.Pods[0].Lacks }
	inShop(t, map[string]func(*shop){
		"the image of its template": func(s *shop) {
			s.patchOwner(template(""))
			s.hasOnly(barePod("db-a", oldImage))
			require.Contains(s.t, lacks(s), "still has example/db:0 where example/db:1 is asked for")
		},
		"not a command that a script wraps": func(s *shop) {
			s.patchOwner(template("command: [serve]"), apistub.Changed(5*time.Minute))
			s.hasOnly(barePod("db-a", "spec: {containers: [{name: db, image: 'example/db:1', command: [sh, -c, 'init; serve']}]}"))
			require.Empty(s.t, lacks(s))
		},
		"nothing that the operator has always left out": func(s *shop) {
			s.patchOwner(template("workingDir: /data"))
			s.hasOnly(barePod("db-a"))
			require.Empty(s.t, lacks(s))
		},
		"which a change with no time cannot show": func(s *shop) {
			s.patchOwner(template("workingDir: /data"), "metadata: {generation: 2}")
			s.hasOnly(barePod("db-a"))
			require.Contains(s.t, lacks(s), "workingDir")
		},
		"a tied field, whose value is not shown": func(s *shop) {
			s.patchOwner("spec: {nodeSelector: {disk: fast}}", apistub.Changed(5*time.Minute))
			s.hasOnly(barePod("db-1"))
			require.Equal(s.t, "lacks some of what is in spec.nodeSelector", lacks(s))
		},
		"not the operator's choice, with or without a record": func(s *shop) {
			s.patchOwner("spec: {imagePullPolicy: IfNotPresent}", seenAt1)
			s.hasOnly(barePod("db-1", "spec: {containers: [{name: db, image: 'example/db:1', imagePullPolicy: Always}]}"))
			require.Empty(s.t, lacks(s))
			s.startGuard()
			s.change("tuning", "fast")
			require.Empty(s.t, lacks(s))
		},
		"not a guess": func(s *shop) {
			s.patchOwner("spec: {image: null, version: '9.9.9'}")
			s.hasOnly(barePod("db-1", "spec: {containers: [{name: db, image: 'example/db:1.2.3'}]}"))
			require.True(s.t, slices.ContainsFunc(s.assess().Children[0].Workload.Links, func(l chain.Link) bool { return l.Guess }))
			require.Empty(s.t, lacks(s))
		},
		"a limit of its template": func(s *shop) {
			s.patchOwner(template("resources: {limits: {cpu: 2}}"), apistub.Changed(5*time.Minute))
			s.hasOnly(barePod("db-a"))
			require.Contains(s.t, lacks(s), "still has unset where 2 is asked for")
		},
		"not what a pod from after the change lacks too": func(s *shop) {
			s.patchOwner(template("workingDir: /data"), apistub.Changed(5*time.Minute))
			s.hasOnly(barePod("db-a"))
			require.Contains(s.t, lacks(s), "workingDir")
			s.hasOnly(barePod("db-a"), barePod("db-b", made(time.Minute)))
			require.Empty(s.t, lacks(s))
		},
		"a flag beside its template, and not args that a script wraps": func(s *shop) {
			s.patchOwner(template("args: [serve]"), "spec: {startParams: {cpus: '8'}}", apistub.Changed(5*time.Minute))
			s.hasOnly(barePod("db-a", "spec: {containers: [{name: db, image: 'example/db:1', args: ['init; serve --cpus=4']}]}"))
			require.Equal(s.t, "was not started with the --cpus that is asked for", lacks(s))
		},
	})
}

func TestThePodsOfACustomSet(t *testing.T) {
	// outdated counts the pods that are said to lack something. One runs the template's image, and one the image before.
	outdated := func(s *shop, status, labels string) int {
		s.patchOwner(customSet, "spec: {replicas: 2}", "status: {"+status+"}")
		s.hasOnly(barePod("db-a", labels), barePod("db-b", labels, oldImage))
		pods := s.assess().Children[0].Workload.Evidence.Pods
		return len(slices.DeleteFunc(pods, func(pod workload.Pod) bool { return pod.Lacks == "" }))
	}
	const onA = "metadata: {labels: {controller-revision-hash: a}}"
	inShop(t, map[string]func(*shop){
		"go by the template where the status has no generation": func(s *shop) {
			require.Equal(s.t, 1, outdated(s, "updatedReplicas: 2, updateRevision: a", onA))
		},
		"or no revision": func(s *shop) {
			require.Equal(s.t, 1, outdated(s, "observedGeneration: 1, updatedReplicas: 1", onA))
		},
		"or the pods have none": func(s *shop) {
			require.Equal(s.t, 1, outdated(s, "observedGeneration: 1, updatedReplicas: 1, updateRevision: a", ""))
		},
		"are lacking where it has none": func(s *shop) {
			s.patchOwner(customSet)
			s.hasOnly()
			s.has(false, "db-*")
		},
		"count beside a workload": func(s *shop) {
			s.patchOwner(customSet)
			s.others = []string{barePod("db-a")}
			s.has(true, "db", "db-*")
		},
		"are not asked of what only looks like one": func(s *shop) {
			s.patchOwner(customSet)
			s.has(true, "db")
		},
		"nor of a generated owner that does": func(s *shop) {
			s.hasOnly(generatedSet()[0], apistub.Set("part", apistub.OwnedBy("Depot", "part")))
			require.NotNil(s.t, s.has(true, "part").Children[0].Children)
		},
		"are unknown where the set was not read": func(s *shop) {
			s.patchOwner(customSet)
			s.hasOnly(barePod("db-a"))
			s.errs["whole Store"] = errUnavailable
			s.has(false)
		},
		"are judged where its owner may not be read": func(s *shop) {
			s.hasOnly(generatedSet()...)
			s.errs["owner"] = chain.ErrWithheld
			require.True(s.t, s.has(false, "part").Children[0].Done)
		},
		"have an operator only if the set has an owner": func(s *shop) {
			operator := func() string { return s.assess().Children[0].Workload.Evidence.OwnerKind }
			s.hasOnly(generatedSet()...)
			require.Equal(s.t, "Store", operator())
			s.patchOwner(customSet)
			s.hasOnly(barePod("db-a"))
			require.Empty(s.t, operator())
		},
		"may be autoscaled": func(s *shop) {
			s.hasOnly(generatedSet()...)
			s.errs["autoscalers"] = errUnavailable
			s.has(true, "part")
			clear(s.errs)
			s.patchOwner("spec: {replicas: 2}")
			s.around.Autoscaled = true
			s.has(true, "part")
		},
		"go by their revision where all have one": func(s *shop) {
			require.Equal(s.t, 0, outdated(s, "observedGeneration: 1, updatedReplicas: 1, updateRevision: db-a", onA))
			require.Equal(s.t, 2, outdated(s, "updateRevision: db-b", onA))
		},
		"get what the set's owner asks for through the set": func(s *shop) {
			s.patchOwner("spec: {image: 'example/db:2'}")
			s.hasOnly(generatedSet()...)
			s.is(chain.Pending, "and part has example/db:1")
		},
		"take a writer of the set for an operator only if the set has an owner": func(s *shop) {
			s.patchOwner(customSet, apistub.Changed(time.Hour))
			s.hasOnly(barePod("db-a"))
			require.Empty(s.t, s.assess().Children[0].Workload.Operators)
		},
	})
}
