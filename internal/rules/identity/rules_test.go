package identity_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/rules/finding"
	"github.com/stsguard/stsguard/internal/rules/identity"
	"github.com/stsguard/stsguard/internal/rules/policy"
	"github.com/stsguard/stsguard/test/scenario"
)

func TestWhoWrites(t *testing.T) {
	const (
		person, account = true, false
		operator        = scenario.OperatorName
		none, admin     = identity.Rights(0), identity.AllRights
	)
	for _, row := range []struct {
		// madeBy is the manager that created the set.
		madeBy  string
		person  bool
		rights  identity.Rights
		manager string
		class   identity.Class
		rule    string
	}{
		{operator, person, admin, "my-script", identity.Foreign, "person"},
		{operator, person, identity.WriteStatus, operator, identity.Unverified, "person-as-operator"},
		{operator, person, identity.WriteOwner, operator, identity.Foreign, "borrowed-name"},
		{"kubectl-create", person, admin, "kubectl-set", identity.Foreign, "person"},

		{operator, account, none, operator, identity.Foreign, "may-not-write-owner"},
		{operator, account, identity.ReadOwner, operator, identity.Unverified, "reader-as-operator"},
		{operator, account, identity.ReadOwner, "my-script", identity.Foreign, "may-not-write-owner"},
		{"velero", account, identity.ReadOwner, operator, identity.Unverified, "reader-as-operator"},
		{"velero", account, identity.ReadOwner, "kubectl-set", identity.Foreign, "may-not-write-owner"},

		{operator, account, identity.WriteOwner, operator, identity.Operator, "operator-name"},
		{operator, account, admin, operator, identity.Operator, "operator-name"},
		{operator, account, identity.WriteStatus, "Apache-HttpClient", identity.Unverified, "tool-with-status-grant"},
		{operator, account, identity.WriteStatus, "new-name", identity.Operator, "status-grant"},
		{operator, account, admin, "new-name", identity.Unverified, "may-write-owner"},
		{operator, account, identity.WriteOwner, "new-name", identity.Unverified, "may-write-owner"},

		{operator, account, admin, "argocd-controller", identity.Foreign, "tool"},
		{"argocd-controller", account, admin, "argocd-controller", identity.Unverified, "tool-may-be-operator"},
		{"velero", account, admin, "argocd-controller", identity.Foreign, "tool"},

		{operator, account, identity.WriteOwner, "helm.exe", identity.Foreign, "tool"},
		{"kubectl-create", account, admin, "kubectl-set", identity.Unverified, "tool-may-be-operator"},
		{"helm", account, admin, "helm", identity.Unverified, "tool-may-be-operator"},

		{operator, account, admin, "python-requests", identity.Foreign, "tool"},
		{"OpenAPI-Generator", account, admin, "OpenAPI-Generator", identity.Operator, "operator-name"},
		{"OpenAPI-Generator", account, admin, "python-httpx", identity.Unverified, "tool-may-be-operator"},
		{"velero", account, admin, "OpenAPI-Generator", identity.Unverified, "tool-may-be-operator"},
	} {
		t.Run(fmt.Sprint(row), func(t *testing.T) {
			s := scenario.New(t, scenario.Given{Creator: row.madeBy})
			writer := s.Account("a:b", row.rights)
			if row.person {
				writer = s.Person(row.rights)
			}
			writer.Named(row.manager).SetImage().WriterIs(row.class, row.rule).Finds(reasonsFor[row.class]...)
			writer.Named(row.manager).Scale(5).WriterIs(row.class, row.rule).Finds(reasonsFor[row.class]...)
		})
	}
}

var reasonsFor = map[identity.Class][]finding.Reason{
	identity.Foreign:    {finding.EditDenied},
	identity.Unverified: {finding.WriterUnverified},
}

