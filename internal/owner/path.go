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
	// By and Name are component and data for the item {component: data}. By is empty if the item has no such member.
	By, Name string
}

func (s Step) name() string { return s.Key + s.Name }

// itemStep names a list item by the first member that operators use as a name.
func itemStep(index int, item *field.Node) Step {
	for _, key := range []string{"name", "component", "id", "role", "pool", "rack"} {
		if name := item.Get(key); name.IsString() {
			return Step{Index: index, By: key, Name: name.Text()}
		}
	}
	return Step{Index: index}
}

// Path addresses a field of an owner: spec.pools[name="hot"].size
type Path []Step

// ParsePath reads a profile's path, in which [] stands for the named item.
func ParsePath(text, item string) Path {
	if text == "" {
		return nil
	}
	path := make(Path, 0, strings.Count(text, ".")+1)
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

// lastKey returns pools for both spec.pools and spec.pools[name="hot"].
func (p Path) lastKey() string {
	for _, step := range slices.Backward(p) {
		if step.Key != "" {
			return step.Key
		}
	}
	return ""
}

// byName forgets, in place, the indexes of named items, so that the path holds in a list that was reordered.
func (p Path) byName() Path {
	for i, step := range p {
		if step.Name != "" {
			p[i].Index = -1
		}
	}
	return p
}

func (p Path) hasWord(wanted ...string) bool {
	return slices.ContainsFunc(p, func(step Step) bool { return hasWord(step.Key, wanted...) })
}
