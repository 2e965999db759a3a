package field

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// Path addresses a field. It prints the way kubectl prints conflicts:
// .spec.template.spec.containers[name="db"].image
type Path fieldpath.Path

// NewPath returns the path through the named members.
func NewPath(names ...string) Path { return Path{}.Below(names...) }

func (p Path) String() string { return fieldpath.Path(p).String() }

// Item returns the path of the list item whose key has the given value.
func (p Path) Item(key, keyValue string) Path {
	item := fieldpath.PathElement{Key: &value.FieldList{{Name: key, Value: value.NewValueInterface(keyValue)}}}
	return slices.Concat(p, Path{item})
}

// Below returns the path that goes on through the named members.
func (p Path) Below(names ...string) Path {
	path := make(Path, len(p)+len(names))
	copy(path, p)
	for i, name := range names {
		path[len(p)+i] = fieldpath.FieldNameElement(name)
	}
	return path
}

// Name returns the member name at position i, or "" for a list item or no position.
func (p Path) Name(i int) string {
	if i < 0 || i >= len(p) || p[i].FieldName == nil {
		return ""
	}
	return *p[i].FieldName
}

// Under reports whether the path starts with the named members.
func (p Path) Under(names ...string) bool {
	for i, name := range names {
		if p.Name(i) != name {
			return false
		}
	}
	return true
}

// IsAnnotation reports whether the path is one of the object's own annotations with these keys.
func (p Path) IsAnnotation(keys ...string) bool {
	return p.Under("metadata", "annotations") && slices.Contains(keys, p.Name(2))
}

// Covers reports whether other is this field or lies below it.
func (p Path) Covers(other Path) bool {
	return len(p) <= len(other) && fieldpath.Path(p).Equals(fieldpath.Path(other[:len(p)]))
}

// ContainerField is a path split at the container that it lies in.
type ContainerField struct {
	Container Path
	Name      string
	Rest      Path
}

// ItemName returns the name of the list item at position i, or "" for anything else.
func (p Path) ItemName(i int) string {
	if i >= len(p) || p[i].Key == nil || len(*p[i].Key) != 1 || !(*p[i].Key)[0].Value.IsString() {
		return ""
	}
	return (*p[i].Key)[0].Value.AsString()
}

// InContainer splits a path inside a container or init container of the template.
func (p Path) InContainer() (ContainerField, bool) {
	const item = 4
	list, name := p.Name(item-1), p.ItemName(item)
	isContainerList := list == "containers" || list == "initContainers"
	if name == "" || !p.Under("spec", "template", "spec") || !isContainerList {
		return ContainerField{}, false
	}
	return ContainerField{Container: p[:item+1], Name: name, Rest: p[item+1:]}, true
}

// At returns the value at path.
func (n *Node) At(path Path) *Node {
	for i, element := range path {
		if element.FieldName != nil {
			n = n.member(*element.FieldName)
		} else if keys, keyed := listKeys(path.Name(i - 1)); keyed {
			n = n.item(keys, element)
		} else {
			return nil
		}
	}
	return n
}

// Named returns the item of a list that has the given name.
func (n *Node) Named(name string) *Node {
	if !n.IsArray() {
		return nil
	}
	if n.Len() <= indexAbove {
		return n.lastNamed(name)
	}
	return n.indexed(func(item *Node) string { return item.member("name").Text() })[name]
}

// lastNamed lets the last of several count, as Kubernetes does with env entries.
func (n *Node) lastNamed(name string) (found *Node) {
	for _, item := range n.Items {
		if item.member("name").Text() == name {
			found = item
		}
	}
	return found
}

func (n *Node) indexed(keyOf func(*Node) string) map[string]*Node {
	if n.Len() > 0 && n.opened.index == nil {
		n.opened.index = make(map[string]*Node, n.Len())
		for _, item := range n.Items {
			n.opened.index[keyOf(item)] = item
		}
	}
	return n.opened.index
}

func (n *Node) item(keys []string, element fieldpath.PathElement) *Node {
	switch {
	case !n.IsArray():
		return nil
	case len(keys) == 1 && keys[0] == "name":
		return n.Named(Path{element}.ItemName(0))
	}
	return n.indexed(func(item *Node) string { return itemKey(itemElement(item, keys)) })[itemKey(element)]
}

// ParsePath reads a path as String prints it.
func ParsePath(text string) (Path, error) {
	if !strings.HasPrefix(text, ".") {
		return nil, errors.New(`a field path starts with ".", as in .spec.replicas`)
	}
	var path Path
	for rest := text; rest != ""; {
		var element fieldpath.PathElement
		var err error
		switch rest[0] {
		case '.':
			element, rest, err = cutName(rest[1:], hasFreeKeys(path.Name(len(path)-1)))
		case '[':
			element, rest, err = cutItem(rest[1:])
		default:
			err = errors.New(`expected "." or "[" after "]"`)
		}
		if err != nil {
			return nil, err
		}
		path = append(path, element)
	}
	return path, nil
}

func cutName(text string, freeKey bool) (fieldpath.PathElement, string, error) {
	end := strings.IndexAny(text, ".[")
	if end < 0 || freeKey {
		end = len(text)
	}
	name := text[:end]
	if name == "" {
		return fieldpath.PathElement{}, "", errors.New("a field name is empty")
	}
	if strings.ContainsAny(name, "* ]") {
		err := fmt.Errorf("%q is no field name; a path needs no wildcard to cover what is below it", name)
		return fieldpath.PathElement{}, "", err
	}
	return fieldpath.FieldNameElement(name), text[end:], nil
}

func cutItem(text string) (fieldpath.PathElement, string, error) {
	malformed := errors.New(`a list item is written [name="db"]`)
	var fields value.FieldList
	for {
		key, rest, found := strings.Cut(text, "=")
		if !found || strings.ContainsAny(key, `[],"`) {
			return fieldpath.PathElement{}, "", malformed
		}
		keyValue, rest, ok := cutScalar(rest)
		if !ok || strings.IndexAny(rest, "],") != 0 {
			return fieldpath.PathElement{}, "", malformed
		}
		if key == "" {
			if fields != nil || rest[0] != ']' {
				return fieldpath.PathElement{}, "", malformed
			}
			return fieldpath.ValueElement(keyValue), rest[1:], nil
		}
		fields = append(fields, value.Field{Name: key, Value: keyValue})
		text = rest[1:]
		if rest[0] == ']' {
			fields.Sort()
			return fieldpath.PathElement{Key: &fields}, text, nil
		}
	}
}

func cutScalar(text string) (value.Value, string, bool) {
	if quoted, err := strconv.QuotedPrefix(text); err == nil {
		content, err := strconv.Unquote(quoted)
		return value.NewValueInterface(content), text[len(quoted):], err == nil
	}
	end := max(strings.IndexAny(text, ",]"), 0)
	number, err := strconv.ParseInt(text[:end], 10, 64)
	return value.NewValueInterface(number), text[end:], err == nil
}
