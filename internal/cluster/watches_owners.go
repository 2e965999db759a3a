package cluster

import (
	"cmp"
	"context"
	"errors"
	"time"

	"go.uber.org/zap"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
)

const (
	// A kind whose watch has failed is left alone for rewatchAfter. One that the guard may not read is left alone
	// for longer, and longer still by the monitor, which asks all the time.
	rewatchAfter          = 2 * time.Second
	rewatchForbiddenAfter = 30 * time.Second
	monitorForbiddenAfter = 5 * time.Minute
	// ownersPerPage is small, as an owner can be large and takes many times its size while it is decoded.
	ownersPerPage = 10
)

// Owner returns an owner. One that is missing, or that we may not read, is no error.
// It comes from a watch and no cache, because people pause an operator and edit in the next second.
func (l *Watches) Owner(ctx context.Context, of *config.OwnerRef, since time.Time) (owner.Owner, error) {
	resource, err := l.resourceOf(ctx, of.Ref, time.Time{})
	if err != nil {
		return unserved(err)
	}
	namespace := resource.scope(of.Ref.Namespace)
	watched := l.watchOwners(resource, of.Profile, rewatchForbiddenAfter)
	if read, found := watched.Get(namespace, of.Ref.Name); found && !read.IsSlim && l.ownerRereads.goesByWatch(since) {
		return read, nil
	}
	asked := question{lane: namespace, key: of.Profile.Owner + "/" + namespace + "/" + of.Ref.Name, since: since}
	return l.ownerReads.get(ctx, asked, func(ctx context.Context) (owner.Owner, error) {
		read, err := l.readOwner(ctx, resource, of)
		if err != nil || read.Presence == owner.Present {
			return read, err
		}
		// A 403 or a 404 may only mean that the kind has another plural or version by now.
		if since.IsZero() {
			since = time.Now().Add(-retryTTL)
		}
		switch current, err := l.resourceOf(ctx, of.Ref, since); {
		case err != nil:
			return unserved(err)
		case current != resource:
			return l.readOwner(ctx, current, of)
		}
		return read, nil
	})
}

// WatchedOwner is Owner from the watch alone, and so may be slim. It is false for an owner that no current watch has.
func (l *Watches) WatchedOwner(ctx context.Context, of *config.OwnerRef) (owner.Owner, bool) {
	resource, err := l.resourceOf(ctx, of.Ref, time.Time{})
	if err != nil {
		return owner.Owner{}, false
	}
	return l.watchOwners(resource, of.Profile, monitorForbiddenAfter).Get(resource.scope(of.Ref.Namespace), of.Ref.Name)
}

// HasLostOwners reports whether the watch of the owner's kind is down, for any cause but a lack of rights.
func (l *Watches) HasLostOwners(ctx context.Context, of *config.OwnerRef) bool {
	resource, err := l.resourceOf(ctx, of.Ref, time.Time{})
	if err != nil {
		return !errors.Is(err, errNotServed)
	}
	l.ownersMu.Lock()
	defer l.ownersMu.Unlock()
	watch := l.owners[resource.GroupVersionResource]
	return watch != nil && !watch.forbidden && !watch.current.Load()
}

// MayNotWatch reports whether the API server has refused the guard a watch of the owner's kind.
func (l *Watches) MayNotWatch(ctx context.Context, of *config.OwnerRef) bool {
	resource, err := l.resourceOf(ctx, of.Ref, time.Time{})
	if err != nil {
		return false
	}
	l.ownersMu.Lock()
	defer l.ownersMu.Unlock()
	watch := l.owners[resource.GroupVersionResource]
	return watch != nil && (watch.forbidden || watch.wasForbidden && !watch.current.Load())
}

// unserved turns a kind that does not exist from a failure of discovery into an answer.
func unserved(err error) (owner.Owner, error) {
	if errors.Is(err, errNotServed) {
		return owner.Owner{Presence: owner.NoSuchKind}, nil
	}
	return owner.Owner{}, err
}

