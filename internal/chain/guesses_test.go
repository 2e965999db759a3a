package chain_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/test/scenario"
)

func image(name string) string { return "image: '" + name + "'" }

func next(s *scenario.Scenario) string { return fmt.Sprint(s.Explain().Next) }

func TestWhatTheOperatorRemovedStaysRemoved(t *testing.T) {
	for _, removal := range []string{"env: [{name: ROLE, $patch: delete}]", "resources: {requests: null}"} {
		t.Run(removal, func(t *testing.T) {
			s := scenario.New(t, scenario.Given{Set: scenario.Container("resources: {requests: {cpu: 1}}")})
			s.Operator().PatchContainer(removal).Silent()
			s.Dev().RollBack(1).Finds(finding.EditDenied)
		})
	}
}

func TestTheFirstOfTwoHandEditsIsNoUndo(t *testing.T) {
	s := edited(t, scenario.Given{}, scenario.Container(image("example/db:2")))
	s.Operator().Patch("spec: {minReadySeconds: 1}").Silent()
	s.Unguarded(func() { s.Dev().PatchContainer(image("example/db:3")) })
	s.Dev().PatchContainer(image("example/db:2")).Finds(finding.EditDenied)
}

func TestAnEditThatTheOperatorRevertedIsNoUndo(t *testing.T) {
	s := scenario.New(t, scenario.Given{})
	s.Unguarded(func() { s.Dev().PatchContainer("args: [-v]") })
	s.Operator().PatchContainer("args: null").Silent()
	s.Dev().PatchContainer("args: [-v]").Finds(finding.EditDenied)
	s.Operator().Scale(4).Silent()
	s.Operator().Patch("spec: {minReadySeconds: 1}").Silent()
	s.Dev().PatchContainer("args: [-v]").Finds(finding.EditDenied)
}

func TestAnotherRegistryIsAnotherImage(t *testing.T) {
	s := edited(t, scenario.Given{Set: scenario.Container(image("db:1")), Owner: "spec: {image: 'db:1'}", Declares: true}, scenario.Container(image("other.example.com/db:2")))
	s.Dev().PatchContainer(image("other.example.com/db:1")).Finds(finding.EditDenied)
	s.Dev().PatchContainer(image("docker.io/library/db:1")).Silent()
}

func TestTheOperatorsOwnRegistryCounts(t *testing.T) {
	s := edited(t, scenario.Given{Set: scenario.Container(image("mirror.example.com/db:1")), Owner: "spec: {image: 'db:1'}", Declares: true}, scenario.Container(image("db:2")))
	s.Dev().PatchContainer(image("db:1")).Finds(finding.EditDenied)
	s.Dev().PatchContainer(image("mirror.example.com/db:1")).Silent()
}

func TestACountOfSetsIsNoSetsCount(t *testing.T) {
	given := scenario.Given{
		Owner: "spec: {replicas: 3}", Set: "{metadata: {name: db-1}, spec: {replicas: 1}}",
		Siblings: []string{"metadata: {name: db-2}", "metadata: {name: db-3}"},
	}
	s := edited(t, given, "spec: {replicas: 2}")
	s.Dev().Scale(3).Finds(finding.EditDenied).Omits("kubectl patch")
	require.NotContains(t, next(s), `"replicas":3`)
}

func TestAnInitContainerDoesNotGetTheMainImage(t *testing.T) {
	const initContainer = "{initContainers: [{name: cp-search-xml, image: '%s'}]}"
	given := scenario.Given{
		Set:   scenario.Pod(fmt.Sprintf(initContainer, "busybox:1")),
		Owner: "spec: {searchImage: {repository: example/db, tag: '1'}, busyBoxImage: {repository: busybox, tag: '1'}}",
	}
	s := edited(t, given, scenario.Pod(fmt.Sprintf(initContainer, "busybox:2")))
	s.Dev().PatchPod(fmt.Sprintf(initContainer, "example/db:1")).Finds(finding.EditDenied)
	require.NotContains(t, next(s), "searchImage")
	require.Contains(t, next(s), `"image":"busybox:1"`)
}

func TestAGuessPrintsNoCommand(t *testing.T) {
	s := edited(t, scenario.Given{Owner: "spec: {size: 20}"}, "spec: {replicas: 1}")
	require.NotContains(t, next(s), "kubectl patch")
}

func TestTheWayBackIsNoWithdrawnVersion(t *testing.T) {
	s := scenario.New(t, scenario.Given{})
	s.Operator().PatchContainer(image("example/db:2")).Silent()
	s.Operator().PatchContainer(image("example/db:1")).Silent()
	s.Unguarded(func() { s.Dev().PatchContainer(image("example/db:debug")) })
	require.Contains(t, next(s), `"image":"example/db:1"`)
	s.Dev().PatchContainer(image("example/db:2")).Finds(finding.EditDenied)
}

func TestAnEditThatTheOwnerNowAsksForIsNotBlamed(t *testing.T) {
	for owner, edit := range map[string]string{
		"spec: {image: 'example/db:1.2.4'}":          scenario.Container(image("example/db:1.2.4")),
		"spec: {version: 1.2.4}":                     scenario.Container(image("example/db:1.2.4")),
		"spec: {env: [{name: ROLE, value: leader}]}": scenario.Container("env: [{name: ROLE, value: leader}]"),
		"spec: {resources: {limits: {cpu: 4}}}":      scenario.Container("resources: {limits: {cpu: 4}}"),
		"spec: {nodeSelector: {disk: fast}}":         scenario.Pod("{nodeSelector: {disk: fast}}"),
	} {
		t.Run(owner, func(t *testing.T) {
			s := edited(t, scenario.Given{Set: scenario.Container(image("example/db:1.2.3")), Owner: owner}, edit)
			s.Cluster.OwnerAge = 0
			s.Shows()
		})
	}
}

func TestNoSecretOfTheOwnerIsShown(t *testing.T) {
	for _, spec := range []string{
		"{repository: 'https://user:hunter2@git.example.com/x'}",
		"{image: 'https://user:hunter2@git.example.com/x'}",
		"{image: {repository: example/db, tag: 'a hunter2'}}",
		"{limits: {token: hunter2, hunter2: 1, cpu: hunter2}}",
		"{env: [{name: ROLE, value: hunter2}, {name: 'password: hunter2'}], nodeSelector: {a: hunter2}}",
		"{pools: [{name: 'https://hunter2', replicas: 3}]}",
	} {
		t.Run(spec, func(t *testing.T) {
			s := edited(t, scenario.Given{Owner: "spec: " + spec}, scenario.Container(image("example/db:2")+", resources: {limits: {cpu: 4}}"))
			s.Dev().Patch("{spec: {replicas: 9, template: {spec: {containers: [{name: db, image: other}]}}}}").Finds(finding.EditDenied).Omits("hunter2")
			explained, err := json.Marshal(s.Explain())
			require.NoError(t, err)
			require.NotContains(t, string(explained), "hunter2")
		})
	}
}

func TestAWordOfTheSetDoesNotMakeAFieldASidecars(t *testing.T) {
	s := scenario.New(t, scenario.Given{
		Set:   scenario.Pod("{initContainers: [{name: cp-store-xml, image: 'busybox:1', resources: {limits: {cpu: 50m}}}]}"),
		Owner: "spec: {storeOptions: {resources: {limits: {cpu: 1}}}}",
	})
	require.True(t, s.Explain().IsClean(), next(s))
}
