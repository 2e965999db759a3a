// Package ownership works out which fields of a set are the operator's.
package ownership

import (
	"slices"

	"github.com/stsguard/stsguard/internal/field"
	"github.com/stsguard/stsguard/internal/object"
	"github.com/stsguard/stsguard/internal/profile"
)

// Holdings is the ownership of one stored version of a guarded set. It reads
// managedFields and the last-applied annotation only when a question needs them.
type Holdings struct {
	Set   *object.Object
	Owner *profile.Owner

	controllerRef field.Path
	isOperator    map[string]bool
	declared      *field.Node
	declaredRead  bool
}

// Of returns the holdings of a set.
func Of(set *object.Object, owner *profile.Owner) *Holdings {
	holdings := &Holdings{Set: set, Owner: owner, isOperator: map[string]bool{}}
	if controller := set.Controller(); controller.Kind != "" {
		holdings.controllerRef = field.NewPath("metadata", "ownerReferences").Item("uid", controller.UID)
	}
	return holdings
}

// IsOperator reports whether a manager name is one of the operator's.
func (h *Holdings) IsOperator(manager string) bool {
	answer, known := h.isOperator[manager]
	if !known {
		answer = manager != "" && canBeOperator(manager) && (slices.Contains(h.Owner.Profile.Managers, manager) ||
			h.Set.HeldBy(h.controllerRef, func(name string) bool { return name == manager }))
		h.isOperator[manager] = answer
	}
	return answer
}

// ShowsOperator reports whether the managedFields have an entry of the operator's.
func (h *Holdings) ShowsOperator() bool {
	return slices.ContainsFunc(h.Set.Managed, func(entry *object.Entry) bool {
		return !entry.IsStatus() && h.IsOperator(entry.Manager)
	})
}

// OperatorHolds reports whether the operator's managers hold the field or anything below it.
func (h *Holdings) OperatorHolds(path field.Path) bool { return h.Set.HeldBy(path, h.IsOperator) }

// Protects reports whether the field is closed to a foreign writer that runs
// under the given manager name.
func (h *Holdings) Protects(path field.Path, writer string) bool {
	if h.OperatorHolds(path) || h.identifiesOwner(path) {
		return true
	}
	if !path.Under("spec") {
		return false
	}
	renamedOperator := func(manager string) bool { return manager != writer && !IsTool(manager) }
	return h.alwaysProtects(path) || !h.ShowsOperator() || h.Set.HeldBy(path, renamedOperator) || h.Declared(path) != nil
}

// identifiesOwner is true of the fields whose loss would leave the set unguarded.
func (h *Holdings) identifiesOwner(path field.Path) bool {
	if match := h.Owner.Profile.Match; match != nil && path.Under("metadata", "labels") && h.Set.Label(path.Name(2)) != "" {
		if _, matched := match.Labels[path.Name(2)]; matched || path.Name(2) == match.OwnerNameLabel {
			return true
		}
	}
	return h.controllerRef != nil && h.controllerRef.Covers(path)
}

func (h *Holdings) alwaysProtects(path field.Path) bool {
	switch path.Name(1) {
	case "replicas", "ordinals", "updateStrategy":
		return true
	}
	in, ok := path.InContainer()
	switch in.Rest.Name(0) {
	case "image", "command", "args", "resources":
		return ok && (h.OperatorHolds(in.Container) || h.Declared(in.Container) != nil)
	}
	return false
}
