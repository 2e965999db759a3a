package chain

import (
	"context"
	"errors"
	"sync"

	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
	"github.com/stsguard/stsguard/internal/workload"
)

// Workload is one workload, with what was read around it.
type Workload struct {
	*workload.Workload
	Evidence   workload.Evidence
	Assessment workload.Assessment
	// Refusal is the Event of an update that the API server has refused, or nil.
	Refusal *Event

	// Ties is nil for a workload that has no owner, and the rest is then empty.
	Ties *owner.Ties
	// Links are those that differ, and those of storage sizes.
	Links      []Link
	HandEdits  []HandEdit
	Claims     []Claim
	Autoscaled bool
	// RestartLoop is nil unless the operator keeps rewriting the template.
	RestartLoop *workload.RestartLoop

	// MixedBuilds describes pods that run two builds of one tag, or is "".
	MixedBuilds string

	// group is nil for a StatefulSet, a Deployment and a DaemonSet.
	group *podGroup
	// recorded is zero where the owner has no record.
	recorded          rolloutcheck.Workload
	areClaimsWithheld bool
	// hasOnlyStepped is true where the operator's last write may be no more than a step in the rollout of an earlier change.
	hasOnlyStepped bool
}

// assessWorkload takes nil for the bindings of a workload that has no owner, and for the record of an owner that has none.
func (a *Assessor) assessWorkload(ctx context.Context, read *workload.Workload, bindings *owner.Ties, kept *record) *Node {
	w := &Workload{Workload: read, Ties: bindings}
	node := &Node{Ref: read.Ref, Workload: w}
	a.readPods(ctx, node)
	a.readEvents(ctx, node, kept)
	if bindings != nil {
		a.compareWithOwner(ctx, node)
	}
	a.judgePods(ctx, node)
	return node
}

func (a *Assessor) readPods(ctx context.Context, node *Node) {
	w := node.Workload
	pods, err := a.source.Pods(ctx, w.Workload)
	node.missed("Pod", err)
	w.Evidence = workload.Evidence{Pods: w.OwnPods(pods), Strangers: w.StrangersAmong(pods), HasAllPods: err == nil}
	for i := range w.Evidence.Pods {
		pod := &w.Evidence.Pods[i]
		if w.IsOnTemplate(*pod) {
			pod.Edit = pod.EditAgainst(w.Containers)
		}
	}
}

// readEvents spares a workload that has no owner and all its pods. No Event could hold that.
func (a *Assessor) readEvents(ctx context.Context, node *Node, kept *record) {
	w := node.Workload
	if w.Ties == nil && w.Status.Pods >= w.Plan.Replicas {
		return
	}
	events, err := a.source.Events(ctx, w.Ref)
	node.missed("Event", err)
	w.Evidence.FailedCreate = failedCreate(events)
	if w.Ties != nil {
		w.Refusal = kept.refusalOf(w.Workload, events, w.Ties.Tree.Owner.Changed)
	}
}

func (a *Assessor) compareWithOwner(ctx context.Context, node *Node) {
	w, tree := node.Workload, node.Workload.Ties.Tree
	revisions := sync.OnceValue(func() []workload.Revision {
		read, err := a.source.Revisions(ctx, w.Workload)
		node.missed(w.Kind.Revisions.Name, err)
		return read
	})
	isAutoscaled := sync.OnceValue(func() bool {
		isAimedAt, err := a.source.IsAutoscaled(ctx, w.Ref)
		node.missed("HorizontalPodAutoscaler", err)
		return isAimedAt
	})

	w.Evidence.OwnerKind = tree.Reference.Ref.Kind
	w.HandEdits = HandEdits(w.Ties, a.Exemptions, revisions, isAutoscaled)
	if w.IsRetired {
		node.Caveats = append(node.Caveats, "its operator has retired it, so it gets no change to the owner")
	}
	if w.Ties.IsSuperseded {
		return
	}
	if w.mayLoop(a.source.Now()) {
		w.RestartLoop = RestartLoopOf(w.Workload, tree.Owner, revisions(), a.source.Now())
	}
	if tree.Owner.Presence != owner.Present {
		return
	}
	w.hasOnlyStepped = w.mayHaveOnlyStepped(tree.Owner.Changed) && w.isTemplateOlder(tree.Owner.Changed, revisions)
	for _, binding := range w.Ties.All {
		switch {
		case binding.Setting.Type == workload.Replicas && binding.Differs:
			w.Autoscaled = isAutoscaled()
		case binding.Setting.Type == workload.Storage && binding.Setting.Key != "":
			claims, err := a.source.Claims(ctx, w.Ref.Namespace, ClaimNames(w.Plan, binding.Setting.Key))
			node.missed("PersistentVolumeClaim", err)
			w.Claims, w.areClaimsWithheld = append(w.Claims, claims...), errors.Is(err, ErrWithheld)
		}
	}
	w.Links = w.doubts(a.Exemptions)
}

// IsStalled reports whether only a person or an operator can move the rollout on.
// Under OnDelete, a workload that has no operator waits for a person on purpose.
func IsStalled(w *workload.Workload, countsCanary bool) bool {
	isHeld := w.State == workload.Held || w.State == workload.PartlyHeld && countsCanary
	return isHeld || w.State == workload.OnDelete && w.Owner != nil
}
