package chain

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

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
