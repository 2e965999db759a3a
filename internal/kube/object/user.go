package object

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
)

const accountPrefix = "system:serviceaccount:"

// IsServiceAccount reports whether user is a ServiceAccount.
func IsServiceAccount(user string) bool { return strings.HasPrefix(user, accountPrefix) }

// AccountOf splits a ServiceAccount's user name. It is false for any name that is not well formed.
func AccountOf(user string) (namespace, name string, isAccount bool) {
	namespace, name, _ = strings.Cut(strings.TrimPrefix(user, accountPrefix), ":")
	isWellFormed := len(content.IsDNS1123Label(namespace)) == 0 && len(content.IsDNS1123Subdomain(name)) == 0
	return namespace, name, IsServiceAccount(user) && isWellFormed
}

// GroupsOfServiceAccount returns the groups that the API server gives such a user.
func GroupsOfServiceAccount(user string) []string {
	namespace, _, _ := AccountOf(user)
	return []string{"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + namespace}
}
