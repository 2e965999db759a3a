package config

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/stsguard/stsguard/internal/text"
)

// maxNodes stops a file whose aliases multiply.
const maxNodes = 100_000

// keyChecker walks a document beside the type it must fit. The YAML library
// does the decoding, but its errors name either the key or the line, not both.
type keyChecker struct {
	lines map[string]int
	nodes int
}

func keyError(line int, key string, err error) error {
	if key == "" {
		key = "the document"
	}
	return fmt.Errorf("line %d: %s: %s", line, text.Clip(key, 120), text.Clip(err.Error(), 300))
}

// lineOf returns the line of a key, or of its nearest parent if it is absent.
func (k *keyChecker) lineOf(key string) int {
	for k.lines[key] == 0 && key != "" {
		key = key[:max(strings.LastIndexAny(key, ".["), 0)]
	}
	return k.lines[key]
}

func (k *keyChecker) check(root *yaml.Node, config *Config) error {
	return k.value("", root, reflect.TypeOf(config))
}

func (k *keyChecker) value(key string, node *yaml.Node, want reflect.Type) error {
	if k.lines[key] == 0 {
		k.lines[key] = node.Line
	}
	if k.nodes++; k.nodes > maxNodes {
		return keyError(node.Line, key, fmt.Errorf("more than %d values once aliases are expanded", maxNodes))
	}
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if want.Kind() == reflect.Pointer {
		want = want.Elem()
	}
	isText := reflect.PointerTo(want).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
	switch {
	case node.ShortTag() == "!!null" && strings.HasPrefix(key, "exemptions["):
		return keyError(node.Line, key, errors.New("is empty; left out, it would match everything"))
	case node.ShortTag() == "!!null":
		return nil
	case want.Kind() == reflect.Struct, want.Kind() == reflect.Map:
		return k.mapping(key, node, want)
	case want.Kind() == reflect.Slice && !isText:
		return k.sequence(key, node, want.Elem())
	case node.Kind != yaml.ScalarNode:
		return keyError(node.Line, key, errors.New("expected a single value"))
	}
	err := node.Decode(reflect.New(want).Interface())
	switch {
	case err == nil:
		return nil
	case want == reflect.TypeFor[time.Duration]():
		err = fmt.Errorf("%q is not a duration such as 10m", node.Value)
	case want.Kind() == reflect.Bool:
		err = fmt.Errorf("%q is not an unquoted true or false", node.Value)
	case want.Kind() == reflect.Int:
		err = fmt.Errorf("%q is not an unquoted whole number", node.Value)
	}
	return keyError(node.Line, key, err)
}

func (k *keyChecker) sequence(key string, node *yaml.Node, item reflect.Type) error {
	if node.Kind != yaml.SequenceNode {
		return keyError(node.Line, key, errors.New("expected a list"))
	}
	for i, child := range node.Content {
		if err := k.value(fmt.Sprintf("%s[%d]", key, i), child, item); err != nil {
			return err
		}
	}
	return nil
}

func (k *keyChecker) mapping(key string, node *yaml.Node, want reflect.Type) error {
	if node.Kind != yaml.MappingNode {
		return keyError(node.Line, key, errors.New("expected keys and values"))
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		name, child := pair[0], pair[1]
		childKey := strings.TrimPrefix(key+"."+name.Value, ".")
		childType, err := memberType(want, name.Value)
		switch {
		case name.ShortTag() == "!!merge":
			childKey, childType = key, want
		case err != nil:
			return keyError(name.Line, childKey, err)
		case seen[name.Value]:
			return keyError(name.Line, childKey, errors.New("given twice"))
		default:
			seen[name.Value], k.lines[childKey] = true, name.Line
		}
		if err := k.value(childKey, child, childType); err != nil {
			return err
		}
	}
	return nil
}

func memberType(parent reflect.Type, name string) (reflect.Type, error) {
	if parent.Kind() == reflect.Map {
		return parent.Elem(), nil
	}
	var known []string
	for member := range parent.Fields() {
		switch tag := member.Tag.Get("yaml"); tag {
		case "-":
		case name:
			return member.Type, nil
		default:
			known = append(known, tag)
		}
	}
	return nil, fmt.Errorf("unknown key; the keys here are %s", strings.Join(known, ", "))
}
