package admission

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
)

const (
	listedChanges = 5
	// maxStepLines keeps a denial of one field within eight lines.
	maxStepLines = 6
	// maxCommand is more than real names need. A longer command is left out.
	maxCommand = 1000
)

// denial is the message of a refusal. Dashboards show little more than its headline.
type denial struct {
	headline string
	fields   []string
	steps    []finding.Step
}

// String gives each command a line of its own while there is room. Then, from the end, commands join their labels.
func (d denial) String() string {
	var steps [][]string
	count := 0
	for _, step := range d.steps {
		if slices.ContainsFunc(step.Commands, func(command string) bool { return len(command) > maxCommand }) {
			continue
		}
		steps = append(steps, append([]string{step.Text}, step.Commands...))
		count += 1 + len(step.Commands)
	}
	for i, lines := range slices.Backward(steps) {
		if count > maxStepLines && len(lines) > 1 {
			steps[i] = slices.Replace(lines, 0, 2, lines[0]+" "+lines[1])
			count--
		}
	}
	message := []string{strings.Join(append([]string{d.headline}, d.fields...), "\n  ")}
	for _, lines := range steps {
		message = append(message, strings.Join(lines, "\n  "))
	}
	return strings.Join(message, "\n")
}

// denial says what to change instead, which fields are the operator's, and one way round.
func (e handEdit) denial(changes []field.Change, overrides []config.Override) string {
	bindings, _ := e.bindings(e.holdings, changes) // without the owner the advice is less exact
	way := advice.For(chain.NewFinder(e.holdings, bindings, nil), changes)
	kind, set := finding.Name(e.owner.Ref.Kind), e.holdings.Ref()
	fields := "this field"
	if len(changes) > 1 {
		fields = "these fields"
	}
	var d denial
	d.headline = fmt.Sprintf("%s: the operator of %s owns %s of %s.", cmp.Or(way.Instead(), "Leave this as it is"), e.ownerName(), fields, e.title())
	for _, change := range changes[:min(len(changes), listedChanges)] {
		d.fields = append(d.fields, describe(change))
	}
	if more := len(changes) - listedChanges; more > 0 {
		d.fields = append(d.fields, fmt.Sprintf("and %d more", more))
	}
	if way.Remarks != nil {
		d.steps = append(d.steps, finding.Step{Text: strings.Join(way.Remarks, " ")})
	}
	if way.Commands != nil {
		d.steps = append(d.steps, way.Patch()...)
	}
	rest := e.theRest(set)
	if advice.NeedsOwner(bindings, changes) {
		rest.Text = e.automationHint() + "stsguard could not read the " + kind + ". With your rights, this shows its fields and the rest:"
	}
	d.steps = slices.Concat(d.steps, e.wayRound(set, "edit", overrides), []finding.Step{rest})
	return d.String()
}

// wayRound stays with the override for whoever has tried one.
func (w writer) wayRound(set object.Ref, verb string, overrides []config.Override) []finding.Step {
	detour := w.detour(set, verb)
	i := slices.IndexFunc(overrides, config.Override.Given)
	if i < 0 {
		return detour.Best()
	}
	step := detour.Override()
	step.Text = fmt.Sprintf("The override on the %s does not hold: %v. %s", overrides[i].On, overrides[i].Check(w.now), step.Text)
	return []finding.Step{step}
}

func (w writer) detour(set object.Ref, verb string) advice.Detour {
	detour := advice.Detour{
		Owner: w.owner, Read: w.ownerOrUnread(), Workload: set, Namespace: w.knownNamespace.value, Limits: w.config.Overrides, Now: w.now,
		Verb: verb, Reason: "urgent " + verb + " by " + finding.Name(w.User.Username), MustAsk: !w.mayOverride(),
	}
	if !w.owner.Profile.ToleratesAnnotations() && detour.Read.Presence == owner.Present {
		detour.OwnerCounts, _ = w.judgesOverridesOn(w.owner) // in doubt, the namespace is suggested
	}
	return detour
}

func (w writer) theRest(set object.Ref) finding.Step {
	return finding.Step{Text: w.automationHint() + "For the rest:", Commands: []string{advice.Explain(set, "-o", "wide")}}
}

func (w writer) automationHint() string {
	if !object.IsServiceAccount(w.User.Username) {
		return ""
	}
	return "If " + finding.Name(w.User.Username) + " should do this, add it to stsguard's exemptions or operator users. "
}
