package telemetry

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"
	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
)

const (
	// repeatAfter is how long one finding on one object makes no second Event.
	repeatAfter     = 10 * time.Minute
	rememberEvents  = 4096
	queuedEvents    = 256
	eventsPerSecond = 10
	eventTimeout    = 5 * time.Second
	maxEventMessage = 1024
)

// RenewEventsAfter is how often an Event on something that lasts is written anew.
// The API server drops it after an hour.
const RenewEventsAfter = 30 * time.Minute

// Events writes Events. An Event's name is derived from what it says, so the
// API server drops the copy that a second replica sends; client-go's recorder
// only merges within one process.
type Events struct {
	client       corev1client.EventsGetter
	log          *zap.Logger
	ownerSubject OwnerSubject
	queue        chan queuedEvent
	sent         *lru.Cache[string, time.Time]
	limiter      *rate.Limiter
	dropped      prometheus.Counter
}

type queuedEvent struct {
	key string
	// build may make lookups, and so runs in the background.
	build func(context.Context) *corev1.Event
}

// OwnerSubject returns the reference by which kubectl describe finds an owner's Events.
type OwnerSubject func(context.Context, *config.OwnerRef) object.Ref

// NewEvents returns a writer whose offered Events go out once it runs.
func NewEvents(
	client corev1client.EventsGetter, ownerSubject OwnerSubject, log *zap.Logger, registry prometheus.Registerer,
) *Events {
	sent, _ := lru.New[string, time.Time](rememberEvents) // fails only for a size below one
	return &Events{
		client: client, ownerSubject: ownerSubject, log: log, sent: sent,
		queue:   make(chan queuedEvent, queuedEvents),
		limiter: rate.NewLimiter(eventsPerSecond, queuedEvents),
		dropped: promauto.With(registry).NewCounter(prometheus.CounterOpts{
			Name: "stsguard_events_dropped_total", Help: "Events that could not be written.",
		}),
	}
}

// Offer queues an Event unless the same was sent lately. It never blocks.
func (e *Events) Offer(subject object.Ref, found finding.Finding, user string) {
	e.offer(subject.UID, found, user, func(context.Context) object.Ref { return subject })
}

// OfferOnOwner is Offer for a workload's owner.
func (e *Events) OfferOnOwner(of *config.OwnerRef, found finding.Finding, user string) {
	e.offer(of.Key(), found, user, func(ctx context.Context) object.Ref { return e.ownerSubject(ctx, of) })
}

func (e *Events) offer(about string, found finding.Finding, user string, subject func(context.Context) object.Ref) {
	key, now := about+string(found.Reason), time.Now()
	if found.Reason != finding.ConflictLoop && found.Reason != finding.TugOfWar {
		key += fmt.Sprint(user, found.Message, found.Annotations) // a loop is one Event, whoever's turn it is
	}
	if at, sent := e.sent.Get(key); sent && now.Sub(at) < repeatAfter {
		return
	}
	e.sent.Add(key, now)
	build := func(ctx context.Context) *corev1.Event {
		message := fmt.Sprintf("write by %s: %s", user, found.Detail())
		return newEvent(subject(ctx), found, message, fmt.Sprint(key, now.Truncate(repeatAfter).Unix()))
	}
	select {
	case e.queue <- queuedEvent{key, build}:
	default:
		e.sent.Remove(key)
		e.dropped.Inc()
	}
}

// Run writes queued Events until ctx ends.
func (e *Events) Run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case queued := <-e.queue:
			if e.create(ctx, queued.build(ctx)) != nil {
				e.sent.Remove(queued.key)
			}
		}
	}
}

// Write writes an Event now, once for each identity across all replicas.
func (e *Events) Write(ctx context.Context, subject object.Ref, found finding.Finding, identity string) error {
	return e.create(ctx, newEvent(subject, found, found.Detail(), identity))
}

// hidesDetails is true of an Event about a workload on a cluster-scoped owner. That Event lies in
// the namespace default, whose readers must learn nothing of another namespace's workloads.
func hidesDetails(subject object.Ref, found finding.Finding) bool {
	return subject.Namespace == "" && found.Workload.Name != ""
}

func (e *Events) create(ctx context.Context, event *corev1.Event) error {
	if err := e.limiter.Wait(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, eventTimeout)
	defer cancel()
	_, err := e.client.Events(event.Namespace).Create(ctx, event, metav1.CreateOptions{})
	if err == nil || apierrors.IsAlreadyExists(err) {
		return nil
	}
	e.dropped.Inc()
	e.log.Warn("could not write an Event", zap.String("reason", event.Reason), zap.Error(err))
	return err
}

func newEvent(subject object.Ref, found finding.Finding, message, identity string) *corev1.Event {
	now, reason := metav1.Now(), found.Reason
	digest := sha256.Sum256(fmt.Append(nil, subject, reason, identity))
	event := &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:   cmp.Or(subject.Namespace, metav1.NamespaceDefault),
			Name:        fmt.Sprintf("%s.%x", finding.EventSource, digest[:12]),
			Annotations: found.Annotations,
		},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: subject.APIVersion, Kind: subject.Kind,
			Namespace: subject.Namespace, Name: subject.Name, UID: types.UID(subject.UID),
		},
		Type: corev1.EventTypeWarning, Reason: string(reason), Message: text.Clip(message, maxEventMessage),
		Source: corev1.EventSource{Component: finding.EventSource}, ReportingController: finding.EventSource,
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}
	if reason == finding.OwnerChanged {
		event.Type = corev1.EventTypeNormal
	}
	if hidesDetails(subject, found) {
		event.Message, event.Annotations = "the Events of its workloads have the details", nil
	}
	return event
}
