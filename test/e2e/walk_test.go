package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/workload"
	"github.com/stsguard/stsguard/test/harness"
)

// The expectation comes from the pods' images and conditions alone.
func TestOurAnswerIsWhatThePodsSayThroughARandomWalk(t *testing.T) {
	t.Parallel()
	for seed, management := range []appsv1.PodManagementPolicyType{appsv1.OrderedReadyPodManagement, appsv1.ParallelPodManagement} {
		t.Run(string(management), func(t *testing.T) {
			s := inParallel(t, config.Off).withSet("", replicas(3), func(set *appsv1.StatefulSet) { set.Spec.PodManagementPolicy = management })
			random, states := rand.New(rand.NewPCG(uint64(seed), 11)), map[workload.State]bool{}
			for range 30 {
				step := s.randomStep(random)
				var truth snapshot
				var explained, scanned advice.Rollout
				var waited int
				eventually(t, "a quiet moment", func() bool {
					truth = s.atRest()
					explained, scanned, waited = s.report("explain db").Rollout, s.report("scan").Rollout, s.admin("stsguard wait db -n $NS --timeout=0s").Code
					return s.snapshot().version() == truth.version()
				})
				done, strip, held := truth.judge()
				require.Equal(t, done, explained.State == workload.Complete, step)
				require.Equal(t, done, waited == 0, step)
				require.Equal(t, done, len(explained.Blockers) == 0, step)
				require.Equal(t, explained.State, scanned.State, step)
				require.Equal(t, strip, explained.Pods, step)
				var named []string
				for _, blocker := range explained.Blockers {
					require.NotEqual(t, workload.UnderWay, blocker.Reason, "%s: the controller is at rest", step)
					if blocker.Reason == workload.PartitionHolds {
						named = blocker.Pods
					}
				}
				require.Equal(t, held, named, step)
				states[explained.State] = true
			}
			require.GreaterOrEqual(t, len(states), 3, "the walk saw too little: %v", states)
		})
	}
}

func (s *space) randomStep(random *rand.Rand) (step string) {
	pod := fmt.Sprint("db-", random.IntN(3))
	switch random.IntN(8) {
	case 0, 1:
		step = "kubectl set image statefulset db db=" + []string{"example/db:1", "example/db:2", "example/db:1", harness.BrokenImage}[random.IntN(4)]
	case 2, 3:
		step = fmt.Sprintf(`kubectl patch statefulset db -p '{"spec":{"updateStrategy":{"rollingUpdate":{"partition":%d}}}}'`, random.IntN(4))
	case 4:
		step = fmt.Sprint("kubectl scale statefulset db --replicas=", random.IntN(5))
	case 5:
		step = setReady(pod, false)
	case 6:
		step = "for i in 0 1 2 3; do " + setReady("db-$i", true) + "; done"
	default:
		step = "kubectl delete pod " + pod
	}
	s.admin(step) // it fails for a pod that does not exist
	return step
}

func (s snapshot) judge() (done bool, strip []workload.Slot, held []string) {
	spec := s.set.Spec
	done = len(s.pods) == int(*spec.Replicas)
	for ordinal := range *spec.Replicas {
		slot := workload.Slot{Name: fmt.Sprint("db-", ordinal), Revision: workload.Missing}
		if i := slices.IndexFunc(s.pods, func(pod corev1.Pod) bool { return pod.Name == slot.Name }); i >= 0 {
			slot.Revision, slot.Unready = workload.Old, !isReady(s.pods[i])
			if s.pods[i].Spec.Containers[0].Image == spec.Template.Spec.Containers[0].Image {
				slot.Revision = workload.New
			}
		}
		if slot.Revision == workload.Old && ordinal < *spec.UpdateStrategy.RollingUpdate.Partition {
			held = append(held, slot.Name)
		}
		done, strip = done && slot.Revision == workload.New && !slot.Unready, append(strip, slot)
	}
	return done, strip, held
}
