package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"

	"github.com/stsguard/stsguard/internal/admission"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
)

// summariseSet returns nil for a set that cannot be read.
func (l *Watches) summariseSet(item runtime.Object) *admission.Summary {
	set, err := parse(item)
	if err != nil {
		return nil
	}
	kept := new(admission.Summarise(set, l.catalog))
	if set.Err() != nil {
		return nil
	}
	return kept
}

// Sets returns every set, and whether the watch is current.
func (l *Watches) Sets() ([]*admission.Summary, bool) {
	sets, current := l.sets.All()
	return slices.DeleteFunc(sets, func(set *admission.Summary) bool { return set == nil }), current
}

// Summary returns the set behind a scale in short. It waits only if the watch does not have it.
func (l *Watches) Summary(ctx context.Context, scale *object.Scale) (admission.Summary, error) {
	if kept, _ := l.sets.Get(scale.Set.Namespace, scale.Set.Name); kept != nil && kept.Ref.UID == scale.Set.UID {
		return *kept, nil
	}
	set, err := l.Set(ctx, scale, time.Time{})
	if err != nil {
		return admission.Summary{}, err
	}
	summary := admission.Summarise(set, l.catalog)
	return summary, set.Err()
}

// Set reads the set behind a scale. The retries of one write share one read, and no other write does.
func (l *Watches) Set(ctx context.Context, scale *object.Scale, since time.Time) (*object.Object, error) {
	asked := question{lane: scale.Set.Namespace, key: fmt.Sprint(scale.Set, scale.User.Username, scale.From, scale.To, scale.DryRun), since: since}
	set, err := l.readSet(ctx, asked, scale.Set)
	// Anyone who reaches our port can make up a review. Only someone who may read the set knows its uid.
	if apierrors.IsNotFound(err) || err == nil && set.Ref.UID != scale.Set.UID {
		return nil, errors.New("no StatefulSet has that name and uid")
	}
	return set, err
}

func (l *Watches) readSet(ctx context.Context, asked question, set object.Ref) (*object.Object, error) {
	raw, err := l.setReads.get(ctx, asked, func(ctx context.Context) ([]byte, error) {
		return readJSON(ctx, asJSON(l.client.AppsV1().RESTClient().Get().Namespace(set.Namespace).Resource("statefulsets").Name(set.Name)))
	})
	if err != nil {
		return nil, err
	}
	return object.Parse(raw)
}

// Watched returns a workload as the watch has it, or nil.
func (l *Watches) Watched(ref object.Ref) *workload.Workload {
	if kept, _ := l.sets.Get(ref.Namespace, ref.Name); kept != nil {
		return kept.Workload
	}
	return nil
}

func ownerKeyOf(set *admission.Summary) string {
	if set == nil || set.Owner == nil {
		return ""
	}
	return set.Owner.Key()
}

// Siblings returns an owner's workloads.
func (l *Watches) Siblings(ctx context.Context, of *config.OwnerRef) ([]*workload.Workload, error) {
	var sets []*admission.Summary
	current := true
	for _, key := range of.Keys() {
		group, isCurrent := l.sets.Group(key)
		sets, current = append(sets, group...), current && isCurrent
	}
	if !current {
		var err error
		sets, err = l.listSets(ctx, of)
		if err != nil {
			return nil, err
		}
	}
	workloads := make([]*workload.Workload, len(sets))
	for i, set := range sets {
		workloads[i] = set.Workload
	}
	return workloads, nil
}

// listSets stands in for a broken watch.
func (l *Watches) listSets(ctx context.Context, of *config.OwnerRef) ([]*admission.Summary, error) {
	return l.siblingReads.get(ctx, question{lane: of.Ref.Namespace, key: of.Key()}, func(ctx context.Context) ([]*admission.Summary, error) {
		var sets []*admission.Summary
		pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return l.client.AppsV1().StatefulSets(of.Ref.Namespace).List(ctx, options)
		})
		pages.PageSize, pages.PageBufferSize = l.sets.PageSize, 0
		err := pages.EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
			if set := l.summariseSet(item); slices.Contains(of.Keys(), ownerKeyOf(set)) {
				sets = append(sets, set)
			}
			return nil
		})
		return sets, err
	})
}
