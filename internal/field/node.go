// Package field addresses and compares the fields of raw JSON objects the way
// the API server's field manager does. It never decodes into Go API types, so
// fields newer than those types are seen like any other.
package field

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"github.com/go-faster/jx"
)

// MaxValues bounds how many values of one document are opened, and so its memory.
const MaxValues = 250_000

// ErrInvalidJSON stands for any JSON that cannot be read.
var ErrInvalidJSON = errors.New("JSON is invalid, cut off or nested more than 10000 deep")

// indexAbove is the member count from which a map beats a linear search.
const indexAbove = 16

// Node is a JSON value that is opened only when something inside it is asked
// for. A nil Node is an absent or null value, and every method accepts it.
// A Node is not safe for concurrent use.
type Node struct {
	raw      []byte
	name     string
	doc      *document
	opened   bool
	children []Node
	index    map[string]*Node
}

type document struct {
	values int
	err    error
}

// NewNode wraps raw JSON. Check Err once the reading is done.
func NewNode(raw []byte) *Node {
	node := &Node{raw: bytes.TrimSpace(raw), doc: &document{}}
	return node.orNil()
}

// Err reports the first problem met while opening any part of the document.
func (n *Node) Err() error {
	if n == nil {
		return nil
	}
	return n.doc.err
}

func (n *Node) orNil() *Node {
	if n == nil || len(n.raw) == 0 || n.raw[0] == 'n' {
		return nil
	}
	return n
}

// Raw returns the value's JSON.
func (n *Node) Raw() []byte {
	if n == nil {
		return nil
	}
	return n.raw
}

// IsObject reports whether the value is a JSON object.
func (n *Node) IsObject() bool { return n != nil && n.raw[0] == '{' }

// IsArray reports whether the value is a JSON array.
func (n *Node) IsArray() bool { return n != nil && n.raw[0] == '[' }

// Text returns a string's content, a number or boolean as written, and "" for
// anything else.
func (n *Node) Text() string {
	switch {
	case n == nil, n.IsObject(), n.IsArray():
		return ""
	case n.raw[0] == '"':
		text, _ := jx.DecodeBytes(n.raw).Str() // checked when the parent was opened
		return text
	}
	return string(n.raw)
}

// Int returns an integer value, or fallback when there is none.
func (n *Node) Int(fallback int64) int64 {
	value, err := strconv.ParseInt(string(n.Raw()), 10, 64)
	if err != nil {
		return fallback
	}
	return value
}

// Get follows object members by name.
func (n *Node) Get(names ...string) *Node {
	for _, name := range names {
		n = n.member(name)
	}
	return n
}

func (n *Node) member(name string) *Node {
	if !n.IsObject() {
		return nil
	}
	n.open()
	if len(n.children) <= indexAbove {
		for i := range n.children {
			if n.children[i].name == name {
				return n.children[i].orNil()
			}
		}
		return nil
	}
	if n.index == nil {
		n.index = make(map[string]*Node, len(n.children))
		for i := range n.children {
			n.index[n.children[i].name] = &n.children[i]
		}
	}
	return n.index[name].orNil()
}

// Members yields an object's members that are not null.
func (n *Node) Members(yield func(string, *Node) bool) {
	if !n.IsObject() {
		return
	}
	n.open()
	for i := range n.children {
		if child := n.children[i].orNil(); child != nil && !yield(child.name, child) {
			return
		}
	}
}

// Items yields an array's items.
func (n *Node) Items(yield func(int, *Node) bool) {
	if !n.IsArray() {
		return
	}
	n.open()
	for i := range n.children {
		if !yield(i, n.children[i].orNil()) {
			return
		}
	}
}

// Len counts an object's members or an array's items.
func (n *Node) Len() int {
	if !n.IsObject() && !n.IsArray() {
		return 0
	}
	n.open()
	return len(n.children)
}

func (n *Node) open() {
	if n.opened {
		return
	}
	n.opened = true
	n.children = make([]Node, 0, 8)
	decoder := jx.DecodeBytes(n.raw)
	var err error
	if n.IsObject() {
		err = decoder.Obj(n.appendChild)
	} else {
		err = decoder.Arr(func(d *jx.Decoder) error { return n.appendChild(d, "") })
	}
	if err != nil && n.doc.err == nil {
		// The decoder's own error quotes the input, which may be a Secret.
		n.doc.err = ErrInvalidJSON
	}
}

func (n *Node) appendChild(d *jx.Decoder, name string) error {
	if n.doc.values++; n.doc.values > MaxValues {
		n.doc.err = fmt.Errorf("more than %d values to compare", MaxValues)
		return n.doc.err
	}
	raw, err := d.Raw()
	if err != nil {
		return err
	}
	n.children = append(n.children, Node{raw: bytes.TrimSpace(raw), name: name, doc: n.doc})
	return nil
}
