package wait

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// comesBackWithin is how long a selected StatefulSet may be gone, as an operator may delete one to create it again.
// A workload that was asked for by name is waited for until the timeout.
const comesBackWithin = 30 * time.Second

// errNothing is for a selector that matches no StatefulSet.
var errNothing = errors.New("nothing to wait for")

// snapshot is one assessment of every target, from fresh reads.
type snapshot struct {
	reader *cluster.Reader
	roots  []*chain.Node
	// items are waited for. bystanders are a release's other resources, which are only listed as not checked.
	items, bystanders []item
	// at is when the reading ended.
	at   time.Time
	took time.Duration
	// outdatedBy says why no later snapshot could be taken.
	outdatedBy error
}

func (w *Waiter) takeSnapshot(ctx context.Context) (snapshot, error) {
	start := time.Now()
	reader := w.newReader()
	targets, err := w.currentTargets(ctx, reader)
	if err != nil {
		return snapshot{}, err
	}
	s := snapshot{reader: reader, roots: chain.NewAssessor(reader, w.Options.Options).AssessAll(ctx, targets)}
	s.items, s.bystanders = w.itemsOf(ctx, s)
	s.at, s.took = time.Now(), time.Since(start)
	return s, ctx.Err() // a snapshot that was cut short proves nothing
}

func (w *Waiter) newReader() *cluster.Reader {
	reader := cluster.NewReader(w.Connection, "")
	reader.Versions = map[schema.GroupKind][]string{}
	for _, target := range w.Targets {
		// A manifest can be compared with the live object only in the manifest's own API version.
		if target.Declared != nil && target.IsCustom() {
			kind := schema.FromAPIVersionAndKind(target.APIVersion, target.Kind)
			reader.Versions[kind.GroupKind()] = []string{kind.Version}
		}
	}
	return reader
}

// currentTargets returns the fixed targets, or else the StatefulSets that the selector matches or did a moment ago.
func (w *Waiter) currentTargets(ctx context.Context, reader *cluster.Reader) ([]chain.Target, error) {
	query := w.Selected
	if query == nil {
		return w.Targets, nil
	}
	refOf := func(live *object.Object) *object.Ref { return &live.Ref }
	matching, _, err := cluster.MapSelected(ctx, reader, *query, refOf)
	if err != nil {
		return nil, err
	}
	for _, ref := range matching {
		ref.UID = ""
		w.lastSelected[*ref] = time.Now()
	}
	var targets []chain.Target
	for ref, selected := range w.lastSelected {
		if time.Since(selected) < comesBackWithin {
			targets = append(targets, chain.Target{Ref: ref})
		}
	}
	if targets == nil {
		return nil, fmt.Errorf("%w: no StatefulSet in namespace %s matches %s", errNothing, query.Namespace, query.Selector)
	}
	return targets, nil
}

func (s snapshot) isDone() bool {
	return !slices.ContainsFunc(s.roots, func(root *chain.Node) bool { return !root.Done })
}

// targetError returns the first matching error of a target that does not exist or could not be read.
func (s snapshot) targetError(matches func(error) bool) error {
	for _, root := range s.roots {
		if root.Err != nil && matches(root.Err) {
			return root.Err
		}
	}
	return nil
}

// untilNext is the longest wait for a watch. No watch fires when an owner's settle time ends, or a read works again.
func (s snapshot) untilNext(now time.Time) time.Duration {
	pause := pollEvery
	for _, one := range s.items {
		switch verdict := one.node.Verdict; {
		case verdict.State == chain.Settling:
			pause = min(pause, max(verdict.SettlesAt.Sub(now), 0)+debounce)
		case verdict.Cause == chain.ByFailedRead:
			pause = min(pause, retryAfter)
		}
	}
	return pause
}
