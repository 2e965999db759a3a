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
// key if another names the workload better: beside compute.groups[name="big"], frontend.groups[name="big"] is not
// about db-compute-big.
func (m *matcher) collectCandidates() {
	weights, best := map[*part]int{}, 0
	for _, s := range m.scopes {
		weights[s.in.branch] = max(weights[s.in.branch], s.weight)
		best = max(best, s.weight)
	}
	m.scopes = slices.DeleteFunc(m.scopes, func(s scope) bool {
		return s.in.isBranchBehindUnknownKey() && s.container == "" && weights[s.in.branch] < best
	})
	m.scopes = filter(m.scopes, func(s scope) bool { return !m.hasOwnPartBeside(s.in) })
	m.partOf = map[*Field]*part{}
	for _, s := range m.scopes {
		for _, f := range s.in.fields {
			m.candidates = append(m.candidates, candidate{Field: f, scope: s})
			m.partOf[f] = s.in
		}
	}
}

// hasOwnPartBeside is true of db-sentinel and spec.redis, where spec.sentinel has a count as spec.redis does.
// The word redis fits all the workloads of a RedisFailover, and yet that part is about the others only.
func (m *matcher) hasOwnPartBeside(wide *part) bool {
	return slices.ContainsFunc(m.scopes, func(own scope) bool {
		isBeside := own.in.at.parent == wide.at.parent && len(own.in.scopes) < len(wide.scopes)
		return isBeside && own.in.at.hasCount() && wide.at.hasCount()
	})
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
			if !isOfJob && !f.isNumberOrBool && !m.profiled[f] && !m.isOfOtherPods(f, s.in) {
				found = append(found, candidate{Field: f, scope: s, isByValue: true})
			}
		}
	}
	return found
}

// isOfOtherPods is true of spec.dashboards.version where spec.dashboards has a count that is not this workload's.
func (m *matcher) isOfOtherPods(f *Field, in *part) bool {
	for at := f; at != in.at; at = at.parent {
		if count := firstWithValue(at.member("replicas"), at.member("replicaCount"), at.member("instances")); count != nil {
			return m.matchOf(replicas) != nil || count.value != m.Workload.Value(replicas)
		}
	}
	return false
}

// closest returns the best candidates. A part that names fewer workloads wins, so for db-repo-server spec.repo beats
// spec.server. Next comes the part that names this workload best. A field that only its value ties comes last.
func closest(candidates []candidate) []candidate {
	candidates = lowest(candidates, func(c candidate) int { return len(c.in.scopes) })
	candidates = lowest(candidates, func(c candidate) int { return -c.weight })
	return prefer(candidates, func(c candidate) bool { return !c.isByValue })
}

// lowest returns all the values that have the lowest rank.
func lowest[T any](values []T, rank func(T) int) []T {
	if len(values) == 0 {
		return nil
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
