package cluster

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"k8s.io/apimachinery/pkg/fields"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

// Now implements chain.Source.
func (r *Reader) Now() time.Time { return r.Clock.Now() }

// Owner implements chain.Source.
func (r *Reader) Owner(ctx context.Context, of *config.OwnerRef) owner.Owner {
	read, err := r.ReadOwner(ctx, of.Ref)
	if err != nil {
		r.Missed(of.Profile.Owner+", so what the owner asks for is unknown", err)
	}
	return read
}

// Workloads implements chain.Source.
func (r *Reader) Workloads(ctx context.Context, of *config.OwnerRef, kind *workload.Kind) ([]*workload.Workload, bool) {
	stored := r.asStored(of.Ref)
	named, err := r.workloads[kind].in(ctx, cmp.Or(stored.Namespace, r.scope), keyOf(stored))
	if err != nil && kind == workload.StatefulSet {
		r.Missed("the owner's other StatefulSets, so its state is unknown", err)
	} else if err != nil {
		r.Missed(kind.Name+"s, so an owner's are left out", err)
	}
	return ownedBy(of, named), err == nil
}

// ownedBy picks among workloads whose owners have one name.
func ownedBy(of *config.OwnerRef, workloads []*workload.Workload) []*workload.Workload {
	return slices.DeleteFunc(slices.Clone(workloads), func(w *workload.Workload) bool { return !of.Ref.MayHaveUIDOf(w.Owner.Ref) })
}

// KnowWorkloads spares a second list to a caller that has seen all the workloads of a kind that it will ask about.
func (r *Reader) KnowWorkloads(kind *workload.Kind, workloads []*workload.Workload) {
	filed := map[string][]*workload.Workload{}
	for _, w := range workloads {
		if w.Kind == kind && w.Owner != nil {
			key := r.KeyOfOwner(w.Owner)
			filed[key] = append(filed[key], w)
		}
	}
	r.workloads[kind].know(filed)
}

// Pods implements chain.Source.
func (r *Reader) Pods(ctx context.Context, w *workload.Workload) ([]workload.Pod, bool) {
	pods, err := r.pods[w.Kind].selected(ctx, w.Ref.Namespace, metav1.ListOptions{LabelSelector: w.Selector}, w.Ref.Namespace+"/"+w.Ref.Name)
	if err != nil {
		r.Missed("pods, so their revisions are inferred", err)
	}
	return pods, err == nil
}

// Revisions implements chain.Source.
func (r *Reader) Revisions(ctx context.Context, w *workload.Workload) ([]workload.Revision, bool) {
	revisions, err := r.revisions[w.Kind.Revisions].selected(ctx, w.Ref.Namespace, metav1.ListOptions{LabelSelector: w.Selector}, w.Ref.UID)
	if err != nil {
		r.Missed(w.Kind.Revisions.Name+"s, so earlier templates are unknown", err)
	}
	return revisions, err == nil
}

// Events implements chain.Source. Those on a cluster-scoped object are in the default namespace.
func (r *Reader) Events(ctx context.Context, about object.Ref) ([]chain.Event, bool) {
	if about.UID == "" {
		return nil, false
	}
	onObject := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("involvedObject.uid", about.UID).String()}
	events, err := r.eventsOn(about.Kind).selected(ctx, cmp.Or(about.Namespace, metav1.NamespaceDefault), onObject, about.UID)
	if err != nil {
		r.Missed("Events, so recent findings are missing", err)
	}
	return events, err == nil
}

func (r *Reader) eventsOn(kind string) *neighbours[chain.Event] {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.events[kind] == nil {
		wanted := fields.Set{"involvedObject.kind": kind}
		if kind == "Pod" {
			wanted["type"] = corev1.EventTypeWarning // the others are most of a cluster's Events
		}
		r.events[kind] = newNeighbours(r.Client.CoreV1().RESTClient(), "events", r.scope, bySubject)
		r.events[kind].ofAll.FieldSelector = wanted.String()
	}
	return r.events[kind]
}

// Claims implements chain.Source.
func (r *Reader) Claims(ctx context.Context, namespace string, names []string) ([]chain.Claim, bool) {
	var claims []chain.Claim
	for _, name := range names {
		found, err := r.claims.in(ctx, namespace, namespace+"/"+name)
		if err != nil {
			r.Missed("PersistentVolumeClaims, so their sizes are unknown", err)
			return nil, false
		}
		claims = append(claims, found...)
	}
	return claims, true
}

// IsAutoscaled implements chain.Source.
func (r *Reader) IsAutoscaled(ctx context.Context, ref object.Ref) bool {
	aiming, _ := r.autoscalers.in(ctx, ref.Namespace, keyOf(ref)) // unread, there is no sign of one
	return len(aiming) > 0
}

// ConfigMapChanged implements advice.Source.
func (r *Reader) ConfigMapChanged(ctx context.Context, namespace, name string) (time.Time, bool) {
	times, err := r.configMaps.in(ctx, namespace, namespace+"/"+name)
	if err != nil {
		r.Missed("ConfigMaps, so it is unknown whether they changed after the pods started", err)
	}
	return cmp.Or(times...), len(times) > 0
}

// IsExpandable implements advice.Source.
func (r *Reader) IsExpandable(ctx context.Context, class string) (isExpandable, isKnown bool) {
	classes, _ := r.classes.in(ctx, "", "/"+class) // few may read classes, and the advice says what it does not know
	return cmp.Or(classes...), len(classes) > 0
}

// GuardRights implements advice.Source. Only a caller that has found the installation knows them.
func (*Reader) GuardRights(context.Context, object.Ref, bool) advice.GuardRights {
	return advice.GuardRights{}
}

// DependentsWritten implements chain.Source. What may not be read is no sign, and needs no note.
func (r *Reader) DependentsWritten(ctx context.Context, of object.Ref, namespace string) time.Time {
	times := []time.Time{{}}
	for _, ofKind := range r.dependents {
		written, _ := ofKind.in(ctx, namespace, of.UID)
		times = append(times, written...)
	}
	return slices.MaxFunc(times, time.Time.Compare)
}

// OwnerStatus implements advice.Source, for a reader that keeps owners whole.
func (r *Reader) OwnerStatus(ctx context.Context, of object.Ref) *field.Node {
	live, err := r.LiveOwner(ctx, of)
	if err != nil {
		return nil
	}
	return live.Get("status")
}
