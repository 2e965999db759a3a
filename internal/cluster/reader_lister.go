package cluster

import (
	"context"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/once"
)

// narrowReads is how many reads are made in a namespace before all of that namespace is listed.
// It is also how many namespaces are read before the whole cluster is listed.
const narrowReads = 20

// lister reads the objects of one resource, and keeps a summary of each. No read is made twice.
type lister[T any] struct {
	client   kubernetes.Interface
	resource schema.GroupVersionResource
	// isMetadataOnly leaves the objects' content on the server.
	isMetadataOnly bool
	// scope is the reader's namespace, or "" for all.
	scope string
	// read returns the summary and the key to file it under, or "" to drop it.
	read func(*object.Object) (T, string)
	// ofAll selects all that may be of use.
	ofAll selection
	// staysInNamespace is true where few of a cluster's many objects are of use.
	staysInNamespace bool

	mu sync.Mutex
	// narrow has the reads that were made as they were asked for, and askedIn counts the questions by namespace.
	narrow  map[selection]bool
	askedIn map[string]int
	lists   once.Each[selection, filed[T]]
}

// selection is one read. With a name it is a get, which needs no right to list.
type selection struct{ namespace, name, labels, fields string }

type filed[T any] struct {
	byKey map[string][]T
	err   error
}

// in returns what is filed under a namespace, or with "" under any.
func (f filed[T]) in(namespace string) []T {
	if namespace != "" {
		return f.byKey[namespace]
	}
	return slices.Concat(slices.Collect(maps.Values(f.byKey))...)
}

// in returns what is filed under a key, from a list of its namespace.
func (n *lister[T]) in(ctx context.Context, namespace, key string) ([]T, error) {
	return n.selected(ctx, n.allIn(namespace), key)
}

func (n *lister[T]) allIn(namespace string) selection {
	all := n.ofAll
	all.namespace = namespace
	return all
}

// selected returns what is filed under a key.
func (n *lister[T]) selected(ctx context.Context, narrow selection, key string) ([]T, error) {
	found := n.filed(ctx, narrow)
	return found.byKey[key], found.err
}

// filed returns at least what is selected. Once many narrow reads have been asked for, it tries a wider one first.
func (n *lister[T]) filed(ctx context.Context, narrow selection) filed[T] {
	var found filed[T]
	for _, wanted := range n.widestFirst(narrow) {
		found = n.lists.Get(wanted, func() filed[T] { return n.list(ctx, wanted) })
		if found.err == nil {
			break
		}
	}
	return found
}

// widestFirst returns the reads to try. What was once read narrowly stays so, or one owner would have two versions.
func (n *lister[T]) widestFirst(narrow selection) []selection {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.narrow == nil {
		n.narrow, n.askedIn = map[selection]bool{}, map[string]int{}
	}
	if n.narrow[narrow] {
		return []selection{narrow}
	}
	n.askedIn[narrow.namespace]++
	var wider []selection
	if len(n.askedIn) > narrowReads && !n.staysInNamespace {
		wider = append(wider, n.allIn(n.scope))
	}
	if n.askedIn[narrow.namespace] > narrowReads {
		wider = append(wider, n.allIn(narrow.namespace))
	}
	if wider == nil {
		n.narrow[narrow] = true
	}
	return append(wider, narrow)
}

func (n *lister[T]) list(ctx context.Context, wanted selection) filed[T] {
	byKey := map[string][]T{}
	file := func(item *object.Object) error {
		if summary, key := n.read(item); key != "" {
			byKey[key] = append(byKey[key], summary)
		}
		return unreadable(item)
	}
	request := func() *rest.Request { return n.request(wanted) }
	var err error
	if wanted.name == "" {
		err = eachItem(ctx, request, metav1.ListOptions{LabelSelector: wanted.labels, FieldSelector: wanted.fields}, file)
	} else if err = visitOne(ctx, request().Name(wanted.name), file); apierrors.IsNotFound(err) {
		err = nil
	}
	if err != nil {
		return filed[T]{err: err}
	}
	return filed[T]{byKey: byKey}
}

func (n *lister[T]) request(wanted selection) *rest.Request {
	request := get(n.client, n.resource, wanted.namespace)
	switch {
	case !n.isMetadataOnly:
		return request
	case wanted.name == "":
		return request.SetHeader("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1")
	}
	return request.SetHeader("Accept", "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1")
}
