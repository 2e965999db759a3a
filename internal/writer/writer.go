// Package writer tells the operator from everyone else, by authenticated
// identity and rights. A manager name alone proves nothing.
package writer

import (
	"slices"
	"strings"
)

// Class is who a writer is to a guarded set.
type Class string

// The classes. Only a Foreign write is ever denied or altered.
const (
	ControlPlane Class = "control-plane"
	Operator     Class = "operator"
	Unverified   Class = "unverified"
	Foreign      Class = "foreign"
)

// Rights is what a user may do to a set's owner.
type Rights struct {
	Owner  bool
	Status bool
	// Blanket means the user may write a resource that does not exist as well.
	Blanket bool
}

// Facts is the evidence on one writer.
type Facts struct {
	User string
	// Rights is nil when the check failed.
	Rights *Rights
	// OperatorName and ToolName say what the request's manager name is.
	OperatorName bool
	ToolName     bool
}

// IsControlPlane reports whether user is one of the controllers that must
// always be able to write.
func IsControlPlane(user string) bool {
	return user == "system:kube-controller-manager" ||
		user == "system:serviceaccount:kube-system:generic-garbage-collector" ||
		user == "system:serviceaccount:kube-system:namespace-controller"
}

// IsServiceAccount reports whether user is a ServiceAccount.
func IsServiceAccount(user string) bool { return strings.HasPrefix(user, "system:serviceaccount:") }

// ByList classifies a writer for an owner kind whose operator users are configured.
func ByList(user string, operators []string) Class {
	if slices.Contains(operators, user) {
		return Operator
	}
	return Foreign
}

// ByRights classifies a writer for any other owner kind.
func ByRights(facts Facts) Class {
	rights := facts.Rights
	switch {
	case rights == nil:
		return Unverified
	case !rights.Owner && !rights.Status:
		return Foreign
	case !IsServiceAccount(facts.User):
		if rights.Status && facts.OperatorName {
			return Unverified
		}
		return Foreign
	}
	specific := rights.Status && !rights.Blanket
	switch {
	case facts.OperatorName:
		return Operator
	case facts.ToolName && specific:
		return Unverified
	case facts.ToolName:
		return Foreign
	case specific:
		return Operator
	}
	return Unverified
}
