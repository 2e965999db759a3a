package admission

import (
	"slices"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/ownership"
)

// reaction says what the operator will do about a foreign write, as far as its profile knows.
// For example, Zalando's operator answers a new annotation by deleting the StatefulSet.
func (w writer) reaction(holdings *ownership.Holdings, changes []field.Change) []finding.Finding {
	profile := w.owner.Profile
	for _, consequence := range profile.Consequences {
		if consequence.Label != "" && holdings.Object.Label(consequence.Label) == "" {
			continue
		}
		isCause := func(change field.Change) bool {
			return !config.AnyCovers(profile.DirectEdits, change.Path) &&
				slices.ContainsFunc(consequence.When, func(trigger config.Trigger) bool { return matches(trigger, change) })
		}
		if !slices.ContainsFunc(changes, isCause) {
			continue
		}
		if len(profile.Pause) > 0 && w.ownerOrUnread().Paused() {
			return nil // a paused operator does nothing
		}
		return []finding.Finding{finding.New(finding.OperatorReacts, w.ownerName()+": "+consequence.Says)}
	}
	return nil
}

func matches(trigger config.Trigger, change field.Change) bool {
	path := change.Path
	switch trigger {
	case config.NewAnnotation:
		isAnnotation := path.Under("metadata", "annotations") || path.Under("spec", "template", "metadata", "annotations")
		return isAnnotation && change.Added()
	case config.Restart:
		return config.IsRestartStamp(path) && !change.Removed()
	case config.PodSpecChange:
		return path.Under("spec", "template", "spec")
	case config.TemplateChange:
		return path.Under("spec", "template")
	}
	// What is left is a scale up or a scale down.
	return path.Under("spec", "replicas") && (change.New.Int(0) > change.Old.Int(0)) == (trigger == config.ScaleUp)
}
