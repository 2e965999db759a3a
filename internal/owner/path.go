package owner

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stsguard/stsguard/internal/kube/field"
)

// Step is a member of an object, or an item of a list.
type Step struct {
	// Key is empty for an item.
	Key string
	// Index is -1 where the owner was not read, or has no such item.
	Index int
	// Name is the item's value in its member By, and empty for an item that has none.
	By, Name string
}

// keyOf returns the member by which a list item goes.
func keyOf(item *field.Node) string {
	for _, key := range []string{"name", "component", "id", "role", "pool", "rack"} {
		if item.Get(key).IsString() {
			return key
		}
	}
	return "name"
}

func itemStep(index int, item *field.Node) Step {
	return Step{Index: index, By: keyOf(item), Name: item.Get(keyOf(item)).Text()}
}

// Path addresses a field of an owner: spec.pools[name="hot"].size
type Path []Step

// ParsePath reads a profile's path, in which [] stands for the named item.
func ParsePath(text, item string) Path {
	var path Path
	for key := range strings.SplitSeq(text, ".") {
		if list, isList := strings.CutSuffix(key, "[]"); isList {
			path = append(path, Step{Key: list}, Step{Index: -1, By: "name", Name: item})
		} else if key != "" {
			path = append(path, Step{Key: key})
		}
	}
	return path
}

func (p Path) String() string {
	var text strings.Builder
	for _, step := range p {
		switch {
		case step.Key != "":
			text.WriteString("." + step.Key)
		case step.Name != "":
			text.WriteString("[" + step.By + "=" + strconv.Quote(step.Name) + "]")
		case step.Index >= 0:
			fmt.Fprintf(&text, "[%d]", step.Index)
		default:
			text.WriteString("[]")
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

// Below returns the path that goes on through the named members.
func (p Path) Below(keys ...string) Path {
	p = slices.Clip(p)
	for _, key := range keys {
		p = append(p, Step{Key: key})
	}
	return p
}

// InList reports whether the path goes through a list.
func (p Path) InList() bool {
	return slices.ContainsFunc(p, func(step Step) bool { return step.Key == "" })
}

// in returns the value at the path, or nil, and the path with the positions of its named items filled in.
func (p Path) in(node *field.Node) (*field.Node, Path) {
	if len(p) == 0 {
		return nil, nil
	}
	p = slices.Clone(p)
	for i, step := range p {
		node, p[i] = step.in(node)
	}
	return node, p
}

// in returns the member or the item, and the step with that item's position.
func (s Step) in(node *field.Node) (*field.Node, Step) {
	if s.Key != "" {
		return node.Get(s.Key), s
	}
	for index, item := range node.Items {
		if index == s.Index || s.Index < 0 && s.Name != "" && item.Get(keyOf(item)).Text() == s.Name {
			return item, itemStep(index, item)
		}
	}
	return nil, s
}

// lastKey returns the member that the path ends in, or whose item it ends in.
func (p Path) lastKey() string {
	for _, step := range slices.Backward(p) {
		if step.Key != "" {
			return step.Key
		}
	}
	return ""
}

// byName forgets the positions of named items, so that the path holds in a list that was reordered.
func (p Path) byName() Path {
	p = slices.Clone(p)
	for i, step := range p {
		if step.Name != "" {
			p[i].Index = -1
		}
	}
	return p
}

// covers reports whether other is this field or lies below it. No path covers nothing.
func (p Path) covers(other Path) bool {
	return len(p) > 0 && len(p) <= len(other) && slices.Equal(p.byName(), other[:len(p)].byName())
}
