package workload

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/stsguard/stsguard/internal/kube/object"
)

// setOf builds a set from a picture of its pods, such as "a a B? -". A letter is
// the pod's revision: a rolled out last, and the template is given. A capital
// is unready, with ? for an image that cannot be pulled. ~ is terminating, - absent.
func setOf(plan Plan, template, picture string) situation {
	plan.Name, plan.Strategy = "db", cmp.Or(plan.Strategy, appsv1.RollingUpdateStatefulSetStrategyType)
	rollout := Rollout{Plan: plan, Status: Status{CurrentRevision: "a", UpdateRevision: template}}
	s := situation{Workload: &Workload{Kind: StatefulSet, Ref: object.Ref{Namespace: "shop", Name: "db"}, Rollout: rollout}, Evidence: Evidence{HasAllPods: true}}
	for position, drawn := range strings.Fields(picture) {
		if drawn == "-" {
			continue
		}
		pod := Pod{Name: fmt.Sprint("db-", position), Revision: strings.ToLower(drawn[:1]), Terminating: strings.Contains(drawn, "~")}
		pod.Ready = pod.Revision == drawn[:1]
		switch {
		case pod.Ready:
			s.Status.Ready++
		case strings.Contains(drawn, "?"):
			pod.Trouble = ImagePull
		default:
			pod.Trouble = PodNotReady
		}
		if pod.Revision == template && !pod.Terminating {
			s.Status.Updated++
		}
		if pod.Revision == "a" && !pod.Terminating {
			s.Status.Current++
		}
		s.Pods = append(s.Pods, pod)
	}
	s.Status.Pods, s.Status.Available = len(s.Pods), s.Status.Ready
	return s
}

func describe(a Assessment, withPods bool) string {
	parts := []string{string(a.State)}
	for _, blocker := range a.Blockers {
		parts = append(parts, string(blocker.Reason))
		if withPods {
			parts = append(parts, blocker.Pods...)
		}
	}
	return strings.Join(parts, " ")
}

