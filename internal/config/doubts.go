package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stsguard/stsguard/internal/kube/field"
)

// doubts lists, each with its key and line, the values that load but can never match.
func (c *file) doubts(given keys, builtin []Profile) []string {
	var doubts []string
	note := func(doubt, format string, indexes ...any) {
		if doubt != "" {
			doubts = append(doubts, given.errorAt(fmt.Sprintf(format, indexes...), doubt).Error())
		}
	}
	names := func(key string, list []string, doubt func(string) string) {
		for i, name := range list {
			note(cmp.Or(doubtWildcard(name), doubt(name)), "%s[%d]", key, i)
		}
	}
	paths := func(key string, list []Path) {
		for i, path := range list {
			note(doubtPath(field.Path(path)), "%s[%d]", key, i)
		}
	}
	for i, operator := range c.Operators {
		key := fmt.Sprintf("operators[%d]", i)
		note(doubtOwner(operator.Owner, builtin), "%s.owner", key)
		names(key+".users", operator.Users, doubtOperator)
		names(key+".managers", operator.Managers, doubtSpace)
		paths(key+".directEdits", operator.DirectEdits)
	}
	for i, exemption := range c.Exemptions {
		key := fmt.Sprintf("exemptions[%d]", i)
		names(key+".users", exemption.Users, doubtUser)
		names(key+".groups", exemption.Groups, doubtGroup)
		for j, owner := range exemption.Owners {
			note(doubtOwner(owner, builtin), "%s.owners[%d]", key, j)
		}
		paths(key+".fields", exemption.Fields)
	}
	names("overrides.users", c.Overrides.Users, doubtUser)
	names("overrides.groups", c.Overrides.Groups, doubtGroup)
	return doubts
}

func doubtOwner(owner string, builtin []Profile) string {
	given := schema.ParseGroupKind(owner)
	if slices.ContainsFunc(builtin, func(known Profile) bool { return known.Owner == owner }) {
		return ""
	}
	for _, known := range builtin {
		plural, singular := meta.UnsafeGuessKindToResource(known.GroupKind().WithVersion(""))
		if name := strings.ToLower(given.Kind); given.Group == plural.Group && (name == plural.Resource || name == singular.Resource) {
			return fmt.Sprintf("%s is no Kind; write %s", given.Kind, known.Owner)
		}
	}
	if unicode.IsLower(rune(given.Kind[0])) {
		return given.Kind + " looks like a plural or a resource name; give the Kind, as the KIND column of kubectl api-resources spells it"
	}
	return ""
}
