// Package wait is the command wait. It assesses its targets with package chain, and does so again
// whenever a watch reports a change, until all are done or the time is up.
package wait

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"k8s.io/client-go/metadata"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/kube/object"
)

const (
	// debounce lets a burst of changes end before the next snapshot.
	debounce = 200 * time.Millisecond
	// retryAfter is the pause after a failed read. At the start, firstTries failures in a row are an error.
	retryAfter = time.Second
	firstTries = 3
	// pollEvery catches the changes that no watch shows, and a watch that has died unnoticed.
	pollEvery = 10 * time.Second
	// staleAfter is how old the last snapshot may be at the timeout, not counting the time that reading takes.
	staleAfter = pollEvery + 2*time.Second
	// firstReadTimeout is the least time that the first snapshot gets, even with --timeout=0s.
	firstReadTimeout = 30 * time.Second
)

// Options has the flags of wait.
type Options struct {
	chain.Options
	Timeout time.Duration
	JSON    bool
}

// Waiter waits for its targets.
type Waiter struct {
	cluster.Connection
	Options  Options
	Metadata metadata.Interface
	Targets  []chain.Target
	// Selected, if it is not nil, picks StatefulSets by label in place of Targets.
	Selected *cluster.Query
	// Skipped describes the objects of a manifest that are no targets.
	Skipped []string
	// ClusterFlags, such as --context, go on every printed command.
	ClusterFlags []string
	// Out gets the progress and the result. Warn is told once of each read that failed and is tried again.
	Out  io.Writer
	Warn func(string)

	lastSelected map[object.Ref]time.Time
}

// Run reports whether everything got done in time. A target that cannot be read
// is an error only at the start. After that it is tried again until the timeout.
func (w *Waiter) Run(ctx context.Context) (bool, error) {
	started := time.Now()
	w.lastSelected = map[object.Ref]time.Time{}
	// The start is given by the API server's clock, like the times in the objects.
	w.Options.Memory = &chain.Memory{Started: func() time.Time { return w.Clock.Now().Add(-time.Since(started)) }}
	last, err := w.firstSnapshot(ctx)
	if err != nil {
		return false, err
	}
	view := newView(w.Out, w.Options.JSON)
	view.show(last.items)

	ctx, cancel := context.WithDeadline(ctx, started.Add(w.Options.Timeout))
	defer cancel()
	last, err = w.follow(ctx, last, view)
	if err != nil {
		return false, err
	}
	view.showProgress(last.items)
	result := last.result(w.Skipped)
	waited := min(time.Since(started), w.Options.Timeout).Round(time.Second)
	return result.Done, view.finish(result, last.items, waited)
}

// firstSnapshot tries again only after a failed read. A target that is absent or forbidden is an error at once.
func (w *Waiter) firstSnapshot(ctx context.Context) (snapshot, error) {
	ctx, cancel := context.WithTimeout(ctx, max(firstReadTimeout, w.Options.Timeout))
	defer cancel()
	for try := 1; ; try++ {
		first, err := w.takeSnapshot(ctx)
		err = cmp.Or(err, first.targetError(func(error) bool { return true }))
		if !chain.HasFailed(err) || errors.Is(err, errNothing) || try == firstTries || ctx.Err() != nil {
			return first, err
		}
		time.Sleep(retryAfter)
	}
}

// follow takes a snapshot after each change, until all is done or the time is up. It returns the last whole one.
func (w *Waiter) follow(ctx context.Context, last snapshot, view *view) (snapshot, error) {
	watches := newWatches(w.Metadata, w.Mapper)
	warned := map[string]bool{}
	var failure error
	for !last.isDone() && ctx.Err() == nil {
		watches.cover(ctx, last.items)
		pause := last.untilNext(w.Clock.Now())
		if failure != nil {
			pause = retryAfter
		}
		watches.awaitChange(ctx, pause)

		next, err := w.takeSnapshot(ctx)
		switch err = cmp.Or(err, next.targetError(chain.HasFailed)); {
		case ctx.Err() != nil:
		case errors.Is(err, errNothing):
			return last, err
		case err != nil:
			failure = err
			if !warned[err.Error()] {
				warned[err.Error()] = true
				w.Warn("a read failed, and will be tried again: " + err.Error())
			}
		default:
			last, failure = next, nil
			view.show(last.items)
		}
	}
	if last.isDone() {
		return last, nil
	}
	return w.atTimeout(context.WithoutCancel(ctx), last, failure), nil
}

// atTimeout gives a final state to the owners that are still Settling. That may let them pass,
// so it is done only if the last snapshot is recent and no read has failed since.
func (w *Waiter) atTimeout(ctx context.Context, last snapshot, failure error) snapshot {
	if age := time.Since(last.at); failure == nil && age > staleAfter+2*last.took {
		failure = fmt.Errorf("the API server has not answered for %s", age.Round(time.Second))
	}
	if failure != nil {
		last.outdatedBy = failure
		return last
	}
	for _, root := range last.roots {
		root.AtTimeout(w.Options.Options)
	}
	last.items, last.bystanders = w.itemsOf(ctx, last) // the reader answers this from its cache
	return last
}
