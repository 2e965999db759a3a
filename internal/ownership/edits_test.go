package ownership_test

import (
	"slices"
	"testing"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/test/scenario"
)

func TestWhatIsNotProtectedIsDrift(t *testing.T) {
	s := scenario.New(t, scenario.Given{})
	s.Dev().PatchContainer("env: [{name: DEBUG, value: hunter2}]").Finds(finding.SpecDrift).Says(`env[name="DEBUG"]`).Omits("hunter2")
	s.Shows(`env[name="DEBUG"].name kubectl-edit drift`, `env[name="DEBUG"].value kubectl-edit drift`)

	reordered := s.Stored()
	slices.Reverse(reordered.Spec.Template.Spec.Containers[0].Env)
	s.Dev().Update(reordered).Finds(finding.SpecDrift)
}

func TestOnesOwnMetadataAndNoChangeAreSilent(t *testing.T) {
	s := scenario.New(t, scenario.Given{})
	s.Dev().Patch("metadata: {labels: {team: a}, annotations: {note: b}, finalizers: [example.com/keep]}").Silent()
	s.Dev().Patch("metadata: {labels: {team: null}}").Silent()
	s.Dev().Update(s.Stored()).Silent()
	s.Dev().Scale(3).Silent()
	s.Shows()
}

func TestRestoringADeclaredValueIsSilent(t *testing.T) {
	s := scenario.New(t, scenario.Given{Declares: true})
	s.Unguarded(func() {
		s.Dev().PatchContainer("image: other, args: [-v], env: [{name: ROLE, $patch: delete}]")
		s.Dev().Scale(1)
	})
	s.Dev().PatchContainer("image: 'example/db:1'").Silent()
	s.Dev().PatchContainer("args: null").Silent()
	s.Dev().PatchContainer("env: [{name: ROLE, value: member}]").Silent()
	s.Dev().Scale(3).Silent()
	s.Shows()
}

func TestWithNoOperatorShownOnlyTheDeclarationShowsAnEdit(t *testing.T) {
	s := scenario.New(t, scenario.Given{Declares: true})
	s.Unguarded(func() { s.Dev().SetImage() })
	s.Restore("velero")
	s.Shows("image unknown operator-container")
}

func TestAnotherWebhooksChangesAreNotTheWriters(t *testing.T) {
	s := scenario.New(t, scenario.Given{})
	dev := s.Dev()
	dev.OtherWebhook = scenario.Container("image: mirror/db, args: [--injected], env: [{name: ROLE, $patch: delete}]")
	dev.PatchContainer("resources: {limits: {cpu: 2}}").DeniedBy("operator-holds").Says("limits.cpu").Omits("image", "args", "ROLE")
	dev.Patch("metadata: {labels: {team: a}}").Silent()
}
