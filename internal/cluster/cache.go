package cluster

import (
	"context"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

// answers keeps the results of successful lookups for a while.
type answers[T any] struct {
	ttl     time.Duration
	lookups *flights[T]
	known   *lru.Cache[string, answer[T]]
}

type answer[T any] struct {
	value T
	read  time.Time
}

func newAnswers[T any](entries int, ttl time.Duration) *answers[T] {
	known, _ := lru.New[string, answer[T]](entries) // fails only for a size below one
	return &answers[T]{ttl: ttl, lookups: newFlights[T](), known: known}
}

// question is what to look up. Watches in one lane share a cap, and an answer from before since does not count.
type question struct {
	lane, key string
	since     time.Time
}

func (a *answers[T]) get(ctx context.Context, asked question, lookup func(context.Context) (T, error)) (T, error) {
	if known, found := a.known.Get(asked.key); found && !known.read.Before(asked.since) && time.Since(known.read) < a.ttl {
		return known.value, nil
	}
	return a.lookups.do(ctx, asked, func(ctx context.Context) (T, error) {
		started := time.Now() // the answer may be as old as that
		value, err := lookup(ctx)
		if err == nil {
			a.known.Add(asked.key, answer[T]{value, started})
		}
		return value, err
	})
}
