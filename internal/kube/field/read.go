package field

import (
	"bytes"
	"fmt"
	"slices"
	"sync"

	"github.com/go-faster/jx"
)

// Read takes a Kubernetes object from a decoder. Opening a value reads all of
// it once more, so the large ones that are always needed are opened in this one pass.
func Read(d *jx.Decoder) (*Node, error) {
	node := &Node{kind: d.Next(), doc: &document{}}
	if node.kind != jx.Object {
		return nil, d.Skip()
	}
	o := openers.Get().(*opener)
	defer o.release()
	return node, o.readChildren(node, d, eagerDepth)
}

// Open is Read for raw JSON. It returns nil for anything but a valid object.
func Open(raw []byte) *Node {
	node, err := Read(jx.DecodeBytes(raw))
	if err != nil {
		return nil
	}
	return node
}

// eagerDepth reaches .spec.template.spec.containers.
const eagerDepth = 4

func (n *Node) opensEagerly(child []byte) bool {
	switch string(child) {
	case "metadata", "managedFields", "spec", "template", "containers":
		return true
	}
	return string(n.name) == "managedFields"
}

// children opens an object or an array.
func (n *Node) children() []Node {
	if n.opened == nil {
		o := openers.Get().(*opener)
		o.decoder.ResetBytes(n.raw)
		_ = o.readChildren(n, &o.decoder, 0) // kept for Err
		o.release()
	}
	return n.opened.children
}

// opener gathers the children of the values that are being opened, so that each value's own list is made once.
type opener struct {
	pending []Node
	decoder jx.Decoder
}

var openers = sync.Pool{New: func() any { return &opener{} }}

// maxPooled keeps one huge list from holding its memory for good.
const maxPooled = 1024

func (o *opener) release() {
	o.decoder.ResetBytes(nil)
	if cap(o.pending) <= maxPooled {
		openers.Put(o)
	}
}

func (o *opener) readChildren(parent *Node, d *jx.Decoder, eager int) (err error) {
	doc, first := parent.doc, len(o.pending)
	if parent.IsObject() {
		err = d.ObjBytes(func(d *jx.Decoder, name []byte) error { return o.readChild(parent, d, name, eager) })
	} else {
		err = d.Arr(func(d *jx.Decoder) error { return o.readChild(parent, d, nil, eager) })
	}
	parent.opened = &contents{children: slices.Clone(o.pending[first:])}
	o.pending = slices.Delete(o.pending, first, len(o.pending))
	if err != nil && doc.err == nil {
		// The decoder's own error quotes the input, which may be a Secret.
		doc.err = ErrInvalidJSON
	}
	return doc.err
}

func (o *opener) readChild(parent *Node, d *jx.Decoder, name []byte, eager int) (err error) {
	doc := parent.doc
	doc.values++
	if doc.values > MaxValues {
		doc.err = fmt.Errorf("more than %d values to compare", MaxValues)
		return doc.err
	}
	child := Node{kind: d.Next(), name: name, doc: doc}
	hasChildren := child.IsObject() || child.IsArray()
	if eager > 0 && hasChildren && parent.opensEagerly(name) {
		err = o.readChildren(&child, d, eager-1)
	} else {
		child.raw, err = d.Raw()
		child.raw = bytes.TrimSpace(child.raw)
	}
	if err != nil && child.opened == nil {
		child.kind = jx.Invalid
	}
	o.pending = append(o.pending, child)
	return err
}
