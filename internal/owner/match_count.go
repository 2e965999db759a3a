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
	// While other workloads of this kind are unread, even replicas may count workloads and not pods.
	mayCountWorkloads := slices.Contains(m.Tree.Unread, m.Workload.Kind)
	counts := prefer(m.unprofiled(countField), func(c candidate) bool { return !c.mayCountItsWorkloads() })
	isMetDirectly := slices.ContainsFunc(counts, func(c candidate) bool {
		return !c.in.isBehindUnknownKey && c.value == m.Workload.Value(replicas)
	})
	var matches []*fieldMatch
	for _, c := range prefer(closest(counts), candidate.isReplicas) {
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

// mayCountItsWorkloads is true of shardCount, whose own key names both db-shard-0 and db-shard-1.
func (c candidate) mayCountItsWorkloads() bool {
	return c.in.at == c.Field && len(c.in.scopes) > 1 && !c.isReplicas()
}
