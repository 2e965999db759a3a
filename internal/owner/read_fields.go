package owner

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/image"
)

// maxDepth bounds the work on a deeply nested spec. No real operator has a setting that deep.
const maxDepth = 12

// longList is the length past which a list or map of bare numbers is taken for data, such as tables or topics.
const longList = 64

// place is what the keys on the way to a field say about the field.
type place struct {
	depth int
	// inClaim is true inside a volume claim, where resources and selectors are not a pod's.
	inClaim bool
	// profiled has the rest of each path of the profile that leads through here: image of spec.meta.image at meta.
	profiled []profilePath
}

type profilePath struct {
	rest      Path
	fieldType fieldType
}

// readSpec keeps the fields that may be settings by their keys and values, and those that the profile names.
func readSpec(spec *field.Node, operator *config.Profile) *Field {
	root := place{depth: -1}
	expect := func(wanted fieldType, paths ...string) {
		for _, path := range paths {
			root.profiled = append(root.profiled, profilePath{ParsePath(path, ""), wanted})
		}
	}
	for _, c := range operator.Components {
		expect(countField, c.Replicas, c.ReplicasFallback)
		expect(imageField, c.Image)
		expect(versionField, c.ImageTag, c.ImageTagFallback, c.ImageVersion, c.ImageUnsets)
		expect(versionField, c.OtherImageTags...)
		expect(plainField, c.Resources, c.Env, c.Containers, c.Other)
	}
	step := Step{Key: "spec"}
	return readField(nil, step, spec, root.below(step))
}

func (p place) below(step Step) place {
	next := place{depth: p.depth + 1, inClaim: p.inClaim || isClaimKey(step.Key)}
	for _, path := range p.profiled {
		if len(path.rest) > 0 && path.rest[0].Key == step.Key {
			next.profiled = append(next.profiled, profilePath{path.rest[1:], path.fieldType})
		}
	}
	return next
}

// profiledType returns what the profile takes this very field for, or plainField.
func (p place) profiledType() fieldType {
	for _, path := range p.profiled {
		if len(path.rest) == 0 {
			return path.fieldType
		}
	}
	return plainField
}

// readField returns nil for a field that is no setting and leads to none. A field on a path of the profile
// is always kept, and so are empty limits and requests, as a JSON patch must know what exists.
func readField(parent *Field, step Step, value *field.Node, at place) *Field {
	isMetadata := step.Key == "metadata" || step.Key == "labels" || step.Key == "annotations"
	if value == nil || at.depth > maxDepth || isMetadata {
		return nil
	}
	f := &Field{step: step, parent: parent}
	switch {
	case !at.inClaim && f.readPodField(value):
	case value.IsArray() && hasAny(wordsOf(step.Key), envWords):
		f.readEnv(value)
	case value.IsObject(), value.IsArray():
		f.readChildren(value, at)
	default:
		f.readScalar(value, at)
	}

	if f.fieldType == plainField && f.children == nil && at.profiled == nil && !isLimitsOrRequests(step.Key) {
		return nil
	}
	return f
}

func isLimitsOrRequests(key string) bool { return key == "limits" || key == "requests" }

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
		f.fieldType = resourcesField
	}
	// The name of a claim template tells which of the workload's templates its size is for.
	if name := value.Get("metadata", "name").Text(); at.inClaim && len(content.IsDNS1123Subdomain(name)) == 0 {
		f.value = name
	}
	f.markContainers(value)
}

// mayBePool is false of an item such as {name: orders, size: 10}, whose number may count anything.
func (f *Field) mayBePool() bool {
	return f.contains(func(below *Field) bool {
		isAnyNumber := below.fieldType == countField && hasWord(below.step.Key, "size", "count") && !below.isReplicas()
		return below.fieldType != plainField && !isAnyNumber
	})
}

func (f *Field) readScalar(value *field.Node, at place) {
	found := at.profiledType()
	if found == plainField {
		found = typeByKey(f, value)
	}
	if at.inClaim && found != sizeField {
		return
	}
	if parses := parsers[found]; parses != nil && parses(value) {
		f.fieldType, f.value, f.isString = found, value.Text(), value.IsString()
	}
}

// typeByKey needs the value only to tell a size of 3 from a size of 10Gi.
func typeByKey(f *Field, value *field.Node) fieldType {
	key, parentKey := f.step.Key, f.parent.step.Key
	words := wordsOf(key)
	switch {
	case isLimitsOrRequests(parentKey) && isResourceName(key):
		return quantityField
	case isSize(value) && endsIn(words, sizeWords, "request"):
		return sizeField
	case endsIn(words, countWords, "num"):
		return countField
	case endsIn(words, imageWords, "name", "registry"), key == "name" && endsIn(wordsOf(parentKey), imageWords):
		return imageField
	case !endsIn(words, versionWords):
	case f.isTag(), image.VersionOf(value.Text()).Number != "":
		return versionField // tag: latest is one, and apiVersion: apps/v1 is not
	}
	return plainField
}

// parsers keep a value out of memory and out of messages unless it has the form that its key promises.
var parsers = map[fieldType]func(*field.Node) bool{
	countField:    func(value *field.Node) bool { return value.Int(-1) >= 0 },
	versionField:  func(value *field.Node) bool { return image.IsTag(value.Text()) },
	imageField:    isImage,
	quantityField: func(value *field.Node) bool { return field.IsAmount(value.Text()) },
	sizeField:     isSize,
}

func isImage(value *field.Node) bool {
	return value.IsString() && image.Parse(value.Text()).Repository != ""
}

// isSize needs a unit. A bare number may be one of bytes, gigabytes or pods.
func isSize(value *field.Node) bool {
	return strings.ContainsAny(value.Text(), "KkMGTP") && field.IsAmount(value.Text())
}

// isResourceName is true of cpu, hugepages-2Mi and nvidia.com/gpu, and false of connections in limits.connections.
func isResourceName(name string) bool {
	if strings.HasPrefix(name, "hugepages-") || strings.Contains(name, "/") {
		return len(content.IsLabelKey(name)) == 0
	}
	return name == "cpu" || name == "memory" || name == "ephemeral-storage"
}
