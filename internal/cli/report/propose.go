package report

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/rules/identity"
	"github.com/stsguard/stsguard/internal/rules/policy"
	"github.com/stsguard/stsguard/internal/rules/record"
)

const preamble = `# Review this, and merge it into your config. In the chart's values it goes under config.
# Only ServiceAccounts are proposed. A list here replaces the one that you have.
`

// proposal is the keys of the config that a report has something to say on.
type proposal struct {
	Operators  []proposedOperator  `yaml:"operators,omitempty"`
	Exemptions []proposedExemption `yaml:"exemptions,omitempty"`
}

type proposedOperator struct {
	Owner string      `yaml:"owner"`
	Mode  policy.Mode `yaml:"mode"`
	Users []string    `yaml:"users,omitempty"`
}

type proposedExemption struct {
	Users  []string `yaml:"users"`
	Owners []string `yaml:"owners"`
	Fields []string `yaml:"fields"`
}

func propose(kinds []Kind) string {
	var proposed proposal
	comments := preamble
	for _, kind := range kinds {
		if config.ValidateOwner(kind.Owner) != nil {
			comments += fmt.Sprintf("# %s is left out, as the lines do not give its API group.\n", text.Line(kind.Owner))
			continue
		}
		users := kind.proposedUsers()
		proposed.Operators = append(proposed.Operators, proposedOperator{kind.Owner, kind.proposedMode(), users})
		proposed.Exemptions = append(proposed.Exemptions, kind.proposedExemptions(users)...)
	}
	if proposed.Operators == nil {
		return comments
	}
	encoded, _ := yaml.Dump(proposed) // strings always encode
	return comments + string(encoded)
}

// proposedMode never weakens a mode that held throughout.
func (k *Kind) proposedMode() policy.Mode {
	switch {
	case k.Ready, k.mode == policy.Enforce:
		return policy.Enforce
	case k.mode == policy.Annotate:
		return policy.Annotate
	}
	return policy.Warn
}

// proposedUsers is nil unless all who may be the operator can be listed, as a list makes everyone else foreign.
func (k *Kind) proposedUsers() []string {
	candidates := slices.Clone(k.Operators)
	for _, writer := range k.Unverified {
		if k.Operators == nil || writer.hasRule(identity.UnlistedOperator) || writer.hasRule("reader-as-operator") || k.mayBeOperator(writer) {
			candidates = append(candidates, writer)
		}
	}
	for _, writer := range k.Denied {
		if k.mayBeOperator(writer) && k.Operators == nil {
			candidates = append(candidates, writer)
		}
	}
	var users []string
	for _, candidate := range candidates {
		if _, _, isAccount := identity.AccountOf(candidate.User); !isAccount || candidate.hasOnlyRule("rights-unknown") {
			return nil
		}
		users = append(users, candidate.User)
	}
	return slices.Compact(slices.Sorted(slices.Values(users)))
}

// proposedExemptions lets each other ServiceAccount go on with the fields that it writes, and no more.
func (k *Kind) proposedExemptions(operators []string) []proposedExemption {
	needy := writers{}
	for _, writer := range k.Denied {
		needy.include(writer)
	}
	for _, writer := range k.Unverified {
		if operators != nil {
			needy.include(writer) // the list would make it foreign
		}
	}
	var exemptions []proposedExemption
	for _, writer := range needy.sorted() {
		_, _, isAccount := identity.AccountOf(writer.User)
		fields := slices.DeleteFunc(slices.Clone(writer.Fields), func(path string) bool { return !isExemptable(path) })
		if isAccount && len(fields) > 0 && !slices.Contains(operators, writer.User) {
			exemptions = append(exemptions, proposedExemption{[]string{writer.User}, []string{k.Owner}, fields})
		}
	}
	return exemptions
}

// isExemptable leaves out a path that the log has cut short, and those without which nothing would be guarded.
func isExemptable(printed string) bool {
	path, err := field.ParsePath(printed)
	if err != nil || strings.HasSuffix(printed, "...") {
		return false
	}
	return !path.Under("metadata", "ownerReferences") && !path.Under("metadata", "managedFields") && !path.IsAnnotation(record.Annotation)
}
