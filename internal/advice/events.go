package advice

import (
	"cmp"
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
)

const recentFindings = 10

// Event is an Event on the set, one of its pods or its owner.
type Event struct {
	Time    time.Time      `json:"time"`
	Reason  finding.Reason `json:"reason"`
	Message string         `json:"message"`

	About   object.Ref `json:"-"`
	source  string
	warning bool
}

// ReadEvent reads an Event of either API.
func ReadEvent(event *object.Object) Event {
	about := cmp.Or(event.Get("involvedObject"), event.Get("regarding"))
	return Event{
		Time:    object.TimeIn(cmp.Or(event.Get("series", "lastObservedTime"), event.Get("lastTimestamp"), event.Get("deprecatedLastTimestamp"), event.Get("eventTime"))).UTC(),
		Reason:  finding.Reason(event.Get("reason").Text()),
		Message: cmp.Or(event.Get("message"), event.Get("note")).Text(),
		About: object.Ref{
			APIVersion: about.Get("apiVersion").Text(), Kind: about.Get("kind").Text(),
			Namespace: about.Get("namespace").Text(), Name: about.Get("name").Text(), UID: about.Get("uid").Text(),
		},
		source:  cmp.Or(event.Get("source", "component"), event.Get("reportingController")).Text(),
		warning: event.Get("type").Text() == "Warning",
	}
}

func (e Event) String() string {
	return text.Clip(string(e.Reason)+": "+e.Message, 2*finding.MaxMessage)
}

// latestWarnings returns the last few Warning Events on an object, and none on an earlier one of its name.
func latestWarnings(events []Event, about object.Ref, count int) []Event {
	warnings := inOrder(events, func(e Event) bool {
		sameUID := e.About.UID == "" || about.UID == "" || e.About.UID == about.UID
		return e.warning && e.About.Kind == about.Kind && e.About.Name == about.Name && sameUID
	})
	return warnings[max(len(warnings)-count, 0):]
}

func inOrder(events []Event, keep func(Event) bool) []Event {
	events = slices.DeleteFunc(slices.Clone(events), func(e Event) bool { return !keep(e) })
	slices.SortFunc(events, func(a, b Event) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Reason, b.Reason)) })
	return events
}

func findingsAmong(events []Event) []Event {
	findings := inOrder(events, func(e Event) bool { return e.source == finding.EventSource })
	return findings[max(len(findings)-recentFindings, 0):]
}

// failedCreate returns the controller's latest refusal, unless it has created a pod since.
func failedCreate(events []Event) string {
	var refusal Event
	for _, event := range inOrder(events, func(e Event) bool { return e.Reason == "FailedCreate" || e.Reason == "SuccessfulCreate" }) {
		if event.Reason == "FailedCreate" {
			refusal = event
		} else if event.Time.After(refusal.Time) {
			refusal = Event{}
		}
	}
	return refusal.Message
}
