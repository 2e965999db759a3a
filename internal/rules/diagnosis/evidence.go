package diagnosis

import (
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/rules/owner"
	"github.com/stsguard/stsguard/internal/rules/revision"
	"github.com/stsguard/stsguard/internal/rules/rollout"
)

// Evidence is the objects around a set. Any of it may be absent.
type Evidence struct {
	Pods []rollout.Pod
	// HasAllPods means that a pod which is not among Pods does not exist.
	HasAllPods bool
	Events     []Event
	Revisions  []revision.Revision
	Owner      owner.Snapshot
	// Family is nil where the owner or its other sets are unknown.
	Family *owner.Family
	// Autoscaled is true if an autoscaler aims at this set.
	Autoscaled bool
	// Guard is what the installed guard may read.
	Guard GuardRights
}

// Wants names the evidence that is worth reading.
type Wants struct{ Pods, Events, Revisions, Owner, Autoscalers, Guard bool }

// ReadPod summarises a pod, and returns its controller.
func ReadPod(pod *object.Object) (rollout.Pod, object.Ref) {
	return rollout.ReadPod(pod), pod.Controller()
}

// ReadRevision summarises a ControllerRevision, and returns its controller.
func ReadRevision(stored *object.Object) (revision.Revision, object.Ref) {
	return revision.Read(stored), stored.Controller()
}

// GuardRights is what the guard may read around a set. Unless they are Known, it may lack either.
type GuardRights struct{ Known, Owner, Revisions bool }
