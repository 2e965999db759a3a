package wait

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	apiwait "k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/metadata"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
	"github.com/stsguard/stsguard/internal/workload"
)

const (
	rewatchAfter = time.Second
	// maxWatchedNamespaces is how many namespaces get watches of their own. With more, the whole cluster is watched.
	maxWatchedNamespaces = 20
)

// fromTheCache starts a watch at once. Without a resourceVersion, the API server first waits
// for its cache to catch up, which for a quiet resource may time out.
var fromTheCache = metav1.ListOptions{ResourceVersion: "0"}

// watches only say when to take the next snapshot. The objects are then read anew,
// so a broken watch can delay the answer but never make it wrong.
type watches struct {
	client  metadata.Interface
	mapper  meta.RESTMapper
	changed chan struct{}
	started map[watched]bool
	// names has "namespace/name" of every item. Changes to unrelated objects are ignored.
	names atomic.Pointer[map[string]bool]
}

type watched struct {
	kind      schema.GroupKind
	namespace string
}

func newWatches(client metadata.Interface, mapper meta.RESTMapper) *watches {
	return &watches{client: client, mapper: mapper, changed: make(chan struct{}, 1), started: map[watched]bool{}}
}

// cover starts the watches that the unfinished items need.
func (w *watches) cover(ctx context.Context, items []item) {
	names, namespaces, needed := map[string]bool{}, map[string]bool{}, map[watched]bool{}
	for _, one := range items {
		names[one.Object.Namespace+"/"+one.Object.Name] = true
		if !one.Done {
			namespaces[one.Object.Namespace] = true
			for _, kind := range kindsToWatch(one.node) {
				needed[watched{kind, one.Object.Namespace}] = true
			}
		}
	}
	w.names.Store(&names)

	for key := range needed {
		if len(namespaces) > maxWatchedNamespaces {
			key.namespace = ""
		}
		if mapping, err := w.mapper.RESTMapping(key.kind); err == nil && !w.started[key] {
			w.started[key] = true
			go w.follow(ctx, w.client.Resource(mapping.Resource).Namespace(key.namespace))
		}
	}
}

// kindsToWatch returns a node's own kind and pods, and for an owner its RolloutCheck and its workloads.
func kindsToWatch(node *chain.Node) []schema.GroupKind {
	kinds := []schema.GroupKind{node.Ref.GroupKind()}
	if node.Ref.Namespace != "" {
		kinds = append(kinds, schema.GroupKind{Kind: "Pod"})
	}
	if node.Changes() != nil {
		kinds = append(kinds, schema.GroupKind{Group: rolloutcheck.Group, Kind: rolloutcheck.Kind})
	}
	if node.Tree != nil {
		for _, kind := range workload.Kinds {
			kinds = append(kinds, kind.Ref(node.Ref).GroupKind())
		}
	}
	return kinds
}

func (w *watches) follow(ctx context.Context, objects metadata.ResourceInterface) {
	apiwait.UntilWithContext(ctx, func(ctx context.Context) {
		events, err := objects.Watch(ctx, fromTheCache)
		if apierrors.IsForbidden(err) {
			<-ctx.Done() // asking again would not help, and polling still finds the changes
		}
		if err != nil {
			return
		}
		defer events.Stop()
		w.signal() // for what changed between the last snapshot and the start of this watch
		for event := range events.ResultChan() {
			if changed, isObject := event.Object.(*metav1.PartialObjectMetadata); isObject && w.concerns(changed) {
				w.signal()
			}
		}
	}, rewatchAfter)
}

// concerns reports whether an object or one of its owners has an item's name.
// A pod of the ReplicaSet web-6d9f8 concerns the Deployment web.
func (w *watches) concerns(changed *metav1.PartialObjectMetadata) bool {
	names := *w.names.Load()
	isItem := func(name string) bool { return names[changed.Namespace+"/"+name] || names["/"+name] }
	return isItem(changed.Name) || slices.ContainsFunc(changed.OwnerReferences, func(ref metav1.OwnerReference) bool {
		controller := object.Ref{APIVersion: ref.APIVersion, Kind: ref.Kind, Name: ref.Name}
		itsWorkload, _ := workload.OfPod(object.Ref{Name: changed.Name}, controller)
		return isItem(ref.Name) || isItem(itsWorkload.Name)
	})
}

func (w *watches) signal() {
	select {
	case w.changed <- struct{}{}:
	default:
	}
}

// awaitChange returns shortly after a change, or at the latest after limit.
func (w *watches) awaitChange(ctx context.Context, limit time.Duration) {
	select {
	case <-w.changed:
		time.Sleep(debounce)
		if len(w.changed) > 0 {
			<-w.changed // the next snapshot sees that change too
		}
	case <-time.After(limit):
	case <-ctx.Done():
	}
}
