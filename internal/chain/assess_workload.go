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
	// Links has the ties that differ, and every storage size.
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
	// recorded is the workload's entry in the owner's record, brought up to date. It is zero without a record.
	recorded          rolloutcheck.Workload
	areClaimsWithheld bool
	// mayHaveOnlyStepped is true where the operator's last write may have just lowered the partition for an older change.
	mayHaveOnlyStepped bool
}

// assessWorkload takes nil ties for a workload with no owner, and a nil record for an owner with none.
func (a *Assessor) assessWorkload(ctx context.Context, read *workload.Workload, ties *owner.Ties, kept *record) *Node {
	w := &Workload{Workload: read, Ties: ties}
	node := &Node{Ref: read.Ref, Workload: w}
	a.readPods(ctx, node)
	a.readEvents(ctx, node, kept)
	if ties != nil {
		a.compareWithOwner(ctx, node)
	}
	a.judgePods(ctx, node)
	return node
}

func (a *Assessor) readPods(ctx context.Context, node *Node) {
	w := node.Workload
	pods, err := a.source.Pods(ctx, w.Workload)
	node.noteUnread("Pod", err)
	w.Evidence = workload.Evidence{Pods: w.OwnPods(pods), Strangers: w.StrangersAmong(pods), HasAllPods: err == nil}
	for i := range w.Evidence.Pods {
		pod := &w.Evidence.Pods[i]
		if w.IsOnTemplate(*pod) {
			pod.Edit = pod.EditAgainst(w.Containers)
		}
	}
}

// readEvents looks for a refused update and for a pod that could not be created.
// A workload with no owner and with all its pods can be held by neither.
func (a *Assessor) readEvents(ctx context.Context, node *Node, kept *record) {
	w := node.Workload
	if w.Ties == nil && w.Status.Pods >= w.Plan.Replicas {
		return
	}
	events, err := a.source.Events(ctx, w.Ref)
	node.noteUnread("Event", err)
	w.Evidence.FailedCreate = failedCreate(events)
	if w.Ties != nil {
		w.Refusal = kept.refusalOf(w.Workload, events, w.Ties.Tree.Owner.Changed)
	}
}

func (a *Assessor) compareWithOwner(ctx context.Context, node *Node) {
	w, tree := node.Workload, node.Workload.Ties.Tree
	revisions := sync.OnceValue(func() []workload.Revision {
		read, err := a.source.Revisions(ctx, w.Workload)
		node.noteUnread(w.Kind.Revisions.Name, err)
		return read
	})
	isAutoscaled := sync.OnceValue(func() bool { return a.isAutoscaled(ctx, node) })

	w.Evidence.OwnerKind = tree.Reference.Ref.Kind
	w.HandEdits = HandEdits(w.Ties, a.Exemptions, revisions, isAutoscaled)
	if w.IsRetired {
		node.addCaveat("its operator has retired it, so it gets no change to the owner")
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
	w.mayHaveOnlyStepped = w.wasRollingAfter(tree.Owner.Changed) && w.hadTemplateBefore(tree.Owner.Changed, revisions)
	for _, tie := range w.Ties.All {
		switch {
		case tie.Setting.Type == workload.Replicas && tie.Differs:
			w.Autoscaled = isAutoscaled()
		case tie.Setting.Type == workload.Storage && tie.Setting.Key != "":
			claims, err := a.source.Claims(ctx, w.Ref.Namespace, ClaimNames(w.Plan, tie.Setting.Key))
			node.noteUnread("PersistentVolumeClaim", err)
			w.Claims, w.areClaimsWithheld = append(w.Claims, claims...), errors.Is(err, ErrWithheld)
		}
	}
}

func (a *Assessor) isAutoscaled(ctx context.Context, node *Node) bool {
	isAutoscaled, err := a.source.IsAutoscaled(ctx, node.Ref)
	node.noteUnread("HorizontalPodAutoscaler", err)
	return isAutoscaled
}

// IsStalled reports whether only a person or an operator can move the rollout on.
func IsStalled(w *workload.Workload, countsCanary bool) bool {
	switch w.State {
	case workload.PartlyHeld:
		return countsCanary
	case workload.OnDelete:
		return w.Owner != nil // without an operator, OnDelete waits for a person on purpose
	default:
		return w.State == workload.Held
	}
}
