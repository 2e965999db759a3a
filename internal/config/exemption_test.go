package config_test

import (
	"fmt"
	"testing"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/test/scenario"
)

const restart = "spec: {template: {metadata: {annotations: {%s: now}}}}"

func TestBuiltInExemptions(t *testing.T) {
	s := scenario.New(t, scenario.Given{})
	for i, account := range []string{"kube-system:horizontal-pod-autoscaler", "keda:keda-operator", "openshift-keda:keda-operator"} {
		autoscaler := s.Account(account, 0).Named("keda")
		autoscaler.Scale(int32(4 + i)).Silent()
		autoscaler.SetImage().Finds(finding.EditDenied)
	}
	gke := s.Dev().Named("vpa-recommender")
	gke.User = "system:vpa-recommender"
	gke.Scale(9).Silent()
	s.Account("tools:reloader", 0).Named("Reloader").PatchContainer("env: [{name: STAKATER_DB_CONFIGMAP, value: abc}]").Silent()
	for _, stamp := range []string{"kubectl.kubernetes.io/restartedAt", "cattle.io/timestamp", "reloader.stakater.com/last-reloaded-from"} {
		s.Dev().Patch(fmt.Sprintf(restart, stamp)).Silent()
	}
	s.Shows()
}

func TestAProfileCanSwitchThemOff(t *testing.T) {
	s := scenario.New(t, scenario.Given{Config: "operators: [{owner: Store.example.com, exemptAutoscalers: false, exemptRestartStamps: false}]"})
	s.Account("keda:keda-operator", 0).Scale(1).Finds(finding.EditDenied)
	s.Dev().Patch(fmt.Sprintf(restart, "cattle.io/timestamp")).Finds(finding.SpecDrift)
}

func TestAllKeysOfAConfiguredExemptionMustMatch(t *testing.T) {
	s := scenario.New(t, scenario.Given{Config: `
operators: [{owner: Store.example.com, directEdits: [.metadata.labels.app]}]
exemptions:
  - {groups: [tuners], owners: [Store.example.com], fields: ['.spec.template.spec.containers[name="db"].resources']}
  - {users: [dev@example.com], owners: [Other.example.com]}`})
	s.Dev().PatchContainer("resources: {limits: {cpu: 2}}").Finds(finding.EditDenied)
	tuner := s.Dev()
	tuner.Groups = []string{"others", "tuners"}
	tuner.PatchContainer("resources: {limits: {cpu: 2}}").Silent()
	tuner.SetImage().Finds(finding.EditDenied)
	s.Dev().Patch("metadata: {labels: {app: other}}").Silent()
}
