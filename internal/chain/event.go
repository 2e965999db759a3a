package chain

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/workload"
)

// GenerationAnnotation is on the guard's Event of a refused update, and has the workload's generation at that time.
const GenerationAnnotation = "stsguard.io/generation"

// Event is an Event on a workload, one of its pods or its owner.
type Event struct {
	Time    time.Time      `json:"time"`
	Reason  finding.Reason `json:"reason"`
	Message string         `json:"message"`

	About     object.Ref `json:"-"`
	Source    string     `json:"-"`
	IsWarning bool       `json:"-"`
	// RefusedAt is the generation that a workload had when the guard saw an update of it refused.
	RefusedAt *int64 `json:"-"`
	// Resize is set where the refused update would have changed the size of a claim template.
	Resize *workload.Resize `json:"-"`
}

// ReadEvent reads an Event of v1 or of events.k8s.io/v1.
func ReadEvent(event *object.Object) Event {
	about := cmp.Or(event.Get("involvedObject"), event.Get("regarding"))
	lastSeen := cmp.Or(
		event.Get("series", "lastObservedTime"), event.Get("lastTimestamp"),
		event.Get("deprecatedLastTimestamp"), event.Get("eventTime"),
	)
	return Event{
		RefusedAt: annotated[int64](event, GenerationAnnotation),
		Resize:    annotated[workload.Resize](event, workload.ResizeAnnotation),
		Time:      object.TimeIn(lastSeen).UTC(),
		Reason:    finding.Reason(text.Mask(event.Get("reason").Text())),
		Message:   text.Mask(cmp.Or(event.Get("message"), event.Get("note")).Text()),
		About: object.Ref{
			APIVersion: about.Get("apiVersion").Text(), Kind: about.Get("kind").Text(),
			Namespace: about.Get("namespace").Text(), Name: about.Get("name").Text(), UID: about.Get("uid").Text(),
		},
		Source:    cmp.Or(event.Get("source", "component"), event.Get("reportingController")).Text(),
		IsWarning: event.Get("type").Text() == "Warning",
	}
}

func (e Event) String() string {
	return text.Clip(string(e.Reason)+": "+e.Message, 2*finding.MaxMessage)
}

// annotated returns nil for an annotation that is absent or cannot be read.
func annotated[T any](event *object.Object, key string) *T {
	var value T
	if json.Unmarshal([]byte(event.Annotation(key)), &value) != nil {
		return nil
	}
	return &value
}

// LatestWarnings returns the last few Warning Events.
func LatestWarnings(events []Event, count int) []Event {
	warnings := InOrder(events, func(e Event) bool { return e.IsWarning })
	return warnings[max(len(warnings)-count, 0):]
}

// InOrder returns the Events to keep, the oldest first.
func InOrder(events []Event, keep func(Event) bool) []Event {
	events = slices.DeleteFunc(slices.Clone(events), func(e Event) bool { return !keep(e) })
	slices.SortFunc(events, func(a, b Event) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Reason, b.Reason))
	})
	return events
}

// failedCreate returns the message of the latest FailedCreate Event, unless a pod has been created since.
func failedCreate(events []Event) string {
	isCreate := func(e Event) bool { return e.Reason == "FailedCreate" || e.Reason == "SuccessfulCreate" }
	var failure Event
	for _, event := range InOrder(events, isCreate) {
		if event.Reason == "FailedCreate" {
			failure = event
		} else if event.Time.After(failure.Time) {
			failure = Event{}
		}
	}
	return failure.Message
}

// StandingRefusal returns the guard's latest Event on an update that the API server refused.
// It is nil if the workload has changed since, or if the Event is older than ownerChanged.
func StandingRefusal(w *workload.Workload, events []Event, ownerChanged time.Time) *Event {
	var standing *Event
	for _, event := range events {
		isLatest := standing == nil || !event.Time.Before(standing.Time)
		if isLatest && event.isRefusalOf(w) && !event.Time.Before(ownerChanged) {
			standing = &event
		}
	}
	return standing
}

// isRefusalOf reports whether the Event is about a refused update of the workload's present generation.
func (e Event) isRefusalOf(w *workload.Workload) bool {
	// FieldImmutable is a person's attempt. On an operator's workload that says nothing of what the owner asks for.
	isByPerson := e.Reason == finding.FieldImmutable && w.Owner == nil
	isRefusal := e.Reason == finding.UpdateRefused || isByPerson
	switch {
	case !isRefusal, e.Source != finding.EventSource:
		return false
	case e.RefusedAt != nil:
		return *e.RefusedAt == w.Status.Generation
	}
	// A saved Event may have lost its annotations.
	return !e.Time.Before(latest(w.Written, w.TemplateWritten))
}
