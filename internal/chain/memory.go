package chain

import (
	"maps"
	"sync"
	"time"

	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
)

// Memory is what earlier assessments have shown of each owner, for a caller that assesses again and again.
// It is safe to share. A nil Memory remembers nothing.
type Memory struct {
	// Started returns when wait began, by the API server's clock. It is nil for any other caller.
	Started func() time.Time

	mu     sync.Mutex
	owners map[string]*ownerMemory
}

type ownerMemory struct {
	// generation and change are as they were at assessedAt, the time of the latest assessment.
	generation int64
	change     datedChange
	assessedAt time.Time
	// wasAtWork is true once the status has complained after a workload was written for this change.
	wasAtWork bool
	// lastUnfinished is when a child was last seen not done. It dates a rollout's end where the pods may not be read.
	lastUnfinished time.Time
	// workloads has the key of every child that the owner ever had.
	workloads map[string]bool
	// hasLostAWorkload is true while one of those is gone. The operator may be about to make it anew.
	hasLostAWorkload bool
}

// update changes what is remembered of an owner, and returns a copy of that.
func (m *Memory) update(of object.Ref, change func(*ownerMemory)) ownerMemory {
	if m == nil {
		return ownerMemory{}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.owners == nil {
		m.owners = map[string]*ownerMemory{}
	}
	known := m.owners[of.Key()]
	if known == nil {
		known = &ownerMemory{workloads: map[string]bool{}}
		m.owners[of.Key()] = known
	}
	change(known)
	copied := *known
	copied.workloads = maps.Clone(known.workloads)
	return copied
}

func (m *Memory) hadWorkloads(of object.Ref) bool {
	return len(m.update(of, func(*ownerMemory) {}).workloads) > 0
}

func (m *Memory) started() time.Time {
	if m == nil || m.Started == nil {
		return time.Time{}
	}
	return m.Started().Truncate(time.Second)
}

// correct mends the time from managedFields. At the same generation as before, the time stays, though a new label has
// moved it. At a new generation the change is no older than the last assessment, though a removal has moved no time.
func (m *Memory) correct(of owner.Owner, change datedChange, now time.Time) datedChange {
	m.update(of.Ref, func(known *ownerMemory) {
		switch {
		case change.isTimeSure:
		case known.generation == of.Generation:
			change = known.change
		case !of.OperatorMovesGeneration:
			change.at = latest(change.at, known.assessedAt.Truncate(time.Second))
		}
		if !change.at.Equal(known.change.at) {
			known.wasAtWork = false
		}
		known.generation, known.change, known.assessedAt = of.Generation, change, now
	})
	return change
}

// remember notes what this assessment shows, and returns all that is remembered of the owner.
func (f *ownerFacts) remember() ownerMemory {
	return f.options.Memory.update(f.owner.Ref, func(known *ownerMemory) {
		for _, child := range f.node.Children {
			known.workloads[child.Ref.Key()] = true
			if !child.Done {
				known.lastUnfinished = f.now
			}
		}
		isShort := len(known.workloads) > len(f.node.Children)
		if isShort && !known.hasLostAWorkload {
			known.lastUnfinished = f.now
		}
		known.hasLostAWorkload = isShort
		if len(f.complaints()) > 0 && f.countWritten(f.lastChange.at) > 0 {
			known.wasAtWork = true
		}
	})
}
