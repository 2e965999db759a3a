package field

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/go-faster/jx"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// maxSetBytes is above the API server's 3 MiB request limit.
const maxSetBytes = 4 << 20

// Set is the fields of one managedFields entry. The zero Set is empty.
type Set struct{ paths fieldpath.Set }

// ParseSet reads FieldsV1.
func ParseSet(raw []byte) (*Set, error) {
	set := &Set{}
	if len(raw) > maxSetBytes {
		return set, fmt.Errorf("a managedFields entry is larger than %d bytes", maxSetBytes)
	}
	if len(raw) > 0 && set.paths.FromJSON(bytes.NewReader(raw)) != nil {
		return &Set{}, errors.New("a managedFields entry is not valid FieldsV1")
	}
	return set, nil
}

// Holds reports whether the set has the field or anything below it.
func (s *Set) Holds(path Path) bool {
	parent, last := s.parentOf(path)
	if parent == nil {
		return false
	}
	_, below := parent.Children.Get(last)
	return below || parent.Members.Has(last)
}

// Has reports whether the set has the field itself. For a list item, that is who made it.
func (s *Set) Has(path Path) bool {
	parent, last := s.parentOf(path)
	return parent != nil && parent.Members.Has(last)
}

// WholeAncestor returns the object above path that the set has as a leaf, or
// nil. FieldsV1 shows both an atomic map and an empty struct that way.
func (s *Set) WholeAncestor(path Path) Path {
	current := &s.paths
	for i := range len(path) - 1 {
		next, found := current.Children.Get(path[i])
		if !found {
			if current.Members.Has(path[i]) {
				return path[:i+1]
			}
			return nil
		}
		current = next
	}
	return nil
}

func (s *Set) parentOf(path Path) (*fieldpath.Set, fieldpath.PathElement) {
	if len(path) == 0 {
		return nil, fieldpath.PathElement{}
	}
	current := &s.paths
	for _, element := range path[:len(path)-1] {
		next, found := current.Children.Get(element)
		if !found {
			return nil, fieldpath.PathElement{}
		}
		current = next
	}
	return current, path[len(path)-1]
}

// Insert adds a field.
func (s *Set) Insert(path Path) { s.paths.Insert(fieldpath.Path(path)) }

// Without returns the fields that other does not have.
func (s *Set) Without(other *Set) *Set { return &Set{paths: *s.paths.Difference(&other.paths)} }

// Leaves lists the fields that have nothing below them.
func (s *Set) Leaves() []Path {
	var leaves []Path
	s.paths.Leaves().Iterate(func(path fieldpath.Path) { leaves = append(leaves, Path(slices.Clone(path))) })
	return leaves
}

// Find is Holds for FieldsV1 that is not parsed. It reads no further than it must. It is not
// sure where an element has several spellings, or where what it has read is no FieldsV1.
func Find(fieldsV1 []byte, path Path) (held, sure bool) {
	d := jx.GetDecoder()
	defer jx.PutDecoder(d)
	d.ResetBytes(fieldsV1)
	for i := range path {
		var buffer [64]byte
		key := path[i:].appendManagedKey(buffer[:0])
		if key == nil {
			return false, false
		}
		if found, onlyFields := advanceTo(d, key); !found {
			return false, i > 0 || onlyFields
		}
	}
	return d.Next() == jx.Object, len(path) > 0
}

// advanceTo moves into an object, as far as the value of one member.
// onlyFields is true if every key that it passed starts with "f:".
func advanceTo(d *jx.Decoder, key []byte) (found, onlyFields bool) {
	members, err := d.ObjIter()
	onlyFields = err == nil
	for err == nil && members.Next() {
		if bytes.Equal(members.Key(), key) {
			return true, onlyFields
		}
		onlyFields = onlyFields && bytes.HasPrefix(members.Key(), []byte("f:"))
		err = d.Skip()
	}
	return false, onlyFields
}

// appendManagedKey appends how FieldsV1 spells the path's first element, where that has
// only one spelling: a field, or an item with one plain key. Otherwise it returns nil.
func (p Path) appendManagedKey(to []byte) []byte {
	if name := p.Name(0); name != "" {
		return append(append(to, "f:"...), name...)
	}
	name := p.ItemName(0)
	if name == "" || !isPlainJSON(name) {
		return nil
	}
	for _, piece := range [...]string{`k:{"`, (*p[0].Key)[0].Name, `":"`, name, `"}`} {
		to = append(to, piece...)
	}
	return to
}

// isPlainJSON is true of text that no JSON encoder escapes.
func isPlainJSON(text string) bool {
	for i := range len(text) {
		if b := text[i]; b < ' ' || b > '~' || b == '"' || b == '\\' || b == '<' || b == '>' || b == '&' {
			return false
		}
	}
	return true
}
