package ownership_test

import (
	"testing"

	"github.com/stsguard/stsguard/test/scenario"
)

func TestWhatTheOperatorHoldsIsProtected(t *testing.T) {
	s := scenario.New(t, scenario.Given{})
	s.Dev().SetImage().DeniedBy("operator-holds").Says("example/db:1 -> example/db:2")
	s.Dev().Patch("metadata: {labels: {app: other}}").DeniedBy("operator-holds")
	s.Dev().PatchContainer("env: [{name: ROLE, $patch: delete}]").DeniedBy("operator-holds").Says(`env[name="ROLE"] (removed)`)
	s.Dev().PatchContainer("env: [{name: ROLE, value: hunter2}]").DeniedBy("operator-holds").Omits("hunter2")
	s.Dev().PatchPod("{nodeSelector: {disk: ssd}}").DeniedBy("operator-holds")
	s.Shows()
}

func TestSoIsWhatItHoldsWithOthers(t *testing.T) {
	s := scenario.New(t, scenario.Given{Set: "spec: {minReadySeconds: 1}"})
	s.Dev().Apply("spec: {minReadySeconds: 1}").Silent()
	s.Dev().Apply("spec: {minReadySeconds: 2}").DeniedBy("operator-holds")
}
