package ownership

import (
	"cmp"
	"slices"
	"sync"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
)

// Holdings is the ownership of one stored version of a guarded set. It reads
// managedFields and the last-applied annotation only when a question needs them.
type Holdings struct {
	Object *object.Object
	Owner  *config.OwnerRef

	reference    field.Path
	managers     func() Managers
	adopted      func() bool
	makers       func() []string
	declaredSpec func() *field.Node
}

// Of returns the holdings of a set, or nil if it has no owner.
func Of(set *object.Object, catalog *config.Catalog) *Holdings {
	owner, reference := ownerOf(set, catalog)
	if owner == nil {
		return nil
	}
	h := &Holdings{Object: set, Owner: owner, reference: reference}
	h.managers = sync.OnceValue(h.readManagers)
	h.makers = sync.OnceValue(h.Makers)
	h.adopted = sync.OnceValue(func() bool { return !madeAContainer(set, h.IsOperator) })
	h.declaredSpec = sync.OnceValue(h.readDeclaredSpec)
	return h
}

// IsOperator reports whether a manager name is one of the operator's.
func (h *Holdings) IsOperator(manager string) bool {
	return slices.Contains(h.Owner.Profile.Managers, manager) || slices.Contains(h.managers().operators, manager)
}

// ShowsOperator reports whether the managedFields have an entry of the operator's.
func (h *Holdings) ShowsOperator() bool { return len(h.managers().operators) > 0 }

// OperatorHolds reports whether the operator's managers hold the field or anything below it.
func (h *Holdings) OperatorHolds(path field.Path) bool { return h.Object.HeldBy(path, h.IsOperator) }

// Makers names who created the set in the operator's place. The selector never changes, so they hold it.
func (h *Holdings) Makers() []string {
	if holders := h.Object.Holders(field.NewPath("spec", "selector")); !slices.ContainsFunc(holders, h.IsOperator) {
		return holders
	}
	return nil
}

// standsForOperator is true of the operator's managers, and of those that hold what it took over.
func (h *Holdings) standsForOperator(manager string) bool {
	return h.IsOperator(manager) || Inherits(manager) || slices.Contains(h.makers(), manager)
}

// HasOperatorsValue reports whether a field is held by the operator, or for it.
func (h *Holdings) HasOperatorsValue(path field.Path) bool {
	return h.Object.HeldBy(path, h.standsForOperator)
}

// Ref names the workload with its kind, which an item of a list does not carry.
func (h *Holdings) Ref() object.Ref { return h.Kind().Ref(h.Object.Ref) }

// Kind returns the workload's kind.
func (h *Holdings) Kind() *workload.Kind {
	return cmp.Or(workload.KindOf(h.Object.Ref), workload.StatefulSet)
}
