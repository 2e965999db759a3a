package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	// lookupTimeout outlasts a request, so a slow answer still warms the cache for the next.
	lookupTimeout = 5 * time.Second
	// maxFlights bounds the lookups of one kind that are under way, and
	// maxPerLane the share of one user or namespace.
	maxFlights, maxPerLane = 64, 16
	// A lookup that has taken hangsAfter is not waited for.
	hangsAfter = 1500 * time.Millisecond
	// A wait of inVainAfter that brought no answer is not repeated for inVainFor.
	inVainAfter, inVainFor = 100 * time.Millisecond, 10 * time.Second
	inVainEntries          = 4096
)

var errSlow = errors.New("the API server is slow to answer this lookup")

// flights runs lookups, and lets concurrent callers with one key share one.
//
// The API server starts a write over when the object changed during admission.
// On a busy set, a wait that is repeated would keep the write from ever landing.
// So whoever has waited in vain for a key does not wait again: the lookup is
// retried in the background. Other keys, and so other users, are not affected.
type flights[T any] struct {
	mu      sync.Mutex
	running map[string]*flight[T]
	inVain  *simplelru.LRU[string, failure]
	// landed is closed, and replaced, whenever a flight ends.
	landed chan struct{}
}

type lookupFunc[T any] = func(context.Context) (T, error)

type flight[T any] struct {
	lane    string
	started time.Time
	done    chan struct{}
	value   T
	err     error
}

type failure struct {
	at  time.Time
	err error
}

func newFlights[T any]() *flights[T] {
	inVain, _ := simplelru.NewLRU[string, failure](inVainEntries, nil) // fails only for a size below one
	return &flights[T]{running: map[string]*flight[T]{}, inVain: inVain, landed: make(chan struct{})}
}

func (f *flights[T]) do(ctx context.Context, asked question, lookup lookupFunc[T]) (value T, err error) {
	for {
		joined, room, err := f.join(ctx, asked, lookup)
		if err != nil {
			return value, err
		}
		select {
		case <-room:
			if joined != nil {
				return joined.value, joined.err
			}
		case <-ctx.Done():
			f.mu.Lock()
			defer f.mu.Unlock()
			f.inVain.Add(asked.key, failure{time.Now(), errSlow})
			return value, errSlow
		}
	}
}

// join returns the key's flight, or nil if there is no room for one or it started too
// early, and what to wait on in either case. An error means not to wait.
func (f *flights[T]) join(
	ctx context.Context, asked question, lookup lookupFunc[T],
) (*flight[T], <-chan struct{}, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	lane, key := asked.lane, asked.key
	joined, awaited := f.running[key], f.running[key]
	if joined == nil {
		awaited = f.inTheWay(lane)
		if awaited == nil {
			joined = &flight[T]{lane: lane, started: time.Now(), done: make(chan struct{})}
			f.running[key], awaited = joined, joined
			go f.fly(context.WithoutCancel(ctx), key, joined, lookup) // one caller giving up must not fail the others
		}
	}
	switch earlier, failed := f.inVain.Get(key); {
	case failed && time.Since(earlier.at) < inVainFor:
		return nil, nil, earlier.err
	case time.Since(awaited.started) >= hangsAfter:
		return nil, nil, errSlow
	case joined == nil:
		return nil, f.landed, nil
	case joined.started.Before(asked.since):
		return nil, joined.done, nil
	}
	return joined, joined.done, nil
}

// inTheWay returns the youngest of the flights that leave the lane no room, or nil.
func (f *flights[T]) inTheWay(lane string) *flight[T] {
	all := slices.Collect(maps.Values(f.running))
	blocking := slices.DeleteFunc(slices.Clone(all), func(other *flight[T]) bool { return other.lane != lane })
	switch {
	case len(blocking) >= maxPerLane:
	case len(all) >= maxFlights:
		blocking = all
	default:
		return nil
	}
	return slices.MaxFunc(blocking, func(a, b *flight[T]) int { return a.started.Compare(b.started) })
}

func (f *flights[T]) fly(ctx context.Context, key string, own *flight[T], lookup lookupFunc[T]) {
	defer func() {
		// The webhook's own recovery does not reach this goroutine.
		if panicked := recover(); panicked != nil {
			own.err = fmt.Errorf("lookup panicked: %v", panicked)
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		f.inVain.Remove(key)
		if own.err != nil && time.Since(own.started) >= inVainAfter {
			f.inVain.Add(key, failure{time.Now(), own.err})
		}
		delete(f.running, key)
		close(own.done)
		close(f.landed)
		f.landed = make(chan struct{})
	}()
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	own.value, own.err = lookup(ctx)
}
