package admission_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/test/scenario"
)

const restricted = "overrides: {users: [lead@example.com], groups: [oncall], maxDuration: 30m}"

func annotated(until time.Duration, reason string) string {
	return fmt.Sprintf("metadata: {annotations: {stsguard.io/override-until: '%s', stsguard.io/override-reason: '%s'}}", time.Now().Add(until).Format(time.RFC3339), reason)
}

func onCall(s *scenario.Scenario) scenario.Writer {
	person := s.Dev()
	person.Groups = []string{"staff", "oncall"}
	return person
}

func TestSettingAnOverrideLeavesATrace(t *testing.T) {
	s := scenario.New(t, scenario.Given{})
	s.Dev().Patch(annotated(time.Hour, "INC-7")).Finds(finding.OverrideSet).Says("INC-7")
	s.Dev().Patch("metadata: {labels: {a: b}}").Silent()
	s.Dev().Patch(annotated(23*time.Hour, "INC-7")).Finds(finding.OverrideSet)
	s.Dev().Patch(annotated(time.Minute, "INC-7")).Silent()
	s.Dev().Patch("metadata: {annotations: null}").Silent()
}

func TestOnlyTheListedMaySetOrExtendAnOverride(t *testing.T) {
	s := scenario.New(t, scenario.Given{Config: restricted})
	s.Dev().SetImage().Finds(finding.EditDenied).Says("stops stsguard for 30m", "Ask lead@example.com, group oncall to run")
	s.Dev().Patch(annotated(time.Minute, "x")).Finds(finding.OverrideDenied).Says("only lead@example.com, group oncall may")
	s.Dev().Patch("{" + annotated(time.Minute, "x") + ", spec: {replicas: 1}}").Finds(finding.OverrideDenied)

	lead := s.Dev()
	lead.User = "lead@example.com"
	lead.SetImage().Finds(finding.EditDenied).Omits("Ask")
	lead.Patch(annotated(10*time.Minute, "x")).Finds(finding.OverrideSet)
	s.Dev().SetImage().Finds(finding.EditOverridden)
	s.Dev().Patch(annotated(20*time.Minute, "x")).Finds(finding.OverrideDenied)
	s.Dev().Patch(annotated(5*time.Minute, "another reason")).Finds(finding.OverrideDenied)
	onCall(s).Patch(annotated(20*time.Minute, "x")).Finds(finding.OverrideSet)
	s.Dev().Patch(annotated(5*time.Minute, "x")).Silent()
	s.Dev().Patch("metadata: {annotations: null}").Silent()
}

func TestARestrictedOverrideCannotBeSetInStepsOrInAdvance(t *testing.T) {
	s := scenario.New(t, scenario.Given{Config: "overrides: {groups: [oncall]}"})
	s.Dev().Patch(annotated(25*time.Hour, "holds in an hour")).Finds(finding.OverrideDenied)
	s.Dev().Patch(annotated(time.Hour, "")).Finds(finding.OverrideInvalid)
	s.Dev().Patch("metadata: {annotations: {stsguard.io/override-reason: now}}").Finds(finding.OverrideDenied)

	s.Unguarded(func() { s.Dev().Patch(annotated(1000*time.Hour, "x")) })
	s.Dev().Patch(annotated(time.Hour, "x")).Finds(finding.OverrideDenied)
}

func TestMaxDurationBindsSetsAndNotNamespaces(t *testing.T) {
	s := scenario.New(t, scenario.Given{Config: restricted})
	onCall(s).Patch(annotated(time.Hour, "x")).Finds(finding.OverrideDenied).Says("more than 30m away")
	s.Unguarded(func() { s.Dev().Patch(annotated(time.Hour, "x")) })
	s.Dev().SetImage().Finds(finding.EditDenied).Says("more than 30m away")
	require.Nil(t, s.Explain().Override)

	s.Cluster.Annotations = s.Stored().Annotations
	s.Dev().SetImage().Finds(finding.EditOverridden).Says("on the namespace")
}

func TestAWriteThatMayBeTheOperatorsIsNeverRefusedOverAnOverride(t *testing.T) {
	given := scenario.Given{Config: restricted + "\nexemptions: [{users: ['system:serviceaccount:tools:trusted']}]"}
	scenario.New(t, given).Operator().Patch(annotated(2*time.Hour, "copied from the owner")).Silent()
	scenario.New(t, given).Account("a:b", ownership.AllRights).Named("db-operator-next").Patch(annotated(time.Minute, "x")).Finds(finding.OverrideSet)
	scenario.New(t, given).Account("tools:trusted", 0).Patch(annotated(time.Minute, "x")).Finds(finding.OverrideSet)

	late := scenario.New(t, given).Operator()
	late.Rights, late.JustGranted = 0, late.Rights
	late.Patch(annotated(time.Minute, "x")).Silent()
}

func TestOtherModesSayThatEnforceWouldRefuseTheOverride(t *testing.T) {
	s := scenario.New(t, scenario.Given{Config: restricted, Mode: config.Warn})
	result := s.Dev().Patch("{"+annotated(time.Minute, "x")+", spec: {replicas: 1}}").Finds(finding.EditWarned, finding.OverrideSet)
	require.Equal(t, "warned", result.Says("override set, which enforce would deny").Tally.Result)
}

func TestAnOverrideThatCameThroughStatusDoesNotHold(t *testing.T) {
	s := scenario.New(t, scenario.Given{Config: "overrides: {groups: [oncall]}"})
	s.Dev().AnnotateThroughStatus(map[string]string{config.OverrideUntil: time.Now().Add(time.Hour).Format(time.RFC3339), config.OverrideReason: "x"})
	s.Dev().SetImage().Finds(finding.EditDenied).Says("it was set through /status")

	laundered := s.Stored()
	laundered.ManagedFields = slices.DeleteFunc(laundered.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Subresource == "status" })
	s.Dev().Update(laundered).Finds(finding.OverrideDenied)
}
