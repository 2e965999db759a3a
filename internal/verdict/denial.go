package verdict

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/stsguard/stsguard/internal/field"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/object"
	"github.com/stsguard/stsguard/internal/policy"
	"github.com/stsguard/stsguard/internal/text"
	"github.com/stsguard/stsguard/internal/writer"
)

const (
	listedChanges   = 5
	offeredOverride = time.Hour
	// maxCommand is more than real names need. A longer command is left out.
	maxCommand = 1000
)

// denial says which fields, whose they are, what to edit instead and how to override.
func (f *Facts) denial() string {
	var message strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&message, format+"\n", args...) }
	command := func(words string) {
		if len(words) <= maxCommand {
			line("  %s", words)
		}
	}
	owner, changes := f.Holdings.Owner, f.Edits.Protected
	kind := finding.Name(owner.Ref.Kind)

	line("the operator of %s owns these fields of StatefulSet %s:", finding.Name(owner.String()), finding.Name(f.Write.Old.Ref.Name))
	for _, change := range changes[:min(len(changes), listedChanges)] {
		line("  %s", describe(change))
	}
	if more := len(changes) - listedChanges; more > 0 {
		line("  and %d more", more)
	}

	advice := owner.Advise(f.Write.Old, changes)
	if len(advice.Fields) > 0 {
		line("Change %s of the %s instead:", text.Fold(advice.Fields, 120, finding.Name), kind)
	} else {
		line("Change the %s instead:", kind)
	}
	for _, words := range advice.Commands {
		command(words)
	}
	line("%s", advice.Values)

	for _, override := range f.overrides() {
		if override.Given() {
			line("The override on the %s does not hold: %v.", override.On, override.Check(f.Now))
			break
		}
	}
	if owner.Profile.ToleratesAnnotations() {
		line("To edit the StatefulSet anyway, for the next hour:")
		command(f.overrideCommand("statefulset", f.Write.Old.Ref))
	} else {
		line("To edit it anyway, for the next hour (on the namespace: this operator rewrites a set over an unknown annotation):")
		command(f.overrideCommand("namespace", object.Ref{Name: f.Write.Old.Ref.Namespace}))
	}
	if pause := owner.PauseCommand(); pause != "" {
		line("Or pause the operator first:")
		command(pause)
	}
	if user := f.Write.User.Username; writer.IsServiceAccount(user) {
		line("If %s should write these fields, add it to stsguard's exemptions or operator users.", finding.Name(user))
	}
	return strings.TrimSuffix(message.String(), "\n")
}

func (f *Facts) overrideCommand(resource string, ref object.Ref) string {
	return object.Kubectl("annotate", resource, ref, "--overwrite",
		policy.OverrideUntil+"="+f.Now.Add(offeredOverride).UTC().Format(time.RFC3339),
		policy.OverrideReason+"=urgent edit by "+finding.Name(f.Write.User.Username))
}

// describe prints a change, with its values where those cannot be secret.
func describe(change field.Change) string {
	path := finding.Path(change.Path)
	before, shown := finding.Value(change.Path, change.Old)
	after, _ := finding.Value(change.Path, change.New)
	switch {
	case respells(change):
		return fmt.Sprintf("%s: %s -> %s (same amount, but the new spelling is a new revision of every pod)", path, before, after)
	case shown:
		return fmt.Sprintf("%s: %s -> %s", path, before, after)
	case change.Removed():
		return path + " (removed)"
	case change.Added():
		return path + " (added)"
	}
	return path
}

// respells reports whether a change writes the same quantity in another way.
func respells(change field.Change) bool {
	if !finding.IsQuantity(change.Path) {
		return false
	}
	before, validBefore := quantity(change.Old.Text())
	after, validAfter := quantity(change.New.Text())
	return validBefore && validAfter && before.Cmp(after) == 0
}

func quantity(spelling string) (resource.Quantity, bool) {
	// Parsing takes time in proportion to the exponent's value.
	if exponent := strings.IndexAny(spelling, "eE"); len(spelling) > 32 || exponent >= 0 && len(spelling)-exponent > 4 {
		return resource.Quantity{}, false
	}
	parsed, err := resource.ParseQuantity(spelling)
	return parsed, err == nil
}
