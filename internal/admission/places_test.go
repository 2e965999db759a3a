package admission_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/test/apistub"
	"github.com/stsguard/stsguard/test/scenario"
)

const nebula = "NebulaCluster.apps.nebula-graph.io"

func overriddenFor(span time.Duration) string {
	return fmt.Sprintf("metadata: {annotations: {%s: %q, %s: INC-7}}", config.OverrideUntil, apistub.Ago(-span), config.OverrideReason)
}

const overrideRemoved = "metadata: {annotations: {" + config.OverrideUntil + ": null, " + config.OverrideReason + ": null}}"

func TestAnOverrideOnTheOwnerOpensItsSets(t *testing.T) {
	s := scenario.New(t, scenario.Given{Kind: nebula, Owner: "{}"})
	s.Dev().SetImage().Says("kubectl annotate nebulacluster.apps.nebula-graph.io db -n shop").Omits("annotate namespace")
	s.Dev().ChangeOwner(overriddenFor(time.Hour)).Finds(finding.OverrideSet)
	s.Dev().SetImage().Finds(finding.EditOverridden).Says("override on the owner", "INC-7")
	s.Dev().Scale(1).Finds(finding.EditOverridden)
	s.Dev().Delete(metav1.DeleteOptions{}).Finds(finding.DeleteWarned)
	require.Equal(t, config.OnOwner, s.Explain().Override.On)

	s.Dev().ChangeOwner(overriddenFor(time.Minute)).Finds(finding.OverrideReduced)
	s.Dev().ChangeOwner(overrideRemoved).Finds(finding.OverrideReduced)
	s.Dev().Scale(2).Finds(finding.EditDenied)
}

func TestTheNamespaceFormStaysWhereTheOwnersWouldNotWork(t *testing.T) {
	const onNamespace = "kubectl annotate namespace shop"
	scenario.New(t, scenario.Given{Kind: nebula}).Dev().SetImage().Says(onNamespace)
	scenario.New(t, scenario.Given{Kind: nebula, Owner: "{}", Config: "operators: [{owner: " + nebula + ", copiesAnnotations: true}]"}).Dev().SetImage().Says(onNamespace)

	s := scenario.New(t, scenario.Given{Kind: nebula, Owner: overriddenFor(time.Hour)})
	s.Cluster.KindIsUncovered = true
	s.Dev().SetImage().Finds(finding.EditDenied).Says("The override on the owner does not hold", onNamespace)
	require.Nil(t, s.Explain().Override)
	s.Cluster.Failing = []string{"entries"}
	s.Dev().SetImage().Finds(finding.FailedOpen)
}

func TestACopyOfTheOwnersOverrideIsNoFinding(t *testing.T) {
	override := overriddenFor(time.Hour)
	s := scenario.New(t, scenario.Given{Owner: override})
	s.Account("operators:new", ownership.AllRights).Named("renamed").Patch(override).WriterIs(ownership.Unverified, "may-write-owner").Silent()

	// Nobody has judged the owner's, so the copy must not be a way past the limits.
	restricted := scenario.New(t, scenario.Given{Config: "overrides: {groups: [oncall]}"})
	restricted.Operator().Patch(override).Silent()
	restricted.Dev().SetImage().Finds(finding.EditDenied).Says("the operator copied it")
}

func TestTheLimitsApplyToOwners(t *testing.T) {
	s := scenario.New(t, scenario.Given{Owner: "{}", Config: "overrides: {groups: [oncall], maxDuration: 30m}"})
	onCall := s.Dev()
	onCall.Groups = []string{"oncall"}
	s.Dev().ChangeOwner(overriddenFor(time.Minute)).Finds(finding.OverrideDenied).Says("the override on Store/db", "only group oncall")
	s.Account("gitops:argo", ownership.AllRights).Named("argocd-controller").ChangeOwner(overriddenFor(time.Minute)).Finds(finding.OverrideDenied)
	onCall.ChangeOwner(overriddenFor(time.Hour)).Finds(finding.OverrideDenied).Says("30m away")
	onCall.ChangeOwner(overriddenFor(time.Minute)).Finds(finding.OverrideSet)
	s.Dev().ChangeOwner(overrideRemoved).Finds(finding.OverrideReduced)
	s.Operator().ChangeOwner(overriddenFor(time.Minute)).Finds(finding.OverrideSet)

	s.Cluster.OwnerYAML = overriddenFor(time.Hour)
	s.Dev().SetImage().Finds(finding.EditDenied).Says("30m away")
}

