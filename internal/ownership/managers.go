package ownership

import (
	"slices"
)

// Managers is what a set shows of its operator's names. It is small enough to keep for every set.
type Managers struct {
	// profiled are named by the profile, operators have an entry on the set, and
	// referencing hold the owner's reference.
	profiled, operators, referencing []string
}

// Managers returns the set's managers.
func (h *Holdings) Managers() Managers { return h.managers() }

func (h *Holdings) readManagers() Managers {
	managers := Managers{profiled: h.Owner.Profile.Managers, referencing: h.Object.Holders(h.reference)}
	for _, entry := range h.Object.Managed {
		name := entry.Manager
		if !entry.IsStatus() && (slices.Contains(managers.profiled, name) || slices.Contains(managers.referencing, name) && CanBeOperator(name)) {
			managers.operators = append(managers.operators, name)
		}
	}
	return managers
}

// Operators returns the operator's names that have an entry on the set.
func (m Managers) Operators() []string { return m.operators }

// Name says what the set makes of a request's manager name.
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
	if name := (Managers{profiled: h.Owner.Profile.Managers}).Name(manager); name.IsOperators {
		return name
	}
	return h.managers().Name(manager)
}
