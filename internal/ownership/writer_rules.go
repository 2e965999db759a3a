package ownership

import (
	"slices"

	"github.com/stsguard/stsguard/internal/kube/object"
)

type rule struct {
	name  string
	class Class
	fits  func(*Writer) bool
}

// rules is the table "Who writes" of docs/verdict.md. The first that fits
// decides, so each rule takes for granted that none above it did.
var rules = []rule{
	{"control-plane", ControlPlane, func(w *Writer) bool { return IsControlPlane(w.User) }},
	{"listed-user", Operator, func(w *Writer) bool { return slices.Contains(w.Listed, w.User) }},
	// A misspelt name in the list must not lock the operator out.
	{UnlistedOperator, Unverified, func(w *Writer) bool { return w.mayBeUnlistedOperator() && w.hasStatusGrant() }},
	{"unlisted-user", Foreign, func(w *Writer) bool {
		mayBeMisspelt := w.mayBeUnlistedOperator() && w.RightsUnknown
		return len(w.Listed) > 0 && !mayBeMisspelt
	}},

	// Only an operator that someone runs on a laptop is a person, and it keeps its name.
	{"person", Foreign, func(w *Writer) bool { return w.isPerson() && !w.Name.IsOperators }},
	{"rights-unknown", Unverified, func(w *Writer) bool { return w.RightsUnknown }},
	{"person-as-operator", Unverified, func(w *Writer) bool { return w.isPerson() && w.Rights.HasAny(WriteStatus) }},
	{"borrowed-name", Foreign, (*Writer).isPerson},

	{"tool", Foreign, func(w *Writer) bool {
		return w.Name.Client != Other && !w.Name.toolMayBeOperator() && !w.hasStatusGrant()
	}},
	{"reader-as-operator", Unverified, func(w *Writer) bool {
		return !w.writesOwner() && w.Rights.HasAny(ReadOwner) && w.Name.fitsOperator()
	}},
	{"may-not-write-owner", Foreign, func(w *Writer) bool { return !w.writesOwner() }},

	{"operator-name", Operator, func(w *Writer) bool { return w.Name.IsOperators }},
	{"tool-may-be-operator", Unverified, func(w *Writer) bool { return w.Name.toolMayBeOperator() }},
	{"tool-with-status-grant", Unverified, func(w *Writer) bool { return w.Name.Client != Other }},
	// A delete or a scale to 0 shows no manager name. So only the account tells a pipeline that is cluster admin
	// from an operator that is.
	{"kept-account", Operator, func(w *Writer) bool { return w.IsKept }},
	{"status-grant", Operator, (*Writer).hasStatusGrant},
	{"deletes-wanted-claims", Foreign, func(w *Writer) bool { return w.DeletesWantedClaims }},
	{"may-write-owner", Unverified, func(*Writer) bool { return true }},
}

// UnlistedOperator is the rule for a writer that looks like the operator, where others are listed as such.
const UnlistedOperator = "unlisted-operator"

func (w *Writer) isPerson() bool { return !object.IsServiceAccount(w.User) }

func (w *Writer) mayBeUnlistedOperator() bool {
	nameFits := w.Name.IsOperators || w.Name.Manager == ""
	return len(w.Listed) > 0 && !w.isPerson() && nameFits
}

func (w *Writer) writesOwner() bool { return w.Rights.HasAny(WriteOwner | WriteStatus) }

// hasStatusGrant is the mark of an operator: hardly anyone else is given the owner's status by name.
func (w *Writer) hasStatusGrant() bool {
	return w.Rights.HasAny(WriteStatus) && !w.Rights.HasAny(WriteAnything)
}

// toolMayBeOperator is true where managedFields leave open that the operator works through this tool.
func (n Name) toolMayBeOperator() bool {
	switch n.Client {
	case Product:
		return n.NoOperatorShown && n.HoldsReference
	case CommandLine:
		return n.NoOperatorShown
	case Library:
		return n.NoOperatorShown || n.OperatorIsLibrary
	}
	return false
}

// fitsOperator is true of the operator's name, of none, and of any that may have replaced it.
func (n Name) fitsOperator() bool {
	mayBeNewName := n.Client == Other && n.NoOperatorShown
	mayBeItsLibrary := n.Client == Library && n.toolMayBeOperator()
	return n.IsOperators || n.Manager == "" || mayBeNewName || mayBeItsLibrary
}

// MayBeRenamedOperator reports whether a manager of a stored workload may be the operator under a new name.
func (n Name) MayBeRenamedOperator() bool {
	mayBeItsLibrary := n.Client == Library && n.OperatorIsLibrary
	mayBeProgram := n.Client == Other || mayBeItsLibrary
	return n.Manager != "" && mayBeProgram
}
