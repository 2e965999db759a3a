package workload_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/workload"
	"github.com/stsguard/stsguard/test/scenario"
)

func partition(at int) string {
	return fmt.Sprintf("spec: {updateStrategy: {rollingUpdate: {partition: %d}}}", at)
}

const (
	onDelete = "spec: {updateStrategy: {type: OnDelete, rollingUpdate: null}}"
	restart  = "spec: {template: {metadata: {annotations: {kubectl.kubernetes.io/restartedAt: now}}}}"
)

func TestWhoIsToldThatAChangeWillNotRoll(t *testing.T) {
	type reasons = []finding.Reason
	for name, row := range map[string]struct {
		set              string
		operator, others reasons
		says             string
		state            workload.State
	}{
		"it rolls":    {"", nil, nil, "", workload.Complete},
		"fully held":  {partition(3), reasons{finding.RolloutHeld}, reasons{finding.RolloutHeld}, "reaches 0 of 3 pods: partition 3 holds db-0..db-2\n", workload.Held},
		"partly held": {partition(2), nil, reasons{finding.RolloutPartial}, "reaches 1 of 3 pods: partition 2 holds db-0..db-1\n", workload.PartlyHeld},
		"from the first ordinal": {"spec: {ordinals: {start: 5}, updateStrategy: {rollingUpdate: {partition: 1}}}", nil,
			reasons{finding.RolloutPartial}, "reaches 2 of 3 pods: partition 1 holds db-5\n", workload.PartlyHeld},
		"OnDelete":    {onDelete, nil, reasons{finding.RolloutOnDelete}, "pods change only when deleted", workload.OnDelete},
		"no replicas": {"spec: {replicas: 0, updateStrategy: {rollingUpdate: {partition: 3}}}", nil, nil, "", workload.Complete},
	} {
		t.Run(name, func(t *testing.T) {
			s := scenario.New(t, scenario.Given{Set: row.set})
			for _, found := range s.Operator().SetImage().Finds(row.operator...).Findings {
				require.True(t, found.NoEvent)
			}
			s.Dev().Patch(restart).Finds(row.others...).Says(row.says)
			require.Equal(t, row.state, s.Explain().Rollout.State)
		})
	}
}

func TestOnlyASetWithNoOperatorIsToldToLowerThePartition(t *testing.T) {
	s := scenario.New(t, scenario.Given{Kind: scenario.NoOwner, Set: partition(3)})
	s.Dev().SetImage().Finds(finding.RolloutHeld).Says("lower the partition")
	require.Contains(t, s.Explain().Next[0].Commands[0], `"partition":0`)

	owned := scenario.New(t, scenario.Given{Set: partition(3)})
	owned.Dev().Patch(restart).Finds(finding.RolloutHeld).Omits("lower")
	require.Contains(t, owned.Explain().Next[0].Text, "What waits is a kubectl rollout restart, not a change of the operator's")
	require.Equal(t, []string{"kubectl-edit"}, owned.Explain().Rollout.Changes[0].Managers)
	owned.Operator().SetImage()
	require.Contains(t, owned.Explain().Next[0].Text, "the operator's to move")
}

func TestAnOrderedRolloutMayWaitOnUnreadyPods(t *testing.T) {
	s := scenario.New(t, scenario.Given{Set: "spec: {podManagementPolicy: OrderedReady}"})
	s.Status(func(status *appsv1.StatefulSetStatus) { status.ReadyReplicas = 2 })
	s.Dev().Patch(restart).Finds(finding.RolloutMayWait).Says("2 of 3 ready")
}

func TestAnUnknownStrategyGetsNoWarning(t *testing.T) {
	scenario.New(t, scenario.Given{Set: "spec: {updateStrategy: {type: Future, rollingUpdate: {partition: 3}}}"}).Dev().Patch(restart).Silent()
}

func TestUnreadyPodsMayUseUpMaxUnavailable(t *testing.T) {
	s := scenario.New(t, scenario.Given{Set: "spec: {updateStrategy: {rollingUpdate: {maxUnavailable: 67%}}}"})
	s.Status(func(status *appsv1.StatefulSetStatus) { status.ReadyReplicas = 2 })
	s.Dev().Patch(restart).Silent()
	s.Status(func(status *appsv1.StatefulSetStatus) { status.ReadyReplicas = 1 })
	s.Dev().Patch("spec: {template: {metadata: {annotations: null}}}").Finds(finding.RolloutMayWait).Says("use up maxUnavailable (2)")
}

func TestRaisingThePartitionOverPodsThatStillWait(t *testing.T) {
	s := scenario.New(t, scenario.Given{Kind: scenario.NoOwner})
	s.Dev().Patch(partition(2)).Silent()
	s.Dev().SetImage().Finds(finding.RolloutPartial)
	s.Dev().Patch(partition(3)).Silent() // db-2 has the change already

	for at, reason := range map[int]finding.Reason{1: finding.RolloutPartial, 3: finding.RolloutHeld} {
		s = scenario.New(t, scenario.Given{Kind: scenario.NoOwner})
		s.Status(func(status *appsv1.StatefulSetStatus) { status.UpdatedReplicas = 1 })
		s.Dev().Patch(partition(at)).Finds(reason).Says("the pending template change reaches", fmt.Sprint("partition ", at))
	}
}
