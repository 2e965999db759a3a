package ownership_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/test/scenario"
)

const spilo = "metadata: {labels: {application: spilo, cluster-name: orders}}"

func TestWhichSetsAreGuarded(t *testing.T) {
	for name, row := range map[string]struct {
		given scenario.Given
		owner string
	}{
		"a controller reference":           {scenario.Given{}, "Store/db"},
		"a profile's labels":               {scenario.Given{Kind: scenario.NoOwner, Set: spilo}, "postgresql/orders"},
		"labels beside a copied reference": {scenario.Given{Set: spilo}, "postgresql/orders"},
		"labels and their own reference":   {scenario.Given{Kind: "postgresql.acid.zalan.do", Set: spilo}, "postgresql/db"},
		"neither":                          {scenario.Given{Kind: scenario.NoOwner}, ""},
		"a terminating set":                {scenario.Given{Set: "metadata: {deletionTimestamp: '2030-01-02T03:04:05Z'}"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := scenario.New(t, row.given)
			require.Equal(t, row.owner != "", s.Explain().Guarded)
			if row.owner == "" {
				s.Dev().SetImage().Silent()
				s.Dev().Scale(1).Silent()
			} else {
				s.Dev().Scale(1).Finds(finding.EditDenied).Says("the operator of " + row.owner + " owns")
			}
		})
	}
}

func TestReapplyingAnExportMakesNobodyTheOperator(t *testing.T) {
	for _, tool := range []string{"kubectl", "helm", "velero", "argocd-controller", "kustomize-controller"} {
		s := scenario.New(t, scenario.Given{})
		admin := s.Account("ci:deployer", ownership.AllRights).Named(tool)
		admin.ApplyExport().Silent()
		admin.SetImage().Finds(finding.EditDenied)
	}
}

const plainReference = "metadata: {ownerReferences: [{apiVersion: %s, kind: Ledger, name: books, uid: u}]}"

func TestAReferenceWithoutTheControllerFlagGuardsWhatItsWriterMade(t *testing.T) {
	s := scenario.New(t, scenario.Given{Kind: scenario.NoOwner, Creator: "OpenAPI-Generator", Set: fmt.Sprintf(plainReference, "example.com/v1")})
	s.Dev().SetImage().DeniedBy("operator-holds").Says("the operator of Ledger/books")
	s.Dev().Scale(1).Finds(finding.EditDenied)
	s.Dev().Patch("metadata: {ownerReferences: null}").DeniedBy("identifies-owner")
	s.Account("a:b", ownership.AllRights).Named("OpenAPI-Generator").SetImage().Silent()
}

func TestAnyOtherSuchReferenceGuardsNothing(t *testing.T) {
	cleanUp := scenario.New(t, scenario.Given{Kind: scenario.NoOwner, Creator: "deployer"})
	cleanUp.Dev().Named("janitor").Patch(fmt.Sprintf(plainReference, "example.com/v1")).Silent()
	cleanUp.Dev().SetImage().Silent()

	for creator, version := range map[string]string{"helm": "example.com/v1", "deployer": "v1", "manager": "rbac.authorization.k8s.io/v1"} {
		scenario.New(t, scenario.Given{Kind: scenario.NoOwner, Creator: creator, Set: fmt.Sprintf(plainReference, version)}).Dev().SetImage().Silent()
	}
}

func TestAddingAProfilesLabelsDoesNotChangeWhoseSetItIs(t *testing.T) {
	s := scenario.New(t, scenario.Given{})
	s.Dev().Patch(spilo).Silent()
	s.Dev().ApplyExport().Silent()
	s.Operator().SetImage().WriterIs(ownership.Operator, "operator-name").Silent()
	s.Dev().Scale(1).Says("the operator of Store/db")
}
