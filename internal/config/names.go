package config

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
)

const accountForm = "system:serviceaccount:NAMESPACE:NAME"

var (
	// nearAccount is what people write when they mean a ServiceAccount.
	nearAccount = regexp.MustCompile(`(?i)^([a-z]+[:/.])?service[-_ ]?ac+ounts?[:/]|^system:[^:]*:[^:]*:[^:]*$|^[-a-z0-9]+/[-.a-z0-9]+$`)
	// shortAccount is how messages print one. An identity provider's names look alike, but are seldom an operator's.
	shortAccount = regexp.MustCompile(`^[-a-z0-9]+:[-.a-z0-9]+$`)
)

func doubtWildcard(name string) string {
	if strings.Contains(name, "*") {
		return fmt.Sprintf("%q is matched letter for letter; there are no wildcards", name)
	}
	return ""
}

func doubtSpace(name string) string {
	if name == "" || name != strings.TrimSpace(name) || name != text.Line(name) {
		return fmt.Sprintf("%q is empty, or has a stray space or a hidden character", name)
	}
	return ""
}

func doubtUser(name string) string {
	_, _, isAccount := object.AccountOf(name)
	if !isAccount && doubtSpace(name) == "" && nearAccount.MatchString(name) {
		return fmt.Sprintf("%q is no well-formed ServiceAccount; write %s", name, accountForm)
	}
	return doubtSpace(name)
}

func doubtOperator(name string) string {
	if shortAccount.MatchString(name) && !strings.HasPrefix(name, "system:") {
		return fmt.Sprintf("%q looks like a ServiceAccount without its prefix; write %s", name, accountForm)
	}
	return doubtUser(name)
}

func doubtGroup(name string) string {
	if object.IsServiceAccount(name) {
		return fmt.Sprintf("%q is no group; list it under users, or write system:serviceaccounts:NAMESPACE", name)
	}
	return doubtSpace(name)
}
