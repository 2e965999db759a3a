package cluster

import (
	"context"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/stsguard/stsguard/internal/kube/object"
)

// narrowReads is how many lists are made for single sets or namespaces before one is made for all.
const narrowReads = 20

// neighbours reads the objects of one kind that stand around workloads, and keeps a summary of each. No list is made twice.
type neighbours[T any] struct {
	client          rest.Interface
	resource, scope string
	// read returns the summary and the key to file it under, or "" to drop it.
	read func(*object.Object) (T, string)
	// ofAll selects all that may be of use, and metadataOnly leaves their content on the server.
	ofAll        metav1.ListOptions
	metadataOnly bool

	mu     sync.Mutex
	narrow map[narrowList]func() (map[string][]T, error)
	all    map[string][]T
	// staysNarrow is true where the whole scope is not to be listed, or that has been tried.
	staysNarrow bool
}

func newNeighbours[T any](client rest.Interface, resource, scope string, read func(*object.Object) (T, string)) *neighbours[T] {
	return &neighbours[T]{client: client, resource: resource, scope: scope, read: read}
}

type narrowList struct{ namespace, labels, fields string }

// in returns what is filed under a key, from a list of its namespace.
func (n *neighbours[T]) in(ctx context.Context, namespace, key string) ([]T, error) {
	return n.selected(ctx, namespace, n.ofAll, key)
}

// selected is in, from a narrower list while few have been asked for.
func (n *neighbours[T]) selected(ctx context.Context, namespace string, options metav1.ListOptions, key string) ([]T, error) {
	filed, err := n.listFor(ctx, namespace, options)()
	return filed[key], err
}

func (n *neighbours[T]) listFor(ctx context.Context, namespace string, options metav1.ListOptions) func() (map[string][]T, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	asked := narrowList{namespace, options.LabelSelector, options.FieldSelector}
	if n.narrow[asked] == nil && len(n.narrow) >= narrowReads && !n.staysNarrow {
		n.all, _ = n.list(ctx, n.scope, n.ofAll)
		n.staysNarrow = true
	}
	if n.all != nil {
		return alreadyRead(n.all)
	}
	if n.narrow == nil {
		n.narrow = map[narrowList]func() (map[string][]T, error){}
	}
	if n.narrow[asked] == nil {
		n.narrow[asked] = sync.OnceValues(func() (map[string][]T, error) { return n.list(ctx, namespace, options) })
	}
	return n.narrow[asked]
}

// alreadyRead stands in for a read whose result is at hand.
func alreadyRead[T any](result T) func() (T, error) {
	return func() (T, error) { return result, nil }
}

// know takes all that there is in the scope from someone who has listed it anyway.
func (n *neighbours[T]) know(all map[string][]T) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.all, n.staysNarrow = all, true
}

func (n *neighbours[T]) list(ctx context.Context, namespace string, options metav1.ListOptions) (map[string][]T, error) {
	filed := map[string][]T{}
	request := func() *rest.Request {
		request := asJSON(n.client.Get().Namespace(namespace).Resource(n.resource))
		if n.metadataOnly {
			request.SetHeader("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1")
		}
		return request
	}
	err := eachItem(ctx, request, options, func(item *object.Object) error {
		if summary, key := n.read(item); key != "" {
			filed[key] = append(filed[key], summary)
		}
		return unreadable(item)
	})
	if err != nil {
		return nil, err
	}
	return filed, nil
}
