package admission

import (
	"slices"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/ownership"
)

// knownReaction says what the profile knows of how the operator takes these changes.
func knownReaction(holdings *ownership.Holdings, changes []field.Change) []finding.Finding {
	operator := holdings.Owner.Profile
	for _, consequence := range operator.Consequences {
		if consequence.Label != "" && holdings.Object.Label(consequence.Label) == "" {
			continue
		}
		if slices.ContainsFunc(changes, func(change field.Change) bool {
			return !config.AnyCovers(operator.DirectEdits, change.Path) &&
				slices.ContainsFunc(consequence.When, func(trigger config.Trigger) bool { return pulls(trigger, change) })
		}) {
			return []finding.Finding{finding.New(finding.OperatorReacts, finding.Name(holdings.Owner.String())+": "+consequence.Says)}
		}
	}
	return nil
}

func pulls(trigger config.Trigger, change field.Change) bool {
	path := change.Path
	switch trigger {
	case config.NewAnnotation:
		return change.Added() && (path.Under("metadata", "annotations") || path.Under("spec", "template", "metadata", "annotations"))
	case config.Restart:
		return config.IsRestartStamp(path) && !change.Removed()
	case config.PodSpecChange:
		return path.Under("spec", "template", "spec")
	case config.TemplateChange:
		return path.Under("spec", "template")
	}
	return path.Under("spec", "replicas") && (change.New.Int(0) > change.Old.Int(0)) == (trigger == config.ScaleUp)
}

// misplacedOverride warns of an override that is put where it has no effect, or none for long.
func misplacedOverride(write *object.Write, holdings *ownership.Holdings) []finding.Finding {
	for _, change := range write.Changes {
		var cause string
		switch path := change.Path; {
		case change.Removed(), path.Name(len(path)-1) != config.OverrideUntil:
		case !path.IsAnnotation(config.OverrideUntil):
			cause = "it belongs among the annotations of the " + write.Old.Ref.Kind + " itself, of its owner or of its namespace"
		case holdings == nil:
			cause = "this " + write.Old.Ref.Kind + " is not guarded"
		case !holdings.Owner.Profile.ToleratesAnnotations():
			cause = "the operator wipes it from the " + write.Old.Ref.Kind + ", so put it on the namespace or the " + finding.Name(holdings.Owner.Ref.Kind)
		}
		if cause != "" {
			return []finding.Finding{finding.New(finding.OverrideMisplaced, "the override is of no use here: "+cause)}
		}
	}
	return nil
}

// reaction says what the operator will do about a foreign write. A paused one does nothing. It never denies.
func (w writer) reaction(holdings *ownership.Holdings, changes []field.Change) []finding.Finding {
	found := knownReaction(holdings, changes)
	if found != nil && len(w.owner.Profile.Pause) > 0 && w.ownerOrUnread().Paused() {
		return nil
	}
	return found
}
