// Package field addresses and compares the fields of raw JSON objects the way
// the API server's field manager does. It never decodes into Go API types, so
// fields newer than those types are seen like any other.
package field

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strconv"

	"github.com/go-faster/jx"
)

// MaxValues bounds how many values of one document are opened, and so its memory.
const MaxValues = 150_000

// ErrInvalidJSON stands for any JSON that cannot be read.
var ErrInvalidJSON = errors.New("JSON is invalid, cut off or nested more than 10000 deep")

// indexAbove is the member count from which a map beats a linear search.
const indexAbove = 16

// Node is a JSON value that is opened only when something inside it is asked
// for. A nil Node is an absent or null value, and every method accepts it.
// A Node is not safe for concurrent use.
type Node struct {
	// raw is nil for the values that Read opened on its way.
	raw      []byte
	kind     jx.Type
	name     string
	doc      *document
	children []Node
	index    map[string]*Node
}

type document struct {
	values int
	err    error
}

// NewNode wraps raw JSON. Check Err once the reading is done.
func NewNode(raw []byte) *Node {
	node := &Node{raw: bytes.TrimSpace(raw), kind: jx.DecodeBytes(raw).Next(), doc: &document{}}
	return node.orNil()
}

// Number returns a whole number as a value.
func Number(value int64) *Node { return NewNode(strconv.AppendInt(nil, value, 10)) }

// String returns a text as a value.
func String(text string) *Node {
	encoded, _ := json.Marshal(text) // a string always encodes
	return NewNode(encoded)
}

// Read takes a Kubernetes object from a decoder. Opening a value reads all of
// it once more, so the large ones that are always needed are opened in this one pass.
func Read(d *jx.Decoder) (*Node, error) {
	node := &Node{kind: d.Next(), doc: &document{}}
	if node.kind != jx.Object {
		return nil, d.Skip()
	}
	return node, node.readChildren(d, eagerDepth)
}

// eagerDepth reaches .spec.template.spec.containers.
const eagerDepth = 4

func (n *Node) opensEagerly(child string) bool {
	switch child {
	case "metadata", "managedFields", "spec", "template", "containers":
		return true
	}
	return n.name == "managedFields"
}

// Err reports the first problem met while opening any part of the document.
func (n *Node) Err() error {
	if n == nil {
		return nil
	}
	return n.doc.err
}

func (n *Node) orNil() *Node {
	if n == nil || n.kind == jx.Null || n.kind == jx.Invalid {
		return nil
	}
	return n
}

// Raw returns the value's JSON, or nil if Read opened it.
func (n *Node) Raw() []byte {
	if n == nil {
		return nil
	}
	return n.raw
}

// IsObject reports whether the value is a JSON object.
func (n *Node) IsObject() bool { return n != nil && n.kind == jx.Object }

// IsArray reports whether the value is a JSON array.
func (n *Node) IsArray() bool { return n != nil && n.kind == jx.Array }

// IsString reports whether the value is a JSON string.
func (n *Node) IsString() bool { return n != nil && n.kind == jx.String }

// Text returns a string's content, a number or boolean as written, and "" for
// anything else.
func (n *Node) Text() string {
	switch {
	case n == nil, n.IsObject(), n.IsArray():
		return ""
	case n.kind == jx.String:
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
	if n.children == nil {
		_ = n.readChildren(jx.DecodeBytes(n.raw), 0) // kept for Err
	}
}

func (n *Node) readChildren(d *jx.Decoder, eager int) (err error) {
	n.children = make([]Node, 0, 8)
	if n.IsObject() {
		err = d.ObjBytes(func(d *jx.Decoder, name []byte) error { return n.appendChild(d, string(name), eager) })
	} else {
		err = d.Arr(func(d *jx.Decoder) error { return n.appendChild(d, "", eager) })
	}
	if err != nil && n.doc.err == nil {
		// The decoder's own error quotes the input, which may be a Secret.
		n.doc.err = ErrInvalidJSON
	}
	return n.doc.err
}

func (n *Node) appendChild(d *jx.Decoder, name string, eager int) error {
	if n.doc.values++; n.doc.values > MaxValues {
		n.doc.err = fmt.Errorf("more than %d values to compare", MaxValues)
		return n.doc.err
	}
	n.children = append(n.children, Node{kind: d.Next(), name: name, doc: n.doc})
	child := &n.children[len(n.children)-1]
	if eager > 0 && (child.IsObject() || child.IsArray()) && n.opensEagerly(name) {
		return child.readChildren(d, eager-1)
	}
	raw, err := d.Raw()
	if child.raw = bytes.TrimSpace(raw); err != nil {
		child.kind = jx.Invalid
	}
	return err
}

// MarshalJSON implements json.Marshaler, also for the values that Read opened.
func (n *Node) MarshalJSON() ([]byte, error) {
	switch {
	case n.orNil() == nil:
		return []byte("null"), nil
	case n.raw != nil:
		return n.raw, nil
	case n.IsObject():
		return json.Marshal(maps.Collect(n.Members))
	}
	items := make([]*Node, n.Len())
	for i, item := range n.Items {
		items[i] = item
	}
	return json.Marshal(items)
}
