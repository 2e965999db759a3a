package owner

import (
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// Kind is a kind of setting that an owner can have for a set.
type Kind struct {
	// Name is what messages call it.
	Name string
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

	// parts lists the fields of the set that the owner's value speaks of. Nil stands for the setting as a whole.
	parts func(reading) []field.Path
	// ask returns what the owner asks for in one of them.
	ask func(reading, field.Path) *wanted
}

var storageWords = strings.Fields("storage disk volume volumes persistence persistent pvc claim claims data database")

// The kinds of setting.
var (
	Count = &Kind{
		Name: "replicas", place: []string{"spec", "replicas"},
		marks:   strings.Fields("replicas replica count size instances members nodes servers"),
		fillers: strings.Fields("number num of instance"), telling: []string{"replicas", "replica"},
		fits: isCount, ask: askCount,
	}
	Image = &Kind{
		Name: "image", place: []string{"image"}, inContainer: true,
		marks: strings.Fields("image repository repo"), fillers: strings.Fields("base docker name registry"), telling: []string{},
		fits: isImage, ask: askImage,
	}
	Resources = &Kind{
		Name: "resources", place: []string{"resources"}, inContainer: true, telling: []string{"resources", "resource"},
		fits: field.IsAmount, parts: quantityParts, ask: askQuantity,
	}
	Env = &Kind{
		Name: "env", place: []string{"env"}, inContainer: true,
		marks: strings.Fields("env envs environment"), fillers: strings.Fields("vars variables extra additional"),
		fits: isEnv, redact: redactEnv, parts: envParts, ask: askEnv,
	}
	NodeSelector = &Kind{
		Name: "nodeSelector", place: []string{"spec", "template", "spec", "nodeSelector"},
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

// Setting is one setting of a set, such as its replicas or one container's image.
type Setting struct {
	Kind *Kind
	Path field.Path
	// In is empty for a setting outside the containers.
	In field.ContainerField
}

// SettingOf returns the setting that a field of a set belongs to.
func SettingOf(path field.Path) (Setting, bool) {
	in, inContainer := path.InContainer()
	for _, kind := range kinds {
		switch {
		case kind.place == nil, kind.inContainer != inContainer:
		case inContainer && in.Rest.Under(kind.place...):
			return Setting{kind, in.Container.Below(kind.place...), in}, true
		case !inContainer && path.Under(kind.place...):
			return Setting{Kind: kind, Path: path}, true
		}
	}
	return Setting{}, false
}

// CountSetting returns the setting that is a set's replicas.
func CountSetting() Setting { return Setting{Kind: Count, Path: object.Replicas()} }

// SettingsOf lists a set's settings, whether it has a value for them or not.
func SettingsOf(set *object.Object) []Setting {
	paths := []field.Path{object.Replicas()}
	for _, container := range containersOf(set) {
		for _, kind := range kinds {
			if kind.inContainer {
				paths = append(paths, container.Below(kind.place...))
			}
		}
	}
	paths = append(paths, field.NewPath(NodeSelector.place...))
	for _, claim := range set.Get(Storage.place...).Items {
		paths = append(paths, field.NewPath(Storage.place...).Item("name", claim.Get("metadata", "name").Text()))
	}
	settings := make([]Setting, len(paths))
	for i, path := range paths {
		settings[i], _ = SettingOf(path)
	}
	return settings
}

// ValueIn is At, and also gives the size of a claim template, which has no path of its own in a set.
func ValueIn(set *object.Object, path field.Path) *field.Node {
	if !path.Under(Storage.place...) {
		return set.At(path)
	}
	for _, claim := range set.Get(Storage.place...).Items {
		if claim.Get("metadata", "name").Text() == path.ItemName(len(Storage.place)) {
			return claim.Get("spec", "resources", "requests", "storage")
		}
	}
	return nil
}

// containersOf lists the paths of a set's containers, with the init containers last.
func containersOf(set *object.Object) []field.Path {
	var paths []field.Path
	for _, list := range []string{"containers", "initContainers"} {
		containers := field.NewPath("spec", "template", "spec", list)
		for _, container := range set.At(containers).Items {
			paths = append(paths, containers.Item("name", container.Get("name").Text()))
		}
	}
	return paths
}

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