func (l *Watches) readOwner(ctx context.Context, resource ownerResource, of *config.OwnerRef) (owner.Owner, error) {
	raw, err := l.readWhole(ctx, resource, of.Ref)
	switch {
	case apierrors.IsForbidden(err):
		return owner.Owner{}, nil
	case err != nil:
		return owner.Owner{}, err
	case raw == nil:
		return owner.Owner{Presence: owner.Missing}, nil
	}
	live, err := object.Parse(raw)
	if err != nil {
		return owner.Owner{}, nil //nolint:nilerr // as in the watch, one that cannot be read counts as unread
	}
	return owner.Read(live, of.Profile), nil
}

// readWhole returns nil for an object that does not exist.
func (l *Watches) readWhole(ctx context.Context, resource ownerResource, ref object.Ref) ([]byte, error) {
	if ref.Name == "" || len(content.IsPathSegmentName(ref.Name)) > 0 {
		return nil, nil
	}
	raw, err := readJSON(ctx, get(l.client, resource.GroupVersionResource, resource.scope(ref.Namespace)).Name(ref.Name))
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return raw, err
}

// ownerWatch is the watch of one kind. Its ended is zero while it runs.
type ownerWatch struct {
	*Mirror[owner.Owner]
	operator *config.Profile
	ended    time.Time
	// wasForbidden is true of the watch before this one, so that a new try is no sign of new rights.
	forbidden, wasForbidden bool
}

func (w *ownerWatch) isDue(afterForbidden time.Duration) bool {
	if w.forbidden {
		return time.Since(w.ended) >= afterForbidden
	}
	return !w.ended.IsZero() && time.Since(w.ended) >= rewatchAfter
}

// watchOwners starts a resource's watch on first use, and again some time after it has failed.
func (l *Watches) watchOwners(
	resource ownerResource, operator *config.Profile, afterForbidden time.Duration,
) *Mirror[owner.Owner] {
	served := resource.GroupVersionResource
	l.ownersMu.Lock()
	defer l.ownersMu.Unlock()
	if watch := l.owners[served]; watch != nil && !watch.isDue(afterForbidden) {
		return watch.Mirror
	}
	summarise := func(item runtime.Object) owner.Owner { return summariseOwner(item, operator) }
	watch := &ownerWatch{Mirror: NewMirror(l.dynamic.Resource(served), summarise)}
	watch.wasForbidden = l.owners[served] != nil && l.owners[served].forbidden
	watch.operator = operator
	watch.PageSize = ownersPerPage
	watch.turns = l.ownerTurns
	watch.AddIndex(byOwner, parentKeyOf)
	indexByOwnerKind(watch.Mirror, parentOfOwner)
	watch.OnChange = func(before, after owner.Owner) { l.ownerChanged(cmp.Or(after.Ref, before.Ref)) }
	l.owners[served] = watch
	go func() {
		err := watch.Sync(l.lifetime)
		if err != nil && l.lifetime.Err() == nil {
			l.log.Info("not watching owners", zap.String("owner", operator.Owner), zap.Error(err))
		}
		l.ownersMu.Lock()
		defer l.ownersMu.Unlock()
		watch.ended, watch.forbidden = time.Now(), apierrors.IsForbidden(err)
	}()
	return watch.Mirror
}

func summariseOwner(item runtime.Object, operator *config.Profile) owner.Owner {
	resource, err := parse(item)
	if err != nil {
		return owner.Owner{}
	}
	return owner.Read(resource, operator).Slim()
}

// EventSubject names an owner as kubectl describe looks for its Events: with its
// UID, and with no namespace if its kind has none.
func (l *Watches) EventSubject(ctx context.Context, of *config.OwnerRef) object.Ref {
	subject := of.Ref
	if resource, err := l.resourceOf(ctx, subject, time.Time{}); err == nil {
		subject.Namespace = resource.scope(subject.Namespace)
	}
	if subject.UID == "" {
		read, _ := l.Owner(ctx, of, time.Time{}) // without the UID, kubectl get events still shows it
		subject.UID = read.Ref.UID
	}
	return subject
}
