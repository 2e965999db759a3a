package wait

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
)

// comesBackWithin is how long a selected set that has vanished is expected back.
// One that was asked for by name is waited for until the timeout.
const comesBackWithin = 30 * time.Second

var errNothing = errors.New("nothing to wait for: no StatefulSet matches any more")

// scope is one look at the targets in one namespace, or at the cluster-scoped ones.
type scope struct {
	*Waiter
	sight
	reader    *cluster.Reader
	namespace string
	targets   []Target
	// first makes an error of a target that selects nothing.
	first  bool
	owners cluster.Wanted
	chains cluster.OnceEach[string, *chain.Chain]
	// mu guards the notes, as workloads are described several at once.
	mu sync.Mutex
}

// note records something that the answer does not vouch for.
func (s *scope) note(unchecked string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unchecked = append(s.unchecked, unchecked)
}

// look reads every target once. Each namespace is listed once, however many targets it has.
func (w *Waiter) look(ctx context.Context, first bool) (sight, error) {
	start := time.Now()
	byNamespace := map[string][]Target{}
	targets, releases, err := w.expand(ctx)
	if err != nil {
		return sight{}, err
	}
	for _, target := range targets {
		byNamespace[target.Namespace] = append(byNamespace[target.Namespace], target)
	}
	items, unchecked := map[string]item{}, map[string]bool{}
	for _, release := range releases {
		items[release.Name] = release
	}
	for namespace, targets := range byNamespace {
		s := w.newScope(namespace, targets, first)
		if err := s.look(ctx); err != nil {
			return sight{}, err
		}
		for _, one := range s.items {
			if earlier, seen := items[one.Name]; !seen || earlier.Done {
				items[one.Name] = one
			}
		}
		for _, note := range slices.Concat(s.unchecked, s.reader.Unread()) {
			unchecked[note] = true
		}
	}
	for ref, seen := range w.lastSeen {
		if _, present := items[nameOf(ref)]; !present && time.Since(seen) < comesBackWithin {
			items[nameOf(ref)] = absent(ref)
		}
	}
	switch {
	case ctx.Err() != nil:
		return sight{}, ctx.Err() // a look that was cut short proves nothing
	case len(items) == 0 && len(w.Targets) > 0 && w.Targets[0].Declared == nil:
		return sight{}, errNothing
	}
	byName := func(a, b item) int { return cmp.Compare(a.Name, b.Name) }
	return sight{
		items: slices.SortedFunc(maps.Values(items), byName), unchecked: slices.Sorted(maps.Keys(unchecked)),
		at: time.Now(), took: time.Since(start),
	}, nil
}

func (w *Waiter) newScope(namespace string, targets []Target, first bool) *scope {
	s := &scope{Waiter: w, reader: cluster.NewReader(w.Connection, namespace), namespace: namespace, targets: targets, first: first}
	s.reader.Versions = map[schema.GroupKind][]string{}
	for _, target := range targets {
		// A manifest can be compared only with its own version of the object.
		if target.Declared != nil && isOwner(target.Ref) {
			s.reader.KeepsOwners = true
			s.reader.Versions[target.GroupKind()] = []string{schema.FromAPIVersionAndKind(target.APIVersion, target.Kind).Version}
		}
	}
	return s
}

func isOwner(ref object.Ref) bool { return ref.GroupKind().Group != "apps" }

// look reads the owners before their workloads, so that those are never older than they.
func (s *scope) look(ctx context.Context) error {
	for _, target := range s.targets {
		if isOwner(target.Ref) {
			_, _ = s.reader.ReadOwner(ctx, target.Ref) // the reader keeps the answer, a failure too
			s.owners.Add(target.Ref)
		}
	}
	var found []*waited
	for _, kind := range workload.Kinds {
		ofKind, err := s.workloads(ctx, kind)
		if err != nil {
			return err
		}
		found = append(found, ofKind...)
	}
	for _, one := range found {
		if one.line == nil {
			s.checkOwnerOf(ctx, one)
		} else {
			s.belonged[one.Object.UID] = true
		}
		s.items = append(s.items, one.item)
		if one.Object.IsSet() {
			s.lastSeen[object.Ref{Namespace: one.Object.Namespace, Name: one.Object.Name}.AsSet()] = time.Now()
		}
	}
	return s.lookAtOwners(ctx, found)
}
