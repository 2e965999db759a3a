package owner

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/kube/image"
	"github.com/stsguard/stsguard/internal/workload"
)

// findMainContainer picks the container that fields such as spec.resources are about. A sidecar may come first, so
// it prefers the profile's container, then one that runs spec.image, then one named like the workload or the owner.
func (m *matcher) findMainContainer() {
	all := m.appContainers()
	if len(all) == 0 {
		return
	}
	best := prefer(all, m.IsConfigured)
	best = prefer(best, func(c workload.Container) bool { return m.running(c, m.candidatesFor(imageField, "")) != nil })
	best = prefer(best, func(c workload.Container) bool {
		return isSubset(m.names.lacking(termsOf(c.Name)), termsOf(m.Tree.Reference.Ref.Name))
	})
	m.main = best[0]
	m.isMainCertain = len(all) == 1 || len(best) < len(all)
}

// givenImage returns the image that the operator gave a container, or the live image where a hand edit hides that.
func (m *matcher) givenImage(container workload.Container) image.Name {
	given, _ := m.Workload.Given(container.Setting(workload.Image, ""))
	return m.parseImage(cmp.Or(given, container.Image))
}

// runs reports whether a container has the repository of an image in the owner. The operator may put a registry in
// front, so that mirror.example.com/db:1 runs db:2. A registry that a hand edit put there does not count.
func (m *matcher) runs(container workload.Container, f *Field) bool {
	given, asked := m.givenImage(container), m.parseImage(f.value)
	_, isFromOperator := m.Workload.Given(container.Setting(workload.Image, ""))
	return given.SameRepository(asked) || isFromOperator && given.Mirrors(asked)
}

// running returns the closest of the images whose repository the container runs.
func (m *matcher) running(container workload.Container, images []candidate) []candidate {
	return closest(filter(images, func(c candidate) bool { return m.runs(container, c.Field) }))
}

func (m *matcher) runsAnywhere(f *Field) bool {
	return slices.ContainsFunc(m.Workload.Containers, func(c workload.Container) bool { return m.runs(c, f) })
}

// runsImageOf is true of a match of an image whose repository the container runs. No evidence is stronger.
func (m *matcher) runsImageOf(match *fieldMatch) bool {
	return m.runs(m.Workload.Container(match.setting.Container), match.field)
}

// isContainerImage is false of imageRegistry and of git.repository, whose values also parse as images.
func (f *Field) isContainerImage() bool {
	return f.fieldType == imageField && f.pathHasWord("image") && !hasWord(f.step.Key, "registry")
}

func (m *matcher) deriveImages() {
	for _, container := range m.Workload.Containers {
		switch {
		case m.matchOf(container.Setting(workload.Image, "")) != nil:
		case container.Name == m.main.Name:
			m.choose(m.mainImageMatches())
		default:
			m.choose(m.sidecarImageMatches(container))
		}
	}
}

// mainImageMatches goes from the strongest evidence to the weakest: an image with the container's
// repository, a version, an image with another repository, and a version behind an unknown key.
func (m *matcher) mainImageMatches() []*fieldMatch {
	images := slices.Concat(m.candidatesFor(imageField, m.main.Name), m.candidatesFor(imageField, ""))
	byValue := m.candidatesByValue(imageField, m.main)
	if m.running(m.main, images) != nil {
		// spec.compute.overrides.image wins over spec.image only if the container has exactly that image.
		exact := filter(byValue, func(c candidate) bool { return m.parseImage(c.value).Equal(m.givenImage(m.main)) })
		return m.imageMatches(m.main, m.running(m.main, slices.Concat(images, exact)))
	}

	named := slices.Concat(m.candidatesFor(versionField, m.main.Name), m.candidatesFor(versionField, ""))
	versions := m.versionMatches(named)
	if byRepository := m.imageMatches(m.main, m.running(m.main, byValue)); byRepository != nil {
		// Where the user's spec.version is running and spec.toolbox.image is not, that image may be a tool's.
		isRunning := func(version *fieldMatch) bool { return m.agrees(version) && !version.field.isHeld }
		if slices.ContainsFunc(versions, isRunning) && !slices.ContainsFunc(byRepository, m.agrees) {
			markGuess(byRepository...)
		}
		return tentative(byRepository)
	}
	if versions != nil {
		return versions
	}

	// A spec.image that no container runs may be a pending move to another repository.
	unused := filter(images, func(c candidate) bool { return c.isContainerImage() && !m.runsAnywhere(c.Field) })
	if unused == nil {
		return m.versionMatchesByValue()
	}
	matches := m.imageMatches(m.main, closest(unused))
	if !m.isMainCertain {
		markGuess(matches...)
	}
	return tentative(matches)
}

// sidecarImageMatches takes an image with the sidecar's repository, from a part that names the sidecar or else from
// anywhere. An init container that runs the main repository gets none, as a patch would change the main container too.
func (m *matcher) sidecarImageMatches(container workload.Container) []*fieldMatch {
	if named := m.running(container, m.candidatesFor(imageField, container.Name)); named != nil {
		return m.imageMatches(container, named)
	}
	if m.givenImage(container).SameRepository(m.givenImage(m.main)) {
		return nil
	}
	images := slices.Concat(m.candidatesFor(imageField, ""), m.candidatesByValue(imageField, container))
	return tentative(m.imageMatches(container, m.running(container, images)))
}

