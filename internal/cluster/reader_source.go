package cluster

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
)

// Now implements chain.Source.
func (r *Reader) Now() time.Time { return r.Clock.Now() }

// Pods implements chain.Source.
func (r *Reader) Pods(ctx context.Context, w *workload.Workload) ([]workload.Pod, error) {
	pods, err := r.pods[w.Kind].selected(ctx, selectedBy(w), w.Ref.Namespace+"/"+w.Ref.Name)
	return pods, r.Missed(podsUnread, err)
}

func selectedBy(w *workload.Workload) selection {
	return selection{namespace: w.Ref.Namespace, labels: w.Selector}
}

// Revisions implements chain.Source.
func (r *Reader) Revisions(ctx context.Context, w *workload.Workload) ([]workload.Revision, error) {
	revisions, err := r.revisions[w.Kind.Revisions].selected(ctx, selectedBy(w), w.Ref.UID)
	return revisions, r.Missed(w.Kind.Revisions.Name+"s, so earlier templates are unknown", err)
}

// Events implements chain.Source. Those on a cluster-scoped object are in the default namespace.
func (r *Reader) Events(ctx context.Context, about object.Ref) ([]chain.Event, error) {
	if about.UID == "" {
		return nil, nil
	}
	onObject := selection{
		namespace: cmp.Or(about.Namespace, metav1.NamespaceDefault),
		fields:    fields.OneTermEqualSelector("involvedObject.uid", about.UID).String(),
	}
	events, err := r.eventsOn(about.Kind).selected(ctx, onObject, about.UID)
	return events, r.Missed("Events, so recent findings are missing", err)
}

func (r *Reader) eventsOn(kind string) *lister[chain.Event] {
	return r.events.Get(kind, func() *lister[chain.Event] {
		wanted := fields.Set{"involvedObject.kind": kind}
		if kind == "Pod" {
			wanted["type"] = corev1.EventTypeWarning // the others are most of a cluster's Events
		}
		events := whole(r, coreResource("events"), func(stored *object.Object) (chain.Event, string) {
			event := chain.ReadEvent(stored)
			return event, event.About.UID
		})
		events.ofAll.fields = wanted.String()
		return events
	})
}

// Claims implements chain.Source.
func (r *Reader) Claims(ctx context.Context, namespace string, names []string) ([]chain.Claim, error) {
	if len(names) == 0 {
		return nil, nil
	}
	listed := r.claims.filed(ctx, r.claims.allIn(namespace))
	var claims []chain.Claim
	for _, name := range names {
		claims = append(claims, listed.byKey[namespace+"/"+name]...)
	}
	return claims, r.Missed("PersistentVolumeClaims, so their sizes are unknown", listed.err)
}

// IsAutoscaled implements chain.Source.
func (r *Reader) IsAutoscaled(ctx context.Context, ref object.Ref) (bool, error) {
	aiming, err := r.autoscalers.in(ctx, ref.Namespace, ref.Key())
	return len(aiming) > 0, classified(err)
}

// Dependents implements chain.Source. What may not be read is no sign, and needs no note.
func (r *Reader) Dependents(ctx context.Context, of object.Ref, namespace string) ([]chain.Write, error) {
	var writes []chain.Write
	for _, ofKind := range r.dependents {
		written, err := ofKind.in(ctx, namespace, of.UID)
		if chain.HasFailed(classified(err)) {
			return nil, err
		}
		writes = append(writes, slices.Concat(written...)...)
	}
	return writes, nil
}
