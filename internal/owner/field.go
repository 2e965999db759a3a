package owner

import (
	"cmp"
	"slices"

	"github.com/stsguard/stsguard/internal/workload"
)

// fieldType is what a field of an owner may be about, going by its key and its value.
type fieldType uint8

const (
	plainField     fieldType = iota // an object or a list that only leads to other fields
	countField                      // replicas: 3
	imageField                      // image: example/db:1.2.3, or repository: example/db
	versionField                    // tag: v1.2.3, or version: 1.2.3
	resourcesField                  // an object with limits or requests
	quantityField                   // one limit or request
	sizeField                       // storage: 10Gi
	envField                        // one entry of an env list
	podField                        // a field of PodSpec, such as tolerations
	containerField                  // a field of Container, such as args
)

// Field is a field of an owner's spec that may be a setting, or that leads to one. Its exported methods accept nil.
type Field struct {
	step     Step
	parent   *Field
	children []*Field

	// value is a count, a version, an image, a quantity or the name of a claim template.
	// It may be shown, so it is kept only if it parses as one of those.
	value string
	// fingerprint and limits stand for a value that may be secret: an env entry, or a pod's or a container's field.
	fingerprint workload.Fingerprint
	limits      *workload.Limits

	fieldType fieldType
	isString  bool
	// isNumberOrBool is true of a pod's or a container's field such as hostNetwork, whose value may agree by chance.
	isNumberOrBool bool
	// isHeld is true if managedFields give the value to the operator, so that it may be the operator's output.
	isHeld bool
	// enabled is the value of the object's member of that name.
	enabled switchState
}

type switchState uint8

const (
	noSwitch switchState = iota
	switchedOn
	switchedOff
)

// Value returns a count, a version, an image or a quantity, or "".
func (f *Field) Value() string {
	if f == nil {
		return ""
	}
	return f.value
}

// IsNumber reports whether the owner writes the value without quotes, as its schema may demand.
func (f *Field) IsNumber() bool { return f.Value() != "" && !f.isString }

// Path returns where the field stands.
func (f *Field) Path() Path {
	var path Path
	for ; f != nil; f = f.parent {
		path = append(path, f.step)
	}
	slices.Reverse(path)
	return path
}

func (f *Field) isItem() bool { return f.step.Key == "" }

func (f *Field) isList() bool { return len(f.children) > 0 && f.children[0].isItem() }

// key returns the field's own key, or for an item the key of its list.
func (f *Field) key() string {
	if f.isItem() {
		return f.parent.key()
	}
	return f.step.Key
}

func (f *Field) member(key string) *Field { return f.child(Step{Key: key}) }

// child finds a member by its key, an item by its name, and an item without a name by its position.
func (f *Field) child(step Step) *Field {
	if f == nil {
		return nil
	}
	name := step.name()
	for _, child := range f.children {
		isAtPosition := name != "" || child.step.Index == step.Index
		if child.step.name() == name && isAtPosition {
			return child
		}
	}
	return nil
}

// find returns those that fit among the field and all below it. It skips an object with enabled: false.
func (f *Field) find(fits func(*Field) bool) []*Field {
	if f == nil || f.enabled == switchedOff {
		return nil
	}
	var found []*Field
	if fits(f) {
		found = append(found, f)
	}
	for _, child := range f.children {
		found = append(found, child.find(fits)...)
	}
	return found
}

func (f *Field) contains(fits func(*Field) bool) bool { return f.find(fits) != nil }

func ofType(types ...fieldType) func(*Field) bool {
	return func(f *Field) bool { return slices.Contains(types, f.fieldType) }
}

// isReplicas is true of a count whose key can only mean pods, such as replicas or replicaCount.
func (f *Field) isReplicas() bool { return f.fieldType == countField && isReplicasKey(f.step.Key) }

// isHeldByOperator reports whether the operator holds a value, or one of a block's limits and requests.
func (f *Field) isHeldByOperator() bool {
	if f != nil && f.fieldType == resourcesField {
		return f.member("limits").isHeldByOperator() || f.member("requests").isHeldByOperator()
	}
	return f.contains(func(below *Field) bool { return below.isHeld })
}

func firstWithValue(fields ...*Field) *Field {
	return cmp.Or(filter(fields, func(f *Field) bool { return f.Value() != "" })...)
}

// quantities returns a block's limits and requests, by names such as limits.cpu.
func (f *Field) quantities() []workload.Amount {
	var amounts []workload.Amount
	for _, side := range []string{"limits", "requests"} {
		for _, quantity := range f.member(side).find(ofType(quantityField)) {
			amounts = append(amounts, workload.Amount{Name: side + "." + quantity.step.Key, Quantity: quantity.value})
		}
	}
	return amounts
}

// At returns the field at a path. It is nil if the field is absent, or is neither a setting nor on the way to one.
func (o Owner) At(path Path) *Field {
	if len(path) == 0 || path[0].Key != "spec" {
		return nil
	}
	found := o.spec
	for _, step := range path[1:] {
		found = found.child(step)
	}
	return found
}

// resolve fills in the index of each named item of a path that the owner has, as a JSON patch needs indexes.
func (o Owner) resolve(path Path) Path {
	at := o.spec
	for i := 1; i < len(path); i++ {
		if at = at.child(path[i]); at != nil {
			path[i] = at.step
		}
	}
	return path
}
