// Package workload describes StatefulSets, Deployments and DaemonSets: what
// they run, what will roll, and which changes the API server refuses.
package workload

import (
	"fmt"
)

// maxNamed bounds the pods that are listed. The counts cover every pod.
const maxNamed = 200

// Evidence is what was read besides the workload. Without any, a rollout is assessed by the status alone.
type Evidence struct {
	// OwnerKind is empty for a workload that has no operator.
	OwnerKind string
	// Pods are its own, and Strangers those of another controller, such as OpenKruise's StatefulSet of the same name.
	Pods, Strangers []Pod
	// HasAllPods is false where Pods is empty for lack of rights, or is what a file happened to hold.
	HasAllPods bool
	// FailedCreate is the message of the controller's latest such Event.
	FailedCreate string
	// Budget is a PodDisruptionBudget that allows no eviction of its pods though they are healthy, or "".
	Budget string
}

// Assess says where the workload's rollout stands, by the rule of its kind.
func (w *Workload) Assess(evidence Evidence) Assessment { return w.Kind.assess(w, evidence) }

// WaitsOnAPod reports whether the status shows an unfinished rollout with a pod that is unready or missing.
// lastComplete is the Template that last rolled out whole, if that is known.
func (w *Workload) WaitsOnAPod(lastComplete string) bool { return w.Kind.waitsOnAPod(w, lastComplete) }

// State is where a workload's rollout stands.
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
	// IsCanary is true if all that is left is a partition that lets a new template reach some pods.
	IsCanary bool
}

// Hold adds a cause that the workload's controller does not see, and that so leaves its status complete.
func (a *Assessment) Hold(blocker Blocker) {
	if a.State == Complete {
		a.State, a.Summary = Progressing, blocker.Message
	}
	a.Blockers, a.IsCanary = append(a.Blockers, blocker), false
}

// assessByOrdinal is the rule for a StatefulSet: the controller has seen this generation,
// exactly replicas pods exist, and each is on the update revision and available.
func assessByOrdinal(w *Workload, evidence Evidence) Assessment {
	s := situation{Workload: w, Evidence: evidence}
	s.census = s.countPods()
	state := stateOf(s.Plan, s.Status, s.census)
	assessment := Assessment{State: state, Updated: s.updated, Summary: s.setSummary(state)}
	if state != Complete {
		assessment.Blockers = s.blockers()
	}
	if !s.Status.Describes() {
		assessment.Updated = 0
	}
	assessment.IsCanary = state == PartlyHeld && !s.Status.Withdrawn() && len(assessment.Blockers) == 1
	return assessment
}

func stateOf(plan Plan, status Status, c census) State {
	replicas := plan.Replicas
	reported := status.Pods == replicas && status.Updated == replicas && status.Available == replicas
	switch {
	case status.Terminating, !status.Describes():
		return Unknown
	case reported && c.updated == replicas && c.extra.count+c.unready.count == 0:
		return Complete
	case c.old() > 0 && plan.isOnDelete():
		return OnDelete
	case c.held.count > 0 && plan.FullyHeld():
		return Held
	case c.held.count > 0 && c.released.count+c.missing.count+c.leaving.count == 0:
		return PartlyHeld
	}
	return Progressing
}

// setWaitsOnAPod is false for a pod that fails while nothing rolls, or while the partition holds every pod.
func setWaitsOnAPod(w *Workload, _ string) bool {
	plan, status, state := w.Plan, w.Status, w.State
	lacksPod := status.Ready < max(status.Pods, plan.Replicas)
	// The two revisions differ until the last pod is ready, but under OnDelete for good.
	revisionsDiffer := plan.Rolls() && !status.Withdrawn()
	unfinished := status.Pods != plan.Replicas || status.Updated < plan.Replicas || revisionsDiffer
	return state != Unknown && state != Held && lacksPod && unfinished
}

const changeOnDelete = "updateStrategy is OnDelete: pods change only when deleted"

func (s situation) setSummary(state State) string {
	plan, status := s.Plan, s.Status
	updated := fmt.Sprintf("%d of %d pods are on the new revision", s.updated, plan.Replicas)
	isHeld := state == Held || state == PartlyHeld
	switch {
	case isHeld && s.updated == plan.Replicas-plan.Held():
		return "the " + plan.Reach()
	case isHeld:
		return updated + "; " + plan.holding()
	case state == OnDelete:
		return updated + "; " + changeOnDelete
	case state == Progressing && status.Pods != plan.Replicas:
		return fmt.Sprintf("%d of %d pods exist, and %d of them are ready", status.Pods, plan.Replicas, status.Ready)
	case state == Progressing:
		return fmt.Sprintf("%s, %d of %d ready", updated, status.Ready, status.Pods)
	case status.Terminating:
		return "the workload is being deleted"
	case state == Complete:
		return onTemplate(plan.Replicas)
	case status.Lags():
		return "the controller has not seen the latest change" + strategyNote(plan)
	}
	return "the workload has no status" + strategyNote(plan)
}

// strategyNote says what would keep a template change from the pods.
func strategyNote(plan Plan) string {
	switch {
	case plan.Held() > 0:
		return "; a " + plan.Reach()
	case plan.isOnDelete():
		return "; " + changeOnDelete
	}
	return ""
}

func onTemplate(pods int) string {
	return fmt.Sprintf("%d of %[1]d pods are on the template and available", pods)
}