func TestTheControlPlaneIsNeverJudged(t *testing.T) {
	for _, user := range []string{
		"system:kube-controller-manager",
		"system:serviceaccount:kube-system:generic-garbage-collector",
		"system:serviceaccount:kube-system:namespace-controller",
	} {
		s := scenario.New(t, scenario.Given{})
		controller := s.Dev()
		controller.User = user
		controller.SetImage().Silent()
		require.Empty(t, s.Cluster.Lookups)
		require.Equal(t, identity.ControlPlane, identity.Classify(identity.Writer{User: user}).Class)
	}
}

func TestConfiguredUsersAreTheOnlyOperators(t *testing.T) {
	s := scenario.New(t, scenario.Given{Config: "operators: [{owner: Store.example.com, users: [dev@example.com]}]"})
	s.Operator().Named("new-name").SetImage().WriterIs(identity.Foreign, "unlisted-user").Finds(finding.EditDenied)
	require.NotContains(t, s.Cluster.Lookups, "rights")
	s.Dev().SetImage().WriterIs(identity.Operator, "listed-user").Silent()
}

func TestAProfilesManagersAreTheOperators(t *testing.T) {
	s := scenario.New(t, scenario.Given{Config: "operators: [{owner: Store.example.com, managers: [second]}]"})
	s.Account("a:b", identity.AllRights).Named("second").SetImage().WriterIs(identity.Operator, "operator-name").Silent()
	s.Shows()
}

func TestAFailedRightsCheckDeniesNobody(t *testing.T) {
	s := scenario.New(t, scenario.Given{Mode: policy.Annotate})
	s.Cluster.Failing = []string{"rights"}
	robot := s.Account("a:b", 0)
	result := robot.SetImage().WriterIs(identity.Unverified, "rights-unknown").Finds(finding.WriterUnverified).Says("could not be looked up", "no answer")
	require.Nil(t, result.Annotate)
	robot.Patch("metadata: {labels: {team: a}}").Silent()
}

func TestAServiceAccountIsNeitherDeniedNorAlteredOnCachedRights(t *testing.T) {
	for _, mode := range []policy.Mode{policy.Enforce, policy.Annotate} {
		s := scenario.New(t, scenario.Given{Mode: mode})
		upgraded := s.Account("a:b", 0).Named("new-name")
		upgraded.JustGranted = identity.WriteStatus
		result := upgraded.SetImage()
		require.Empty(t, result.Denial)
		require.Nil(t, result.Annotate)
	}
}

func TestTheOperatorMayRemoveAndScaleThoughThatShowsNoManager(t *testing.T) {
	s := scenario.New(t, scenario.Given{})
	s.Operator().PatchPod("{nodeSelector: null}").Silent()
	s.Operator().Scale(0).WriterIs(identity.Operator, "status-grant").Silent()
}

func TestAScaleThatShowsNoManagerMayBeTheOperators(t *testing.T) {
	for _, rights := range []identity.Rights{identity.AllRights, identity.ReadOwner} {
		scenario.New(t, scenario.Given{}).Account("a:b", rights).Named("kubectl").Scale(0).Finds(finding.WriterUnverified).Says("users")
	}
	s := scenario.New(t, scenario.Given{})
	s.Account("a:b", 0).Scale(0).Finds(finding.EditDenied)
	s.Person(identity.AllRights).Scale(0).Finds(finding.EditDenied)
}

func TestOnlyRightsThatCanChangeTheClassAreAskedFor(t *testing.T) {
	const account = "system:serviceaccount:a:b"
	for expected, writer := range map[identity.Rights]identity.Writer{
		0:                    {User: "dev"},
		identity.WriteStatus: {User: "dev", Name: identity.Name{IsOperators: true}},
		identity.ReadOwner | identity.WriteOwner | identity.WriteStatus: {User: account, Name: identity.Name{IsOperators: true}},
		identity.WriteStatus | identity.WriteAnything:                   {User: account, Name: identity.Name{Manager: "kubectl", Client: identity.CommandLine}},
		identity.AllRights: {User: account},
	} {
		require.Equal(t, expected, writer.DecidingRights(), writer)
	}
}
