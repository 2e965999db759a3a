package owner

import (
	"cmp"
	"slices"

	"github.com/stsguard/stsguard/internal/workload"
)

// candidate is a field that may give one of a workload's settings, as it lies in a part that names the workload.
type candidate struct {
	*Field
	scope
	// isByValue is true of a field that only its value can tie, such as spec.engine.image.
	isByValue bool
}

// collectCandidates takes the fields of the parts that name the workload. It leaves out a branch behind an unknown
// key if another branch names the workload better: beside spec.primary, spec.pooler.primary is not about db-primary.
func (m *matcher) collectCandidates() {
	weights, best := map[*part]int{}, 0
	for _, s := range m.scopes {
		branch := s.in.branch
		if branch == nil || s.container != "" || s.in.isByValue || s.in.at.children == nil {
			continue
		}
		// Of two branches that name the workload equally well, the one behind no unknown key wins.
		weight := 2 * s.weight
		if !branch.isBehindUnknownKey {
			weight++
		}
		weights[branch] = max(weights[branch], weight)
		best = max(best, weight)
	}
	m.partOf = map[*Field]*part{}
	for _, s := range m.scopes {
		branch := s.in.branch
		if branch != nil && branch.isBehindUnknownKey && s.container == "" && weights[branch] < best {
			continue
		}
		for _, f := range s.in.fields {
			m.candidates = append(m.candidates, candidate{Field: f, scope: s})
			m.partOf[f] = s.in
		}
	}
}

// candidatesFor returns the fields of a type that name a container, or with "" the workload as a whole.
func (m *matcher) candidatesFor(wanted fieldType, container string) []candidate {
	return filter(m.candidates, func(c candidate) bool { return c.fieldType == wanted && c.container == container })
}

// unprofiled returns the workload's fields of a type, without those that the profile gives to some workload.
func (m *matcher) unprofiled(wanted fieldType) []candidate {
	return filter(m.candidatesFor(wanted, ""), func(c candidate) bool { return !m.profiled[c.Field] })
}

// candidatesByValue returns the fields of a type that their values may tie to a container, whatever their keys.
func (m *matcher) candidatesByValue(wanted fieldType, container workload.Container) []candidate {
	var found []candidate
	for _, s := range m.scopes {
		fields := s.in.byValue[wanted]
		namesOtherContainer := s.container != "" && s.container != container.Name
		// A part with very many fields holds data. Leaving such a part out keeps the work linear.
		if namesOtherContainer || len(fields) > longList {
			continue
		}
		for _, f := range fields {
			// spec.backup.image often is the database's image, and yet is not about the database.
			isOfJob := container.Name == m.main.Name && f.pathHasWord(jobWords...)
			if !isOfJob && !f.isNumberOrBool && !m.profiled[f] && !m.isOfOtherPods(f, s.in, container) {
				found = append(found, candidate{Field: f, scope: s, isByValue: true})
			}
		}
	}
	return found
}

// isOfOtherPods is true of spec.gateway.resources where spec.gateway has a count that is
// not this workload's, or an image that the container does not run.
func (m *matcher) isOfOtherPods(f *Field, in *part, container workload.Container) bool {
	for in.isByValue || in.isStorage {
		in = in.parent
	}
	var count, image *Field
	for at := f; at != in.at; at = at.parent {
		count = firstWithValue(count, at.member("replicas"), at.member("replicaCount"), at.member("instances"))
		image = cmp.Or(image, at.ownImage())
	}
	isOwnCount := m.matchOf(replicas) == nil && count.Value() == m.Workload.Value(replicas)
	if count != nil && !isOwnCount {
		return true
	}
	return image != nil && !m.runs(container, image)
}

// closest ranks candidates, and returns the best. A part that names fewer workloads wins, so spec.meta.image beats
// spec.image. Next comes the part that names this workload best, and then one that lies behind no unknown key.
func closest(candidates []candidate) []candidate {
	candidates = lowest(candidates, func(c candidate) int { return len(c.in.scopes) })
	candidates = lowest(candidates, func(c candidate) int { return -c.weight })
	return prefer(candidates, func(c candidate) bool { return !c.isByValue && !c.in.isBehindUnknownKey })
}

// lowest returns all the values that have the lowest rank.
func lowest[T any](values []T, rank func(T) int) []T {
	if len(values) <= 1 {
		return values
	}
	first := slices.MinFunc(values, func(a, b T) int { return cmp.Compare(rank(a), rank(b)) })
	return filter(values, func(value T) bool { return rank(value) == rank(first) })
}

// filter returns nil if it keeps nothing.
func filter[T any](values []T, keep func(T) bool) []T {
	var kept []T
	for _, value := range values {
		if keep(value) {
			kept = append(kept, value)
		}
	}
	return kept
}

// prefer is filter, unless that would leave nothing.
func prefer[T any](values []T, keep func(T) bool) []T {
	if kept := filter(values, keep); kept != nil {
		return kept
	}
	return values
}
