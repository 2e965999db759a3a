package report

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/ownership"
)

const preamble = `# Review this, and merge it into your config. In the chart's values it goes under config.
# Only ServiceAccounts are proposed. A list here replaces the one that you have.
`

type proposedOperator struct {
	Owner string      `yaml:"owner"`
	Mode  config.Mode `yaml:"mode"`
	Users []string    `yaml:"users,omitempty"`
}

type proposedExemption struct {
	Users  []string `yaml:"users"`
	Owners []string `yaml:"owners"`
	Fields []string `yaml:"fields"`
}

func propose(kinds []Kind, coverage Coverage) string {
	var operators []proposedOperator
	var exemptions []proposedExemption
	for _, kind := range kinds {
		if config.ValidateOwner(kind.Owner) != nil {
			continue
		}
		// A list of users makes everyone else foreign, so it needs the same evidence as a mode.
		var users []string
		if coverage.Complete {
			users = kind.proposedUsers()
			operators = append(operators, proposedOperator{kind.Owner, kind.proposedMode(), users})
		}
		exemptions = append(exemptions, kind.proposedExemptions(users)...)
	}
	comments := preamble
	if !coverage.Complete {
		comments += "# The log does not cover the period, so no operator's mode or users are proposed.\n"
	}
	return comments + yamlList("operators", operators) + yamlList("exemptions", exemptions)
}

// yamlList encodes one item at a time, as the encoder takes hundreds of times the size of what it writes.
func yamlList[Item proposedOperator | proposedExemption](key string, items []Item) string {
	if items == nil {
		return ""
	}
	var list strings.Builder
	list.WriteString(key + ":\n")
	for i := range items {
		encoded, _ := yaml.Dump(items[i : i+1]) // strings always encode
		list.Write(encoded)
	}
	return list.String()
}

// proposedMode never weakens a mode that held throughout.
func (k *Kind) proposedMode() config.Mode {
	switch {
	case k.Ready, k.mode == config.Enforce:
		return config.Enforce
	case k.mode == config.Annotate:
		return config.Annotate
	}
	return config.Warn
}

// proposedUsers is nil unless all who may be the operator can be listed, as a list makes everyone else foreign.
func (k *Kind) proposedUsers() []string {
	candidates := slices.Clone(k.Operators)
	for _, writer := range k.Unverified {
		actsAsOperator := writer.hasRule(ownership.UnlistedOperator) || writer.hasRule("reader-as-operator")
		if k.Operators == nil || actsAsOperator || k.mayBeOperator(writer) {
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
		if _, _, isAccount := object.AccountOf(candidate.User); !isAccount || candidate.hasOnlyRule("rights-unknown") {
			return nil
		}
		users = append(users, candidate.User)
	}
	return slices.Compact(slices.Sorted(slices.Values(users)))
}

// proposedExemptions lets each other ServiceAccount go on with the fields that it writes, and no more.
func (k *Kind) proposedExemptions(operators []string) []proposedExemption {
	denied := k.Denied
	if operators != nil {
		denied = slices.Concat(denied, k.Unverified) // the list of operators makes those foreign
	}
	byUser := writers{}
	for _, writer := range denied {
		byUser.include(writer)
	}
	var exemptions []proposedExemption
	for _, writer := range byUser.sorted() {
		_, _, isAccount := object.AccountOf(writer.User)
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
	showsOwnership := path.Under("metadata", "ownerReferences") || path.Under("metadata", "managedFields")
	return !showsOwnership && !path.IsAnnotation(ownership.RecordAnnotation)
}
