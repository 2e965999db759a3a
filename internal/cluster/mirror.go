package cluster

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"
)

// ListWatcher is a client for one resource, whose lists are of type L.
type ListWatcher[L runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (L, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

// Mirror watches a resource and keeps a small summary of each object. Unlike an
// informer it summarises page by page, so it never holds a whole list, and it
// says when it has lost touch with the API server.
type Mirror[T any] struct {
	// PageSize may be set before the mirror runs.
	PageSize int64
	// OnChange may be set too. It is called after each change, with the zero T for an object that is new or gone.
	OnChange func(before, after T)

	turns     *pageTurns
	store     cache.Indexer
	current   atomic.Bool
	source    *cache.ListWatch
	summarise func(runtime.Object) T
}

// NewMirror returns a mirror that is empty until it runs.
func NewMirror[T any, L runtime.Object](source ListWatcher[L], summarise func(runtime.Object) T) *Mirror[T] {
	m := &Mirror[T]{PageSize: 100, summarise: summarise}
	keyOfItem := func(item any) (string, error) { return item.(*summary[T]).key.String(), nil }
	m.store = cache.NewIndexer(keyOfItem, cache.Indexers{})
	m.source = &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			return m.list(ctx, func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				return source.List(ctx, options)
			})
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			events, err := source.Watch(ctx, options)
			m.current.Store(err == nil)
			if err != nil {
				// Unwrapped, the reflector would retry by itself while we served old answers.
				return nil, errors.New("watch: " + err.Error())
			}
			return watch.Filter(events, func(event watch.Event) (watch.Event, bool) {
				if event.Type == watch.Error {
					m.current.Store(false) // on a 429 the reflector backs off by itself
				} else {
					event.Object = m.summaryOf(event.Object, event.Type != watch.Bookmark)
				}
				return event, true
			}), nil
		},
	}
	return m
}

func (m *Mirror[T]) list(ctx context.Context, page cache.ListWithContextFunc) (runtime.Object, error) {
	all := &internalversion.List{}
	options := metav1.ListOptions{Limit: m.PageSize}
	readPage := func(ctx context.Context) error {
		list, err := page(ctx, options)
		if err != nil {
			return err
		}
		listMeta, err := meta.ListAccessor(list)
		if err != nil {
			return err
		}
		all.ResourceVersion = listMeta.GetResourceVersion()
		options.Continue = listMeta.GetContinue()
		return meta.EachListItem(list, func(item runtime.Object) error {
			all.Items = append(all.Items, m.summaryOf(item, true))
			return nil
		})
	}
	for {
		if err := m.turns.take(ctx, readPage); err != nil {
			return nil, err
		}
		if options.Continue == "" {
			return all, nil
		}
	}
}

// Sync mirrors the resource until the watch breaks or ctx ends.
func (m *Mirror[T]) Sync(ctx context.Context) error {
	defer m.current.Store(false)
	return cache.NewReflector(pagedOnly{m.source}, nil, notifying[T]{m.store, m.OnChange}, 0).ListAndWatchWithContext(ctx)
}

// Run repeats Sync until ctx ends.
func (m *Mirror[T]) Run(ctx context.Context, log *zap.Logger) {
	backoff := wait.Backoff{Duration: 500 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: 10, Cap: 30 * time.Second}
	timer := backoff.DelayWithReset(clock.RealClock{}, time.Minute)
	_ = timer.Until(ctx, true, true, func(ctx context.Context) (bool, error) { // ends only with ctx
		if err := m.Sync(ctx); err != nil && ctx.Err() == nil {
			log.Warn("watch failed; retrying", zap.Error(err))
		}
		return false, nil
	})
}

// IsCurrent is false until the first list, and while the watch is down.
func (m *Mirror[T]) IsCurrent() bool { return m.current.Load() }

// Get returns an object's summary, if the mirror is current and has it.
func (m *Mirror[T]) Get(namespace, name string) (T, bool) {
	item, found, _ := m.store.GetByKey(types.NamespacedName{Namespace: namespace, Name: name}.String())
	if !found || !m.current.Load() {
		var none T
		return none, false
	}
	return item.(*summary[T]).value, true
}

// All returns every summary, and whether they are current.
func (m *Mirror[T]) All() ([]T, bool) { return valuesOf[T](m.store.List()), m.current.Load() }

// Index is the name of one way to look up summaries.
type Index string

// AddIndex files each summary under the key that keyOf gives it. The key "" leaves the summary out.
func (m *Mirror[T]) AddIndex(index Index, keyOf func(T) string) {
	keysOf := func(item any) ([]string, error) {
		if key := keyOf(item.(*summary[T]).value); key != "" {
			return []string{key}, nil
		}
		return nil, nil
	}
	_ = m.store.AddIndexers(cache.Indexers{string(index): keysOf}) // fails only for a name that is taken
}

// ByIndex returns the summaries with one key, and whether they are current.
func (m *Mirror[T]) ByIndex(index Index, key string) ([]T, bool) {
	items, _ := m.store.ByIndex(string(index), key) // fails only for an index that was not added
	return valuesOf[T](items), m.current.Load()
}

func valuesOf[T any](items []any) []T {
	values := make([]T, len(items))
	for i, item := range items {
		values[i] = item.(*summary[T]).value
	}
	return values
}

// pagedOnly turns off streamed lists, which older API servers refuse.
type pagedOnly struct{ *cache.ListWatch }

func (pagedOnly) IsWatchListSemanticsUnSupported() bool { return true }

// summary is just enough of a runtime.Object for a reflector.
type summary[T any] struct {
	key     types.NamespacedName
	version string
	value   T
}

func (m *Mirror[T]) summaryOf(item runtime.Object, hasContent bool) *summary[T] {
	kept := &summary[T]{}
	if metadata, err := meta.Accessor(item); err == nil {
		kept.key = types.NamespacedName{Namespace: metadata.GetNamespace(), Name: metadata.GetName()}
		kept.version = metadata.GetResourceVersion()
	}
	if hasContent {
		kept.value = m.summarise(item)
	}
	return kept
}

func (s *summary[T]) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }
func (s *summary[T]) DeepCopyObject() runtime.Object   { return new(*s) }
func (s *summary[T]) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: s.key.Namespace, Name: s.key.Name, ResourceVersion: s.version}
}
