package cluster

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func hang(ctx context.Context) (string, error) { <-ctx.Done(); return "", ctx.Err() }

func after(delay time.Duration, err error) func(context.Context) (string, error) {
	return func(context.Context) (string, error) { time.Sleep(delay); return "answer", err }
}

// ask returns how long a request waited, on the test's own clock.
func ask(t *testing.T, cache *answers[string], user, key string, lookup func(context.Context) (string, error)) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(t.Context(), hangsAfter)
	defer cancel()
	start := time.Now()
	_, err := cache.get(ctx, question{lane: user, key: user + key}, lookup)
	return time.Since(start), err
}

func TestNobodyWaitsTwiceForOneAnswer(t *testing.T) {
	for name, lookup := range map[string]func(context.Context) (string, error){"a hang": hang, "a slow failure": after(400*time.Millisecond, errNotServed)} {
		synctest.Test(t, func(t *testing.T) {
			cache := newAnswers[string](cacheBytes, nil, time.Minute)
			waited, err := ask(t, cache, "a", "key", lookup)
			require.Error(t, err, name)
			require.Positive(t, waited, name)
			for range 30 {
				waited, err = ask(t, cache, "a", "key", lookup)
				require.Error(t, err, name)
				require.Zero(t, waited, name)
				time.Sleep(time.Second)
			}

			time.Sleep(lookupTimeout)
			_, _ = ask(t, cache, "a", "key", after(time.Millisecond, nil))
			time.Sleep(time.Second)
			_, err = ask(t, cache, "a", "key", hang)
			require.NoError(t, err, "the retry in the background did not warm the cache")
		})
	}
}

func TestOneUsersHungLookupsAreBoundedAndLeaveOthersAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache := newAnswers[string](cacheBytes, nil, time.Minute)
		var started atomic.Int32
		flood := func(users int) {
			var requests sync.WaitGroup
			for i := range 3000 {
				requests.Go(func() {
					_, err := ask(t, cache, fmt.Sprint("stuck", i%users), fmt.Sprint(i), func(ctx context.Context) (string, error) { started.Add(1); return hang(ctx) })
					assert.ErrorIs(t, err, errSlow)
				})
			}
			requests.Wait()
		}
		flood(1)
		require.EqualValues(t, maxPerLane, started.Load())
		_, err := ask(t, cache, "other", "key", after(400*time.Millisecond, nil))
		require.NoError(t, err)
		waited, _ := ask(t, cache, "stuck0", "new", hang)
		require.Zero(t, waited)

		flood(100)
		require.EqualValues(t, maxFlights, started.Load())
		time.Sleep(lookupTimeout)
	})
}

func TestABurstWaitsForRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache := newAnswers[string](cacheBytes, nil, time.Minute)
		var requests sync.WaitGroup
		for i := range 10 * maxPerLane {
			requests.Go(func() {
				_, err := ask(t, cache, "operator", fmt.Sprint(i), after(10*time.Millisecond, nil))
				assert.NoError(t, err)
			})
		}
		requests.Wait()
	})
}

func TestAFreshQuestionDoesNotJoinAnOlderLookup(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache := newAnswers[string](cacheBytes, nil, time.Minute)
		var granted atomic.Bool
		check := func(ctx context.Context) (string, error) {
			answer := fmt.Sprint(granted.Load())
			time.Sleep(50 * time.Millisecond)
			return answer, ctx.Err()
		}
		go func() { _, _ = cache.get(t.Context(), question{key: "rights"}, check) }()
		time.Sleep(10 * time.Millisecond)
		granted.Store(true)
		answer, err := cache.get(t.Context(), question{key: "rights", since: time.Now()}, check)
		require.NoError(t, err)
		require.Equal(t, "true", answer)
	})
}

func TestACacheKeepsToItsBytes(t *testing.T) {
	cache := newAnswers(1<<20, func(value string) int { return len(value) }, time.Minute)
	for _, key := range []string{"a", "b", "c", "c"} {
		cache.keep(key, strings.Repeat("x", 400<<10), time.Now())
	}
	require.Equal(t, []string{"b", "c"}, cache.known.Keys())

	cache.keep("huge", strings.Repeat("x", 2<<20), time.Now())
	require.Equal(t, []string{"huge"}, cache.known.Keys(), "the retries of one write still share one read")
}
