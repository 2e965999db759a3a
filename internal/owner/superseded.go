package owner

import (
	"maps"
	"strings"
	"time"
)

// markSuperseded is for operators such as EMQX's, which make a new workload for each template and drain the old one.
// The old workload rightly differs from the owner. It is known by a newer one that has the same labels but for
// a template hash, or by having no pods while a newer one in the same role has some.
func markSuperseded(matchers []*matcher) {
	type identity struct{ role, labels string }
	identities := make([]identity, len(matchers))
	newest, newestWithPods := map[identity]time.Time{}, map[string]time.Time{}
	for i, m := range matchers {
		w, id := m.Workload, identity{m.role(), m.labelsWithoutHash()}
		identities[i] = id
		if id.labels != "" && w.Created.After(newest[id]) {
			newest[id] = w.Created
		}
		if w.Plan.Replicas > 0 && !w.Created.Before(newestWithPods[id.role]) {
			newestWithPods[id.role] = w.Created
		}
	}
	for i, m := range matchers {
		w, id := m.Workload, identities[i]
		successor, hasSuccessor := newestWithPods[id.role]
		isEmptiedByOperator := w.Kind.Scales && w.Plan.Replicas == 0 && w.EditOf(replicas) == nil
		isDrained := isEmptiedByOperator && hasSuccessor && !successor.Before(w.Created)
		m.IsSuperseded = w.Created.Before(newest[id]) || isDrained || w.IsRetired
	}
}

// role is the same for a workload and any that could take its place: the kind, the count's field, the containers.
func (m *matcher) role() string {
	var count Path
	if match := m.matchOf(replicas); match != nil {
		count = match.location.Path
	}
	return m.Workload.Kind.Name + " " + count.String() + " " + strings.Join(m.containerNames(), " ")
}

// labelsWithoutHash is "" for a workload that has no label such as pod-template-hash.
func (m *matcher) labelsWithoutHash() string {
	all := m.Workload.Labels()
	rest := maps.Clone(all)
	maps.DeleteFunc(rest, func(key, _ string) bool { return strings.HasSuffix(key, "template-hash") })
	if len(rest) == len(all) {
		return ""
	}
	return "hashed " + rest.String()
}
