package cluster

import (
	"context"
	"maps"
	"slices"
	"time"

	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

// Follower is the watches as the controller uses them. It also watches the kinds of workload that are not guarded.
type Follower struct {
	*Watches
	mirrors map[*workload.Kind]*workloadMirror
	wake    func(owner object.Ref)
}

// Follow calls wake for every known owner, and then whenever an owner or one of its workloads changes, until ctx ends.
func (l *Watches) Follow(ctx context.Context, wake func(owner object.Ref)) *Follower {
	f := &Follower{Watches: l, mirrors: maps.Clone(l.workloads), wake: wake}
	unwatched := workload.Unwatched(l.catalog)
	for _, kind := range unwatched {
		f.mirrors[kind] = l.mirrorOf(kind)
	}
	l.follower.Store(f)
	context.AfterFunc(ctx, func() { l.follower.CompareAndSwap(f, nil) })
	for _, kind := range unwatched {
		go f.mirrors[kind].Run(ctx, l.log.With(zap.String("resource", kind.Resource)))
	}

	all, _ := l.Workloads()
	for _, one := range all {
		l.ownerChanged(ownerOfWorkload(one))
	}
	for _, watch := range l.ownerWatches() {
		owners, _ := watch.All()
		for _, one := range owners {
			l.ownerChanged(one.Ref)
		}
	}
	go wait.UntilWithContext(ctx, l.rewatchOwners, rewatchAfter)
	go wait.UntilWithContext(ctx, l.watchOwnersOfPods, time.Minute)
	return f
}

// IsCurrent reports whether the watches of all kinds of workload are.
func (f *Follower) IsCurrent() bool {
	for _, mirror := range f.mirrors {
		if !mirror.IsCurrent() {
			return false
		}
	}
	return true
}

func (l *Watches) ownerWatches() []*ownerWatch {
	l.ownersMu.Lock()
	defer l.ownersMu.Unlock()
	return slices.Collect(maps.Values(l.owners))
}

// rewatchOwners starts the watches again that have failed. A request would do that too, but none need come.
func (l *Watches) rewatchOwners(ctx context.Context) {
	for _, watch := range l.ownerWatches() {
		l.watchKind(ctx, watch.operator)
	}
}

// watchOwnersOfPods is for the kinds that no workload leads to.
func (l *Watches) watchOwnersOfPods(ctx context.Context) {
	for _, profile := range l.catalog.Profiles() {
		if profile.RunsPods.IsTrue() {
			l.watchKind(ctx, profile)
		}
	}
}

func (l *Watches) watchKind(ctx context.Context, profile *config.Profile) {
	kind := profile.GroupKind()
	anyOwner := object.Ref{APIVersion: kind.Group + "/", Kind: kind.Kind}
	_, _ = l.WatchedOwner(ctx, &config.OwnerRef{Ref: anyOwner, Profile: profile})
}

func (l *Watches) ownerChanged(ref object.Ref) {
	if f := l.follower.Load(); f != nil && ref.IsCustom() {
		f.wake(ref)
	}
}

// Covers reports whether the API server sends the guard the changes to an owner's workloads.
func (l *Watches) Covers(ctx context.Context, settings config.Settings, of *config.OwnerRef) (bool, error) {
	namespace, err := l.Namespace(ctx, of.Ref.Namespace, time.Time{})
	mode, _ := settings.ModeFor(namespace, of)
	return err == nil && mode.Speaks() && l.Covered(ctx).Matches(labels.Set(namespace.Labels)), err
}

// watchedOrUnread spares a read that is sure to be forbidden.
func (l *Watches) watchedOrUnread(ctx context.Context, of *config.OwnerRef) (owner.Owner, error) {
	if l.MayNotWatch(ctx, of) {
		return owner.Owner{}, nil
	}
	return l.Owner(ctx, of, time.Time{})
}
