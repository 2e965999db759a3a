package cluster

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/rest"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
)

// workloadsAtOnce hides the round trips that are made for single sets.
const workloadsAtOnce = 16

// MapSelected describes the workloads that a query selects, several at once, in the order of their kinds and names.
// A Deployment or a DaemonSet counts if it is asked for by name, or an operator owns it. isRead lists the kinds that could be read.
func MapSelected[T any](ctx context.Context, r *Reader, query Query, describe func(*object.Object) *T) (described []*T, isRead []*workload.Kind, err error) {
	var wanted Wanted
	named := map[string]bool{}
	for _, ref := range slices.Concat(query.Deployed, []object.Ref{query.Owner}) {
		named[keyOf(ref)] = true
		wanted.Add(ref)
	}
	isSelected := func(live *object.Object) bool {
		if query.Owner.Kind == "" {
			return query.Kind != nil || IsListed(live, r.Catalog)
		}
		of := ownership.OwnerOf(live, r.Catalog)
		if of == nil || named[keyOf(live.Ref)] {
			return named[keyOf(live.Ref)]
		}
		line, err := r.Ancestry(ctx, of.Ref, &wanted)
		if err != nil {
			r.Missed("an owner", err)
		}
		return line != nil
	}

	for _, kind := range workload.Kinds {
		if query.Kind != nil && query.Kind != kind {
			continue
		}
		ofKind, err := MapWorkloads(ctx, r, kind, query, func(live *object.Object) (*T, error) {
			if !isSelected(live) {
				return nil, nil
			}
			return describe(live), nil
		})
		switch {
		case apierrors.IsForbidden(err) && query.Kind == nil && kind != workload.StatefulSet:
			r.Missed(kind.Name+"s, so an owner's are left out", err)
		case err != nil:
			return described, isRead, err
		default:
			described, isRead = append(described, ofKind...), append(isRead, kind)
		}
	}
	return described, isRead, nil
}

// IsListed is true of every StatefulSet, and of the Deployments and DaemonSets that a custom resource owns.
func IsListed(live *object.Object, catalog *config.Catalog) bool {
	if workload.KindOf(live.Ref) == workload.StatefulSet {
		return true
	}
	of := ownership.OwnerOf(live, catalog)
	return of != nil && of.Ref.IsCustom()
}

// MapWorkloads is MapSelected for one kind. It leaves the query's owner to describe, which may return nil.
func MapWorkloads[T any](ctx context.Context, r *Reader, kind *workload.Kind, query Query, describe func(*object.Object) (*T, error)) ([]*T, error) {
	var slots []**T
	var tasks errgroup.Group
	tasks.SetLimit(workloadsAtOnce)
	err := r.eachWorkload(ctx, kind.Resource, query, func(item *object.Object) error {
		item.Ref = kind.Ref(item.Ref)
		slot := new(*T)
		slots = append(slots, slot)
		tasks.Go(func() (err error) {
			*slot, err = describe(item)
			return cmp.Or(unreadable(item), err)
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

func (r *Reader) eachWorkload(ctx context.Context, resource string, query Query, visit func(*object.Object) error) error {
	request := func() *rest.Request {
		return asJSON(r.Client.AppsV1().RESTClient().Get().Namespace(query.Namespace).Resource(resource))
	}
	options := metav1.ListOptions{LabelSelector: query.Selector}
	if query.Name != "" && query.Namespace != "" {
		return visitOne(ctx, request().Name(query.Name), visit)
	} else if query.Name != "" {
		options.FieldSelector = fields.OneTermEqualSelector("metadata.name", query.Name).String()
	}
	return eachItem(ctx, request, options, visit)
}
