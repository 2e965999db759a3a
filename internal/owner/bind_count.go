package owner

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/workload"
)

var replicas = workload.Setting{Type: workload.Replicas}

// deriveCount goes by the key before the value, as counts coincide while a change is pending.
// A size or a count may be one of anything, so it is sure only while it is equal.
func (b *binder) deriveCount() {
	if !b.Workload.Kind.Scales || b.tieOf(replicas) != nil || b.Component.Scaling != "" {
		return
	}
	candidates := filter(b.candidatesFor(Count, ""), func(c candidate) bool { return !b.shared.profiled[c.Field] })
	isMetDirectly := slices.ContainsFunc(candidates, func(c candidate) bool {
		return !c.in.isIndirect && c.value == b.Workload.Value(replicas)
	})
	candidates = lowest(candidates, func(x, y candidate) int { return cmp.Compare(x.countReach(), y.countReach()) })
	candidates = prefer(candidates, candidate.namesItsPods)
	candidates = closest(prefer(candidates, func(c candidate) bool { return isReplicasKey(c.step.Key) }))

	// Without its siblings, even a workload's replicas may be a count of workloads.
	isAlone := slices.Contains(b.Tree.Unread, b.Workload.Kind)
	var ties []*tie
	for _, c := range candidates {
		t := derivedTie(replicas, c.Field, []Tie{b.asking(replicas, c.value, c.Field)})
		// Where spec.instances is met, spec.pooler.primary.replicas may be the pooler's.
		mayBeAnothers := c.in.isIndirect && isMetDirectly
		// Where there is no workload to count, instances and members are pods.
		countsPods := isReplicasKey(c.step.Key) || b.Workload.Kind == workload.PodGroup && !hasWord(c.step.Key, "size", "count")
		if (!countsPods || isAlone || mayBeAnothers) && !b.agrees(t) {
			t.doubt()
		}
		ties = append(ties, t)
	}
	b.choose(ties)
}

// namesItsPods is true of postgres.size and postgresReplicas, and false of replicas and shardCount.
func (c candidate) namesItsPods() bool {
	return c.in.branch != nil && (c.in.branch.at != c.Field || isReplicasKey(c.step.Key))
}

// countReach is how many workloads a count's part names. The word shard in shardCount says what is counted, not whose pods.
func (c candidate) countReach() int {
	if c.in.at == c.Field && !isReplicasKey(c.step.Key) {
		return len(c.in.parent.named)
	}
	return len(c.in.named)
}

// shareCount is for a count that several workloads have as theirs. It is met by their pods in total, or by each.
func shareCount(users []user) {
	total, isEach := 0, true
	for _, u := range users {
		total += u.Workload.Plan.Replicas
		// Where each workload has one pod, a count of 1 may ask for fewer workloads.
		isEach = isEach && !u.tie.differs() && u.Workload.Plan.Replicas != 1
	}
	for _, u := range users {
		binding := &u.tie.bindings[0]
		binding.CountsWorkloads = true
		binding.Differs = !isEach && binding.Asked != strconv.Itoa(total)
		if len(users) > 1 {
			binding.SharedBy, binding.Total = len(users), total
		}
		if u.Component.Scaling != config.SetPerReplica {
			binding.Guess = binding.Asked == "1" || binding.Differs && !isReplicasKey(u.tie.field.step.Key)
		}
	}
}

// markSuperseded is for operators that make a new workload for each template, and drain the old one.
func markSuperseded(binders []*binder) {
	if len(binders) < 2 {
		return
	}
	type group struct{ role, stem string }
	newestOfStem, newestWithPods := map[group]time.Time{}, map[string]time.Time{}
	groups := make([]group, len(binders))
	for i, b := range binders {
		w := b.Workload
		groups[i] = group{b.role(), b.stem}
		if groups[i].stem != "" && w.Created.After(newestOfStem[groups[i]]) {
			newestOfStem[groups[i]] = w.Created
		}
		if w.Plan.Replicas > 0 && !w.Created.Before(newestWithPods[groups[i].role]) {
			newestWithPods[groups[i].role] = w.Created
		}
	}
	for i, b := range binders {
		w := b.Workload
		successor, hasSuccessor := newestWithPods[groups[i].role]
		isReplaced := groups[i].stem != "" && w.Created.Before(newestOfStem[groups[i]])
		isDrained := w.Kind.Scales && w.Plan.Replicas == 0 && hasSuccessor && !successor.Before(w.Created) && w.EditOf(replicas) == nil
		b.IsSuperseded = isReplaced || isDrained || w.IsRetired
	}
}

// role is the same for a workload and any that could take its place.
func (b *binder) role() string {
	var count Path
	if t := b.tieOf(replicas); t != nil {
		count = t.location.Path
	}
	return b.Workload.Kind.Name + " " + count.String() + " " + strings.Join(b.containerNames(), " ")
}

// stemOf returns a workload's labels without the hash of its template, or "" if it has no such label.
func stemOf(has labels.Set) string {
	stem := maps.Clone(has)
	maps.DeleteFunc(stem, func(key, _ string) bool { return strings.HasSuffix(key, "template-hash") })
	if len(stem) == len(has) {
		return ""
	}
	return "hashed " + stem.String()
}
