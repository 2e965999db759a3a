package workload

import (
	"encoding/json"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
)

// Rollout is how a workload is meant to roll, and how far its status says that it has got.
type Rollout struct {
	Plan   Plan
	Status Status
	State  State
	// Template changes with the template, once the controller has taken that up.
	Template string
	// StrategyType is the update strategy, by the kind's own name for it.
	StrategyType string
	// TerminatingPods is a Deployment's count of them, on a cluster that reports it.
	TerminatingPods int
	// Progress is kstatus's account of a Deployment or a DaemonSet.
	Progress string
	// ReplicaFailure is why a Deployment's pods cannot be created, or "".
	ReplicaFailure string
	// PastDeadline is true of a Deployment that has made no progress for progressDeadlineSeconds.
	PastDeadline bool
}

// IsRolling is true until every pod is on the template and available.
func (r Rollout) IsRolling() bool { return r.State != Complete }

// IsHeld reports whether a template change waits for a partition to be lowered, or for a Deployment to be resumed.
func (r Rollout) IsHeld() bool { return r.State == Held || r.State == PartlyHeld }

func statefulSetRollout(set *object.Object) Rollout {
	plan, status := PlanOf(set), StatusOf(set)
	state := stateOf(plan, status, infer(plan, status))
	return Rollout{
		Plan: plan, Status: status, State: state,
		Template: status.UpdateRevision, StrategyType: string(plan.Strategy),
	}
}

func deploymentRollout(deployment *object.Object) Rollout {
	spec := deployment.Get("spec")
	rollout := askKstatus(deployment, "Deployment")
	rollout.Template = deployment.Annotation(deploymentRevision)
	rollout.StrategyType = spec.Get("strategy", "type").Text()
	rollout.TerminatingPods = int(deployment.Get("status", "terminatingReplicas").Int(0))
	rollout.Status = StatusOf(deployment)
	rollout.Status.Available = int(deployment.Get("status", "availableReplicas").Int(0))
	rollout.Plan = Plan{
		Name:     deployment.Ref.Name,
		Replicas: int(max(spec.Get("replicas").Int(1), 0)),
		Paused:   spec.Get("paused").Text() == "true",
	}
	maxUnavailable := spec.Get("strategy", "rollingUpdate", "maxUnavailable")
	rollout.Plan.MaxUnavailable = scaled(maxUnavailable, rollout.Plan.Replicas, false)
	if failure := condition(deployment.Get("status"), "ReplicaFailure"); failure.Get("status").Text() == "True" {
		rollout.ReplicaFailure = text.Mask(failure.Get("message").Text())
	}
	status, replicas := rollout.Status, rollout.Plan.Replicas
	switch {
	case !rollout.Plan.Paused || rollout.State == Unknown:
	case rollout.hasOldPods():
		rollout.State = Held
	case status.Pods == replicas && status.Available == replicas:
		// While it is paused, the controller does not write the condition that kstatus waits for.
		rollout.State = Complete
	}
	return rollout
}

func daemonSetRollout(daemonSet *object.Object) Rollout {
	count := func(name string) int { return int(daemonSet.Get("status", name).Int(0)) }
	rollout := askKstatus(daemonSet, "DaemonSet")
	rollout.Template = daemonSet.Annotation(appsv1.DeprecatedTemplateGeneration)
	rollout.Status = StatusOf(daemonSet)
	rollout.Status.Pods = count("currentNumberScheduled")
	rollout.Status.Ready = count("numberReady")
	rollout.Status.Available = count("numberAvailable")
	rollout.Status.Updated = count("updatedNumberScheduled")
	rollout.Plan = Plan{Name: daemonSet.Ref.Name, Replicas: count("desiredNumberScheduled")}
	strategy := daemonSet.Get("spec", "updateStrategy")
	rollout.Plan.MaxUnavailable = scaled(strategy.Get("rollingUpdate", "maxUnavailable"), rollout.Plan.Replicas, true)
	rollout.StrategyType = strategy.Get("type").Text()
	if rollout.StrategyType == string(appsv1.OnDeleteDaemonSetStrategyType) {
		rollout.Plan.Strategy = appsv1.OnDeleteStatefulSetStrategyType
		if rollout.hasOldPods() {
			rollout.State = OnDelete
		}
	}
	return rollout
}

func (r Rollout) hasOldPods() bool { return r.State != Unknown && r.Status.Updated < r.Status.Pods }

// askKstatus leaves out the template, which is most of the object and has no bearing on the answer.
func askKstatus(live *object.Object, kind string) Rollout {
	if live.Terminating() {
		return Rollout{State: Unknown, Progress: "it is being deleted"}
	}
	if live.Get("status", "observedGeneration").Int(0) < max(live.Generation(), 1) {
		return Rollout{State: Unknown, Progress: "the controller has not seen the latest change"}
	}

	spec := maps.Collect(live.Get("spec").Members)
	delete(spec, "template")
	raw, _ := json.Marshal(map[string]any{ // all of it came from JSON
		"apiVersion": "apps/v1", "kind": kind, "spec": spec, "status": live.Get("status"),
		"metadata": map[string]int64{"generation": live.Get("status", "observedGeneration").Int(0)},
	})
	var decoded unstructured.Unstructured
	if err := utiljson.Unmarshal(raw, &decoded.Object); err != nil {
		return Rollout{State: Unknown, Progress: "its status cannot be read"}
	}
	result, err := kstatus.Compute(&decoded)
	switch {
	case err != nil:
		return Rollout{State: Unknown, Progress: "its status cannot be read"}
	case result.Status == kstatus.CurrentStatus:
		return Rollout{State: Complete, Progress: result.Message}
	}
	return Rollout{State: Progressing, Progress: result.Message, PastDeadline: result.Status == kstatus.FailedStatus}
}
