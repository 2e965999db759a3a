package owner

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/image"
)

// maxDepth is far below any real operator's settings.
const maxDepth = 12

// longList is the length past which a list or map of bare numbers is taken for data, such as tables or topics.
const longList = 64

// place is what the way down to a field says about it.
type place struct {
	depth int
	// inClaim is true inside a volume claim, where resources and selectors are not a pod's.
	inClaim bool
	// profiled is what is left of the profile's paths that lead through here.
	profiled []profilePath
}

type profilePath struct {
	rest      string
	fieldType FieldType
}

func readSpec(spec *field.Node, operator *config.Profile) *Field {
	var top place
	expect := func(fieldType FieldType, paths ...string) {
		for _, path := range paths {
			if rest, inSpec := strings.CutPrefix(path, "spec"); inSpec {
				top.profiled = append(top.profiled, profilePath{rest, fieldType})
			}
		}
	}
	for _, c := range operator.Components {
		expect(Count, c.Replicas, c.ReplicasFallback)
		expect(Image, c.Image)
		expect(Version, c.ImageTag, c.ImageTagFallback, c.ImageVersion, c.ImageUnsets)
		expect(Version, c.OtherImageTags...)
		expect(Resources, c.Resources)
		expect(EnvEntry, c.Env)
		expect(Group, c.Containers, c.Other)
	}
	return readField(nil, Step{Key: "spec"}, spec, top)
}

func (p place) below(step Step) place {
	next := place{depth: p.depth + 1, inClaim: p.inClaim || isClaimKey(step.Key)}
	for _, path := range p.profiled {
		rest, found := strings.CutPrefix(path.rest, "[]")
		if step.Key != "" {
			rest, found = strings.CutPrefix(strings.TrimPrefix(path.rest, "."), step.Key)
		}
		if found && (rest == "" || rest[0] == '.' || rest[0] == '[') {
			next.profiled = append(next.profiled, profilePath{rest, path.fieldType})
		}
	}
	return next
}

// profiledType returns what the profile takes this very field for, or Group.
func (p place) profiledType() FieldType {
	for _, path := range p.profiled {
		if path.rest == "" && path.fieldType != Group {
			return path.fieldType
		}
	}
	return Group
}

// readField returns nil for a field that is not worth keeping. One on a profile's path
// is always kept, as a JSON patch must know what exists.
func readField(parent *Field, step Step, value *field.Node, at place) *Field {
	if value == nil || at.depth > maxDepth || step.Key == "metadata" || step.Key == "labels" || step.Key == "annotations" {
		return nil
	}
	f := &Field{step: step, parent: parent}
	switch {
	case !at.inClaim && f.readPodField(value):
	case value.IsArray() && (isEnvKey(step.Key) || at.profiledType() == EnvEntry && hasWord(step.Key, "env")):
		f.readEnv(value)
	case value.IsObject() || value.IsArray():
		f.readChildren(value, at)
	default:
		f.readScalar(value, at)
	}
	f.buildIndex()

	isSide := step.Key == "limits" || step.Key == "requests"
	if f.fieldType == Group && f.children == nil && at.profiled == nil && !isSide {
		return nil
	}
	return f
}

func (f *Field) readChildren(value *field.Node, at place) {
	keep := func(step Step, child *field.Node) {
		if kept := readField(f, step, child, at.below(step)); kept != nil {
			f.children = append(f.children, kept)
		}
	}
	for key, member := range value.Members {
		keep(Step{Key: key}, member)
	}
	for index, item := range value.Items {
		keep(itemStep(index, item), item)
	}
	if len(f.children) > longList && at.profiled == nil && !slices.ContainsFunc(f.children, (*Field).mayBePool) {
		f.children = nil
	}

	switch value.Get("enabled").Text() {
	case "true":
		f.enabled = switchedOn
	case "false":
		f.enabled = switchedOff
	}
	if f.quantities() != nil {
		f.fieldType = Resources
	}
	if name := value.Get("metadata", "name").Text(); at.inClaim && len(content.IsDNS1123Subdomain(name)) == 0 {
		f.value = name
	}
	f.markContainers(value)
}

// mayBePool is false of an entry that has no more than sizes and counts, which may be those of anything.
func (f *Field) mayBePool() bool {
	for below := range f.all {
		isAnyNumber := below.fieldType == Count && hasWord(below.step.Key, "size", "count") && !hasWord(below.step.Key, "replicas", "replica")
		if below.fieldType != Group && !isAnyNumber {
			return true
		}
	}
	return false
}

func (f *Field) readScalar(value *field.Node, at place) {
	fieldType := at.profiledType()
	if fieldType == Group {
		fieldType = typeByKey(f, value)
	}
	if parses := parsers[fieldType]; parses != nil && parses(value) && (fieldType == Size || !at.inClaim) {
		f.fieldType, f.value, f.isString = fieldType, value.Text(), value.IsString()
	}
}

// typeByKey needs the value only to tell a size of 3 from a size of 10Gi.
func typeByKey(f *Field, value *field.Node) FieldType {
	if f.isItem() {
		return Group
	}
	key, parentKey := f.step.Key, f.parent.step.Key
	words := wordsOf(key)
	switch {
	case (parentKey == "limits" || parentKey == "requests") && isResourceName(key):
		return Quantity
	case isSize(value) && endsIn(words, sizeWords, "request"):
		return Size
	case endsIn(words, countWords, "num"):
		return Count
	case endsIn(words, imageWords, "name", "registry"), key == "name" && endsIn(wordsOf(parentKey), imageWords):
		return Image
	case endsIn(words, versionWords) && (hasWord(key, "tag") || image.VersionOf(value.Text()).Number != ""):
		return Version
	}
	return Group
}

var parsers = map[FieldType]func(*field.Node) bool{
	Count:    func(value *field.Node) bool { return value.Int(-1) >= 0 },
	Version:  func(value *field.Node) bool { return image.IsTag(value.Text()) },
	Image:    func(value *field.Node) bool { return value.IsString() && image.Parse(value.Text()).Repository != "" },
	Quantity: func(value *field.Node) bool { return field.IsAmount(value.Text()) },
	Size:     isSize,
}

// isSize needs a unit. A bare number may be one of bytes, gigabytes or pods.
func isSize(value *field.Node) bool {
	return strings.ContainsAny(value.Text(), "KkMGTP") && field.IsAmount(value.Text())
}

func isResourceName(name string) bool {
	standard := name == "cpu" || name == "memory" || name == "ephemeral-storage"
	qualified := strings.HasPrefix(name, "hugepages-") || strings.Contains(name, "/")
	return standard || qualified && len(content.IsLabelKey(name)) == 0
}

var isEnvName = regexp.MustCompile(`^[A-Za-z_][-.\w]{0,99}$`).MatchString
