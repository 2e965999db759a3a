package e2e

import (
	"context"
	"encoding/base64"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/test/harness"
)

func (o outcome) conflicts(parts ...string) outcome {
	o.t.Helper()
	return o.exits(1).says("the object has been modified", "Warning: conflict").says(parts...)
}

func minReady(n int32) edit {
	return func(set *appsv1.StatefulSet) { set.Spec.MinReadySeconds = n }
}

func (s *space) touchStatus() {
	s.t.Helper()
	s.patch(s.Admin.Named("kube-controller-manager"), fmt.Sprintf(`{"status":{"collisionCount":%d}}`, *s.get().Status.CollisionCount+1), "status").succeeds()
}

// On an unguarded set the guard sees no earlier write, as happens with several
// replicas too, and has only managedFields to go by.
func TestAStaleWriteIsExplained(t *testing.T) {
	t.Parallel()
	for name, row := range map[string]struct {
		between  func(*space)
		expected string
	}{
		"status moved":   {(*space).touchStatus, "only status changed"},
		"another writer": {func(s *space) { s.dev("kubectl label statefulset db --overwrite app=x").succeeds() }, "kubectl-label changed .metadata.labels.app since"},
		"a scale":        {func(s *space) { s.dev("kubectl scale statefulset db --replicas=1").succeeds() }, "changed .spec.replicas since"},
		"its own write":  {func(s *space) { s.update(s.operator, s.get(), minReady(4)).succeeds() }, "your own earlier write"},
	} {
		for _, kind := range []string{"", unknownKind} {
			t.Run(name+" "+kind, func(t *testing.T) {
				s := inParallel(t, config.Warn).withSet(kind)
				stale := s.get()
				time.Sleep(1100 * time.Millisecond) // managedFields count in seconds
				row.between(s)
				s.update(s.operator, stale, minReady(5)).conflicts(row.expected)
				s.flushEvents()
				require.NotContains(t, fmt.Sprint(s.events("")), "Conflict")
			})
		}
	}
}

func TestWeakEvidenceAccusesNobody(t *testing.T) {
	s := inParallel(t, "").withSet("")
	s.dev("kubectl label statefulset db team=a").succeeds()
	stale := s.get()
	s.dev("kubectl label statefulset db team-").succeeds()
	s.update(s.operator, stale, minReady(5)).conflicts("does not settle").omits("kubectl", "your own")
}

func TestAnEditThatTheCopyAlreadyHadIsNotBlamed(t *testing.T) {
	s := inParallel(t, config.Warn).withSet(unknownKind)
	s.dev(setImage).warns("change Store/db instead")
	s.settle(0)
	revert := s.get()
	revert.Spec.Template.Spec.Containers[0].Image = "example/db:1"
	s.touchStatus()
	s.update(s.operator, revert).conflicts("only status changed")

	// Some operators build the object anew, and copy only its resourceVersion.
	revert.ObjectMeta = metav1.ObjectMeta{Name: "db", Labels: revert.Labels, OwnerReferences: revert.OwnerReferences, ResourceVersion: revert.ResourceVersion}
	revert.Status = appsv1.StatefulSetStatus{}
	s.update(s.operator, revert).conflicts("only status changed")
}

func TestAStaleWriteIsNeitherDeniedNorPatched(t *testing.T) {
	t.Parallel()
	for _, mode := range []config.Mode{config.Enforce, config.Annotate} {
		s := shared.space(t, "", mode).withSet(unknownKind)
		stale := s.get()
		s.touchStatus()
		s.update(s.Dev, stale, replicas(2)).conflicts().omits("denied")
		require.NotContains(t, s.get().Annotations, ownership.RecordAnnotation)
		require.Contains(t, linesWith(s.AuditLog(), `"namespace":"`+s.name+`"`), "conflicts.stsguard.io/ConflictStatusOnly")
	}
}

