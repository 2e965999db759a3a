package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/cli/explain"
	"github.com/stsguard/stsguard/internal/workload"
	"github.com/stsguard/stsguard/test/harness"
)

// report returns what a command says of the set db.
func (s *space) report(command string) *advice.Report {
	s.t.Helper()
	var result explain.Result
	require.NoError(s.t, json.Unmarshal([]byte(s.admin("stsguard "+command+" -n $NS -o json").succeeds().Stdout), &result))
	require.Len(s.t, result.Items, 1)
	return result.Items[0]
}

// snapshot is the set and its pods at one moment.
type snapshot struct {
	set  *appsv1.StatefulSet
	pods []corev1.Pod
}

func (s *space) snapshot() snapshot {
	s.t.Helper()
	pods, err := s.Admin.CoreV1().Pods(s.name).List(s.t.Context(), metav1.ListOptions{LabelSelector: "app=db"})
	require.NoError(s.t, err)
	return snapshot{s.get(), pods.Items}
}

func (s snapshot) version() string {
	version := s.set.ResourceVersion
	for _, pod := range s.pods {
		version += " " + pod.ResourceVersion
	}
	return version
}

func isReady(pod corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue })
}

// atRest waits until the controller and the kubelet have done all that they will.
func (s *space) atRest() (now snapshot) {
	s.t.Helper()
	eventually(s.t, "the controller to settle", func() bool {
		before := s.snapshot()
		time.Sleep(500 * time.Millisecond)
		now = s.snapshot()
		ready := len(slices.DeleteFunc(slices.Clone(now.pods), func(pod corev1.Pod) bool { return !isReady(pod) }))
		unstarted := slices.ContainsFunc(now.pods, func(pod corev1.Pod) bool { return pod.Status.Conditions == nil && pod.Status.ContainerStatuses == nil })
		status := now.set.Status
		return before.version() == now.version() && !unstarted && status.ObservedGeneration == now.set.Generation &&
			int(status.Replicas) == len(now.pods) && int(status.ReadyReplicas) == ready
	})
	return now
}

func setReady(pod string, ready bool) string {
	return fmt.Sprintf("kubectl patch pod %s --subresource=status --type=merge -p '%s'", pod, harness.Readiness(ready))
}

// Each step is values for helm, or a command. With -v, this prints the table of docs/comparison.md.
func TestEachSituationOfARollout(t *testing.T) {
	own := siteToBreak(t, "MaxUnavailableStatefulSet=true")
	require.NoError(t, own.StartScheduler())
	const start, two, one, broken = "replicas=3", "image=example/db:2", "image=example/db:1", "image=" + harness.BrokenImage
	for _, row := range []struct {
		name     string
		steps    []string
		state    workload.State
		blockers string
		says     string
	}{
		{"every pod is on the template", []string{start, two}, workload.Complete, "", "3 of 3 pods"},
		{"the partition holds every pod", []string{"partition=3", two}, workload.Held, "PartitionHolds db-0 db-1 db-2", `"partition":0`},
		{"the partition holds some pods", []string{"partition=2", two}, workload.PartlyHeld, "PartitionHolds db-0 db-1", "reaches 1 of 3"},
		{"a withdrawn canary is held", []string{"partition=2", two, one + ",partition=3"}, workload.Held, "PartitionHolds db-2", "withdrawn"},
		{"OnDelete, there and back", []string{"onDelete=true,replicas=1", two, "kubectl delete pod db-0", one}, workload.OnDelete, "OnDelete db-0", "only when deleted"},
		{"a bad template was reverted", []string{start, broken, one}, workload.Progressing, "StuckPod db-2", "kubectl delete pod db-2"},
		{"a bad template was replaced", []string{start, broken, two}, workload.Progressing, "StuckPod db-2", "wait for ever"},
		{"the image cannot be pulled", []string{start, broken}, workload.Progressing, "ImagePull db-2", harness.BrokenImage},
		{"the new pod crashes", []string{start, "image=" + harness.CrashingImage}, workload.Progressing, "CrashLoop db-2", "OOMKilled"},
		{"no node has room", []string{start, "scheduler=real"}, workload.Progressing, "Unschedulable db-2", "0/1 nodes are available"},
		{"a claim is unbound", []string{"scheduler=real,claim=true"}, workload.Progressing, "UnboundClaim db-0", "PersistentVolumeClaim"},
		{"a pod cannot be created", []string{"replicas=1", "kubectl label namespace $NS pod-security.kubernetes.io/enforce=restricted", two},
			workload.Progressing, "PodNotCreated db-0", "violates PodSecurity"},
		{"a scale-down waits", []string{start, setReady("db-0", false), "replicas=2"}, workload.Progressing, "PodNotReady db-0 ScaleDownWaits db-2", "waits on an unready pod"},
		{"maxUnavailable is used up", []string{"policy=Parallel", setReady("db-0", false), setReady("db-1", false), two},
			workload.Progressing, "StuckPod db-0 db-1 MaxUnavailable db-0 db-1", "use up maxUnavailable"},
		{"the set is terminating", []string{start, `kubectl patch statefulset db -p '{"metadata":{"finalizers":["example.com/keep"]}}' && kubectl delete statefulset db --wait=false`},
			workload.Unknown, "Terminating", "example.com/keep"},
	} {
		t.Run(row.name, func(t *testing.T) {
			t.Parallel()
			s := own.space(t, "", "")
			const upgrade = "helm upgrade --install db test/e2e/testdata/plain --reuse-values"
			for _, step := range row.steps {
				if !strings.HasPrefix(step, "kubectl") {
					step = upgrade + " --set " + step
				}
				s.admin(step).succeeds()
				s.atRest()
			}
			code := 1
			if row.state == workload.Complete {
				code = 0
			}
			var waited outcome
			eventually(t, row.says, func() bool {
				waited = s.admin("helm get manifest db | stsguard wait -n $NS --timeout=0s -f -")
				return strings.Contains(waited.Stdout, row.says)
			})
			waited.exits(code)
			for _, command := range []string{"explain db", "scan"} {
				var blockers []string
				state := s.report(command).Rollout
				for _, blocker := range state.Blockers {
					blockers = append(append(blockers, string(blocker.Reason)), blocker.Pods...)
				}
				require.Equal(t, row.state, state.State, command)
				require.Equal(t, row.blockers, strings.Join(blockers, " "), command)
			}
			saved := s.admin("kubectl get statefulsets,pods,controllerrevisions,events -o yaml | stsguard explain -f -").succeeds().says("Rollout: " + string(row.state))
			if code != 0 {
				saved.omits("Nothing to do")
			}
			if !testing.Verbose() {
				return
			}
			t.Logf("| %s | kubectl exits %d | helm exits %d | stsguard exits %d |", row.name,
				s.admin("kubectl rollout status statefulset db --timeout=3s").Code, s.admin(upgrade+" --wait --timeout=5s").Code, code)
		})
	}
}

func TestAGenerationThatTheControllerHasNotSeen(t *testing.T) {
	own := siteToBreak(t, "")
	s := own.space(t, "", "").withSet("", replicas(1))
	own.StopControllers()
	s.dev(setImage).succeeds()
	s.dev("stsguard wait db -n $NS --timeout=1s").exits(1).says("GenerationNotObserved")
	s.admin("stsguard explain db -n $NS").succeeds().says("Rollout: Unknown", "example/db:1 -> example/db:2").omits("new]")
}
