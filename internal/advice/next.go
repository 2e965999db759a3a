package advice

import (
	"fmt"
	"slices"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/owner"
)

func say(format string, args ...any) finding.Step {
	return finding.Step{Text: fmt.Sprintf(format, args...)}
}

// nextSteps follows the chain from the owner down to the pods.
func (c *StoredSet) nextSteps(report *Report, values *chain.Finder, evidence Evidence) []finding.Step {
	steps := c.refusalSteps(report, evidence)
	if c.holdings != nil {
		steps = slices.Concat(steps, ownerSteps(report, values.Owner, evidence), c.editSteps(report, values, evidence))
	}
	for _, blocker := range report.Rollout.Blockers {
		steps = append(steps, blocker.Next)
	}
	if c.status.UpdateRevision == "" && report.Rollout.Blockers == nil {
		steps = append(steps, say("Without a status, nothing is known of the pods. Explain the set in its cluster, or save it from there."))
	}
	switch {
	case !report.HasManagedFields:
		steps = append(steps, finding.Step{Text: "There are no managedFields, so who holds which field is unknown. Save the set with them:", Commands: []string{
			object.Kubectl("get", "statefulset", c.set.Ref, "-o", "yaml", "--show-managed-fields"),
		}})
	case c.holdings != nil && (steps == nil || len(steps) == 1 && isMerelyUnproven(evidence.State)):
		steps = append(steps, c.atRest(report, values.Owner))
	}
	return steps
}

// isMerelyUnproven is true of an owner whose one step names no fault.
func isMerelyUnproven(state *chain.Standing) bool {
	return state != nil && (state.State == chain.Settling || state.State == chain.Unconfirmed)
}

// atRest answers whoever wonders where an edit went, or where to make one.
func (c *StoredSet) atRest(report *Report, pair *owner.Map) finding.Step {
	of := c.holdings.Owner
	found := "The set is as the operator of %s wrote it."
	if len(report.ForeignFields) > 0 || !c.holdings.ShowsOperator() {
		found = "Nothing shows an edit of what the operator of %s decides."
	}
	fought := slices.ContainsFunc(report.Findings, func(event Event) bool { return event.Reason == finding.TugOfWar })
	switch {
	case of.Profile.RevertsEdits(), c.wasReverted, fought:
		found += " The operator rewrites this set, so hand edits are undone, and changes belong in the %s."
	case c.set.Generation() > 1 && len(c.traces) == 0:
		found += " The operator rewrites this set, and changes belong in the %s."
	default:
		found += " Changes belong in the %s."
	}
	if pair.Snapshot.Presence == owner.Unread {
		found += " What that asks for was not checked, as it was not read."
	}
	step := say(found, finding.Name(of.String()), finding.Name(of.Ref.Kind))
	if origin := pair.Snapshot.ManagedBy; origin.Tool != "" {
		step.Text += " That comes from " + origin.String() + ", so change it there."
	}
	if fields := ownerFields(pair); fields != nil {
		step.Text += " Its fields for this set are " + text.Fold(fields, 200, finding.Name) + "."
	}
	return step
}

// ownerFields lists the fields that are known to decide a set's settings, whether the owner has a value there or not.
func ownerFields(pair *owner.Map) []string {
	var fields []string
	for _, setting := range pair.Settings() {
		source := pair.Source(setting)
		for _, path := range source.Fields() {
			if source.Basis != owner.Guessed && !slices.Contains(fields, path.String()) {
				fields = append(fields, path.String())
			}
		}
	}
	return fields
}
