package e2e

import (
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/test/golden"
	"github.com/stsguard/stsguard/test/harness"
	"github.com/stsguard/stsguard/test/operator"
)

const (
	nebulaKind  = "NebulaCluster.apps.nebula-graph.io"
	zalandoKind = "postgresql.acid.zalan.do"
)

func asNebulaStoraged(set *appsv1.StatefulSet) {
	set.Labels["app.kubernetes.io/component"], set.Spec.Template.Spec.Containers[0].Name = "storaged", "storaged"
	set.Annotations = map[string]string{"nebula-graph.io/restart-timestamp": ""}
	_ = operator.Declare(set, "nebula-graph.io/last-applied-configuration") // a spec always encodes
}

func TestGoldenDenials(t *testing.T) {
	t.Parallel()
	nebula := shared.space(t, "graph", "").withSet(nebulaKind, replicas(3), partition(3), asNebulaStoraged)
	unknown := shared.space(t, "store", "").withSet(unknownKind)
	var messages strings.Builder
	for _, o := range []outcome{
		nebula.dev("kubectl set resources statefulset db --limits=cpu=2"),
		nebula.dev("kubectl scale statefulset db --replicas=1"),
		nebula.dev("kubectl set env statefulset db ROLE=hunter2"),
		unknown.dev("kubectl set resources statefulset db --limits=memory=2147483648"),
	} {
		_, message, _ := strings.Cut(o.isDenied().Output(), "admission webhook ")
		messages.WriteString(message + "\n")
	}
	golden.Check(t, "testdata/denials.txt", golden.Steady(messages.String()))
}

func TestASidecarGetsNoAdviceMeantForTheDatabase(t *testing.T) {
	s := inParallel(t, "").withSet(nebulaKind, asNebulaStoraged, func(set *appsv1.StatefulSet) {
		set.Spec.Template.Spec.Containers[0].Name = "logrotate"
	})
	s.dev("kubectl set resources statefulset db --limits=cpu=2").isDenied("kubectl edit nebulacluster").omits("spec.storaged")
}

func TestLabelsFindAnOwnerThatSetsNoReference(t *testing.T) {
	t.Parallel()
	for _, parent := range []string{"", unknownKind} {
		s := shared.space(t, "", "").withSet(parent, func(set *appsv1.StatefulSet) {
			maps.Copy(set.Labels, map[string]string{"application": "spilo", "cluster-name": "orders"})
		})
		_, err := s.CreateOwner(harness.KindOf(zalandoKind), s.name, "orders", map[string]any{})
		require.NoError(t, err)
		s.dev("kubectl scale statefulset db --replicas=2").isDenied("kubectl patch postgresql.v1.acid.zalan.do orders", `"numberOfInstances":2`)
		s.dev("kubectl label statefulset db application-").isDenied()
		s.patch(s.operator.Named("postgres-operator"), imagePatch).isSilent()
	}
}

func TestPausingAdmitsHandEdits(t *testing.T) {
	s := inParallel(t, "").withDB()
	pause, resume := pauseCommands(s.dev(setImage).isDenied().Output())
	s.as(s.Admin, pause).succeeds()
	eventually(t, "the pause", func() bool { return !s.dev(setImage + " --dry-run=server").denied() })
	s.dev(setImage).warns("admitted while DB/db is paused")
	s.as(s.Admin, resume).succeeds()
	eventually(t, "the pause to end", s.deniesScaling)
}

func (s *space) deniesScaling() bool {
	return s.dev("kubectl scale statefulset db --replicas=9 --dry-run=server").denied()
}

func TestAnOwnerThatIsUnreadableOrMissingIsNotPaused(t *testing.T) {
	s := inParallel(t, "").withSet("Unreadable.example.com")
	s.as(s.Admin, `kubectl patch unreadable db --type=merge -p '{"spec":{"paused":true}}'`).succeeds()
	s.dev(setImage).isDenied()

	s.space(t, "", "").withSet("", func(set *appsv1.StatefulSet) {
		set.OwnerReferences = []metav1.OwnerReference{{APIVersion: "example.com/v9", Kind: "DB", Name: "gone", UID: "1", Controller: new(true)}}
	}).dev(setImage).isDenied()
}

func TestAnAnnotationSensitiveOperator(t *testing.T) {
	annotated := inParallel(t, config.Annotate).withSet(nebulaKind, asNebulaStoraged)
	annotated.dev("kubectl set resources statefulset db --limits=cpu=2").warns("edit recorded")
	annotated.awaitEvent("EditRecorded")
	require.Empty(t, annotated.recorded())

	s := shared.space(t, "", "").withSet(nebulaKind, asNebulaStoraged)
	s.dev("kubectl annotate --overwrite statefulset db nebula-graph.io/restart-timestamp=1 nebula-graph.io/restart-ordinal=0").isSilent()
	denial := s.dev("kubectl scale statefulset db --replicas=1").isDenied("kubectl annotate nebulacluster").omits("annotate namespace").Output()
	s.admin(harness.CommandIn(denial, "kubectl annotate")).warns("override set")
	eventually(t, "the override", func() bool { return !s.deniesScaling() })
	s.dev("kubectl scale statefulset db --replicas=1").warns("admitted under override")
}

func TestADeclaredFieldStaysTheOperators(t *testing.T) {
	s := inParallel(t, config.Warn).withDB()
	s.dev("kubectl set env statefulset db ROLE=one && kubectl set env statefulset db CLUSTER- && kubectl scale statefulset db --replicas=2").
		warns(`env[name="ROLE"].value`, `env[name="CLUSTER"]`, ".spec.replicas")
	s.dev("kubectl set resources statefulset db --requests=cpu=1").warns("requests.cpu")
	s.dev("kubectl label namespace $NS stsguard.io/mode-").succeeds()
	eventually(t, "enforce mode", s.deniesScaling)

	s.dev("kubectl set env statefulset db ROLE=two").isDenied(`env[name="ROLE"].value`)
	s.dev("kubectl set env statefulset db CLUSTER=other").isDenied(`env[name="CLUSTER"]`)
	s.dev("kubectl set env statefulset db ROLE=member CLUSTER=db").succeeds().omits("owns", "drift")
	s.dev(jsonPatch(`{"op":"remove","path":"/spec/template/spec/containers/0/resources/requests"}`)).succeeds().omits("owns", "drift")
	s.dev("kubectl scale statefulset db --replicas=3").isSilent()
}
