package chain

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

func TestWhoseRevisionsAreSearchedForALoop(t *testing.T) {
	now := time.Now()
	podOfAge := func(age time.Duration) []workload.Pod { return []workload.Pod{{Created: now.Add(-age)}} }
	for name, row := range map[string]struct {
		generation int64
		state      workload.State
		pods       []workload.Pod
		mayLoop    bool
	}{
		"between two restarts":   {4, workload.Complete, podOfAge(time.Minute), true},
		"held, with an old pod":  {4, workload.Held, podOfAge(2 * time.Hour), true},
		"the pods were not read": {4, workload.Complete, nil, true},
		"at rest for two hours":  {4, workload.Complete, podOfAge(2 * time.Hour), false},
		"seldom changed":         {3, workload.Progressing, podOfAge(time.Minute), false},
	} {
		rollout := workload.Rollout{State: row.state, Status: workload.Status{Generation: row.generation}}
		w := Workload{Workload: &workload.Workload{Rollout: rollout}, Evidence: workload.Evidence{Pods: row.pods}}
		require.Equal(t, row.mayLoop, w.mayLoop(now), name)
	}
}

func TestWhichChangesOfTheOwnerAccountForRevisions(t *testing.T) {
	now := time.Now()
	revisions := func(numbers ...int) (all []workload.Revision) {
		for _, number := range numbers {
			stored, err := object.Parse(fmt.Appendf(nil, `{"metadata": {"creationTimestamp": %q}, "revision": %d,
				"data": {"spec": {"template": {"spec": {"hostname": "h%[2]d"}}}}}`, now.Format(time.RFC3339), number))
			require.NoError(t, err)
			all = append(all, workload.ControllerRevision.Read(stored))
		}
		return all
	}
	justNow := now.Add(-time.Minute)
	for name, row := range map[string]struct {
		of        owner.Owner
		revisions []workload.Revision
		isLoop    bool
	}{
		"its creation is no change":         {owner.Owner{Generation: 1, Changed: justNow}, revisions(1, 2, 3, 4), true},
		"a change may roll out in steps":    {owner.Owner{Generation: 2, Changed: justNow}, revisions(1, 2, 3, 4), false},
		"each change may be a revert":       {owner.Owner{Generation: 25}, revisions(24, 25), false},
		"the operator's own writes are not": {owner.Owner{Generation: 25, OperatorMovesGeneration: true}, revisions(24, 25), true},
	} {
		loop := RestartLoopOf(&workload.Workload{HistoryLimit: 10}, row.of, row.revisions, now)
		require.Equal(t, row.isLoop, loop != nil, name)
	}
}
