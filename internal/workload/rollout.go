// Package workload describes StatefulSets, Deployments and DaemonSets: what
// they run, what will roll, and which changes the API server refuses.
package workload

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/stsguard/stsguard/internal/kube/object"
)

// maxNamed bounds the pods that are listed. The counts cover every pod.
const maxNamed = 200

// Set is all the evidence on one rollout. Only Plan and Status are needed.
type Set struct {
	Plan   Plan
	Status Status
	Ref    object.Ref
	// OwnerKind is empty for a set that has no operator.
	OwnerKind  string
	Finalizers []string
	Pods       []Pod
	// Strangers are the pods of another controller, such as OpenKruise's StatefulSet of the same name.
	Strangers []Pod
	// HasAllPods is false where Pods is empty for lack of rights, or is what a file happened to hold.
	HasAllPods bool
	// FailedCreate is the message of the controller's latest such Event.
	FailedCreate string
	// HandMade describes the pending change if none of it is the operator's.
	HandMade string
}

// State is where a set's rollout stands.
type State string

// The states.
const (
	Unknown     State = "Unknown"
	Complete    State = "Complete"
	Progressing State = "Progressing"
	Held        State = "Held"
	PartlyHeld  State = "PartlyHeld"
	OnDelete    State = "OnDelete"
)

// Assessment is a rollout's state, and why it is not Complete.
type Assessment struct {
	State    State
	Updated  int
	Summary  string
	Blockers []Blocker
}

// Assess is the one rule for done: the controller has seen this generation,
// exactly replicas pods exist, and each is on the update revision and available.
func Assess(s Set) Assessment {
	c := count(s)
	state := stateOf(s, c)
	assessment := Assessment{State: state, Updated: c.updated, Summary: summary(s, c, state)}
	if state != Complete {
		assessment.Blockers = blockers(s, c)
	}
	if !s.Status.Describes() {
		assessment.Updated = 0
	}
	return assessment
}

// StateOf is Assess for the state alone, from the status.
func StateOf(plan Plan, status Status) State {
	return stateOf(Set{Plan: plan, Status: status}, infer(plan, status))
}

func stateOf(s Set, c census) State {
	replicas, status := s.Plan.Replicas, s.Status
	reported := status.Pods == replicas && status.Updated == replicas && status.Available == replicas
	switch {
	case status.Terminating, !status.Describes():
		return Unknown
	case reported && c.updated == replicas && c.extra.count+c.unready.count == 0:
		return Complete
	case c.old() > 0 && s.Plan.Strategy == appsv1.OnDeleteStatefulSetStrategyType:
		return OnDelete
	case c.held.count > 0 && s.Plan.FullyHeld():
		return Held
	case c.held.count > 0 && c.released.count+c.missing.count+c.leaving.count == 0:
		return PartlyHeld
	}
	return Progressing
}

// waitsOnAPod reports whether the status shows an unfinished rollout with a pod that is unready or
// missing. A pod that fails in a set at rest is no rollout's fault, and one under a full partition holds none up.
func waitsOnAPod(plan Plan, status Status) bool {
	state := StateOf(plan, status)
	lacksPod := status.Ready < max(status.Pods, plan.Replicas)
	// The two revisions differ until the last pod is ready, but under OnDelete for good.
	unfinished := status.Pods != plan.Replicas || status.Updated < plan.Replicas || plan.Rolls() && !status.Withdrawn()
	return state != Unknown && state != Held && lacksPod && unfinished
}

// IsCanary reports whether all that is left is a partition that lets a new template reach some pods.
func (a Assessment) IsCanary(status Status) bool {
	return a.State == PartlyHeld && !status.Withdrawn() && len(a.Blockers) == 1
}

const changeOnDelete = "updateStrategy is OnDelete: pods change only when deleted"

func summary(s Set, c census, state State) string {
	plan, status := s.Plan, s.Status
	updated := fmt.Sprintf("%d of %d pods are on the new revision", c.updated, plan.Replicas)
	switch {
	case (state == Held || state == PartlyHeld) && c.updated == plan.Replicas-plan.Held():
		return "the " + plan.Reach()
	case state == Held, state == PartlyHeld:
		return updated + "; " + plan.holding()
	case state == OnDelete:
		return updated + "; " + changeOnDelete
	case state == Progressing && status.Pods != plan.Replicas:
		return fmt.Sprintf("%d of %d pods exist, and %d of them are ready", status.Pods, plan.Replicas, status.Ready)
	case state == Progressing:
		return fmt.Sprintf("%s, %d of %d ready", updated, status.Ready, status.Pods)
	case status.Terminating:
		return "the set is being deleted"
	case state == Complete:
		return "no template change is pending" + outlook(plan)
	case status.Lags():
		return "the controller has not seen the latest change" + outlook(plan)
	}
	return "the set has no status" + outlook(plan)
}

// outlook says what would keep a template change from the pods.
func outlook(plan Plan) string {
	switch {
	case plan.Held() > 0:
		return "; a " + plan.Reach()
	case plan.Strategy == appsv1.OnDeleteStatefulSetStrategyType:
		return "; " + changeOnDelete
	}
	return ""
}
