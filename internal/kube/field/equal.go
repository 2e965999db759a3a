package field

import "bytes"

func sameBytes(a, b *Node) bool {
	if a == b {
		return true
	}
	return a.Raw() != nil && bytes.Equal(a.Raw(), b.Raw())
}

// Equal reports whether two values are the same, whatever their spacing and
// member order. Scalars compare by text, so cpu: 2 in a file equals "2".
func Equal(a, b *Node) bool { return equal(a, b, maxDepth) }

func equal(a, b *Node, depth int) bool {
	switch {
	case sameBytes(a, b):
		return true
	case a == nil, b == nil, depth == 0, a.IsObject() != b.IsObject(), a.IsArray() != b.IsArray():
		return false
	case a.IsArray():
		if a.Len() != b.Len() {
			return false
		}
		for i, item := range a.Items {
			if !equal(item, b.children()[i].orNil(), depth-1) {
				return false
			}
		}
		return true
	case a.IsObject():
		for value := range a.members {
			if !equal(value, b.namesake(value), depth-1) {
				return false
			}
		}
		for value := range b.members {
			if a.namesake(value) == nil {
				return false
			}
		}
		return true
	}
	return a.Text() == b.Text()
}

// Includes reports whether whole has every value that part gives. A stored
// list item includes its declaration, with the server's defaults on top.
func Includes(whole, part *Node) bool { return part != nil && includes(whole, part, maxDepth) }

func includes(whole, part *Node, depth int) bool {
	switch {
	case sameBytes(whole, part):
		return true
	case depth > 0 && part.IsObject() && whole.IsObject():
		for value := range part.members {
			if !includes(whole.namesake(value), value, depth-1) {
				return false
			}
		}
		return true
	case depth > 0 && part.IsArray() && whole.IsArray() && part.Len() == whole.Len():
		for i, item := range part.Items {
			if !includes(whole.children()[i].orNil(), item, depth-1) {
				return false
			}
		}
		return true
	}
	return equal(whole, part, depth)
}
