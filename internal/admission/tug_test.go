package admission_test

import (
	"fmt"
	"testing"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/test/scenario"
)

func TestTwoInstallsOfOneOperatorAreToldApart(t *testing.T) {
	s := scenario.New(t, scenario.Given{})
	install := func(namespace string) scenario.Writer {
		return s.Account(namespace+":db-operator", ownership.WriteStatus).Named(scenario.OperatorName)
	}
	blue, green := install("blue"), install("green")
	for range 2 {
		blue.PatchContainer("image: 'example/db:blue'").Silent()
		green.PatchContainer("image: 'example/db:green'").Silent()
	}
	blue.PatchContainer("image: 'example/db:blue'").Silent()
	green.PatchContainer("image: 'example/db:green'").Finds(finding.TugOfWar).Says("blue:db-operator and green:db-operator")
}

func TestOneInstallThatFollowsAnotherIsNoTugOfWar(t *testing.T) {
	s := scenario.New(t, scenario.Given{})
	for i := range 10 {
		account := fmt.Sprintf("operators:version-%d", i%2)
		s.Account(account, ownership.WriteStatus).Named(scenario.OperatorName).PatchContainer(fmt.Sprintf("image: 'example/db:1.%d'", i)).Silent()
	}
}