func TestTheLimitsApplyToNamespacesOnlyWhenAsked(t *testing.T) {
	free := scenario.New(t, scenario.Given{Config: "overrides: {groups: [oncall], maxDuration: 30m}"})
	free.Dev().ChangeNamespace(overriddenFor(time.Hour)).Finds(finding.OverrideSet).Says("every workload in this namespace")
	free.Dev().SetImage().Finds(finding.EditOverridden)
	free.Dev().ChangeNamespace(overrideRemoved).Finds(finding.OverrideReduced)

	const limits = "overrides: {groups: [oncall], maxDuration: 30m, restrictNamespaces: true}"
	s := scenario.New(t, scenario.Given{Config: limits})
	s.Dev().ChangeNamespace(overriddenFor(time.Minute)).Finds(finding.OverrideDenied)
	s.Dev().ChangeNamespace(apistub.With(overriddenFor(time.Minute), "metadata: {labels: {stsguard.io/mode: warn}}")).Finds(finding.OverrideDenied)
	s.Cluster.Annotations = map[string]string{config.OverrideUntil: apistub.Ago(-time.Hour), config.OverrideReason: "from before"}
	s.Dev().SetImage().Finds(finding.EditDenied).Says("30m away")

	oneOperator := scenario.New(t, scenario.Given{Config: limits + "\nmode: off\noperators: [{owner: Store.example.com, mode: enforce}]"})
	oneOperator.Dev().ChangeNamespace(overriddenFor(time.Minute)).Finds(finding.OverrideDenied)
}

func TestAChangeOfTheModeLabelLeavesATrace(t *testing.T) {
	s := scenario.New(t, scenario.Given{})
	s.Dev().ChangeNamespace("metadata: {labels: {team: a}}").Silent()
	s.Dev().ChangeNamespace("metadata: {labels: {stsguard.io/mode: 'off'}}").Finds(finding.ModeChanged).Says("from none to off")
	s.Dev().ChangeNamespace("metadata: {labels: {stsguard.io/mode: wran}}").Finds(finding.ModeInvalid)
}

func TestTheMilderOfTheOperatorsModeAndTheLabelWins(t *testing.T) {
	for _, row := range []struct {
		fallback, operator, label, mode config.Mode
		source                          config.ModeSource
		found                           []finding.Reason
	}{
		{"off", "enforce", "", "enforce", "operator", []finding.Reason{finding.EditDenied}},
		{"enforce", "warn", "", "warn", "operator", []finding.Reason{finding.EditWarned}},
		{"warn", "enforce", "annotate", "annotate", "namespace", []finding.Reason{finding.EditRecorded}},
		{"warn", "annotate", "enforce", "annotate", "operator", []finding.Reason{finding.EditRecorded}},
		{"enforce", "annotate", "warn", "warn", "namespace", []finding.Reason{finding.EditWarned}},
		{"enforce", "off", "enforce", "off", "operator", nil},
		{"warn", "", "", "warn", "default", []finding.Reason{finding.EditWarned}},
	} {
		s := scenario.New(t, scenario.Given{Mode: row.label, Config: fmt.Sprintf("{mode: %s, operators: [{owner: Store.example.com, mode: %q}]}", row.fallback, row.operator)})
		s.Dev().SetImage().Finds(row.found...)
		require.Equal(t, row.mode, s.Explain().Mode)
		require.Equal(t, row.source, s.Explain().ModeSource)
	}
}

func TestAMisspeltUserLocksNoOperatorOut(t *testing.T) {
	s := scenario.New(t, scenario.Given{Config: "{operators: [{owner: Store.example.com, users: ['system:serviceaccount:operators:db-oprator']}]}"})
	s.Operator().SetImage().Finds(finding.OperatorUnlisted).WriterIs(ownership.Unverified, "unlisted-operator")
	s.Operator().Scale(0).Finds(finding.OperatorUnlisted)
	s.Operator().PatchPod("{nodeSelector: null}").Finds(finding.OperatorUnlisted)
	s.Operator().Delete(metav1.DeleteOptions{}).Finds(finding.OperatorUnlisted)

	for _, other := range []scenario.Writer{
		s.Operator().Named("kubectl-set"), s.Account("ci:admin", ownership.AllRights).Named(scenario.OperatorName), s.Person(ownership.WriteStatus).Named(scenario.OperatorName),
	} {
		other.PatchContainer("image: 'example/db:3'").Finds(finding.EditDenied).WriterIs(ownership.Foreign, "unlisted-user")
	}
	s.Cluster.Failing = []string{"rights"}
	s.Operator().PatchContainer("image: 'example/db:3'").Finds(finding.WriterUnverified)
}

func TestAnOperatorMayCopyAnOverrideAnywhere(t *testing.T) {
	const limits = "overrides: {groups: [oncall], restrictNamespaces: true}\noperators: [{owner: Store.example.com, users: [outside]}]"
	for _, manager := range []string{"parent-operator", "OpenAPI-Generator"} {
		s := scenario.New(t, scenario.Given{Owner: "{}", Config: limits})
		parent := s.Account("operators:parent", 0).Named(manager)
		parent.ChangeOwner(overriddenFor(time.Hour)).Finds(finding.OverrideSet).Omits("would deny")
		parent.ChangeNamespace(overriddenFor(time.Hour)).Finds(finding.OverrideSet).Omits("would deny")
	}
	s := scenario.New(t, scenario.Given{Owner: "{}", Config: limits})
	s.Account("ci:deployer", ownership.AllRights).ChangeNamespace(overriddenFor(time.Hour)).Finds(finding.OverrideDenied)
	listed := s.Dev()
	listed.User = "outside"
	listed.ChangeNamespace(overriddenFor(time.Hour)).Finds(finding.OverrideSet)
}
