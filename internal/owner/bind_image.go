package owner

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/kube/image"
	"github.com/stsguard/stsguard/internal/workload"
)

// findMainContainer picks the container that the owner's unqualified fields are about. A sidecar may come first.
func (b *binder) findMainContainer() {
	containers := b.appContainers()
	if len(containers) == 0 {
		return
	}
	runsOwnersImage := func(container workload.Container) bool {
		return slices.ContainsFunc(b.candidatesFor(Image, ""), func(c candidate) bool { return b.runs(container, c.Field) })
	}
	isNamedLikeWorkload := func(container workload.Container) bool {
		return container.Name == b.Workload.Ref.Name || container.Name == b.Tree.Reference.Ref.Name ||
			b.names.words[wholeTerm(container.Name)] != 0 || len(b.names.lacking(termsOf(container.Name))) == 0
	}

	all := len(containers)
	for _, isMain := range []func(workload.Container) bool{b.IsConfigured, runsOwnersImage, isNamedLikeWorkload} {
		containers = prefer(containers, isMain)
	}
	b.main, b.isMainCertain = containers[0], all == 1 || len(containers) < all
}

// givenImage returns the image that the operator gave a container, or where an edit hides that, the live one.
func (b *binder) givenImage(container workload.Container) image.Name {
	given, _ := b.Workload.Given(container.Setting(workload.Image, ""))
	return b.shared.parseImage(cmp.Or(given, container.Image))
}

// parseImage parses each name once, as an owner's workloads and fields repeat a few names many times.
func (s *sharedFields) parseImage(text string) image.Name {
	if s.images == nil {
		s.images = map[string]image.Name{}
	}
	if _, isParsed := s.images[text]; !isParsed {
		s.images[text] = image.Parse(text)
	}
	return s.images[text]
}

// runs reports whether a container has the repository of one of the owner's images.
func (b *binder) runs(container workload.Container, f *Field) bool {
	given, asked := b.givenImage(container), b.shared.parseImage(f.value)
	_, isOperators := b.Workload.Given(container.Setting(workload.Image, ""))
	return given.SameRepository(asked) || isOperators && given.Mirrors(asked)
}

func (b *binder) runsAnywhere(f *Field) bool {
	return slices.ContainsFunc(b.Workload.Containers, func(c workload.Container) bool { return b.runs(c, f) })
}

// runsImageOf is true of a tie that an image's repository has decided.
func (b *binder) runsImageOf(t *tie) bool {
	return t.field.fieldType == Image && b.runs(b.Workload.Container(t.setting.Container), t.field)
}

// isProgram is true of an image, and false of a registry or a Git repository.
func (f *Field) isProgram() bool {
	return f.fieldType == Image && f.pathHasWord("image") && !hasWord(f.step.Key, "registry")
}

func (b *binder) deriveImages() {
	if b.main.Name == "" {
		return
	}
	if b.tieOf(b.main.Setting(workload.Image, "")) == nil {
		b.choose(b.mainImageTies())
	}
	for _, container := range b.Workload.Containers {
		if container.Name != b.main.Name && b.tieOf(container.Setting(workload.Image, "")) == nil {
			b.choose(b.sidecarImageTies(container))
		}
	}
}

