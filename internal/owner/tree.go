package owner

import (
	"slices"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
)

// Tree is an owner with its workloads, and what ties their fields together. It never changes once made, and is safe to share.
type Tree struct {
	// Reference is the owner as its workloads name it, with its operator's profile.
	Reference *config.OwnerRef
	Owner     Owner
	// Workloads leaves out those that a newer one has superseded.
	Workloads, Superseded []*Ties
	// Unread has the kinds of workload of which the owner may have more than these.
	Unread []*workload.Kind

	byName map[workloadName]*Ties
}

// workloadName has the namespace, as a cluster-scoped owner may have namesakes in several.
type workloadName struct{ kind, namespace, name string }

func nameOf(ref object.Ref) workloadName { return workloadName{ref.Kind, ref.Namespace, ref.Name} }

// Of returns one workload's bindings, or nil. It accepts a nil Tree.
func (t *Tree) Of(ref object.Ref) *Ties {
	if t == nil {
		return nil
	}
	return t.byName[nameOf(ref)]
}

// All returns the workloads that the tree was made of.
func (t *Tree) All() []*workload.Workload {
	var all []*workload.Workload
	for _, b := range slices.Concat(t.Workloads, t.Superseded) {
		all = append(all, b.Workload)
	}
	return all
}

// TieFields ties an owner's fields to the settings of all its workloads. The first that fits decides: the profile,
// the field's value, its key. Where the owner was not read, only the profile speaks.
// A field that may be about a workload of an unread kind is a guess.
func TieFields(reference *config.OwnerRef, owner Owner, workloads []*workload.Workload, unread []*workload.Kind) *Tree {
	tree := &Tree{Reference: reference, Owner: owner, Unread: unread}
	tree.byName = make(map[workloadName]*Ties, len(workloads))
	shared := &sharedFields{profiled: map[*Field]bool{}}
	binders := make([]*binder, len(workloads))
	for position, w := range workloads {
		binders[position] = newBinder(tree, w, position, shared)
	}

	findParts(tree, binders)
	for _, b := range binders {
		b.findMainContainer()
		b.followProfile()
	}
	for _, b := range binders {
		b.deriveCount()
	}
	markSuperseded(binders)
	for _, b := range binders {
		b.deriveImages()
		b.deriveResources()
		b.deriveStorage()
		b.deriveByKey()
	}

	current := filter(binders, func(b *binder) bool { return !b.IsSuperseded })
	settleSharedFields(current)
	findLackingStorage(current)

	for _, b := range binders {
		b.finish()
		tree.byName[nameOf(b.Workload.Ref)] = b.Ties
		if b.IsSuperseded {
			tree.Superseded = append(tree.Superseded, b.Ties)
		} else {
			tree.Workloads = append(tree.Workloads, b.Ties)
		}
	}
	return tree
}

// TieFieldsAlone is TieFields for a workload whose siblings are unknown.
func TieFieldsAlone(owner Owner, w *workload.Workload) *Ties {
	return TieFields(w.Owner, owner, []*workload.Workload{w}, workload.Kinds).Of(w.Ref)
}
