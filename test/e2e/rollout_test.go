package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/test/harness"
)

func (s *space) podsWithImage(image string) []string {
	s.t.Helper()
	pods, err := s.Admin.CoreV1().Pods(s.name).List(s.t.Context(), metav1.ListOptions{})
	require.NoError(s.t, err)
	var names []string
	for _, pod := range pods.Items {
		if pod.Spec.Containers[0].Image == image {
			names = append(names, pod.Name)
		}
	}
	return names
}

func TestRolloutWarningsMatchTheController(t *testing.T) {
	t.Parallel()
	warning := regexp.MustCompile(`template change reaches (\d+) of (\d+) pods: partition \d+ holds db-(\d+)(?:\.\.db-(\d+))?`)
	for _, count := range []int32{1, 3} {
		for _, start := range []int32{0, 1, 5} {
			for _, at := range []int32{0, 1, 2, 3, 6} {
				t.Run(fmt.Sprintf("%d replicas from %d, partition %d", count, start, at), func(t *testing.T) {
					s := inParallel(t, "").withSet("", replicas(count), partition(at), func(set *appsv1.StatefulSet) {
						set.Spec.Ordinals = &appsv1.StatefulSetOrdinals{Start: start}
					})
					reached, held := int(count), []string(nil)
					if match := warning.FindStringSubmatch(s.patch(s.Dev, imagePatch).succeeds().Output()); match != nil {
						number := func(i int) int { n, _ := strconv.Atoi(match[i]); return n }
						require.EqualValues(t, count, number(2))
						reached = number(1)
						for ordinal := number(3); ordinal <= max(number(3), number(4)); ordinal++ {
							held = append(held, fmt.Sprint("db-", ordinal))
						}
					}
					s.settle(int32(reached))
					// Once the controller has seen a later generation, it has done all it will for this one.
					s.patch(s.Dev, `{"spec":{"minReadySeconds":9}}`).isSilent()
					s.settle(int32(reached))
					require.Equal(t, held, s.podsWithImage("example/db:1"))
					require.Len(t, s.podsWithImage("example/db:2"), reached)
				})
			}
		}
	}
}

func TestWhoHearsOfARollout(t *testing.T) {
	t.Parallel()
	onDelete := func(set *appsv1.StatefulSet) {
		set.Spec.UpdateStrategy = appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType}
	}
	held := warned("template change reaches 0 of 3 pods: partition 3 holds db-0..db-2\n")
	for name, row := range map[string]struct {
		edit             edit
		operator, others expectation
	}{
		"fully held":  {partition(3), held, held},
		"partly held": {partition(2), silent(), warned("reaches 1 of 3 pods: partition 2 holds db-0..db-1\n")},
		"OnDelete":    {onDelete, silent(), warned("pods change only when deleted")},
		"no replicas": {func(set *appsv1.StatefulSet) { replicas(0)(set); partition(3)(set) }, silent(), silent()},
	} {
		t.Run(name, func(t *testing.T) {
			s := inParallel(t, "").withSet(unknownKind, replicas(3), row.edit)
			row.operator(s.patch(s.operator, imagePatch))
			s.flushEvents()
			require.Empty(t, slices.Concat(s.events("RolloutHeld"), s.events("RolloutPartial"), s.events("RolloutOnDelete")))
			row.others(s.dev("kubectl rollout restart statefulset db").omits("lower"))
		})
	}
}

func TestAnOrderedRolloutMayWaitOnUnreadyPods(t *testing.T) {
	s := inParallel(t, "").withSet(unknownKind, replicas(2), func(set *appsv1.StatefulSet) {
		set.Spec.PodManagementPolicy = appsv1.OrderedReadyPodManagement
	})
	s.as(s.operator, "kubectl set image statefulset db db="+harness.BrokenImage).succeeds()
	eventually(t, "a broken pod", func() bool {
		status := s.get().Status
		return status.UpdatedReplicas == 1 && status.Replicas == 2 && status.ReadyReplicas == 1
	})
	s.patch(s.operator, imagePatch).isSilent()
	s.dev("kubectl rollout restart statefulset db").warns("may wait on unready pods: 1 of 2 ready")
}

func TestModeOffSilencesRolloutWarnings(t *testing.T) {
	inParallel(t, config.Off).withSet("", replicas(1), partition(1)).dev(setImage).isSilent()
}
