package cluster

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// answers keeps the results of successful lookups for a while, within a number of bytes.
type answers[T any] struct {
	ttl      time.Duration
	maxBytes int
	sizeOf   func(T) int
	lookups  *flights[T]

	mu    sync.Mutex
	known *simplelru.LRU[string, answer[T]]
	bytes int
}

type answer[T any] struct {
	value T
	read  time.Time
	bytes int
}

// entryBytes is about what an entry takes besides its key and what its value points to.
const entryBytes = 256

// newAnswers takes nil for sizeOf where the values are small.
func newAnswers[T any](maxBytes int, sizeOf func(T) int, ttl time.Duration) *answers[T] {
	a := &answers[T]{ttl: ttl, maxBytes: maxBytes, sizeOf: sizeOf, lookups: newFlights[T]()}
	onEvict := func(_ string, gone answer[T]) { a.bytes -= gone.bytes }
	a.known, _ = simplelru.NewLRU(math.MaxInt, onEvict) // fails only for a size below one
	return a
}

func (a *answers[T]) peek(key string) (answer[T], bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.known.Get(key)
}

// keep holds on to the newest answer at any size, so that the retries of one write share it.
func (a *answers[T]) keep(key string, value T, read time.Time) {
	kept := answer[T]{value: value, read: read, bytes: entryBytes + len(key)}
	if a.sizeOf != nil {
		kept.bytes += a.sizeOf(value)
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	a.known.Remove(key)
	a.known.Add(key, kept)
	a.bytes += kept.bytes
	for a.bytes > a.maxBytes && a.known.Len() > 1 {
		a.known.RemoveOldest()
	}
}

// question is what to look up. Lookups in one lane share a cap, and an answer from before since does not count.
type question struct {
	lane, key string
	since     time.Time
}

func (a *answers[T]) get(ctx context.Context, asked question, lookup lookupFunc[T]) (T, error) {
	if known, found := a.peek(asked.key); found && !known.read.Before(asked.since) && time.Since(known.read) < a.ttl {
		return known.value, nil
	}
	return a.lookups.do(ctx, asked, func(ctx context.Context) (T, error) {
		started := time.Now() // the answer may be as old as that
		value, err := lookup(ctx)
		if err == nil {
			a.keep(asked.key, value, started)
		}
		return value, err
	})
}
