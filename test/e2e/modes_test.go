package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/test/harness"
	"github.com/stsguard/stsguard/test/operator"
)

func override(target string, in time.Duration, reason string) string {
	return fmt.Sprintf("kubectl annotate --overwrite %s stsguard.io/override-until=%s stsguard.io/override-reason=%s",
		target, time.Now().Add(in).UTC().Format(time.RFC3339), reason)
}

func TestModes(t *testing.T) {
	t.Parallel()
	for mode, row := range map[config.Mode]struct {
		protected, drift, set, overridden expectation
		recorded                          bool
	}{
		config.Enforce:  {denied(), drift("DEBUG"), warned("override set"), warned("admitted under override"), false},
		config.Annotate: {warned("edit recorded"), drift("DEBUG"), warned("override set"), warned("edit recorded"), true},
		config.Warn:     {warned("change Store/db instead", "enforce would deny"), drift("DEBUG"), warned("override set"), warned("change Store/db instead"), false},
		config.Off:      {silent(), silent(), silent(), silent(), false},
		"enfroce":       {denied(`"enfroce" is not one of`), drift("DEBUG"), warned("override set"), warned("admitted under override"), false},
	} {
		t.Run(string(mode), func(t *testing.T) {
			s := inParallel(t, mode).withSet(unknownKind)
			row.protected(s.dev(setImage))
			row.protected(s.dev("kubectl scale statefulset db --replicas=1"))
			row.drift(s.dev("kubectl set env statefulset db DEBUG=1"))
			s.dev("kubectl label statefulset db team=a").isSilent()
			row.set(s.dev(override("statefulset db", time.Hour, "incident")))
			row.overridden(s.dev("kubectl set resources statefulset db --limits=cpu=2"))
			require.Equal(t, row.recorded, strings.Contains(s.get().Annotations[ownership.RecordAnnotation], "limits.cpu"))
		})
	}
}

func TestOverrides(t *testing.T) {
	s := inParallel(t, "").withSet(unknownKind)
	for script, cause := range map[string]string{
		override("statefulset db", -time.Minute, "late"):                                "it ended at",
		override("statefulset db", 25*time.Hour, "long"):                                "more than 24h away",
		override("statefulset db", time.Hour, "' '"):                                    "override-reason is missing",
		"kubectl annotate --overwrite statefulset db stsguard.io/override-until=monday": "not an RFC 3339 time",
	} {
		s.dev(script).warns(cause)
		s.dev(setImage).isDenied(cause)
	}

	until := time.Now().Add(time.Hour).Format(time.RFC3339)
	s.patch(s.Dev, `{"metadata":{"annotations":{"stsguard.io/override-until":"`+until+`","stsguard.io/override-reason":"INC-7"}},"spec":{"replicas":1}}`).
		warns("admitted under override")
	s.dev("kubectl scale statefulset db --replicas=0").warns("admitted under override")
	require.Contains(t, s.awaitEvent("EditOverridden").Message, "INC-7")

	s.dev("kubectl annotate statefulset db stsguard.io/override-until- stsguard.io/override-reason-").isSilent()
	s.dev(harness.CommandIn(s.dev(setImage).isDenied().Output(), "kubectl annotate")).warns("override set")
	s.dev(setImage).warns("admitted under override")
}

func (s *space) recorded() []ownership.RecordedEdit {
	s.t.Helper()
	parsed, err := ownership.ParseRecord(s.get().Annotations[ownership.RecordAnnotation])
	require.NoError(s.t, err)
	return parsed.Edits
}

func TestTheRecordSaysWhoWhenAndWhich(t *testing.T) {
	s := inParallel(t, config.Annotate).withSet(unknownKind)
	expected := s.get()
	s.dev("kubectl set env statefulset db ROLE=hunter2").warns("edit recorded")

	edits := s.recorded()
	require.Len(t, edits, 1)
	require.WithinDuration(t, time.Now(), edits[0].Time, time.Hour)
	edits[0].Time = time.Time{}
	require.Equal(t, ownership.RecordedEdit{
		User: "dev@example.com", Manager: "kubectl-set", Fields: []string{`.spec.template.spec.containers[name="db"].env[name="ROLE"].value`},
	}, edits[0])

	actual := s.get()
	expected.Spec.Template.Spec.Containers[0].Env[0].Value = "hunter2"
	require.Equal(t, expected.Spec, actual.Spec)
	require.Equal(t, expected.Labels, actual.Labels)
	require.Len(t, actual.Annotations, 1)

	s.dev("kubectl set env statefulset db ROLE=again").warns("edit recorded")
	require.Len(t, s.recorded(), 1)
	require.Len(t, s.recorded()[0].Fields, 1)
}

func TestTheRecordCanBeNeitherForgedNorErased(t *testing.T) {
	s := inParallel(t, config.Annotate).withSet(unknownKind)
	forge := `kubectl annotate --overwrite statefulset db 'stsguard.io/foreign-edits={"version":1,"edits":[{"user":"boss"}]}'`
	s.dev(forge).succeeds()
	require.NotContains(t, s.get().Annotations, ownership.RecordAnnotation)

	s.dev(setImage + " --field-manager=" + operator.Name).warns("edit recorded")
	genuine := s.recorded()
	for _, script := range []string{forge, "kubectl annotate statefulset db stsguard.io/foreign-edits-", "kubectl label statefulset db a=b"} {
		s.dev(script).succeeds()
		require.Equal(t, genuine, s.recorded(), script)
	}

	flooder := s.person()
	for i := range 15 {
		s.patch(flooder.Named(fmt.Sprint("alias", i)), containerPatch(fmt.Sprintf(`"args":["%d"]`, i))).warns("edit recorded")
	}
	require.Len(t, s.recorded(), 10)
	require.Equal(t, genuine[0], s.recorded()[0])
}

