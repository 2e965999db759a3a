package ownership

import (
	"slices"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// question asks whether one field is closed to one foreign writer.
type question struct {
	*Holdings
	path field.Path
	// writer is the manager name that makes, or made, the change.
	writer string
	// after is the workload as the write leaves it. It is nil for a scale and for a past edit.
	after *object.Object
}

// protections is the table "What is protected" of docs/verdict.md. The first
// rule that holds gives its name. The functions follow in the same order.
var protections = []struct {
	name  string
	holds func(question) bool
}{
	{"record", isRecord},
	{"operator-entries", isOperatorEntries},
	{"identifies-owner", identifiesOwner},
	{HeldRule, operatorHolds},
	{"set-shape", shapesWorkload},
	{"operator-container", runsOperatorContainer},
	{"declared", isDeclared},
	{"no-operator-shown", showsNoOperator},
	{"inherited", isInherited},
	{"adopted", wasAdopted},
	{"operator-item", liesInOperatorItem},
	{"renamed-operator", heldByRenamedOperator},
	{"atomic-parent", takesAtomicParent},
}

// HeldRule protects a field that the operator's managers hold, and so has the operator's value.
const HeldRule = "operator-holds"

// RollbackRule protects what a write adds by putting back a template from the operator's time.
// It needs the workload's revisions, and so admission applies it after the table.
const RollbackRule = "rollback"

// protection returns the name of the rule that protects the field, or "".
func (q question) protection() string {
	for _, rule := range protections {
		if rule.holds(q) {
			return rule.name
		}
	}
	return ""
}

// isOperators reports whether a container or another list item is the operator's, by any evidence.
func (q question) isOperators(item field.Path) bool {
	q.path = item
	return operatorHolds(q) || isDeclared(q) || isInherited(q) || wasAdopted(q)
}

// RecordAnnotation lists the foreign edits of a workload.
const RecordAnnotation = "stsguard.io/foreign-edits"

// isRecord protects the record, which is worthless if a writer can forge or erase it.
func isRecord(q question) bool { return q.path.IsAnnotation(RecordAnnotation) }

// isOperatorEntries protects the operator's managedFields entries: with them
// gone, the next edit would find no field held.
func isOperatorEntries(q question) bool { return q.path.Under("metadata", "managedFields") }

// identifiesOwner protects the owner's reference and a profile's matching
// labels. Without them the workload would be unguarded.
func identifiesOwner(q question) bool {
	match, key := q.Owner.Profile.Match, q.path.Name(2)
	if match != nil && q.path.Under("metadata", "labels") && q.Object.Label(key) != "" {
		if _, matched := match.Labels[key]; matched || key == match.OwnerNameLabel {
			return true
		}
	}
	return q.reference != nil && q.reference.Covers(q.path)
}

// operatorHolds protects what the operator's managers hold, alone or with others.
func operatorHolds(q question) bool { return q.OperatorHolds(q.path) }

// shapesWorkload protects the fields that decide which pods exist, how they roll
// and what becomes of their volumes, whoever holds them and even when they are absent.
func shapesWorkload(q question) bool {
	return q.path.Under("spec") && slices.Contains(q.Kind().Shape, q.path.Name(1))
}

// runsOperatorContainer protects what a container of the operator's runs, and
// with what resources, whoever holds those fields and even when they are absent.
func runsOperatorContainer(q question) bool {
	in, _ := q.path.InContainer()
	switch in.Rest.Name(0) {
	case "image", "command", "args", "resources":
		return q.isOperators(in.Container)
	}
	return false
}

// isDeclared protects the fields in the operator's last-applied annotation. An
// earlier edit may have taken them from the operator's manager.
func isDeclared(q question) bool { return q.Declared(q.path) != nil }

// showsNoOperator protects all of spec while managedFields cannot say which
// part is the operator's, as after a restore.
func showsNoOperator(q question) bool { return q.path.Under("spec") && !q.ShowsOperator() }

// isInherited protects the spec fields that Velero restored, or whose writer the
// API server has forgotten. Most of them are the operator's.
func isInherited(q question) bool {
	return q.path.Under("spec") && q.Object.HeldBy(q.path, Inherits)
}

// wasAdopted protects the spec fields of every manager but the writer, where the
// operator holds no container. It took over a workload that someone else made, and
// holds only what it has changed since.
func wasAdopted(q question) bool {
	isOther := func(manager string) bool { return manager != q.writer }
	return q.path.Under("spec") && q.adopted() && q.Object.HeldBy(q.path, isOther)
}

// liesInOperatorItem protects all of an env entry, mount, port or volume of the
// operator's. A first edit takes a part of it, which must not open it to a second.
func liesInOperatorItem(q question) bool {
	for i := range len(q.path) - 1 {
		switch q.path.Name(i) {
		case "env", "volumeMounts", "ports", "volumes":
			return q.path[i+1].Key != nil && q.isOperators(q.path[:i+2])
		}
	}
	return false
}

// heldByRenamedOperator protects the spec fields of a manager that is neither a
// known tool nor the writer. It may be the operator under a new name.
func heldByRenamedOperator(q question) bool {
	mayBeOperator := func(manager string) bool { return manager != q.writer && !IsTool(manager) }
	return q.path.Under("spec") && q.Object.HeldBy(q.path, mayBeOperator)
}

// takesAtomicParent protects an atomic map that is newer than our schema. In managedFields such a map looks like an
// empty struct. But a change inside the map takes all of it from the operator, and a change inside a struct does not.
func takesAtomicParent(q question) bool {
	return q.after != nil && q.path.Under("spec") && slices.ContainsFunc(q.Object.Managed, func(entry *object.Entry) bool {
		if entry.IsStatus() || !q.IsOperator(entry.Manager) {
			return false
		}
		parent := entry.Fields().WholeAncestor(q.path)
		return parent != nil && !q.after.HeldBy(parent, q.IsOperator)
	})
}