func TestHealthyWritingRaisesNothing(t *testing.T) {
	s := inParallel(t, "").withSet(unknownKind)
	var writers sync.WaitGroup
	outcomes := make([]outcome, 60)
	for i := range outcomes {
		writers.Go(func() { outcomes[i] = s.patch(s.operator, fmt.Sprintf(`{"metadata":{"labels":{"l%d":"x"}}}`, i)) })
		if i%4 == 3 {
			writers.Wait()
		}
	}
	for _, result := range outcomes {
		result.isSilent()
	}
	s.call(s.operator, func(ctx context.Context, client *harness.Client) (err error) {
		set := s.get()
		for i := 0; i < 200 && err == nil; i++ {
			// Labels leave status alone, so each write follows the last directly.
			set.Labels["round"] = fmt.Sprint(i)
			if i >= 180 {
				set.ResourceVersion = ""
			}
			set, err = s.sets(client).Update(ctx, set, metav1.UpdateOptions{})
		}
		return err
	}).isSilent()
	require.Empty(t, s.logged())
}

func TestAnAutoscalerAgainstTheOperatorIsATugOfWar(t *testing.T) {
	s := inParallel(t, "").withDB()
	s.admin(`kubectl patch db db --type=merge -p '{"spec":{"pinReplicas":true}}' && kubectl autoscale statefulset db --min=4 --max=5`).succeeds()
	require.Contains(t, s.awaitEvent("TugOfWar").Message,
		"tug of war over .spec.replicas: operators:db-operator and kube-system:horizontal-pod-autoscaler (manager kube-controller-manager)")
	eventually(t, "another round", func() bool { return strings.Count(s.logged(), "TugOfWar") > 1 })
	s.admin("kubectl delete hpa db").succeeds()
	s.flushEvents()
	require.Len(t, s.events("TugOfWar"), 1)
	require.Empty(t, s.events("EditDenied"))
	require.Positive(t, s.replica.Metric("stsguard_findings_total", "TugOfWar"))
	s.admin("stsguard explain db -n $NS").says("Recent findings", "TugOfWar")
}

func TestSecretValuesGoNowhere(t *testing.T) {
	t.Parallel()
	const planted = "planted-c0rrect-h0rse"
	s, unchosen := shared.space(t, "secrets-planted", ""), shared.space(t, "", "")
	const script = `kubectl create $1 --from-literal=key=$2-1 && stale=$(kubectl get $3 -o json) && sleep 1.1 &&
		kubectl create $1 --from-literal=key=$2-2 --dry-run=client -o json | kubectl replace --field-manager=rival -f - &&
		for i in $(seq 9); do kubectl replace -f - <<<"$stale"; done`
	seen := s.dev(script, "secret generic config", planted, "secret/config").conflicts("rival changed .data.key").Output() +
		s.dev(script, "configmap config", planted, "configmap/config").conflicts("rival changed .data.key").Output()
	unchosen.dev(script, "secret generic config", planted, "secret/config").exits(1).omits("Warning")
	eventually(t, "both loops", func() bool { return len(s.events("ConflictLoop")) == 2 })

	everything := fmt.Sprint(seen, s.replica.Log(), s.replica.Metrics(), s.events(""), s.AuditLog())
	require.Contains(t, everything, "secret-conflicts.stsguard.io/ConflictOtherWriter")
	require.NotContains(t, everything, planted)
	require.NotContains(t, everything, base64.StdEncoding.EncodeToString([]byte(planted)))
}

func TestAWriteThatNeverLandsIsALoop(t *testing.T) {
	s := inParallel(t, "").withSet(unknownKind)
	stale := s.get()
	s.touchStatus()
	for range 10 {
		s.update(s.operator, stale, minReady(5)).conflicts("only status changed")
	}
	require.Contains(t, s.awaitEvent("ConflictLoop").Message, "8 or more writes to this object conflicted within 10m")
	s.flushEvents()
	require.Len(t, s.events(""), 1)
}
