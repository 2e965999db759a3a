package config

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/stsguard/stsguard/internal/kube/text"
)

// key is one place in the file, such as operators[0].owner.
type key struct {
	path string
	// name is the value itself for a list item.
	name, value *yaml.Node
}

// keys lists every key of a file in order, so that an error can name both the key and its line.
// The YAML library knows only the line of a fault, and validation only the key.
type keys []key

func itemKey(list string, i int) string { return fmt.Sprintf("%s[%d]", list, i) }

func keysOf(root *yaml.Node) keys { return keys{}.with(key{"", root, root}) }

func (k keys) with(parent key) keys {
	k = append(k, parent)
	for i, child := range parent.value.Content {
		if parent.value.Kind == yaml.SequenceNode {
			k = k.with(key{itemKey(parent.path, i), child, child})
		} else if i%2 == 1 {
			name := parent.value.Content[i-1]
			k = k.with(key{strings.TrimPrefix(parent.path+"."+text.Clip(name.Value, 80), "."), name, child})
		}
	}
	return k
}

func (k keys) has(path string) bool {
	return slices.ContainsFunc(k, func(candidate key) bool { return candidate.path == path })
}

func (k key) problem(cause string) error {
	path := cmp.Or(k.path, "the document")
	return fmt.Errorf("line %d: %s: %s", k.name.Line, text.Clip(path, 120), text.Clip(cause, 300))
}

// errorAt blames a key, or its nearest parent's line if the key is absent.
func (k keys) errorAt(path, cause string) error {
	nearest := k[0]
	for _, candidate := range k {
		if strings.HasPrefix(path+".", candidate.path+".") || strings.HasPrefix(path, candidate.path+"[") {
			nearest = candidate
		}
	}
	nearest.path = path
	return nearest.problem(cause)
}

// explain names the key at which strict decoding into a type failed.
func (k keys) explain(err error, into reflect.Type) error {
	const misuse = "a tag such as !!int, an anchor or a << key does not fit its value"
	failure, located := errors.AsType[*yaml.LoadError](err)
	if !located {
		return k[0].problem(misuse)
	}
	isAt := func(node *yaml.Node) bool {
		return node.Line == failure.Mark.Line && node.Column == failure.Mark.Column
	}
	for i, candidate := range slices.Backward(k) {
		switch {
		case isAt(candidate.value) && strings.HasPrefix(failure.Message, "cannot "):
			return candidate.problem(mismatch(candidate.value, typeAt(into, candidate.path)))
		case isAt(candidate.value):
			return candidate.problem(failure.Message) // from one of our own types
		case !isAt(candidate.name):
		case k[:i].has(candidate.path):
			return candidate.problem("given twice")
		case candidate.path == "config":
			return candidate.problem("unknown key; to check a Helm values file, use config validate --values")
		default:
			return candidate.problem("unknown key")
		}
	}
	return k[0].problem(misuse)
}

// typeAt follows a key such as operators[0].users through the file's types.
func typeAt(at reflect.Type, path string) reflect.Type {
	for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' || r == '[' }) {
		switch at.Kind() {
		case reflect.Slice, reflect.Map:
			at = at.Elem()
		case reflect.Struct:
			for member := range at.Fields() {
				if member.Tag.Get("yaml") == step {
					at = member.Type
				}
			}
		}
		if at.Kind() == reflect.Pointer {
			at = at.Elem()
		}
	}
	return at
}

// mismatch says how a value should have been written. The YAML library's own message names Go types.
func mismatch(value *yaml.Node, expected reflect.Type) string {
	switch kind := expected.Kind(); {
	case expected == reflect.TypeFor[time.Duration]():
		return fmt.Sprintf("%q is not a duration such as 10m", value.Value)
	case kind == reflect.String, expected == reflect.TypeFor[Path]():
		return "expected a single word or text"
	case kind == reflect.Bool:
		return "expected true or false"
	case kind == reflect.Slice:
		return "expected a list, such as [a, b]"
	case kind == reflect.Int:
		return "expected a whole number"
	}
	return "expected keys with values"
}