func TestWhereARolloutStands(t *testing.T) {
	ordered, parallel := Plan{Replicas: 3, Ordered: true}, Plan{Replicas: 3}
	partition := func(at int) Plan { return Plan{Replicas: 3, Ordered: true, Partition: at} }
	onDelete := Plan{Replicas: 3, Strategy: appsv1.OnDeleteStatefulSetStrategyType}
	for name, row := range map[string]struct {
		plan             Plan
		template, pods   string
		byPods, byStatus string
	}{
		"done":                  {ordered, "b", "b b b", "Complete", "Complete"},
		"idle under partition":  {partition(3), "a", "a a a", "Complete", "Complete"},
		"no replicas":           {Plan{}, "b", "", "Complete", "Complete"},
		"under way":             {ordered, "b", "a a b", "Progressing UnderWay db-0 db-1", "Progressing UnderWay"},
		"held":                  {partition(3), "b", "a a a", "Held PartitionHolds db-0 db-1 db-2", "Held PartitionHolds"},
		"a canary":              {partition(2), "b", "a a b", "PartlyHeld PartitionHolds db-0 db-1", "PartlyHeld PartitionHolds"},
		"a canary to come":      {partition(1), "b", "a a b", "Progressing PartitionHolds db-0 UnderWay db-1", "Progressing PartitionHolds UnderWay"},
		"a canary withdrawn":    {partition(3), "a", "a a b", "Held PartitionHolds db-2", "Held PartitionHolds"},
		"a part of it":          {partition(2), "a", "a b a", "PartlyHeld PartitionHolds db-1", "PartlyHeld PartitionHolds"},
		"a bad canary reverted": {partition(2), "a", "a a B", "Progressing StuckPod db-2", "Progressing StuckPod"},
		"and held":              {partition(3), "a", "a a B", "Held StuckPod db-2 PartitionHolds db-2", "Held PodNotReady PartitionHolds"},
		"a held pod is ill":     {partition(3), "b", "A a a", "Held PodNotReady db-0 PartitionHolds db-0 db-1 db-2", "Held PodNotReady PartitionHolds"},
		"OnDelete and back":     {onDelete, "a", "b b b", "OnDelete OnDelete db-0 db-1 db-2", "OnDelete OnDelete"},
		"reverted":              {ordered, "a", "a a B?", "Progressing StuckPod db-2", "Progressing StuckPod"},
		"fixed forward":         {ordered, "c", "a a B?", "Progressing StuckPod db-2", "Progressing StuckPod"},
		"Parallel replaces it":  {parallel, "a", "a a B?", "Progressing UnderWay db-2", "Progressing UnderWay"},
		"a bad image":           {ordered, "b", "a a B?", "Progressing ImagePull db-2", "Progressing PodNotReady"},
		"the first pod is ill":  {ordered, "a", "A - -", "Progressing PodNotReady db-0", "Progressing PodNotReady"},
		"no successor":          {ordered, "b", "a a -", "Progressing PodNotCreated db-2", "Progressing PodNotCreated"},
		"a pod on its way out":  {ordered, "b", "b~ b b", "Progressing PodTerminating db-0", "Progressing UnderWay"},
		"a scale-down waits":    {Plan{Replicas: 2, Ordered: true}, "a", "A a a", "Progressing PodNotReady db-0 ScaleDownWaits db-2", "Progressing PodNotReady ScaleDownWaits"},
		"maxUnavailable": {Plan{Replicas: 3, MaxUnavailable: 1}, "b", "A a a",
			"Progressing StuckPod db-0 MaxUnavailable db-0", "Progressing StuckPod MaxUnavailable"},
	} {
		t.Run(name, func(t *testing.T) {
			set := setOf(row.plan, row.template, row.pods)
			require.Equal(t, row.byPods, describe(assess(set), true))
			set.Pods, set.HasAllPods = nil, false
			require.Equal(t, row.byStatus, describe(assess(set), true))
			require.Equal(t, assess(set).State, stateOf(set.Plan, set.Status, infer(set.Plan, set.Status)))
		})
	}
}

func TestAStatusThatLooksDoneIsNotEnough(t *testing.T) {
	for expected, change := range map[string]func(*situation){
		"Unknown GenerationNotObserved": func(s *situation) { s.Status.Generation++ },
		"Unknown Terminating":           func(s *situation) { s.Status.Terminating = true },
		"Unknown":                       func(s *situation) { s.Status = Status{} },
		"Progressing PodNotAvailable":   func(s *situation) { s.Status.Available-- },
		"Progressing PodNotCreated":     func(s *situation) { s.Plan.Start = 1 },
	} {
		set := setOf(Plan{Replicas: 2}, "a", "a a")
		change(&set)
		require.Equal(t, expected, describe(assess(set), false))
	}
}

func TestDeletingAPodIsAdvisedOnlyWhereItHelps(t *testing.T) {
	ordered := Plan{Replicas: 3, Ordered: true}
	set := setOf(ordered, "a", "a a B?")
	require.Equal(t, []string{"kubectl delete pod db-2 -n shop"}, assess(set).Blockers[0].Next.Commands)
	require.NotContains(t, assess(set).Blockers[0].Next.Text, "Take care")
	set.OwnerKind = "DB"
	require.Contains(t, assess(set).Blockers[0].Next.Text, "Take care: the operator of the DB")

	require.Empty(t, assess(setOf(ordered, "b", "A a B?")).Blockers[0].Next.Commands, "the new template fails too")
	for _, blocker := range assess(setOf(Plan{Replicas: 2, Strategy: appsv1.OnDeleteStatefulSetStrategyType}, "b", "a B")).Blockers {
		require.NotContains(t, fmt.Sprint(blocker.Next.Commands), "delete", "it would take down the last ready pod")
	}
}

