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

// denial is the message of a refusal.
type denial struct {
	headline string
	// claimLoss is repeated in the first line, as dashboards show little more than that.
	claimLoss []finding.Finding
	fields    []string
	steps     []finding.Step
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
	headline := d.headline
	for _, loss := range d.claimLoss {
		headline += " Take care: " + loss.Message + "."
	}
	message := []string{strings.Join(append([]string{headline}, d.fields...), "\n  ")}
	for _, lines := range steps {
		message = append(message, strings.Join(lines, "\n  "))
	}
	return strings.Join(message, "\n")
}

// denial says what to change instead, which fields are the operator's, and one way round the guard.
func (e handEdit) denial(changes []field.Change, overrides []config.Override) denial {
	w, target := e.writer, e.holdings.Ref()
	ties, _ := w.ties(e.holdings, changes) // without the owner the advice is less exact
	way := advice.For(chain.NewFinder(e.holdings, ties, nil), changes)
	instead, fields := cmp.Or(way.Instead(), "Leave this as it is"), "this field"
	if len(changes) > 1 {
		fields = "these fields"
	}
	d := denial{
		headline:  fmt.Sprintf("%s: the operator of %s owns %s of %s.", instead, w.ownerName(), fields, w.review.title()),
		claimLoss: e.claimLoss,
	}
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
	explain := w.explainStep(target)
	if advice.NeedsOwner(ties, changes) {
		const format = "%sstsguard could not read the %s. With your rights, this shows its fields and the rest:"
		explain.Text = fmt.Sprintf(format, w.automationHint(), finding.Name(w.owner.Ref.Kind))
	}
	d.steps = slices.Concat(d.steps, w.wayRound(target, "edit", overrides), []finding.Step{explain})
	return d
}

// wayRound says how to get an urgent write through. Whoever has tried an override is told why it does not hold.
func (w writer) wayRound(target object.Ref, verb string, overrides []config.Override) []finding.Step {
	bypass := w.bypass(target, verb)
	i := slices.IndexFunc(overrides, config.Override.Given)
	if i < 0 {
		return bypass.Best()
	}
	tried, step := overrides[i], bypass.Override()
	step.Text = fmt.Sprintf("The override on the %s does not hold: %v. %s", tried.On, tried.Check(w.review.now), step.Text)
	return []finding.Step{step}
}

// bypass gathers what decides between advising a pause and an override, and where to put the override.
func (w writer) bypass(target object.Ref, verb string) advice.Bypass {
	r := w.review
	bypass := advice.Bypass{
		Owner: w.owner, Read: w.ownerOrUnread(), Workload: target, Namespace: w.policy.namespace,
		Limits: r.config.Overrides, Now: r.now, MustAsk: !w.mayOverride(),
		Verb: verb, Reason: "urgent " + verb + " by " + finding.Name(r.username()),
	}
	if !w.owner.Profile.ToleratesAnnotations() && bypass.Read.Presence == owner.Present {
		bypass.OwnerCounts, _ = r.lookups.judgesOverridesOn(w.owner) // after a failure, the namespace is suggested
	}
	return bypass
}

func (w writer) explainStep(target object.Ref) finding.Step {
	command := advice.Explain(target, "-o", "wide")
	return finding.Step{Text: w.automationHint() + "For the rest:", Commands: []string{command}}
}

func (w writer) automationHint() string {
	user := w.review.username()
	if !object.IsServiceAccount(user) {
		return ""
	}
	return "If " + finding.Name(user) + " should do this, add it to stsguard's exemptions or operator users. "
}

// describe prints a change, with its values where those cannot be secret.
func describe(change field.Change) string {
	path := finding.Path(change.Path)
	before, shown := finding.Value(change.Path, change.Old)
	after, _ := finding.Value(change.Path, change.New)
	switch {
	case respells(change):
		const note = "same amount, but the new spelling is a new revision of every pod"
		return fmt.Sprintf("%s: %s -> %s (%s)", path, before, after, note)
	case shown:
		return fmt.Sprintf("%s: %s -> %s", path, before, after)
	case change.Removed():
		return path + " (removed)"
	case change.Added():
		return path + " (added)"
	}
	return path
}

// respells reports whether a change writes the same quantity in another way, such as 2Gi as 2147483648.
func respells(change field.Change) bool {
	return finding.IsQuantity(change.Path) && field.SameAmount(change.Old.Text(), change.New.Text())
}
