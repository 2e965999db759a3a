package owner

import (
	"slices"

	"github.com/stsguard/stsguard/internal/workload"
)

var replicas = workload.Setting{Type: workload.Replicas}

// deriveCount goes by the key before the value: while replicas: 4 is pending, size: 3 agrees by chance.
func (m *matcher) deriveCount() {
	if !m.Workload.Kind.Scales || m.matchOf(replicas) != nil || m.Component.Scaling != "" {
		return
	}
	all := m.unprofiled(countField)
	best := lowest(all, candidate.workloadsNamed)
	best = prefer(best, candidate.namesItsPods)
	best = prefer(best, candidate.isReplicas)

	isMetDirectly := slices.ContainsFunc(all, func(c candidate) bool {
		return !c.in.isBehindUnknownKey && c.value == m.Workload.Value(replicas)
	})
	// While other workloads of this kind are unread, even replicas may count workloads and not pods.
	mayCountWorkloads := slices.Contains(m.Tree.Unread, m.Workload.Kind)
	var matches []*fieldMatch
	for _, c := range closest(best) {
		match := derivedMatch(replicas, c.Field, m.valueTie(replicas, c.value, c.Field))
		// Where spec.instances is met, spec.pooler.primary.replicas may be the pooler's.
		mayBeOfOthers := c.in.isBehindUnknownKey && isMetDirectly
		isSureByKey := m.countsPods(c.Field) && !mayCountWorkloads && !mayBeOfOthers
		if !isSureByKey && !m.agrees(match) {
			markGuess(match)
		}
		matches = append(matches, match)
	}
	m.choose(matches)
}

// countsPods reports whether a key can only mean pods. size: 20 may be a number of anything.
// instances and members may count StatefulSets, unless the owner has pods and no workload.
func (m *matcher) countsPods(count *Field) bool {
	isOfBarePods := m.Workload.Kind == workload.PodGroup && !hasWord(count.step.Key, "size", "count")
	return count.isReplicas() || isOfBarePods
}

// namesItsPods is true of postgres.size and postgresReplicas, and false of replicas and shardCount.
func (c candidate) namesItsPods() bool {
	if c.in.branch == nil {
		return false
	}
	return c.in.branch.at != c.Field || c.isReplicas()
}

// workloadsNamed is how many workloads the part of a count names. The word shard in shardCount says
// what is counted and not whose pods, so that count is no closer to db-shard-0 than the replicas beside it.
func (c candidate) workloadsNamed() int {
	if c.in.at == c.Field && !c.isReplicas() {
		return len(c.in.parent.scopes)
	}
	return len(c.in.scopes)
}
