package workload

import (
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// Revision is one template of a workload. It is safe to share.
type Revision struct {
	Name string
	// Number rises each time that the template is put in place, also when it comes back.
	Number int64
	// Created is when it was first put in place, and Placed when it last was.
	Created, Placed time.Time
	// HasPlaced is false where no managedFields show Placed, which is then Created.
	HasPlaced bool
	// MayBeEarlier is true where Placed is only the latest that it can have been.
	MayBeEarlier bool

	data []byte
}

// Template is a revision that is open for reading. It is not safe for concurrent use.
type Template struct {
	Revision
	// Node has the template at the path that it has in a set.
	*field.Node
}

// Open parses no more of the template than is asked for, and that only once.
func (r Revision) Open() *Template { return &Template{Revision: r, Node: field.NewNode(r.data)} }

// ChangesTo lists how the set's template differs from this one.
func (t *Template) ChangesTo(set *object.Object) []field.Change {
	return slices.DeleteFunc(field.Diff(t.Node, set.Node), func(c field.Change) bool {
		return !c.Path.Under("spec", "template") || c.Path.Name(2) == "$patch"
	})
}

// Size is about how many bytes the revision takes.
func (r Revision) Size() int { return len(r.data) }