func TestOnlyAHealthyForwardCanaryIsOne(t *testing.T) {
	for _, row := range []struct {
		partition      int
		template, pods string
		canary         bool
	}{{2, "b", "a a b", true}, {3, "b", "a a a", false}, {2, "b", "a a B", false}, {1, "b", "a a b", false}, {2, "a", "a b a", false}} {
		set := setOf(Plan{Replicas: 3, Partition: row.partition}, row.template, row.pods)
		require.Equal(t, row.canary, assess(set).IsCanary, row)
	}
}

func TestNoPodIsShownAsNewWithoutEvidence(t *testing.T) {
	strip := func(set situation) (revisions string) {
		for _, slot := range set.Strip(set.Evidence) {
			revisions += string(slot.Revision[0])
		}
		return revisions
	}
	for _, row := range []struct {
		partition                        int
		template, pods, byPods, byStatus string
	}{
		{0, "b", "b b b", "nnn", "nnn"}, {3, "b", "a a a", "ooo", "ooo"}, {2, "b", "a a b", "oon", "oon"},
		{0, "b", "b a a", "noo", "uuu"}, {0, "a", "a a B", "nno", "uuu"}, {0, "a", "a - -", "nmm", "uuu"},
	} {
		set := setOf(Plan{Replicas: 3, Partition: row.partition}, row.template, row.pods)
		require.Equal(t, row.byPods, strip(set), row)
		lagging := setOf(Plan{Replicas: 3, Partition: row.partition}, row.template, row.pods)
		lagging.Status.Generation++
		require.NotContains(t, strip(lagging), "n", row)
		set.Pods, set.HasAllPods = nil, false
		require.Equal(t, row.byStatus, strip(set), row)
	}
}

func TestWhyAPodIsNotReady(t *testing.T) {
	const unscheduled = `"conditions":[{"type":"PodScheduled","status":"False","message":%q}]`
	for status, expected := range map[string]Reason{
		`"initContainerStatuses":[{"state":{"waiting":{"reason":"ErrImagePull"}}}]`:                         ImagePull,
		`"containerStatuses":[{"ready":true},{"state":{"waiting":{"reason":"CrashLoopBackOff"}}}]`:          CrashLoop,
		`"containerStatuses":[{"state":{"terminated":{"exitCode":137,"message":"hunter2"}}}]`:               CrashLoop,
		`"containerStatuses":[{"state":{"waiting":{"reason":"CreateContainerError","message":"hunter2"}}}]`: PodNotReady,
		fmt.Sprintf(unscheduled, "0/3 nodes are available: 3 Insufficient cpu."):                            Unschedulable,
		fmt.Sprintf(unscheduled, "pod has unbound immediate PersistentVolumeClaims"):                        UnboundClaim,
		`"phase":"Running","conditions":[{"type":"Ready","status":"True"}]`:                                 "",
	} {
		pod, err := object.Parse([]byte(`{"metadata":{},"status":{` + status + `}}`))
		require.NoError(t, err)
		require.Equal(t, expected, ReadPod(pod).Trouble, status)
		require.NotContains(t, ReadPod(pod).Cause, "hunter2")
	}
}

func TestAStrategyThatIsNotKnownGetsNoClaim(t *testing.T) {
	assessment := assess(setOf(Plan{Replicas: 2, Ordered: true, Strategy: "Recreate"}, "b", "A a"))
	require.Equal(t, "Progressing UnderWay", describe(assessment, false))
	require.Contains(t, assessment.Blockers[0].Message, "does not know how the strategy Recreate")
}

func TestUnderABareStrategyThePartitionComesBeforeTheDelete(t *testing.T) {
	set := setOf(Plan{Replicas: 1, Ordered: true, Bare: true}, "b", "A")
	commands := assess(set).Blockers[0].Next.Commands
	require.Len(t, commands, 2)
	require.Contains(t, commands[0], `"partition":0`)

	set.OwnerKind = "DB"
	require.Empty(t, assess(set).Blockers[0].Next.Commands, "the guard would deny that patch")
}

func assess(s situation) Assessment { return s.Assess(s.Evidence) }
