package owner

import (
	"cmp"
	"maps"
	"slices"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/image"
)

// derive finds a setting's field by the owner's own names and values. The names
// come first: a field that names the set better rules out one that merely has its
// value. A wrong patch is far worse than none, so any doubt leaves only candidates.
func (m *Map) derive(setting Setting) Source {
	best, score := m.bestNamed(setting, setting.Kind)
	if setting.Kind == Image && m.isMain(setting) && best == nil {
		best, score = m.loneVersion(setting)
	}
	if len(best) == 1 && m.isCorroborated(best[0], setting, score) {
		return m.sourceAt(best[0], Corroborated)
	}
	agreeing := m.agreeing(setting, best)
	switch {
	case len(agreeing) == 1:
		return m.sourceAt(agreeing[0], Corroborated)
	case len(agreeing) > 1:
		return undecided(agreeing)
	}

	if setting.Kind == Image && !m.isMain(setting) {
		// A sidecar's image is evidence enough, unless the field is the main container's too.
		unnamed := m.agreeing(setting, m.sidecarImages())
		if len(unnamed) == 1 {
			return m.sourceAt(unnamed[0], Corroborated)
		}
	}
	switch {
	case len(best) == 1 && m.isWorthAGuess(best[0], setting):
		return m.sourceAt(best[0], Guessed)
	case !m.isMain(setting):
		return Source{}
	}
	return undecided(slices.Concat(best, m.agreeing(setting, m.candidatesOf(setting.Kind))))
}

func (m *Map) candidatesOf(kind *Kind) []candidate { return m.candidates()[kind] }

func (m *Map) findSidecarImages() []candidate {
	return slices.DeleteFunc(slices.Clone(m.candidatesOf(Image)), func(c candidate) bool { return m.hasRepositoryOf(c, m.main().path) })
}

// bestNamed returns the candidates whose paths name the setting best, and their score.
func (m *Map) bestNamed(setting Setting, kind *Kind) (best []candidate, top int) {
	if m.candidatesOf(kind) == nil {
		return nil, 0
	}
	part := cmp.Or(setting.In.Name, m.main().path.ItemName(4))
	if setting.Kind == Storage {
		part = setting.Path.ItemName(len(Storage.place))
	}
	isMain := m.isMain(setting)
	if !isMain && !m.mentions(part) {
		return nil, 0 // only the part's own words are decisive
	}
	known := m.names().with(part, isMain)
	for _, c := range m.candidatesOf(kind) {
		switch score, fits := known.score(c); {
		case !fits, !isMain && score < decisive, score < top:
		case score > top:
			best, top = []candidate{c}, score
		default:
			best = append(best, c)
		}
	}
	return best, top
}

// loneVersion stands in for an image where the owner has a full version in the form of the container's tag.
func (m *Map) loneVersion(setting Setting) (best []candidate, score int) {
	versions, score := m.bestNamed(setting, version)
	inSet := image.VersionOf(m.imageOf(setting.In.Container).Tag)
	for _, c := range versions {
		if asked := image.VersionOf(m.At(c.path).Text()); asked.IsFull() && asked.SameForm(inSet) {
			best = append(best, c)
		}
	}
	return best, score
}

// agreeing keeps the candidates that have the value which the operator gave the set.
func (m *Map) agreeing(setting Setting, candidates []candidate) []candidate {
	return slices.DeleteFunc(slices.Clone(candidates), func(c candidate) bool {
		agrees, differs := m.compare(setting, c)
		return !agrees || differs
	})
}

// compare says whether any of a candidate's values is the one that the operator gave the set, and whether any is not.
// The operator may add resources of its own, and a hand edit may hide some of the rest.
func (m *Map) compare(setting Setting, c candidate) (agrees, differs bool) {
	for _, ask := range m.asksOf(setting, m.sourceAt(c, Guessed)) {
		if given, known := m.Given(ask.Path); known {
			met := ask.IsMetBy(given)
			agrees, differs = agrees || met, differs || !met
		}
	}
	return agrees, differs
}

func (m *Map) differs(setting Setting, c candidate) bool {
	_, differs := m.compare(setting, c)
	return differs
}