func TestTheRecordForgetsWhatTheOperatorTookBack(t *testing.T) {
	s := inParallel(t, config.Annotate).withSet(unknownKind)
	original := s.get().Spec.Template.Spec.Containers[0]
	s.dev(setImage + " && kubectl set env statefulset db ROLE- && kubectl set resources statefulset db --limits=cpu=2").warns("edit recorded")
	s.settle(0)
	before := s.get().Annotations

	s.update(s.operator, s.get(), func(set *appsv1.StatefulSet) {
		container := &set.Spec.Template.Spec.Containers[0]
		container.Image, container.Env = original.Image, original.Env
	}).isSilent()
	s.settle(0)
	require.Equal(t, before, s.get().Annotations, "the operator's write was patched")

	version := s.get().ResourceVersion
	s.update(s.Dev, s.get()).isSilent()
	s.update(s.Dev, s.get(), func(set *appsv1.StatefulSet) { set.Annotations = nil }).isSilent()
	require.Equal(t, version, s.get().ResourceVersion, "a no-op update changed the set")

	s.dev("kubectl label statefulset db a=b").isSilent()
	require.Equal(t, []string{`.spec.template.spec.containers[name="db"].resources.limits.cpu`}, s.recorded()[0].Fields)
}

func TestTheRecordNeverPushesASetOverTheAnnotationLimit(t *testing.T) {
	s := inParallel(t, config.Annotate).withSet(unknownKind, func(set *appsv1.StatefulSet) {
		set.Annotations = map[string]string{"big": strings.Repeat("x", 256<<10-10)}
	})
	s.dev(setImage).warns("edit recorded in an Event only")
	s.awaitEvent("EditRecorded")
}

func TestAScaleIsRecordedByEventAlone(t *testing.T) {
	s := inParallel(t, config.Annotate).withSet(unknownKind)
	s.dev("kubectl scale statefulset db --replicas=1").warns("edit recorded in an Event only")
	event := s.awaitEvent("EditRecorded")
	require.Equal(t, "StatefulSet", event.InvolvedObject.Kind)
	require.Equal(t, s.get().UID, event.InvolvedObject.UID)
	require.Empty(t, s.recorded())
}

func TestAFindingReachesEveryChannelWithoutValues(t *testing.T) {
	s := inParallel(t, "").withSet(unknownKind)
	const secret = "hunter2-planted"
	script := "kubectl set env statefulset db ROLE=" + secret
	s.dev(script + " --dry-run=server").isDenied()
	s.flushEvents()
	require.Empty(t, s.events(""), "a dry run made an Event")

	counted := s.replica.Metric("stsguard_findings_total", "EditDenied")
	for range 3 {
		s.dev(script).isDenied(`env[name="ROLE"].value`).omits(secret)
	}
	s.flushEvents()
	require.Len(t, s.events(""), 1)
	require.Contains(t, s.events("EditDenied")[0].Message, "write by dev@example.com")
	require.GreaterOrEqual(t, s.replica.Metric("stsguard_findings_total", "EditDenied"), counted+3)
	require.Contains(t, s.logged(), `"writer":"foreign","writerRule":"`)
	require.Contains(t, s.logged(), `"reason":"EditDenied"`)
	require.Contains(t, s.logged(), `"rules":["operator-holds"]`)
	audit := linesWith(s.AuditLog(), `"namespace":"`+s.name+`"`)
	require.Contains(t, audit, `"statefulsets.stsguard.io/EditDenied":"denied: the operator of Store/db owns`)
	require.Contains(t, audit, `"code":403`)
	require.NotContains(t, fmt.Sprint(audit, s.logged(), s.events(""), s.replica.Metrics()), secret)
	for line := range strings.Lines(s.replica.Metrics()) {
		require.Regexp(t, `^(# \w+ )?stsguard_`, line)
		require.NotContains(t, line, "example.com")
	}
}

func TestHostileNamesStayText(t *testing.T) {
	const name = "-x'; cd; touch pwned; $(cd; touch pwned)\n\x1b[31m\""
	s := inParallel(t, "").withSet("", func(set *appsv1.StatefulSet) {
		// The garbage collector leaves alone a reference to a version that is not served.
		set.OwnerReferences = []metav1.OwnerReference{{APIVersion: "example.com/v9", Kind: "Store", Name: name, UID: "1", Controller: new(true)}}
	})
	user, err := s.Person("eve'$(touch ~/pwned)`touch ~/pwned`")
	require.NoError(t, err)
	denial := s.as(user, setImage).isDenied(`\n\x1b[31m`).omits("\x1b").Output()
	s.as(user, "kubectl set env statefulset db DEBUG=1").warns(`touch pwned)\n\x1b[31m`)

	printArgs := `kubectl() { printf '[%s]' "$@"; }; `
	s.dev(printArgs + harness.CommandIn(denial, "kubectl edit")).succeeds().says("[--][store.example.com][" + name + "]")
	s.dev(printArgs + harness.CommandIn(denial, "kubectl annotate")).succeeds().says("by eve'$(touch ~/pwned)`touch ~/pwned`]")
	s.dev("stsguard explain -n $NS db && stsguard scan -n $NS && test ! -e ~/pwned").succeeds().omits("\x1b")
	require.NotContains(t, s.logged(), "\x1b")
}
