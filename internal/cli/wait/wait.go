// Package wait is the command wait: it follows sets, other workloads and owners until they are done.
package wait

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"k8s.io/client-go/metadata"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
)

const (
	// gather makes one look of a burst of changes.
	gather = 200 * time.Millisecond
	// lookAtLeast covers what no watch shows, and a watch that has died unnoticed.
	lookAtLeast = 5 * time.Second
	// firstLook is given even to a timeout of zero.
	firstLook = 30 * time.Second
)

// Target is something to wait for: a set, a Deployment, a DaemonSet or an owner.
type Target struct {
	// Ref has no name where Selector picks sets, and no namespace for a cluster-scoped owner.
	object.Ref
	Selector string
	// Declared is the object as a manifest has it, or nil. Such a custom resource need not be an owner at all.
	Declared *object.Object
}

// Options is what the flags of wait say.
type Options struct {
	Timeout, Settle time.Duration
	// AllowPartition accepts a canary, and Strict no Unconfirmed owner.
	AllowPartition, Strict bool
	IgnoreOwnerConditions  bool
	JSON                   bool
}

// Waiter waits for its targets.
type Waiter struct {
	cluster.Connection
	Options
	Metadata metadata.Interface
	Settings config.Settings
	Targets  []Target
	// Skipped is what a manifest holds besides the targets.
	Skipped []string
	// Out gets the progress and the result, and Warn a read that failed and is tried again.
	Out  io.Writer
	Warn func(string)

	started      time.Time
	lastSeen     map[object.Ref]time.Time
	warned, owns map[string]bool
}

// Run reports whether everything got done in time. A read that fails is an error
// only at the first look. After that it is tried again until the timeout.
func (w *Waiter) Run(ctx context.Context) (bool, error) {
	w.started, w.lastSeen, w.warned, w.owns = time.Now(), map[object.Ref]time.Time{}, map[string]bool{}, map[string]bool{}
	first, cancel := context.WithTimeout(ctx, firstLook)
	defer cancel()
	ctx, cancel = context.WithTimeout(ctx, w.Timeout)
	defer cancel()
	changed := w.watch(ctx)
	seen, err := w.look(first, true)
	if err != nil {
		return false, err
	}
	view := newView(w.Out, w.JSON)
	view.show(seen.items)
	for slices.ContainsFunc(seen.items, item.mayYetPass) {
		select {
		case <-changed:
			time.Sleep(gather)
		case <-time.After(seen.nextLook(w.Clock.Now())):
		case <-ctx.Done():
		}
		latest, err := w.look(ctx, false)
		switch {
		case ctx.Err() != nil:
			return w.finish(view, w.atTimeout(seen))
		case errors.Is(err, errNothing):
			return false, err
		case err != nil:
			w.warn("a read failed, and will be tried again: " + err.Error())
		default:
			seen = latest
			view.show(seen.items)
		}
	}
	return w.finish(view, seen)
}

// atTimeout judges the owners that have had no time to settle.
func (w *Waiter) atTimeout(seen sight) sight {
	for i, one := range seen.items {
		if one.owner != nil {
			seen.items[i] = w.ownerItem(*one.owner, one.owner.verdict.AtTimeout())
		}
	}
	return seen
}

func (w *Waiter) finish(view *view, seen sight) (bool, error) {
	result := Result{Done: !slices.ContainsFunc(seen.items, func(one item) bool { return !one.Done }), NotChecked: slices.Concat(w.Skipped, seen.unchecked)}
	for _, one := range seen.items {
		result.Items = append(result.Items, one.Item)
		if one.owner != nil && one.OwnerStatus.State == chain.Unconfirmed {
			result.NotChecked = append(result.NotChecked, one.Name+" is Unconfirmed: "+one.Summary)
		}
	}
	view.show(seen.items)
	return result.Done, view.finish(result, min(time.Since(w.started), w.Timeout).Round(time.Second))
}

func (w *Waiter) warn(note string) {
	if !w.warned[note] {
		w.warned[note] = true
		w.Warn(note)
	}
}