func (m *matcher) imageMatches(container workload.Container, images []candidate) []*fieldMatch {
	setting := container.Setting(workload.Image, "")
	var matches []*fieldMatch
	for _, c := range images {
		tag := c.tag()
		match := derivedMatch(setting, c.Field, m.imageTies(setting, c.Field, tag, Derived)...)
		match.location.Tag, match.location.Version = tag.Path(), c.repeatedVersion().Path()
		if tag != nil && !tag.isTag() && !m.mayBeTag(container, c.Field, tag) {
			markGuess(match)
		}
		matches = append(matches, match)
	}
	return matches
}

// mayBeTag is false of spec.version for spec.exporter.image, as a sidecar's version must stand beside its image.
func (m *matcher) mayBeTag(container workload.Container, repository, version *Field) bool {
	isOwn := container.Name == m.main.Name || version.parent == repository.parent
	return isOwn && m.isLikeTag(container, version)
}

// isLikeTag is true of version: 1.2.4 where the container's tag is v1.2.3-ubi, and false of version: 16.
func (m *matcher) isLikeTag(container workload.Container, version *Field) bool {
	return image.VersionOf(version.value).SameForm(image.VersionOf(m.givenImage(container).Tag))
}

// versionMatches is for an owner that has no image. A bare version: 16 names a series, and is no tag.
func (m *matcher) versionMatches(versions []candidate) []*fieldMatch {
	setting := m.main.Setting(workload.Image, "")
	isLikeTag := func(c candidate) bool { return image.VersionOf(c.value).IsFull() && m.isLikeTag(m.main, c.Field) }
	var matches []*fieldMatch
	for _, c := range closest(filter(versions, isLikeTag)) {
		match := derivedMatch(setting, c.Field, m.imageTies(setting, nil, c.Field, Derived)...)
		match.location = Location{Basis: Derived, Tag: c.Path()}
		if !m.isMainCertain && !m.agrees(match) {
			markGuess(match)
		}
		matches = append(matches, match)
	}
	return tentative(matches)
}

// versionMatchesByValue ties spec.basics.version: 2.1.0 to the tag 2.1.0.
// For the tag 2.0.0 the tie is a guess, and for 7.0.0 there is none.
func (m *matcher) versionMatchesByValue() []*fieldMatch {
	major := func(version string) string { return strings.Split(image.VersionOf(version).Number, ".")[0] }
	isNear := func(c candidate) bool { return major(c.value) == major(m.givenImage(m.main).Tag) }
	matches := m.versionMatches(filter(m.candidatesByValue(versionField, m.main), isNear))
	markGuess(filter(matches, func(match *fieldMatch) bool { return !m.agrees(match) })...)
	return matches
}

// tag returns the nearest tag or version for an image that has no tag of its own, or nil.
// exporterImage takes the exporterImageTag beside it, or else a plain version further up.
func (f *Field) tag() *Field {
	if image.Parse(f.value).IsPinned() {
		return nil
	}
	subject := subjectOf(f)
	for around := f.parent; around != nil; around = around.parent {
		versions := filter(around.children, func(other *Field) bool {
			return other.fieldType == versionField && slices.Equal(subjectOf(other), subject)
		})
		if versions != nil {
			return prefer(versions, (*Field).isTag)[0]
		}
		subject = nil
	}
	return nil
}

// isTag tells a tag, which goes into the image as it is, from a version, which the operator may spell otherwise.
func (f *Field) isTag() bool { return hasWord(f.step.Key, "tag") }

// subjectOf returns exporter for both exporterImage and exporterImageTag.
func subjectOf(f *Field) []string {
	return filter(wordsOf(f.step.Key), func(word string) bool {
		return !slices.Contains(typeWords[imageField], word) && !slices.Contains(versionWords, word)
	})
}

// repeatedVersion returns the version: 1.2.3 beside image: db:1.2.3, or nil. A patch has to change both.
func (f *Field) repeatedVersion() *Field {
	beside := f.parent.member("version")
	if image.VersionOf(beside.Value()).Number != image.VersionOf(image.Parse(f.value).Tag).Number {
		return nil
	}
	return beside
}

// imageTies returns the tie for an image, or none. What the owner leaves open comes from the image that the operator
// gave the container: version: 1.3.0 asks for example/db:v1.3.0-ubi where that was example/db:v1.2.3-ubi.
func (m *matcher) imageTies(setting workload.Setting, repository, tag *Field, basis Basis) []Tie {
	value, isGiven := m.Workload.Given(setting)
	asked, given := m.parseImage(repository.Value()), m.parseImage(value)
	// Where a hand edit hides the operator's image, a version says nothing sure of the repository.
	isGuess := !isGiven && asked.Repository == ""
	if isGuess {
		given = image.Parse(m.Workload.Value(setting))
	}
	fields := []*Field{repository}
	switch {
	case asked.IsPinned():
	case asked.Repository == "" && tag != nil && given.Tag != "":
		asked = image.Name{Repository: given.Repository, Tag: image.Respell(tag.value, given.Tag)}
		fields = []*Field{tag}
	case asked.Repository == "", tag == nil && given.IsPinned():
		return nil // the operator supplies the whole image, or its tag
	case tag != nil:
		asked.Tag = tag.value
		if basis != Profiled && !tag.isTag() {
			asked.Tag = image.Respell(tag.value, given.Tag)
		}
		fields = append(fields, tag)
	}

	// A registry or a digest that the operator adds is no difference.
	if given.Mirrors(asked) {
		asked.Repository = given.Repository
	}
	if asked.Digest == "" && asked.Tag == given.Tag && asked.SameRepository(given) {
		asked.Digest = given.Digest
	}
	tie := m.valueTie(setting, asked.String(), fields...)
	tie.Guess = isGuess
	return []Tie{tie}
}
