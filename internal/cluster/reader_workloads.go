package cluster

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/rest"

	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/ownership"
)

// workloadsAtOnce hides the round trips that are made for single sets.
const workloadsAtOnce = 16

// MapSets describes the sets that a query selects, several at once, and keeps their order.
func MapSets[T any](ctx context.Context, r *Reader, query Query, describe func(*object.Object) *T) ([]*T, error) {
	var wanted Wanted
	wanted.Add(query.Owner)
	return MapWorkloads(ctx, r, "statefulsets", query, func(set *object.Object) (*T, error) {
		if query.Owner.Kind == "" {
			return describe(set), nil
		}
		holdings := ownership.Of(set, r.Catalog)
		if holdings == nil {
			return nil, nil
		}
		line, err := r.Ancestry(ctx, holdings.Owner.Ref, &wanted)
		if err != nil {
			r.Missed("an owner", err)
		}
		if line == nil {
			return nil, nil
		}
		return describe(set), nil
	})
}

// MapWorkloads is MapSets for any resource of the group apps. It leaves the query's owner to describe, which may return nil.
func MapWorkloads[T any](ctx context.Context, r *Reader, resource string, query Query, describe func(*object.Object) (*T, error)) ([]*T, error) {
	var slots []**T
	var tasks errgroup.Group
	tasks.SetLimit(workloadsAtOnce)
	err := r.eachWorkload(ctx, resource, query, func(item *object.Object) error {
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