// mainImageTies returns the best evidence that there is, from an image of the same repository down to any image.
func (b *binder) mainImageTies() []*tie {
	images := slices.Concat(b.candidatesFor(Image, b.main.Name), b.candidatesFor(Image, ""))
	loose := b.looseCandidates(Image, b.main)
	if b.running(b.main, images) != nil {
		// The running image in spec.compute.overrides.image wins over spec.image.
		isRunning := func(c candidate) bool { return b.shared.parseImage(c.value).Equal(b.givenImage(b.main)) }
		return b.imageTies(b.main, b.running(b.main, slices.Concat(images, filter(loose, isRunning))))
	}

	versions := b.versionTies(slices.Concat(b.candidatesFor(Version, b.main.Name), b.candidatesFor(Version, "")))
	if byRepository := tentative(b.imageTies(b.main, b.running(b.main, loose))); byRepository != nil {
		// Where the user's version is the running one and spec.toolbox.image is not, that image may be a tool's.
		isUsers := func(t *tie) bool { return b.agrees(t) && !t.field.isOperators }
		if slices.ContainsFunc(versions, isUsers) && !slices.ContainsFunc(byRepository, b.agrees) {
			doubtEach(byRepository)
		}
		return byRepository
	}
	if versions != nil {
		return versions
	}

	// An image of another repository may be a change that is still to be applied.
	isFree := func(c candidate) bool { return c.isProgram() && !b.runsAnywhere(c.Field) }
	others := tentative(b.imageTies(b.main, fieldsIn(closest(filter(images, isFree)))))
	if others == nil {
		return b.looseVersionTies()
	}
	if !b.isMainCertain {
		doubtEach(others)
	}
	return others
}

// looseVersionTies ties spec.basics.version: 2.1.0 to the tag 2.1.0.
// For the tag 2.0.0 it is a guess, and for 7.0.0 nothing.
func (b *binder) looseVersionTies() []*tie {
	major := func(version string) string { return strings.Split(image.VersionOf(version).Number, ".")[0] }
	isNear := func(c candidate) bool { return major(c.value) == major(b.givenImage(b.main).Tag) }
	ties := b.versionTies(filter(b.looseCandidates(Version, b.main), isNear))
	doubtEach(filter(ties, func(t *tie) bool { return !b.agrees(t) }))
	return ties
}

// sidecarImageTies never leads to the main container's field: a patch there would change both.
func (b *binder) sidecarImageTies(container workload.Container) []*tie {
	named := b.candidatesFor(Image, container.Name)
	if own := b.imageTies(container, b.running(container, named)); own != nil {
		return own
	}
	if b.givenImage(container).Equal(b.givenImage(b.main)) {
		return nil
	}

	var mains *Field
	if t := b.tieOf(b.main.Setting(workload.Image, "")); t != nil {
		mains = t.field
	}
	fields := b.running(container, slices.Concat(b.candidatesFor(Image, ""), b.looseCandidates(Image, container)))
	if byValue := b.imageTies(container, filter(fields, func(f *Field) bool { return f != mains })); byValue != nil {
		return tentative(byValue)
	}

	// One word of a container's name is little to go by.
	byName := b.imageTies(container, fieldsIn(closest(filter(named, func(c candidate) bool { return !b.runs(b.main, c.Field) }))))
	doubtEach(byName)
	return byName
}

func (b *binder) running(container workload.Container, images []candidate) []*Field {
	return fieldsIn(closest(filter(images, func(c candidate) bool { return b.runs(container, c.Field) })))
}

func fieldsIn(candidates []candidate) []*Field {
	var fields []*Field
	for _, c := range candidates {
		fields = append(fields, c.Field)
	}
	return fields
}

func doubtEach(ties []*tie) {
	for _, t := range ties {
		t.doubt()
	}
}

func tentative(ties []*tie) []*tie {
	for _, t := range ties {
		t.isTentative = true
	}
	return ties
}

func (b *binder) imageTies(container workload.Container, images []*Field) []*tie {
	setting := container.Setting(workload.Image, "")
	var ties []*tie
	for _, f := range images {
		tag := f.tag()
		t := derivedTie(setting, f, b.imageBindings(setting, f, tag, Derived))
		t.location.Tag, t.location.Version = tag.Path(), f.repeatedVersion().Path()
		if tag != nil && !hasWord(tag.step.Key, "tag") && !b.mayBeTag(container, f, tag) {
			t.doubt()
		}
		ties = append(ties, t)
	}
	return ties
}

