package admission

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
)

// Cluster is what the guard can look up. With a zero since, the answer may come
// from a watch or a cache. Otherwise it must have been read at that time or later.
type Cluster interface {
	Namespace(ctx context.Context, name string, since time.Time) (config.Namespace, error)
	Summary(ctx context.Context, scale *object.Scale) (Summary, error)
	Scaled(ctx context.Context, scale *object.Scale, since time.Time) (*object.Object, error)
	Rights(
		ctx context.Context, user authenticationv1.UserInfo, of object.Ref, asked ownership.Rights, since time.Time,
	) (ownership.Rights, error)
	Owner(ctx context.Context, of *config.OwnerRef, since time.Time) (owner.Owner, error)
	JudgesOverridesOn(ctx context.Context, of *config.OwnerRef) (bool, error)
	Siblings(ctx context.Context, of *config.OwnerRef) ([]*workload.Workload, error)
	// Watched returns a workload as the watch has it, or nil.
	Watched(ref object.Ref) *workload.Workload
	Revisions(ctx context.Context, w *workload.Workload) ([]workload.Revision, error)
	MissingRights(ctx context.Context, needed []authorizationv1.ResourceAttributes) ([]string, error)
}

// Summary is what the guard keeps of every workload, so that the operator's scale never waits for a read.
type Summary struct {
	*workload.Workload
	Managers ownership.Managers
	// Origin is what deploys a workload that has no owner.
	Origin owner.Origin
}

// Summarise returns a workload's summary.
func Summarise(live *object.Object, catalog *config.Catalog) Summary {
	holdings := ownership.Of(live, catalog)
	if holdings == nil {
		return Summary{Workload: workload.ReadRollout(live), Origin: owner.OriginOf(live)}
	}
	return Summary{Workload: holdings.Workload(workload.AllFields), Managers: holdings.Managers()}
}

// lookups asks the cluster on behalf of one request, and asks each question
// once. A request is about one namespace, one workload and one owner.
type lookups struct {
	ctx     context.Context
	cluster Cluster

	knownNamespace lookup[config.Namespace]
	knownRights    lookup[ownership.Rights]
	knownOwner     lookup[owner.Owner]
	knownEntry     lookup[bool]
	knownSiblings  lookup[[]*workload.Workload]
	knownRevisions lookup[[]workload.Revision]
	knownScaled    lookup[*object.Object]
	askedRights    ownership.Rights
}

// lookup is a question to the cluster with its latest answer. The zero lookup has not been asked.
type lookup[T any] struct {
	read  func(since time.Time) (T, error)
	since time.Time
	value T
	err   error
}

func (l *lookup[T]) wasAsked() bool { return l.read != nil }

func (l *lookup[T]) get(read func(since time.Time) (T, error)) (T, error) {
	if !l.wasAsked() {
		l.read = read
		l.value, l.err = read(l.since)
	}
	return l.value, l.err
}

// refresh makes the answer one that was read at since or later, and reports whether the answer has changed.
func (l *lookup[T]) refresh(since time.Time, equal func(a, b T) bool) bool {
	wasFresh := !l.since.Before(since)
	l.since = since
	if !l.wasAsked() || wasFresh {
		return false
	}
	old, oldErr := l.value, l.err
	l.value, l.err = l.read(since)
	return oldErr != nil || l.err != nil || !equal(old, l.value)
}

func (l *lookups) namespace(name string) (config.Namespace, error) {
	return l.knownNamespace.get(func(since time.Time) (config.Namespace, error) {
		return l.cluster.Namespace(l.ctx, name, since)
	})
}

// rights returns those of the asked rights that the user has on the owner.
func (l *lookups) rights(
	user authenticationv1.UserInfo, of *config.OwnerRef, asked ownership.Rights,
) (ownership.Rights, error) {
	if asked&^l.askedRights != 0 {
		l.askedRights, l.knownRights.read = asked, nil // the earlier answer does not cover these
	}
	return l.knownRights.get(func(since time.Time) (ownership.Rights, error) {
		return l.cluster.Rights(l.ctx, user, of.Ref, asked, since)
	})
}

// owner returns an unread owner with any error. It gives up a third earlier than the request: a denial can
// do without an owner whose read hangs, but must then still have the time to read the namespace anew.
func (l *lookups) owner(of *config.OwnerRef) (owner.Owner, error) {
	found, err := l.knownOwner.get(func(since time.Time) (owner.Owner, error) {
		deadline, hasDeadline := l.ctx.Deadline()
		if !hasDeadline {
			return l.cluster.Owner(l.ctx, of, since)
		}
		ctx, cancel := context.WithTimeout(l.ctx, time.Until(deadline)*2/3)
		defer cancel()
		return l.cluster.Owner(ctx, of, since)
	})
	if err != nil {
		return owner.Owner{}, fmt.Errorf("reading the owner: %w", err)
	}
	return found.For(of.Ref), nil
}

