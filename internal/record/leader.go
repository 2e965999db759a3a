package record

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/go-logr/logr"
	"go.uber.org/zap"
	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/telemetry"
)

const (
	// These are the times of Kubernetes' own controllers.
	leaseDuration, renewDeadline, retryPeriod = 15 * time.Second, 10 * time.Second, 2 * time.Second

	workers          = 4
	reconcileTimeout = time.Minute
)

// Leader runs the controller while this replica holds the lease. It does without controller-runtime's
// manager, which ends the process when the lease is lost. The webhook must go on answering.
type Leader struct {
	Lease   types.NamespacedName
	Leases  coordinationv1.LeasesGetter
	Store   *Store
	Watches *cluster.Watches
	Options chain.Options
	Journal *Journal
	Events  *telemetry.Events
	Log     *zap.Logger
}

// Run stands for election until ctx ends, and then gives the lease up.
func (l *Leader) Run(ctx context.Context) {
	host, _ := os.Hostname() // the suffix alone tells replicas apart
	election := leaderelection.LeaderElectionConfig{
		Lock: &resourcelock.LeaseLock{
			LeaseMeta: metav1.ObjectMeta{Namespace: l.Lease.Namespace, Name: l.Lease.Name}, Client: l.Leases,
			LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + rand.String(8)},
		},
		LeaseDuration: leaseDuration, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod, ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{OnStartedLeading: l.lead, OnStoppedLeading: func() {}},
	}
	// The library would log each failed try, every two seconds. doctor says when nobody leads.
	ctx = klog.NewContext(ctx, logr.Discard())
	wait.UntilWithContext(ctx, func(ctx context.Context) { leaderelection.RunOrDie(ctx, election) }, retryPeriod)
}

func (l *Leader) lead(ctx context.Context) {
	l.Log.Info("leading", zap.Stringer("lease", l.Lease))
	checks := &Controller{Store: l.Store, Options: l.Options, Journal: l.Journal, WriteEvent: l.Events.Write}
	running, err := controller.NewTypedUnmanaged("rolloutcheck", controller.TypedOptions[Key]{
		Reconciler: l.logging(checks), MaxConcurrentReconciles: workers, ReconciliationTimeout: reconcileTimeout,
		RateLimiter:        workqueue.NewTypedItemExponentialFailureRateLimiter[Key](20*time.Millisecond, minPoll),
		SkipNameValidation: new(true), UsePriorityQueue: new(true),
		LogConstructor: func(*Key) logr.Logger { return logr.Discard() },
	})
	watches := func(_ context.Context, queue workqueue.TypedRateLimitingInterface[Key]) error {
		l.follow(ctx, checks, queue.AddAfter)
		return nil
	}
	if err == nil {
		err = running.Watch(source.TypedFunc[Key](watches))
	}
	if err == nil {
		err = running.Start(ctx)
	}
	l.Log.Info("no longer leading", zap.Error(err))
}

// follow has the watches wake the controller. A cluster-scoped owner is woken in each namespace that has a check of it.
func (l *Leader) follow(ctx context.Context, checks *Controller, wakeAfter func(Key, time.Duration)) {
	wake := func(key Key) { wakeAfter(key, 0) }
	checks.Wake = wake
	checks.Cluster = l.Watches.Follow(ctx, func(owner object.Ref) {
		if owner.Namespace != "" {
			wake(KeyOf(owner))
			return
		}
		for _, check := range l.Store.checksOf(KeyOf(owner)) {
			wake(KeyOf(check.Owner.Ref))
		}
	})
	l.Store.wake.Store(&wakeAfter)
	context.AfterFunc(ctx, func() { l.Store.wake.CompareAndSwap(&wakeAfter, nil) })
	all, _ := l.Store.mirror.All()
	for _, check := range all {
		l.Store.changed(nil, check)
	}
}

var errNoWatch = errors.New("the watch of the RolloutChecks or of the workloads is down")

// logging logs failed reconciles, at most once a minute. It leaves out conflicts, and the time in which watches start.
func (l *Leader) logging(checks *Controller) reconcile.TypedReconciler[Key] {
	sometimes, started := &rate.Sometimes{Interval: time.Minute}, time.Now()
	return reconcile.TypedFunc[Key](func(ctx context.Context, key Key) (reconcile.Result, error) {
		result, err := reconcile.Result{}, errNoWatch
		if l.Store.mirror.IsCurrent() && checks.Cluster.IsCurrent() {
			result, err = checks.Reconcile(ctx, key)
		}
		isRace := apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)
		if err != nil && !isRace && time.Since(started) > leaseDuration && ctx.Err() == nil {
			sometimes.Do(func() {
				l.Log.Warn("could not update a RolloutCheck; retrying", zap.Stringer("check", key), zap.Error(err))
			})
		}
		return result, err
	})
}
