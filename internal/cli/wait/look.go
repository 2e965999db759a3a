package wait

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/stsguard/stsguard/internal/cli/cluster"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/rules/diagnosis"
	"github.com/stsguard/stsguard/internal/rules/rollout"
)

// comesBackWithin is how long a selected set that has vanished is expected back.
// One that was asked for by name is waited for until the timeout.
const comesBackWithin = 30 * time.Second

// item is one thing that is waited for.
type item struct {
	name    string
	done    bool
	rollout diagnosis.Rollout
	// report is that of a set.
	report *diagnosis.Report
}

func (i item) waits() bool { return !i.done }

func absent(name, summary string) item {
	return item{name: name, rollout: diagnosis.Rollout{State: rollout.Unknown, Summary: summary}}
}

// look reads every target once. At the first look, a target that selects nothing is an error.
func (w *Waiter) look(ctx context.Context, first bool) ([]item, error) {
	items := map[string]item{}
	readers := map[string]*cluster.Reader{}
	for _, target := range w.Targets {
		if readers[target.Namespace] == nil {
			readers[target.Namespace] = cluster.NewReader(w.Connection, target.Namespace)
		}
		lookAt := w.lookAtSets
		if target.Owner.Kind != "" {
			lookAt = w.lookAtOwner
		}
		found, err := lookAt(ctx, readers[target.Namespace], target, first)
		if err != nil {
			return nil, err
		}
		for _, one := range found {
			items[one.name] = one
		}
	}
	for name, seen := range w.lastSeen {
		if _, present := items[name]; !present && time.Since(seen) < comesBackWithin {
			items[name] = absent(name, gone)
		}
	}
	if len(items) == 0 {
		return nil, errNothing
	}
	if ctx.Err() != nil {
		return nil, ctx.Err() // a look that was cut short proves nothing
	}
	for _, reader := range readers {
		for _, note := range reader.Unread() {
			w.warn(note)
		}
	}
	return slices.SortedFunc(maps.Values(items), func(a, b item) int { return cmp.Compare(a.name, b.name) }), nil
}

const gone = "the StatefulSet is gone, and has not been made anew"

var errNothing = errors.New("nothing to wait for: no StatefulSet is selected, and no custom resource that has one")

func (w *Waiter) lookAtSets(ctx context.Context, reader *cluster.Reader, target Target, first bool) ([]item, error) {
	found, err := w.sets(ctx, reader, target.Query)
	switch {
	case err != nil && (first || !apierrors.IsNotFound(err)):
		return nil, err
	case len(found) == 0 && first:
		return nil, fmt.Errorf("no StatefulSet in namespace %s matches %s", target.Namespace, target.Selector)
	case len(found) == 0:
		return []item{absent(target.Namespace+"/"+cmp.Or(target.Name, target.Selector), gone)}, nil
	}
	return found, nil
}

func (w *Waiter) sets(ctx context.Context, reader *cluster.Reader, query cluster.Query) ([]item, error) {
	described, err := cluster.MapSets(ctx, reader, query, func(set *object.Object) *item {
		stored := diagnosis.Open(set, diagnosis.Setting{Now: time.Now(), Policy: w.Settings})
		wants := stored.SummaryWants()
		wants.Pods, wants.Owner = true, query.Owner.Kind != ""
		report, name := stored.Explain(reader.Evidence(ctx, stored, wants)), set.Ref.Namespace+"/"+set.Ref.Name
		done := report.Rollout.State == rollout.Complete || w.AllowPartition && report.Rollout.Canary
		return &item{name: name, done: done, rollout: report.Rollout, report: report}
	})
	var items []item
	for _, one := range described {
		items, w.lastSeen[one.name] = append(items, *one), time.Now()
	}
	return items, err
}