// isCorroborated says whether something besides its name and its value speaks for the only candidate.
func (m *Map) isCorroborated(c candidate, setting Setting, score int) bool {
	switch {
	case c.kind == Image:
		return m.hasRepositoryOf(c, setting.In.Container) && m.hasPlausibleTag(c, setting)
	case !m.isMain(setting), setting.In.Name != "" && !m.main().isCertain && score < ofSet:
		return false
	case m.Family.isMixed() && score < ofSet:
		return false // it may be about another of the owner's sets
	case c.kind == Count && m.Family == nil:
		return false // it may be a count of sets
	case c.kind == Resources && m.Snapshot.Precedes(m.Written) && m.differs(setting, c):
		return false // the operator has seen it, and chose otherwise
	}
	return c.kind.telling == nil || hasAny(c.path.keyWords(), c.kind.telling)
}

// isWorthAGuess drops an image of another repository, unless it may be a change that is still to be applied.
func (m *Map) isWorthAGuess(c candidate, setting Setting) bool {
	if c.kind != Image || m.hasRepositoryOf(c, setting.In.Container) {
		return true
	}
	return m.isMain(setting) && slices.Contains(c.path.keyWords(), "image") && !m.Snapshot.Precedes(m.Written)
}

// imageOf returns the image that the operator gave a container, or where a hand edit hides that, the live one.
func (m *Map) imageOf(container field.Path) image.Name {
	given, _ := m.Given(container.Below("image"))
	return image.Parse(cmp.Or(given, m.Set.At(container.Below("image"))).Text())
}

func (m *Map) hasRepositoryOf(c candidate, container field.Path) bool {
	asked, inSet := image.Parse(m.At(c.path).Text()), m.imageOf(container)
	_, isOperators := m.Given(container.Below("image"))
	return inSet.SameRepository(asked) || isOperators && inSet.Mirrors(asked)
}

// hasPlausibleTag doubts a version that has another form than the tag, or that a sidecar would share with the main container.
func (m *Map) hasPlausibleTag(c candidate, setting Setting) bool {
	if c.tag.lastKey() != "version" {
		return true
	}
	sameForm := image.VersionOf(m.At(c.tag).Text()).SameForm(image.VersionOf(m.imageOf(setting.In.Container).Tag))
	return sameForm && (m.isMain(setting) || len(c.tag) == len(c.path))
}

func undecided(candidates []candidate) Source {
	var source Source
	for _, c := range candidates {
		source.Candidates = append(source.Candidates, c.path)
	}
	return source
}

func (m *Map) sourceAt(c candidate, basis Basis) Source {
	if c.kind == version {
		return Source{Basis: basis, Tag: c.path}
	}
	source := Source{Basis: basis, Path: c.path, Tag: c.tag}
	if c.kind == Image && c.tag == nil {
		// A version that repeats the image's tag has to move with it.
		beside := c.path[:len(c.path)-1].Below("version")
		number := image.VersionOf(m.At(beside).Text()).Number
		if number != "" && number == image.VersionOf(image.Parse(m.At(c.path).Text()).Tag).Number {
			source.Version = beside
		}
	}
	return source
}

// isMain reports whether a setting is one that the owner's unqualified fields are about.
func (m *Map) isMain(setting Setting) bool {
	if setting.Kind == Storage {
		return m.Set.Get(Storage.place...).Len() == 1
	}
	return setting.In.Name == "" || m.main().path.Covers(setting.Path)
}

// mainContainer is not certain where it merely comes first among several.
type mainContainer struct {
	path      field.Path
	isCertain bool
}

// findMain picks the profile's container, or else one that runs an image which names
// no other part, or else the one that the set's names account for best, or else the first.
func (m *Map) findMain() mainContainer {
	containers := slices.DeleteFunc(slices.Clone(m.containers()), func(container field.Path) bool { return container.Name(3) != "containers" })
	if len(containers) == 1 {
		return mainContainer{containers[0], true}
	}
	for _, container := range containers {
		if in, _ := container.InContainer(); m.Component.Configures(m.Set, in) {
			return mainContainer{container, true}
		}
	}
	known := maps.Clone(m.names())
	known.add(ofSet, m.Set.Ref.Name)
	var main mainContainer
	top := -2
	for _, container := range containers {
		named := Path{{Name: container.ItemName(4)}}
		score, fits := known.score(candidate{kind: Resources, path: named, stepWords: named.stepWords()})
		if !fits {
			score = -1
		}
		if slices.ContainsFunc(m.candidatesOf(Image), func(c candidate) bool {
			_, fits := m.names().score(c)
			return fits && m.hasRepositoryOf(c, container)
		}) {
			score += decisive
		}
		if score > top {
			main, top = mainContainer{container, score >= 0}, score
		}
	}
	return main
}
