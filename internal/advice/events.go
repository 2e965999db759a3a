package advice

import (
	"cmp"
	"slices"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
)

const recentFindings = 10

// latestWarnings returns the last few Warning Events on an object, and none on an earlier one of its name.
func latestWarnings(events []chain.Event, about object.Ref, count int) []chain.Event {
	warnings := inOrder(events, func(e chain.Event) bool {
		return e.IsWarning && e.About.Kind == about.Kind && e.About.Name == about.Name && e.About.MayHaveUIDOf(about)
	})
	return warnings[max(len(warnings)-count, 0):]
}

func inOrder(events []chain.Event, keep func(chain.Event) bool) []chain.Event {
	events = slices.DeleteFunc(slices.Clone(events), func(e chain.Event) bool { return !keep(e) })
	slices.SortFunc(events, func(a, b chain.Event) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Reason, b.Reason)) })
	return events
}

func findingsAmong(events []chain.Event) []chain.Event {
	findings := inOrder(events, func(e chain.Event) bool { return e.Source == finding.EventSource })
	return findings[max(len(findings)-recentFindings, 0):]
}

// failedCreate returns the controller's latest refusal, unless it has created a pod since.
func failedCreate(events []chain.Event) string {
	var refusal chain.Event
	for _, event := range inOrder(events, func(e chain.Event) bool { return e.Reason == "FailedCreate" || e.Reason == "SuccessfulCreate" }) {
		if event.Reason == "FailedCreate" {
			refusal = event
		} else if event.Time.After(refusal.Time) {
			refusal = chain.Event{}
		}
	}
	return refusal.Message
}