// judgesOverridesOn reports whether the API server sends us the writes to the owner's kind.
func (l *lookups) judgesOverridesOn(of *config.OwnerRef) (bool, error) {
	return l.knownEntry.get(func(time.Time) (bool, error) { return l.cluster.JudgesOverridesOn(l.ctx, of) })
}

// siblings returns all of the owner's workloads.
func (l *lookups) siblings(of *config.OwnerRef) ([]*workload.Workload, error) {
	found, err := l.knownSiblings.get(func(time.Time) ([]*workload.Workload, error) {
		return l.cluster.Siblings(l.ctx, of)
	})
	if err != nil {
		return nil, fmt.Errorf("reading the owner's workloads: %w", err)
	}
	return found, nil
}

func (l *lookups) revisions(w *workload.Workload) ([]workload.Revision, error) {
	return l.knownRevisions.get(func(time.Time) ([]workload.Revision, error) { return l.cluster.Revisions(l.ctx, w) })
}

// scaled returns the stored workload behind a scale.
func (l *lookups) scaled(scale *object.Scale) (*object.Object, error) {
	stored, err := l.knownScaled.get(func(since time.Time) (*object.Object, error) {
		return l.cluster.Scaled(l.ctx, scale, since)
	})
	if err != nil {
		return nil, fmt.Errorf("reading the workload: %w", err)
	}
	return stored, nil
}

// summary describes the workload behind a scale. It comes from the watch, until the stored workload has been read.
func (l *lookups) summary(scale *object.Scale, catalog *config.Catalog) (Summary, error) {
	if l.knownScaled.wasAsked() {
		stored, err := l.scaled(scale)
		if err != nil {
			return Summary{}, err
		}
		return Summarise(stored, catalog), nil
	}
	summary, err := l.cluster.Summary(l.ctx, scale)
	if err != nil {
		return Summary{}, fmt.Errorf("reading the workload: %w", err)
	}
	return summary, nil
}

// workloadOf takes the watch's copy if that has the same resourceVersion, which spares parsing a large object.
func (l *lookups) workloadOf(holdings *ownership.Holdings, compared workload.Compared) *workload.Workload {
	watched, stored := l.cluster.Watched(holdings.Ref()), holdings.Object
	isUsable := watched != nil && watched.Owner != nil && watched.Version != 0
	if isUsable && watched.Version == stored.Version() && watched.Ref.UID == stored.Ref.UID {
		return watched
	}
	return holdings.Workload(compared)
}

// refreshRights reports whether the writer's rights have changed. A new operator's may have arrived a moment ago.
func (l *lookups) refreshRights(since time.Time) bool {
	return l.knownRights.refresh(since, func(a, b ownership.Rights) bool { return a == b })
}

// refreshOwner reports whether the owner has changed. People pause an operator and edit in the next second.
func (l *lookups) refreshOwner(since time.Time) bool {
	return l.knownOwner.refresh(since, func(a, b owner.Owner) bool {
		isComparable := a.Version != 0 || a.Presence != owner.Present
		return isComparable && a.Presence == b.Presence && a.Version == b.Version
	})
}

// refreshNamespace reports whether the namespace has changed. People set an override there and edit at once.
func (l *lookups) refreshNamespace(since time.Time) bool {
	return l.knownNamespace.refresh(since, func(a, b config.Namespace) bool {
		return a.Override.Same(b.Override) && maps.Equal(a.Labels, b.Labels)
	})
}

func (l *lookups) refreshScaled(since time.Time) bool {
	return l.knownScaled.refresh(since, func(a, b *object.Object) bool {
		return field.Equal(a.Get("metadata"), b.Get("metadata"))
	})
}

// refresh reads anew all that a denial may rest on, and reports whether any of it has changed.
// The reads run side by side, so that a slow one does not use up the time of the others.
func (l *lookups) refresh(since time.Time) bool {
	others := refreshes{since: since}
	others.start(l.refreshRights, l.knownRights.wasAsked())
	others.start(l.refreshNamespace, l.knownNamespace.wasAsked())
	others.start(l.refreshScaled, l.knownScaled.wasAsked())
	ownerChanged := l.refreshOwner(since)
	othersChanged := others.wait()
	return ownerChanged || othersChanged
}

// refreshes run in the background.
type refreshes struct {
	since      time.Time
	running    sync.WaitGroup
	hasChanged atomic.Bool
	panicked   atomic.Pointer[any]
}

// start spends no goroutine on a lookup that was not asked, as that reads nothing and only notes the time.
func (r *refreshes) start(refresh func(since time.Time) bool, wasAsked bool) {
	if !wasAsked {
		refresh(r.since)
		return
	}
	r.running.Go(func() {
		defer r.keepPanic()
		if refresh(r.since) {
			r.hasChanged.Store(true)
		}
	})
}

func (r *refreshes) keepPanic() {
	if value := recover(); value != nil {
		r.panicked.Store(&value)
	}
}

// wait reports whether any answer has changed. It passes a panic on to the caller, whose handler fails open.
func (r *refreshes) wait() bool {
	r.running.Wait()
	if value := r.panicked.Load(); value != nil {
		panic(*value)
	}
	return r.hasChanged.Load()
}
