package owner

import (
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/field"
)

// Kind is a kind of setting that an owner can have for a set.
type Kind struct {
	// Name is what messages call it.
	Name string
	// Hidden is nil for a kind whose values may be shown.
	Hidden *Wording
	// place is its path in a set, or for a kind that each container has, its member there.
	place       []string
	inContainer bool

	// A field is a candidate if its key has one of the marks. Fillers in the key mean nothing.
	marks, fillers []string
	// layout is the words of a path that belong to this kind, besides those of any owner.
	layout []string
	// telling is the words of which one makes the only candidate more than a guess. Nil stands for any.
	telling []string
	// fits reports whether a value is of this kind. redact, if set, returns the JSON to keep in its place.
	fits   func(*field.Node) bool
	redact func(*field.Node) []byte

	// profiled, if set, returns where a profile says that the owner keeps it.
	profiled func(c config.Component, resolve func(string) Path) Source
	// parts lists the fields of the set that the owner's value speaks of. Nil stands for the setting as a whole.
	parts func(reading) []field.Path
	// ask returns what the owner asks for in one of them.
	ask func(reading, field.Path) *wanted
	// qualify, if set, adds what makes that less certain.
	qualify func(*Ask, Pair, config.Component, Source)
}

var storageWords = strings.Fields("storage disk volume volumes persistence persistent pvc claim claims data database")

// The kinds of setting. A row here, and its place in kinds, is all that a new one needs to be derived, compared and undone.
var (
	Count = &Kind{
		Name: "replicas", place: []string{"spec", "replicas"},
		marks:   strings.Fields("replicas replica count size instances members nodes servers"),
		fillers: strings.Fields("number num of instance"), telling: []string{"replicas", "replica"},
		fits: isCount, profiled: profiledCount, ask: askCount, qualify: qualifyCount,
	}
	Image = &Kind{
		Name: "image", place: []string{"image"}, inContainer: true,
		marks: strings.Fields("image repository repo"), fillers: strings.Fields("base docker name registry"), telling: []string{},
		fits: isImage, profiled: profiledImage, ask: askImage,
	}
	Resources = &Kind{
		Name: "resources", place: []string{"resources"}, inContainer: true, telling: []string{"resources", "resource"},
		fits: field.IsAmount, profiled: profiledResources, parts: quantityParts, ask: askQuantity, qualify: qualifyLimit,
	}
	Env = &Kind{
		Name: "env", place: []string{"env"}, inContainer: true, Hidden: &Wording{Asked: "set", Live: "unset"},
		marks: strings.Fields("env envs environment"), fillers: strings.Fields("vars variables extra additional"),
		fits: isEnv, redact: redactEnv, profiled: profiledEnv, parts: envParts, ask: askEnv,
	}
	NodeSelector = &Kind{
		Name: "nodeSelector", place: []string{"spec", "template", "spec", "nodeSelector"}, Hidden: &Wording{Asked: "labels", Live: "other labels"},
		marks: []string{"selector"}, fillers: []string{"node"}, telling: []string{"node"},
		fits: isLabels, ask: askLabels,
	}
	Storage = &Kind{
		Name: "storage", place: []string{"spec", "volumeClaimTemplates"},
		marks: strings.Fields("storage size capacity"), layout: append(strings.Fields("request requests templates"), storageWords...), telling: storageWords,
		fits: isSize, ask: askSize,
	}
	// version is half an image: its tag, kept apart from the repository.
	version = &Kind{marks: []string{"version", "tag"}, fillers: []string{"image"}, fits: isTag}

	kinds = []*Kind{Count, version, Image, Resources, Env, NodeSelector, Storage}
)

// Wording stands in for the values of a kind that are never shown.
type Wording struct{ Asked, Live string }

// keep returns the JSON to keep of a value that fits.
func (k *Kind) keep(value *field.Node) []byte {
	if k.redact != nil {
		return k.redact(value)
	}
	return value.Raw()
}

// kindOf returns the kind of setting that a field of an owner is by its key and value, or nil.
func kindOf(parent, key string, value *field.Node) *Kind {
	inResources := parent == "limits" || parent == "requests"
	switch {
	case inResources && isResourceName(key) && Resources.fits(value):
		return Resources
	case parent == "requests" && key == "storage" && Storage.fits(value):
		return Storage
	case inResources:
		return nil
	case key == "name" && slices.Contains(wordsOf(parent), "image"):
		key = "image"
	}
	first := len(kinds)
	for word := range wordsIn(key) {
		for _, position := range marked[word] {
			if position < first && kinds[position].fits(value) {
				first = position
			}
		}
	}
	if first == len(kinds) {
		return nil
	}
	return kinds[first]
}

// marked has, for each mark, the positions of the kinds that have it.
var marked = map[string][]int{}

func init() {
	for position, kind := range kinds {
		for _, mark := range kind.marks {
			marked[mark] = append(marked[mark], position)
		}
	}
}

func hasAny(words, of []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(of, word) })
}
