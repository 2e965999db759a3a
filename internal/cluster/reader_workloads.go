package cluster

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
)

// workloadsAtOnce hides the round trips that are made for single workloads.
const workloadsAtOnce = 16

// Query selects workloads. An empty Namespace means all of them.
type Query struct {
	// Kind is that of the one workload that Name selects.
	Kind                      *workload.Kind
	Namespace, Name, Selector string
	// Owner, if it has a kind, is the owner or the release that was asked for.
	Owner object.Ref
}

// MapSelected describes the workloads that a query selects, several at once, in the order of their kinds and names.
// It leaves the query's owner to describe, which may return nil. isRead lists the kinds that could be read.
func MapSelected[T any](
	ctx context.Context, r *Reader, query Query, describe func(*object.Object) *T,
) (described []*T, isRead []*workload.Kind, err error) {
	for _, kind := range workload.Kinds {
		if query.Kind != nil && query.Kind != kind {
			continue
		}
		ofKind, err := mapKind(ctx, r, kind, query, describe)
		switch {
		case apierrors.IsForbidden(err) && query.Kind == nil && !kind.IsDefault:
			_ = r.Missed(kind.Name+"s, so an owner's are unknown", err)
		case err != nil:
			return described, isRead, classified(err)
		default:
			described, isRead = append(described, ofKind...), append(isRead, kind)
		}
	}
	return described, isRead, nil
}

// IsListed is true of every StatefulSet, and of the Deployments and DaemonSets that a custom resource owns.
func IsListed(live *object.Object, catalog *config.Catalog) bool {
	if workload.KindOf(live.Ref).IsDefault {
		return true
	}
	of := ownership.OwnerOf(live, catalog)
	return of != nil && of.Ref.IsCustom()
}

func mapKind[T any](
	ctx context.Context, r *Reader, kind *workload.Kind, query Query, describe func(*object.Object) *T,
) ([]*T, error) {
	var slots []**T
	var tasks errgroup.Group
	tasks.SetLimit(workloadsAtOnce)
	err := r.eachWorkload(ctx, kind, query, func(item *object.Object) error {
		item.Ref = kind.Ref(item.Ref)
		slot := new(*T)
		slots = append(slots, slot)
		tasks.Go(func() error {
			*slot = describe(item)
			return unreadable(item)
		})
		return nil
	})
	err = cmp.Or(err, tasks.Wait())
	var described []*T
	for _, slot := range slots {
		if *slot != nil {
			described = append(described, *slot)
		}
	}
	return described, err
}

func (r *Reader) eachWorkload(ctx context.Context, kind *workload.Kind, query Query, visit visitor) error {
	request := func() *rest.Request { return get(r.Client, kind.GroupVersionResource, query.Namespace) }
	if query.Name != "" && query.Namespace != "" {
		return visitOne(ctx, request().Name(query.Name), visit)
	}
	options := metav1.ListOptions{LabelSelector: query.Selector}
	if query.Name != "" {
		options.FieldSelector = listedByName(object.Ref{Name: query.Name}).fields
	}
	return eachItem(ctx, request, options, visit)
}
