package owner

import (
	"slices"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/image"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
)

// Tree is an owner with its workloads and their ties. It never changes once made, and is safe to share.
type Tree struct {
	// Reference is the owner as its workloads name it, with its operator's profile.
	Reference *config.OwnerRef
	Owner     Owner
	// Workloads are the current ones. Superseded are those that the operator has replaced or retired.
	Workloads, Superseded []*Ties
	// Unread has the kinds of workload that were not listed, so that the owner may have more of them.
	Unread []*workload.Kind

	byName map[workloadName]*Ties
}

// workloadName has the namespace, as a cluster-scoped owner may have workloads of one name in several.
type workloadName struct{ kind, namespace, name string }

func nameOf(ref object.Ref) workloadName { return workloadName{ref.Kind, ref.Namespace, ref.Name} }

// Of returns one workload's ties, or nil. It accepts a nil Tree.
func (t *Tree) Of(ref object.Ref) *Ties {
	if t == nil {
		return nil
	}
	return t.byName[nameOf(ref)]
}

// All returns the workloads, the superseded ones included.
func (t *Tree) All() []*workload.Workload {
	var all []*workload.Workload
	for _, ties := range slices.Concat(t.Workloads, t.Superseded) {
		all = append(all, ties.Workload)
	}
	return all
}

// TieFields finds the field of the owner that gives each setting of each workload. The operator's profile
// decides first, then the field's value, then its key. For an owner that was not read, only the profile is used.
func TieFields(
	reference *config.OwnerRef, owner Owner, workloads []*workload.Workload, unread []*workload.Kind,
) *Tree {
	tree := &Tree{Reference: reference, Owner: owner, Unread: unread, byName: map[workloadName]*Ties{}}
	shared := common{profiled: map[*Field]bool{}, images: map[string]image.Name{}}
	matchers := make([]*matcher, len(workloads))
	for position, w := range workloads {
		matchers[position] = newMatcher(tree, w, position, shared)
	}

	// The profile goes first for all workloads, so that no field which it gives to one is derived for another.
	findParts(tree, matchers)
	for _, m := range matchers {
		m.collectCandidates()
		m.findMainContainer()
		m.followProfile()
	}
	for _, m := range matchers {
		m.deriveCount()
		m.deriveImages()
		m.deriveResources()
		m.deriveStorage()
		m.deriveByKey()
	}

	markSuperseded(matchers)
	current := filter(matchers, func(m *matcher) bool { return !m.IsSuperseded })
	settleSharedFields(current)
	findLackingStorage(current)

	for _, m := range matchers {
		m.finish()
		tree.byName[nameOf(m.Workload.Ref)] = m.Ties
		if m.IsSuperseded {
			tree.Superseded = append(tree.Superseded, m.Ties)
		} else {
			tree.Workloads = append(tree.Workloads, m.Ties)
		}
	}
	return tree
}

// TieFieldsAlone is TieFields for a workload whose owner may have any number of others.
func TieFieldsAlone(owner Owner, w *workload.Workload) *Ties {
	return TieFields(w.Owner, owner, []*workload.Workload{w}, workload.Kinds).Of(w.Ref)
}
