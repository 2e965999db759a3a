package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/test/harness"
)

// make test-helm3 runs this with Helm 3 as well.
func TestTheIncidentFromStartToEnd(t *testing.T) {
	const upgrade = "helm upgrade --install db deploy/examples/chart --set keepsPartition=true "
	s := inParallel(t, "")
	s.admin(upgrade).succeeds().omits("partition")
	s.settle(3)
	s.admin(upgrade).succeeds().omits("partition")

	warned := s.admin(upgrade+"--set image=example/db:2").succeeds().says("Happy Helming", "only if the operator lowers partition 3").Output()
	s.settle(0)
	check := regexp.MustCompile(`stsguard wait [^"\n]*`).FindString(warned)
	s.admin(check + " --timeout=0s").exits(1).says("PartitionHolds")
	s.admin("helm get manifest db | stsguard wait -n $NS -f - --timeout=0s").exits(1).says("PartitionHolds")
	s.admin("stsguard explain db -n $NS").says("reaches 0 of 3 pods", "The partition is the operator's to move")
	s.admin(upgrade + "--set image=example/db:3").succeeds().says("only if the operator lowers partition 3").omits("wait behind")
	s.settle(0)
	s.admin(`kubectl patch db db --type=merge -p '{"spec":{"resources":{"limits":{"cpu":"2"}}}}'`).succeeds().says("will wait behind an earlier one", "0 of 3 pods", "partition 3")
	require.Len(t, s.podsWithImage("example/db:1"), 3)

	require.Equal(t, "DB", s.awaitEvent("OwnerRolloutHeld").InvolvedObject.Kind)
	require.Contains(t, s.logged(), `"reason":"OwnerPartitionFull"`)
}

func TestTheIncidentsPatchCostsWhatTheDenialSays(t *testing.T) {
	const upgrade = "helm upgrade --install db deploy/examples/chart --set keepsPartition=true "
	s := inParallel(t, "")
	s.admin(upgrade).succeeds()
	s.settle(3)
	denial := s.dev(setImage).isDenied("Helm release "+s.name+"/db", "change it there").Output()
	require.Equal(t, s.ForceConflicts() != "", strings.Contains(denial, "helm upgrade --force-conflicts"), denial)
	s.admin(harness.CommandIn(denial, "kubectl patch")).succeeds()
	if s.ForceConflicts() != "" {
		s.admin(upgrade).exits(1).says("conflict")
		s.admin(upgrade + "--force-conflicts").succeeds()
	}
	s.admin(upgrade + "--set image=example/db:3 && helm rollback db").succeeds()
}

func TestOnlyAChangeToTheSpecDrawsAWarningOnTheOwner(t *testing.T) {
	const retune = `kubectl patch depot db --type=merge -p '{"spec":{"tuning":"%s"}}'`
	s := inParallel(t, "").withSet(derivedKind, replicas(1), partition(1)).patchOwner(derivedKind, asksAsBuilt)
	s.admin(fmt.Sprintf(retune, "a")).warns("only if the operator lowers partition 1")
	s.admin("kubectl annotate depot db a=b && " + reports(`{"phase":"Running"}`)).isSilent()
	s.admin(`kubectl patch depot db --type=merge -p '{"spec":{"replicas":2}}'`).isSilent()
	s.admin(fmt.Sprintf(retune, "b") + " --field-manager=db-operator").isSilent()

	shared.space(t, "", config.Off).withSet(derivedKind, replicas(1), partition(1)).admin(fmt.Sprintf(retune, "a")).isSilent()

	labelled := shared.space(t, "", "").withSet("", replicas(1), partition(1), labelled("application", "spilo"), labelled("cluster-name", "db"))
	_, err := labelled.CreateOwner(harness.KindOf(zalandoKind), labelled.name, "db", map[string]any{})
	require.NoError(t, err)
	labelled.admin(`kubectl patch postgresql db --type=merge -p '{"spec":{"tuning":"a"}}'`).warns("partition 1")
}