// mayBeTag doubts a version that has another form than the tag, or that a sidecar would share with the main container.
func (b *binder) mayBeTag(container workload.Container, repository, version *Field) bool {
	hasSameForm := image.VersionOf(version.value).SameForm(image.VersionOf(b.givenImage(container).Tag))
	return hasSameForm && (container.Name == b.main.Name || version.parent == repository.parent)
}

// versionTies is for an owner that has no image, but a full version in the form of the main container's tag.
func (b *binder) versionTies(versions []candidate) []*tie {
	setting, running := b.main.Setting(workload.Image, ""), image.VersionOf(b.givenImage(b.main).Tag)
	isLikeTag := func(c candidate) bool {
		asked := image.VersionOf(c.value)
		return asked.IsFull() && asked.SameForm(running)
	}
	var ties []*tie
	for _, c := range closest(filter(versions, isLikeTag)) {
		t := &tie{setting: setting, field: c.Field, location: Location{Basis: Derived, Tag: c.Path()}, isTentative: true}
		t.bindings = b.imageBindings(setting, nil, c.Field, Derived)
		if !b.isMainCertain && !b.agrees(t) {
			t.doubt()
		}
		ties = append(ties, t)
	}
	return ties
}

// tag returns the nearest tag or version for an image that has none of its own, or nil.
func (f *Field) tag() *Field {
	if image.Parse(f.value).IsPinned() {
		return nil
	}
	subject := subjectOf(f)
	for around := f.parent; around != nil; around, subject = around.parent, nil {
		versions := filter(around.children, func(other *Field) bool {
			return other.fieldType == Version && slices.Equal(subjectOf(other), subject)
		})
		if versions != nil {
			return prefer(versions, func(other *Field) bool { return hasWord(other.step.Key, "tag") })[0]
		}
	}
	return nil
}

// subjectOf returns exporter for both exporterImage and exporterImageTag.
func subjectOf(f *Field) []string {
	return filter(wordsOf(f.step.Key), func(word string) bool {
		return !slices.Contains(typeWords[Image], word) && !slices.Contains(versionWords, word)
	})
}

// repeatedVersion returns a version beside an image that repeats its tag, and so has to move with it, or nil.
func (f *Field) repeatedVersion() *Field {
	beside := f.parent.member("version")
	number := image.VersionOf(beside.Value()).Number
	if number == "" || number != image.VersionOf(image.Parse(f.value).Tag).Number {
		return nil
	}
	return beside
}

// imageBindings completes what the owner leaves open from the image that the operator gave this very container.
func (b *binder) imageBindings(setting workload.Setting, repository, tag *Field, basis Basis) []Tie {
	value, isGiven := b.Workload.Given(setting)
	asked, given := image.Parse(repository.Value()), image.Parse(value)
	// Where an edit hides the operator's image, a version says nothing sure of the repository.
	isGuess := !isGiven && asked.Repository == ""
	if isGuess {
		given = image.Parse(b.Workload.Value(setting))
	}
	fields := []*Field{repository}
	switch {
	case asked.IsPinned():
	case asked.Repository == "" && tag != nil && given.Tag != "":
		asked, fields = image.Name{Repository: given.Repository, Tag: image.Respell(tag.value, given.Tag)}, []*Field{tag}
	case asked.Repository == "", tag == nil && given.IsPinned():
		return nil
	case tag != nil:
		asked.Tag, fields = tag.value, append(fields, tag)
		if basis != Profiled && !hasWord(tag.step.Key, "tag") {
			asked.Tag = image.Respell(asked.Tag, given.Tag)
		}
	}

	if given.Mirrors(asked) {
		asked.Repository = given.Repository
	}
	if asked.Digest == "" && asked.Tag == given.Tag && asked.SameRepository(given) {
		asked.Digest = given.Digest
	}
	binding := b.asking(setting, asked.String(), fields...)
	binding.Guess = isGuess
	return []Tie{binding}
}
