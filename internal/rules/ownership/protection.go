package ownership

import (
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// question asks whether one field is closed to one foreign writer.
type question struct {
	*Holdings
	path field.Path
	// writer is the manager name that makes, or made, the change.
	writer string
	// after is the set as the write leaves it. A scale and a past edit show none.
	after *object.Object
}

// protections is the table "What is protected" of docs/verdict.md. The first
// rule that holds gives its name. Each has its own file, protect_*.go.
var protections = []struct {
	name  string
	holds func(question) bool
}{
	{"record", isRecord},
	{"operator-entries", isOperatorEntries},
	{"identifies-owner", identifiesOwner},
	{"operator-holds", operatorHolds},
	{"set-shape", shapesTheSet},
	{"operator-container", runsOperatorContainer},
	{"declared", isDeclared},
	{"no-operator-shown", showsNoOperator},
	{"inherited", isInherited},
	{"adopted", wasAdopted},
	{"operator-item", liesInOperatorItem},
	{"renamed-operator", heldByRenamedOperator},
	{"atomic-parent", takesAtomicParent},
}

// RollbackRule protects what a write adds by putting back a template from the operator's time.
// It needs the set's revisions, and so is applied with the undos.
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
