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

// Holdings says who holds which field of one stored version of a workload that has an owner.
// It reads managedFields and the last-applied annotation only when a method needs them.
type Holdings struct {
	Object *object.Object
	Owner  *config.OwnerRef

	reference    field.Path
	managers     func() Managers
	adopted      func() bool
	makers       func() []string
	declaredSpec func() *field.Node
}

// Of returns the holdings of a workload, or nil if it has no owner.
func Of(live *object.Object, catalog *config.Catalog) *Holdings {
	owner, reference := ownerOf(live, catalog)
	if owner == nil {
		return nil
	}
	h := &Holdings{Object: live, Owner: owner, reference: reference}
	h.managers = sync.OnceValue(h.readManagers)
	h.makers = sync.OnceValue(h.Makers)
	h.adopted = sync.OnceValue(func() bool { return !madeAContainer(live, h.IsOperator) })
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

// Makers names the managers that created the workload, if the operator did not.
// The selector never changes, so whoever created the workload still holds that field.
func (h *Holdings) Makers() []string {
	if holders := h.Object.Holders(field.NewPath("spec", "selector")); !slices.ContainsFunc(holders, h.IsOperator) {
		return holders
	}
	return nil
}

// standsForOperator is true of the operator's managers, and of those whose fields the operator took over:
// Velero after a restore, or Helm for a workload that the operator adopted.
func (h *Holdings) standsForOperator(manager string) bool {
	return h.IsOperator(manager) || Inherits(manager) || slices.Contains(h.makers(), manager)
}

// HasOperatorsValue reports whether a field is held by the operator, or by a manager whose fields it took over.
func (h *Holdings) HasOperatorsValue(path field.Path) bool {
	return h.Object.HeldBy(path, h.standsForOperator)
}

// Ref names the workload with its kind, which an item of a list does not carry.
func (h *Holdings) Ref() object.Ref { return h.Kind().Ref(h.Object.Ref) }

// Kind returns the workload's kind.
func (h *Holdings) Kind() *workload.Kind {
	return cmp.Or(workload.KindOf(h.Object.Ref), workload.StatefulSet)
}

// Managers is what one workload shows of its operator's manager names. It is small enough to keep for each workload.
type Managers struct {
	// profiled are the operator's names by its profile, and operators are those that have an entry in managedFields.
	profiled, operators []string
	// referencing are the managers that hold the ownerReference.
	referencing []string
}

// Managers returns the workload's managers.
func (h *Holdings) Managers() Managers { return h.managers() }

func (h *Holdings) readManagers() Managers {
	managers := Managers{profiled: h.Owner.Profile.Managers, referencing: h.Object.Holders(h.reference)}
	for _, entry := range h.Object.Managed {
		name := entry.Manager
		wroteReference := slices.Contains(managers.referencing, name) && CanBeOperator(name)
		isOperator := wroteReference || slices.Contains(managers.profiled, name)
		if isOperator && !entry.IsStatus() {
			managers.operators = append(managers.operators, name)
		}
	}
	return managers
}

// Operators returns the operator's names that have an entry in managedFields.
func (m Managers) Operators() []string { return m.operators }

// Name says what the workload shows about a manager name.
func (m Managers) Name(manager string) Name {
	if slices.Contains(m.profiled, manager) || slices.Contains(m.operators, manager) {
		return Name{Manager: manager, IsOperators: true}
	}
	return Name{
		Manager: manager, Client: ClientOf(manager),
		HoldsReference:    slices.Contains(m.referencing, manager),
		NoOperatorShown:   len(m.operators) == 0,
		OperatorIsLibrary: slices.ContainsFunc(m.operators, func(name string) bool { return ClientOf(name) == Library }),
	}
}

// Name is Managers.Name, without reading managedFields for a name that the profile has.
func (h *Holdings) Name(manager string) Name {
	if slices.Contains(h.Owner.Profile.Managers, manager) {
		return Name{Manager: manager, IsOperators: true}
	}
	return h.managers().Name(manager)
}
