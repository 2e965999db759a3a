package admission_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/test/scenario"
)

func TestAFailedLookupAdmitsTheWrite(t *testing.T) {
	for lookup, cause := range map[string]string{"namespace": "reading the namespace", "summary": "reading the workload", "set": "reading the workload", "owner": "reading the owner"} {
		s := scenario.New(t, scenario.Given{Config: "operators: [{owner: Store.example.com, pause: [{field: spec.paused}]}]"})
		s.Cluster.Failing = []string{lookup}
		s.Dev().Scale(1).Finds(finding.FailedOpen).Says(cause)
	}
}

func TestADenialRestsOnAFreshReadOfTheOwner(t *testing.T) {
	const pausable = "operators: [{owner: Store.example.com, pause: [{field: spec.paused}]}]"
	s := scenario.New(t, scenario.Given{Config: pausable, Owner: "spec: {paused: true}"})
	s.Cluster.WatchedOwnerYAML = "spec: {paused: false}"
	s.Dev().SetImage().Finds(finding.EditWhilePaused)
	s.Dev().Scale(5).Finds(finding.EditWhilePaused)
}

func TestRespellingAQuantityIsAChange(t *testing.T) {
	const respell = "resources: {limits: {memory: '2147483648'}}"
	scenario.New(t, scenario.Given{}).Dev().PatchContainer(respell).Finds(finding.EditDenied).Says("2Gi -> 2147483648 (same amount")
	scenario.New(t, scenario.Given{Mode: config.Warn}).Dev().PatchContainer(respell).Finds(finding.EditWarned, finding.QuantityRespelt)
}

func TestADenialStaysShort(t *testing.T) {
	var limits []string
	for i := range 30 {
		limits = append(limits, fmt.Sprintf("example.com/r%d: 1", i))
	}
	scenario.New(t, scenario.Given{}).Dev().PatchContainer("resources: {limits: {"+strings.Join(limits, ", ")+"}}").
		Finds(finding.EditDenied).Says("\n  and 25 more\n", "and 10 more")
}

func TestADenialOffersTheOverrideWhereTheOperatorLeavesItAlone(t *testing.T) {
	scenario.New(t, scenario.Given{}).Dev().SetImage().Says("kubectl annotate statefulset db -n shop --overwrite stsguard.io/override-until=")
	sensitive := scenario.New(t, scenario.Given{Config: "operators: [{owner: Store.example.com, annotationSensitive: true}]"})
	sensitive.Dev().SetImage().Says("kubectl annotate namespace shop --overwrite stsguard.io/override-until=")
}

func TestAValueIsShownOnlyIfItParses(t *testing.T) {
	denied := scenario.New(t, scenario.Given{}).Dev().PatchContainer("image: 'https://user:hunter2@host/x'").Finds(finding.EditDenied).Omits("hunter2")
	require.NotContains(t, fmt.Sprint(denied.Findings), "hunter2")
}
