package admission_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/test/scenario"
)

func touchStatus(s *scenario.Scenario) {
	s.Status(func(status *appsv1.StatefulSetStatus) { status.CollisionCount = new(int32(1)) })
}

func TestAStaleWriteIsExplained(t *testing.T) {
	for name, row := range map[string]struct {
		between func(*scenario.Scenario)
		reason  finding.Reason
		says    string
	}{
		"status moved": {touchStatus, finding.ConflictStatusOnly, "only status changed"},
		"another writer": {func(s *scenario.Scenario) { s.Dev().Patch("metadata: {labels: {app: x}}") },
			finding.ConflictOtherWriter, "kubectl-edit changed .metadata.labels.app since"},
		"a scale":       {func(s *scenario.Scenario) { s.Dev().Scale(1) }, finding.ConflictOtherWriter, "changed .spec.replicas since"},
		"its own write": {func(s *scenario.Scenario) { s.Operator().Patch("spec: {minReadySeconds: 4}") }, finding.ConflictOwnWrite, "your own earlier write"},
	} {
		// A write that another replica admitted shows in managedFields alone.
		for _, seen := range []bool{true, false} {
			t.Run(fmt.Sprint(name, ", seen: ", seen), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					s := scenario.New(t, scenario.Given{Mode: config.Warn})
					stale := s.Stored()
					time.Sleep(2 * time.Second) // managedFields count in seconds
					row.between(s)
					if !seen {
						s.Restart()
					}
					if row.reason == finding.ConflictOwnWrite {
						stale.Spec.MinReadySeconds = 5 // without a change of its own, the copy shows no manager
					}
					s.Operator().Update(stale).Finds(row.reason).Says(row.says)
				})
			})
		}
	}
}

func TestWeakEvidenceAccusesNobody(t *testing.T) {
	s := scenario.New(t, scenario.Given{Set: "metadata: {labels: {team: a}}", Mode: config.Warn})
	stale := s.Stored()
	s.Dev().Patch("metadata: {labels: {team: null}}")
	s.Restart()
	s.Operator().Update(stale).Finds(finding.ConflictUnsettled)
}

func TestTwoPodsOfOneAccountAreNamed(t *testing.T) {
	s := scenario.New(t, scenario.Given{})
	stale, first, second := s.Stored(), s.Operator(), s.Operator()
	first.Pod, second.Pod = "op-1", "op-2"
	first.SetImage().Silent()
	second.Update(stale).Finds(finding.ConflictOtherPod).Says("pods op-1 and op-2")
}

func TestInModeOffAConflictIsNotExplained(t *testing.T) {
	s := scenario.New(t, scenario.Given{Mode: config.Off})
	stale := s.Stored()
	touchStatus(s)
	s.Operator().Update(stale).Silent()
}

func TestTakingAFieldBackAgainAndAgainIsATugOfWar(t *testing.T) {
	s := scenario.New(t, scenario.Given{Config: "conflicts: {tugOfWarThreshold: 2}"})
	autoscaler := s.Account("keda:keda-operator", 0).Named("keda")
	autoscaler.Scale(5)
	s.Operator().Patch("spec: {replicas: 3}").Silent()
	autoscaler.Scale(5)
	s.Operator().Patch("spec: {replicas: 3}").Finds(finding.TugOfWar).Says("operators:db-operator and keda:keda-operator (manager keda)")
}

func TestStatusOnlyConflictsAreALoopOnlyWhileTheWriteDoesNotLand(t *testing.T) {
	for name, row := range map[string]struct{ changes, lands, loops bool }{
		"the writer succeeds in between": {true, true, false},
		"the write would change nothing": {false, false, false},
		"the write never lands":          {true, false, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := scenario.New(t, scenario.Given{Config: "conflicts: {loopThreshold: 3}"})
			var last scenario.Result
			for round := range int32(4) {
				stale := s.Stored()
				s.Status(func(status *appsv1.StatefulSetStatus) { status.CollisionCount = &round })
				if row.changes {
					stale.Spec.MinReadySeconds = round + 1
				}
				last = s.Operator().Update(stale)
				if row.lands {
					s.Operator().Patch(fmt.Sprintf("spec: {minReadySeconds: %d}", round+1)).Silent()
				}
				time.Sleep(2 * time.Second)
			}
			require.Equal(t, finding.ConflictStatusOnly, last.Findings[0].Reason, name)
			require.Equal(t, row.loops, len(last.Findings) > 1, name)
		})
	}
}
