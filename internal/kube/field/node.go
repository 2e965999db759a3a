// Package field addresses and compares the fields of raw JSON objects the way
// the API server's field manager does. It never decodes into Go API types, so
// fields newer than those types are seen like any other.
package field

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strconv"

	"github.com/go-faster/jx"
)

// MaxValues bounds how many values of one document are opened, and so its memory.
const MaxValues = 150_000

// ErrInvalidJSON stands for any JSON that cannot be read.
var ErrInvalidJSON = errors.New("JSON is invalid, cut off or nested more than 10000 deep")

// indexAbove is the member count from which a map beats a linear search.
// Without the map, comparing two versions of 10,000 annotations takes 25 times as long.
const indexAbove = 16

// Node is a JSON value that is opened only when something inside it is asked
// for. A nil Node is an absent or null value, and every method accepts it.
// A Node is not safe for concurrent use.
type Node struct {
	// raw is nil for the values that Read opened on its way.
	raw []byte
	// name points into the document, so whatever hands it out makes a copy.
	name []byte
	doc  *document
	// opened is nil until something inside the value is asked for.
	opened *contents
	kind   jx.Type
}

type contents struct {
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

// Object returns an object with the given members.
func Object(members map[string]*Node) *Node {
	encoded, _ := json.Marshal(members) // all of it came from JSON
	return NewNode(encoded)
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

// IsZero is true of false, 0 and "", which Go's types do not tell from a field that is not set.
func (n *Node) IsZero() bool {
	written := string(n.Raw())
	return written == `""` || written == "0" || written == "false"
}

// Text returns a string's content, a number or boolean as written, and "" for
// anything else.
func (n *Node) Text() string {
	switch {
	case n == nil, n.IsObject(), n.IsArray():
		return ""
	case n.kind == jx.String && len(n.raw) >= len(`""`) && bytes.IndexByte(n.raw, '\\') < 0:
		return string(n.raw[1 : len(n.raw)-1])
	case n.kind == jx.String:
		return string(n.Unquoted())
	}
	return string(n.raw)
}

// Unquoted returns a string's content, and nil for any other value.
func (n *Node) Unquoted() []byte {
	if !n.IsString() {
		return nil
	}
	content, _ := jx.DecodeBytes(n.raw).StrAppend(make([]byte, 0, len(n.raw))) // checked when the parent was opened
	return content
}

// Int returns an integer value, or fallback when there is none.
func (n *Node) Int(fallback int64) int64 {
	if n == nil || n.kind != jx.Number {
		return fallback
	}
	value, err := strconv.ParseInt(string(n.raw), 10, 64)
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
	children := n.children()
	if len(children) <= indexAbove {
		for i := range children {
			if string(children[i].name) == name {
				return children[i].orNil()
			}
		}
		return nil
	}
	if n.opened.index == nil {
		n.opened.index = make(map[string]*Node, len(children))
		for i := range children {
			n.opened.index[string(children[i].name)] = &children[i]
		}
	}
	return n.opened.index[name].orNil()
}

// Has reports whether an object has a member of that name, even one that is null.
func (n *Node) Has(name string) bool {
	return n.IsObject() && slices.ContainsFunc(n.children(), func(child Node) bool { return string(child.name) == name })
}

// Members yields an object's members that are not null.
func (n *Node) Members(yield func(string, *Node) bool) {
	for child := range n.members {
		if !yield(string(child.name), child) {
			return
		}
	}
}

// members is Members without a copy of each name.
func (n *Node) members(yield func(*Node) bool) {
	if !n.IsObject() {
		return
	}
	children := n.children()
	for i := range children {
		if child := children[i].orNil(); child != nil && !yield(child) {
			return
		}
	}
}

// namesake returns the member that has the same name as a member of another object.
func (n *Node) namesake(of *Node) *Node { return n.member(string(of.name)) }

// Items yields an array's items.
func (n *Node) Items(yield func(int, *Node) bool) {
	if !n.IsArray() {
		return
	}
	children := n.children()
	for i := range children {
		if !yield(i, children[i].orNil()) {
			return
		}
	}
}

// Len counts an object's members or an array's items.
func (n *Node) Len() int {
	if !n.IsObject() && !n.IsArray() {
		return 0
	}
	return len(n.children())
}

// MarshalJSON implements json.Marshaler, also for the values that Read opened.
func (n *Node) MarshalJSON() ([]byte, error) {
	if n.orNil() != nil && n.raw != nil {
		return n.raw, nil
	}
	var encoder jx.Encoder
	n.encode(&encoder)
	return encoder.Bytes(), nil
}

func (n *Node) encode(to *jx.Encoder) {
	switch {
	case n.orNil() == nil:
		to.Null()
	case n.raw != nil:
		to.Raw(n.raw)
	case n.IsObject():
		to.ObjStart()
		for name, member := range n.Members {
			to.FieldStart(name)
			member.encode(to)
		}
		to.ObjEnd()
	default:
		to.ArrStart()
		for _, item := range n.Items {
			item.encode(to)
		}
		to.ArrEnd()
	}
}
