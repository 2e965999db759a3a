package record

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
	"github.com/stsguard/stsguard/internal/workload"
)

// isAtRest reports whether a reconcile can skip all reads from the API server. It can if the watches show that
// nothing has changed since every check turned ready, or that the owner has no check and needs none.
func (c *Controller) isAtRest(ctx context.Context, key Key) (bool, error) {
	if _, isBusy := c.busyOwners(key); isBusy {
		return false, nil
	}
	checks, record := c.Store.checksOf(key), c.Store.recordOf(key)
	if len(checks) == 0 {
		isDue, err := c.isRecordDue(ctx, key)
		return !isDue, err
	}
	if slices.ContainsFunc(checks, func(check *Summary) bool { return !check.isSettled }) {
		return false, nil
	}
	node := c.assessFromWatches(ctx, key)
	c.Journal.expect(node)
	of := node.Tree.Owner
	isSameOwner := of.Ref.UID == record.Owner.UID && of.Generation == record.Owner.Generation
	hasSameWorkloads := node.WorkloadsDigest() == record.lastDone.Workloads && updatedPods(node) == record.UpdatedPods
	return node.Done && isSameOwner && hasSameWorkloads, nil
}

func (c *Controller) assessFromWatches(ctx context.Context, key Key) *chain.Node {
	options := chain.Options{Settings: c.Options.Settings, AcceptsUnconfirmed: true, OneNamespace: key.Namespace}
	node := chain.Assess(ctx, c.Cluster.Watched(key.Namespace), chain.Target{Ref: key.ref()}, options)
	c.wakeGenerator(node, key)
	return node
}

// wakeGenerator wakes the owner that created this one, as the verdict on that parent includes this owner's.
func (c *Controller) wakeGenerator(node *chain.Node, key Key) {
	if parent := node.Tree.Owner.Parent; parent.IsCustom() {
		c.Wake(Key{parent.GroupKind(), key.Namespace, parent.Name})
	}
}

// isRecordDue is true of an owner in a guarded namespace, if its kind has a profile or it has a workload there.
// Any other owner gets its record from the webhook.
func (c *Controller) isRecordDue(ctx context.Context, key Key) (bool, error) {
	of := c.Options.Catalog.Reference(key.ref())
	if !mayBeOwner(of.Ref) {
		return false, nil
	}
	if isCovered, err := c.Cluster.Covers(ctx, c.Options.Settings, of); !isCovered {
		return false, client.IgnoreNotFound(err)
	}
	node := c.assessFromWatches(ctx, key)
	if node.HasFailedRead() {
		return false, errors.New(node.Verdict.Brief())
	}
	read := node.Tree.Owner
	isKnown := read.Ref.Namespace != "" && c.Options.Catalog.Knows(key.GroupKind)
	isLive := read.Presence == owner.Present && !read.Terminating
	isOperated := isKnown || node.Children != nil
	return isLive && isOperated, nil
}

const (
	minPoll, maxPoll = 10 * time.Second, 5 * time.Minute
	// No watch shows that a terminating pod has gone, so an owner with such a pod is polled this many times as often.
	oftenerForEndingPods = 20
	// justAfter keeps a reconcile from coming a moment before the time that it is for.
	justAfter = 50 * time.Millisecond
)

// next says when to reconcile again if no watch wakes the controller. The longer nothing moves, the rarer the polls.
func (r *reconciling) next(own assessment) reconcile.Result {
	var due []time.Duration
	// However many owners are not ready, together they are polled about once a second.
	busy, _ := r.busyOwners(r.key)
	poll := max(minPoll, time.Duration(busy)*time.Second)
	if waitsOnEndingPods(own.node) {
		poll /= oftenerForEndingPods
	}
	for _, check := range r.written {
		status := check.Status
		if meta.IsStatusConditionTrue(status.Conditions, rolloutcheck.Ready) {
			continue
		}
		still := own.now.Sub(status.LastProgressTime.Time)
		due = append(due, min(max(poll, still/10), maxPoll))
		if len(status.Admitted) > 0 {
			due = append(due, rolloutcheck.StoredWithin)
		}
		for _, limit := range []time.Duration{check.Spec.StalledAfter.Duration, r.Options.Settle} {
			if limit > still {
				due = append(due, limit-still+justAfter)
			}
		}
	}
	if due == nil {
		r.markAtRest(r.key)
		return reconcile.Result{}
	}
	if own.node != nil {
		for node := range own.node.All {
			if node.Verdict.State == chain.Settling {
				due = append(due, max(node.Verdict.SettlesAt.Sub(own.now), 0)+justAfter)
			}
		}
	}
	return reconcile.Result{RequeueAfter: slices.Min(due), Priority: new(handler.LowPriority)}
}

func waitsOnEndingPods(owner *chain.Node) bool {
	if owner == nil {
		return false
	}
	for node := range owner.All {
		if node.Verdict.Cause == chain.ByTerminatingPods {
			return true
		}
		if w := node.Workload; w != nil && !w.IsRolling() && slices.ContainsFunc(w.Evidence.Pods, isEnding) {
			return true
		}
	}
	return false
}

func isEnding(pod workload.Pod) bool { return pod.Terminating && !pod.Ended }
