package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/stsguard/stsguard/internal/admission"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
)

type summaries = []*admission.Summary

// unowned stands for every Deployment and DaemonSet that has no owner. Those are most of a cluster's workloads.
var unowned = &admission.Summary{Workload: &workload.Workload{}}

type workloadMirror = Mirror[*admission.Summary]

func (l *Watches) mirrorOf(kind *workload.Kind) *workloadMirror {
	summarise := func(item runtime.Object) *admission.Summary { return l.summarise(kind, item) }
	mirror := NewMirror(appsClient{l.client.AppsV1().RESTClient(), kind.Resource}, summarise)
	mirror.AddIndex(byOwner, ownerKeyOf)
	indexByOwnerKind(mirror, ownerOfWorkload)
	mirror.OnChange = func(before, after *admission.Summary) {
		l.ownerChanged(ownerOfWorkload(before))
		l.ownerChanged(ownerOfWorkload(after))
	}
	return mirror
}

// ownerOfWorkload returns the zero Ref for a workload that has no owner, or could not be read.
func ownerOfWorkload(live *admission.Summary) object.Ref {
	if live == nil || live.Owner == nil {
		return object.Ref{}
	}
	return live.Owner.Ref
}

// appsClient lists and watches one resource of apps/v1 in all namespaces.
type appsClient struct {
	client   rest.Interface
	resource string
}

func (a appsClient) request(options metav1.ListOptions) *rest.Request {
	return a.client.Get().UseProtobufAsDefault().Resource(a.resource).VersionedParams(&options, scheme.ParameterCodec)
}

func (a appsClient) List(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	return a.request(options).Do(ctx).Get()
}

func (a appsClient) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	options.Watch = true
	return a.request(options).Watch(ctx)
}

// summarise returns nil for a workload that cannot be read.
func (l *Watches) summarise(kind *workload.Kind, item runtime.Object) *admission.Summary {
	live, err := parse(item)
	if err != nil {
		return nil
	}
	live.Ref = kind.Ref(live.Ref)
	if !kind.IsDefault && ownership.OwnerOf(live, l.catalog) == nil {
		return unowned
	}
	kept := new(admission.Summarise(live, l.catalog))
	if live.Err() != nil {
		return nil
	}
	return kept
}

// Workloads returns every StatefulSet and every other workload that has an owner, and whether the watches are current.
func (l *Watches) Workloads() (all []*admission.Summary, current bool) {
	current = true
	for _, mirror := range l.workloads {
		ofKind, isCurrent := mirror.All()
		all, current = append(all, ofKind...), current && isCurrent
	}
	return slices.DeleteFunc(all, func(kept *admission.Summary) bool { return kept == nil || kept == unowned }), current
}

func (l *Watches) watched(ref object.Ref) *admission.Summary {
	mirror := l.workloads[workload.KindOf(ref)]
	if mirror == nil {
		return nil
	}
	kept, _ := mirror.Get(ref.Namespace, ref.Name)
	return kept
}

// Watched returns a workload as the watch has it, or nil.
func (l *Watches) Watched(ref object.Ref) *workload.Workload {
	if kept := l.watched(ref); kept != nil {
		return kept.Workload
	}
	return nil
}

// Summary returns the workload behind a scale in short. It waits only if the watch does not have it.
func (l *Watches) Summary(ctx context.Context, scale *object.Scale) (admission.Summary, error) {
	if kept := l.watched(scale.Workload); kept == unowned || kept != nil && kept.Ref.UID == scale.Workload.UID {
		return *kept, nil
	}
	live, err := l.Scaled(ctx, scale, time.Time{})
	if err != nil {
		return admission.Summary{}, err
	}
	summary := admission.Summarise(live, l.catalog)
	return summary, live.Err()
}

// Scaled reads the workload behind a scale. The retries of one write share one read, and no other write does.
func (l *Watches) Scaled(ctx context.Context, scale *object.Scale, since time.Time) (*object.Object, error) {
	key := fmt.Sprint(scale.Workload, scale.User.Username, scale.From, scale.To, scale.DryRun)
	asked := question{lane: scale.Workload.Namespace, key: key, since: since}
	live, err := l.readWorkload(ctx, asked, scale.Workload)
	// Anyone who reaches our port can make up a review. Only someone who may read the workload knows its uid.
	if apierrors.IsNotFound(err) || err == nil && live.Ref.UID != scale.Workload.UID {
		return nil, fmt.Errorf("no %s has that name and uid", scale.Workload.Kind)
	}
	return live, err
}

func ownerKeyOf(live *admission.Summary) string {
	if live == nil || live.Owner == nil {
		return ""
	}
	return live.Owner.Key()
}

func (l *Watches) readWorkload(ctx context.Context, asked question, ref object.Ref) (*object.Object, error) {
	raw, err := l.workloadReads.get(ctx, asked, func(ctx context.Context) ([]byte, error) {
		return readJSON(ctx, get(l.client, workload.KindOf(ref).GroupVersionResource, ref.Namespace).Name(ref.Name))
	})
	if err != nil {
		return nil, err
	}
	return object.Parse(raw)
}

// Siblings returns an owner's workloads of the kinds that are watched.
func (l *Watches) Siblings(ctx context.Context, of *config.OwnerRef) ([]*workload.Workload, error) {
	var all []*workload.Workload
	for kind := range l.workloads {
		ofKind, err := l.siblingsOfKind(ctx, of, kind)
		if err != nil {
			return nil, err
		}
		for _, one := range ofKind {
			all = append(all, one.Workload)
		}
	}
	return all, nil
}

func (l *Watches) siblingsOfKind(ctx context.Context, of *config.OwnerRef, kind *workload.Kind) (summaries, error) {
	var kept summaries
	for _, key := range of.Keys() {
		group, isCurrent := l.workloads[kind].ByIndex(byOwner, key)
		if !isCurrent {
			return l.listSiblings(ctx, of, kind)
		}
		kept = append(kept, group...)
	}
	return kept, nil
}

// listSiblings stands in for a broken watch.
func (l *Watches) listSiblings(ctx context.Context, of *config.OwnerRef, kind *workload.Kind) (summaries, error) {
	asked := question{lane: of.Ref.Namespace, key: kind.Name + "/" + of.Key()}
	return l.siblingReads.get(ctx, asked, func(ctx context.Context) (summaries, error) {
		var siblings summaries
		list := func() *rest.Request { return get(l.client, kind.GroupVersionResource, of.Ref.Namespace) }
		err := eachItem(ctx, list, metav1.ListOptions{}, func(live *object.Object) error {
			live.Ref = kind.Ref(live.Ref)
			if named := ownership.OwnerOf(live, l.catalog); named != nil && slices.Contains(of.Keys(), named.Key()) {
				siblings = append(siblings, new(admission.Summarise(live, l.catalog)))
			}
			return nil
		})
		return siblings, err
	})
}
