package chain_test

import (
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
	"github.com/stsguard/stsguard/internal/workload"
	"github.com/stsguard/stsguard/test/apistub"
)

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
		"none, where the change has no time": func(s *shop) {
			s.patchOwner("metadata: {generation: 2}")
			s.editSet()
			s.is(chain.Unconfirmed, "nothing shows")
		},
		"not an old bare pod": func(s *shop) {
			s.patchOwner(apistub.Changed(5 * time.Minute))
			s.set, s.others = "", []string{barePod("db-1")}
			s.is(chain.Unconfirmed, "nothing shows")
		},
		"none is needed for a revert of what no workload has got": func(s *shop) {
			s.startGuard()
			s.change("image", "example/db:2")
			s.becomes(chain.Pending)
			s.change("image", "example/db:1")
			s.becomes(chain.Applied)
		},
		"one long before a pod was evicted": func(s *shop) {
			twoPods(s, "updatedReplicas: 2", made(time.Minute), "")
			s.patchOwner(apistub.Changed(30 * time.Minute))
			s.patchSet(written(29 * time.Minute))
			s.around.Revisions = []workload.Revision{placed("a", time.Hour)}
			s.is(chain.Applied)
		},
		"a scale-up from zero": func(s *shop) {
			twoPods(s, "updatedReplicas: 2", made(4*time.Minute), made(3*time.Minute))
			s.around.Revisions = []workload.Revision{placed("a", time.Hour)}
			s.is(chain.Applied)
		},
		"a new template, whose first pod is new too": func(s *shop) {
			twoPods(s, "updatedReplicas: 1, updateRevision: b", "", apistub.With(onB, made(4*time.Minute)))
			s.is(chain.Applied)
		},
		"a new template beside older revisions": func(s *shop) {
			twoPods(s, "updatedReplicas: 0, updateRevision: b", "", "")
			s.around.Revisions = []workload.Revision{placed("a", time.Hour), placed("b", 4*time.Minute)}
			s.is(chain.Applied)
		},
		"a new template whose revision has no time": func(s *shop) {
			twoPods(s, "updatedReplicas: 0, updateRevision: b", "", "")
			s.around.Revisions = []workload.Revision{{Name: "b"}}
			s.is(chain.Applied)
		},
		"a generated owner, where a removal has left no time": func(s *shop) {
			s.patchOwner(apistub.Changed(time.Hour))
			s.set, s.others = "", generatedOwner(time.Minute)
			s.is(chain.Applied)
		},
		"not one from before a removal that wait has watched": func(s *shop) {
			s.change("tuning", "fast")
			s.writeSet()
			s.startWait()
			s.becomes(chain.Applied)
			s.remove("tuning: null")
			s.becomes(chain.Unconfirmed, "nothing shows")
		},
		"the record dates a change better than wait does": func(s *shop) {
			s.startGuard()
			s.stopGuard()
			s.change("tuning", "fast")
			s.startWait()
			s.assess()
			noted := rolloutcheck.Change{Generation: 2, Time: metav1.NewTime(time.Now().Add(-time.Second)), User: "dev"}
			s.record.Status.Changes = slices.Insert(s.record.Status.Changes, 0, noted)
			s.patchSet(written(time.Second))
			s.becomes(chain.Applied)
		},
	})
}

func placed(name string, span time.Duration) workload.Revision {
	return workload.Revision{Name: name, Placed: time.Now().Add(-span), HasPlaced: true}
}
