package config

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/stsguard/stsguard/internal/kube/text"
)

// key is one place in the file, such as operators[0].owner.
type key struct {
	path string
	// name is the value itself for a list item.
	name, value *yaml.Node
}

// keys is in the file's order. The YAML library gives the position of a fault
// and validation gives its key; this supplies the other of the two.
type keys []key

func keysOf(root *yaml.Node) keys { return keys{}.with(key{"", root, root}) }

func (k keys) with(parent key) keys {
	k = append(k, parent)
	for i, child := range parent.value.Content {
		if parent.value.Kind == yaml.SequenceNode {
			k = k.with(key{fmt.Sprintf("%s[%d]", parent.path, i), child, child})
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
	return fmt.Errorf("line %d: %s: %s", k.name.Line, text.Clip(cmp.Or(k.path, "the document"), 120), text.Clip(cause, 300))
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
			return candidate.problem("expected " + describe(typeAt(into, candidate.path)))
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
