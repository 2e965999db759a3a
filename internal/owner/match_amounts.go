package owner

import (
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/workload"
)

// deriveResources gives each container the block that names it, as spec.exporter.resources does.
// The main container may then take spec.resources, and any container a block that has exactly its values.
func (m *matcher) deriveResources() {
	for _, container := range m.Workload.Containers {
		if m.matchOf(container.Setting(workload.Resources, "")) != nil {
			continue
		}
		matches := m.resourceMatches(container, m.candidatesFor(resourcesField, container.Name))
		if matches == nil && container.Name == m.main.Name {
			matches = m.mainResourceMatches()
		}
		if matches == nil {
			matches = m.resourceMatches(container, m.resourcesByValue(container, 0))
		}
		m.choose(matches)
	}
}

func (m *matcher) mainResourceMatches() []*fieldMatch {
	blocks := slices.Concat(m.unprofiled(resourcesField), m.resourcesByValue(m.main, 0))
	matches := m.resourceMatches(m.main, blocks)
	if matches == nil {
		// A block behind an unknown key that has all the values but one may be a pending change.
		matches = m.resourceMatches(m.main, m.resourcesByValue(m.main, 1))
		markGuess(matches...)
		return matches
	}
	if m.isMainCertain {
		return matches
	}
	// The first container may be a proxy, so spec.resources goes to whichever has its values.
	for _, other := range m.appContainers() {
		if agreeing := filter(m.resourceMatches(other, blocks), m.agrees); agreeing != nil {
			return agreeing
		}
	}
	markGuess(matches...)
	return matches
}

// resourcesByValue returns the blocks that have the container's limits and requests, with so many differences at most.
func (m *matcher) resourcesByValue(container workload.Container, tolerated int) []candidate {
	return filter(m.candidatesByValue(resourcesField, container), func(c candidate) bool {
		asked := map[string]string{}
		for amount := range container.Resources {
			asked[amount.Name] = ""
		}
		for _, amount := range c.quantities() {
			asked[amount.Name] = amount.Quantity
		}
		same, other := 0, 0
		for name, quantity := range asked {
			given, isKnown := m.Workload.Given(container.Setting(workload.Resources, name))
			if field.SameAmount(given, quantity) {
				same++
			} else if isKnown {
				other++
			}
		}
		return same > 0 && other <= tolerated
	})
}

// resourceMatches returns a match for each of the closest blocks.
func (m *matcher) resourceMatches(container workload.Container, blocks []candidate) []*fieldMatch {
	setting := container.Setting(workload.Resources, "")
	var matches []*fieldMatch
	for _, block := range closest(blocks) {
		matches = append(matches, derivedMatch(setting, block.Field, m.resourceTies(setting, block.Field)...))
	}
	return tentative(matches)
}

// resourceTies takes each limit and request from the first block that has it.
func (m *matcher) resourceTies(setting workload.Setting, blocks ...*Field) []Tie {
	var ties []Tie
	for _, block := range blocks {
		for _, amount := range block.quantities() {
			setting.Key = amount.Name
			if slices.ContainsFunc(ties, func(earlier Tie) bool { return earlier.Setting == setting }) {
				continue
			}
			tie := m.valueTie(setting, amount.Quantity, block)
			// Zalando's operator raises a limit of 128Mi to its minimum of 250Mi.
			if strings.HasPrefix(amount.Name, "limits.") && m.Tree.Reference.Profile.MinimumLimits.IsTrue() {
				given, _ := m.Workload.Given(setting)
				order, _ := field.CompareAmounts(given, amount.Quantity)
				tie.BelowMinimum, tie.Guess = order > 0, order > 0
			}
			ties = append(ties, tie)
		}
	}
	return ties
}

// deriveStorage gives each claim template the size that names it, as walStorage.size names wal. A size that names none
// goes to the one template that is left, or to the one for data.
func (m *matcher) deriveStorage() {
	sizesOf := func(claim string) []candidate {
		return closest(filter(m.candidatesFor(sizeField, ""), func(c candidate) bool { return c.claim == claim }))
	}
	unnamed, byValue := sizesOf(""), m.candidatesByValue(sizeField, m.main)
	var left []string
	for _, claim := range m.claimNames() {
		named := sizesOf(claim)
		if named == nil && unnamed == nil {
			// The unknown key tuning does not hide spec.db.tuning.storage.wal.size from the claim template wal.
			isBelowClaim := func(c candidate) bool { return c.in.branch != nil && c.parent.step.Key == claim }
			named = closest(filter(byValue, isBelowClaim))
		}
		if named == nil {
			left = append(left, claim)
		}
		m.choose(m.storageMatches(claim, named))
	}

	forData := prefer(left, func(claim string) bool { return hasWord(claim, "data") })
	for _, claim := range left {
		if unnamed == nil {
			m.choose(m.storageMatchesByValue(claim, byValue))
		} else if slices.Equal(forData, []string{claim}) {
			m.choose(m.storageMatches(claim, unnamed))
		}
	}
}

// storageMatchesByValue takes the sizes behind unknown keys that agree.
// Failing that, a size within a claim, as in spec.buffer.pvc, is a guess.
func (m *matcher) storageMatchesByValue(claim string, sizes []candidate) []*fieldMatch {
	if agreeing := filter(m.storageMatches(claim, sizes), m.agrees); agreeing != nil {
		return agreeing
	}
	guesses := m.storageMatches(claim, filter(sizes, func(c candidate) bool { return c.pathHasWord(claimWords...) }))
	markGuess(guesses...)
	return guesses
}

func (m *matcher) storageMatches(claim string, sizes []candidate) []*fieldMatch {
	setting := workload.Setting{Type: workload.Storage, Key: claim}
	var matches []*fieldMatch
	for _, size := range sizes {
		matches = append(matches, derivedMatch(setting, size.Field, m.valueTie(setting, size.value, size.Field)))
	}
	return matches
}

// findLackingStorage is for storage.size: 10Gi that was added to an owner whose StatefulSets mount no claims.
// The size gets a tie that differs, though there is no claim template to compare it with.
func findLackingStorage(matchers []*matcher) {
	isMet := map[*Field]bool{}
	for _, m := range matchers {
		for _, c := range m.candidatesFor(sizeField, "") {
			isMet[c.Field] = isMet[c.Field] || m.Workload.MountsClaims
		}
	}
	for _, m := range matchers {
		lacking := filter(m.candidatesFor(sizeField, ""), func(c candidate) bool { return !isMet[c.Field] && c.isOfClaim() })
		if m.Workload.Kind.HasOrdinals && lacking != nil {
			m.choose(tentative(m.storageMatches("", closest(lacking)[:1])))
		}
	}
}

// isOfClaim is true of the sizes storage.size and components.db.storage.size. It is false of
// storage.traces.size, which may be in memory, as its unknown key lies within the storage.
func (c candidate) isOfClaim() bool {
	return !c.in.isBehindUnknownKey || c.in.isBranchBehindUnknownKey()
}
