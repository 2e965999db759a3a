package workload

import (
	"cmp"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
)

// PodGroup stands for pods that no built-in workload speaks for: those of a custom set such as a CloneSet,
// or some that an owner controls itself. It is none of the Kinds, as the guard does not judge it.
var PodGroup = &Kind{Name: "Pod", Scales: true, rolloutRule: rolloutRule{assess: assessPodGroup}}

// AsWorkload wraps a pod's spec in the shape of a workload, so that an owner's fields can be tied to it.
func AsWorkload(ref object.Ref, labels *field.Node, replicas int, pod *field.Node) (*Workload, *object.Object) {
	live := &object.Object{Ref: ref, Node: field.Object(map[string]*field.Node{
		"metadata": field.Object(map[string]*field.Node{"labels": labels}),
		"spec": field.Object(map[string]*field.Node{
			"replicas": field.Number(int64(replicas)),
			"template": field.Object(map[string]*field.Node{"spec": pod}),
		}),
	})}
	w := Read(live, AllFields)
	w.Kind, w.Ref, w.Rollout = PodGroup, ref, Rollout{Plan: Plan{Name: ref.Name, Replicas: replicas}}
	return w, live
}

// CustomSetRollout reads a custom set's count, partition, pause and status, where it has them.
// reportsUpdates is true if its controller says how many pods are up to date.
func CustomSetRollout(live *object.Object, pods int) (rollout Rollout, reportsUpdates bool) {
	spec, status := live.Get("spec"), live.Get("status")
	replicas := int(cmp.Or(spec.Get("replicas"), status.Get("desiredNumberScheduled")).Int(int64(pods)))
	if listed := spec.Get("pods"); listed.IsArray() {
		replicas = listed.Len()
	}
	strategy := cmp.Or(spec.Get("updateStrategy"), spec.Get("instanceUpdateStrategy"))
	inStrategy := func(key string) *field.Node { return cmp.Or(strategy.Get("rollingUpdate", key), strategy.Get(key)) }
	rollout.StrategyType = finding.Name(strategy.Get("type").Text())
	rollout.Plan = Plan{
		Name: live.Ref.Name, Replicas: replicas, Partition: scaled(inStrategy("partition"), replicas, true),
		Paused:   cmp.Or(inStrategy("paused"), spec.Get("paused")).Text() == "true",
		Strategy: appsv1.StatefulSetUpdateStrategyType(rollout.StrategyType),
	}

	rollout.Status = StatusOf(live)
	rollout.Status.ObservedGeneration = status.Get("observedGeneration").Int(live.Generation())
	rollout.Status.Available = int(cmp.Or(status.Get("availableReplicas"), status.Get("numberAvailable")).Int(int64(replicas)))
	// A status leaves out a count of zero, so an updateRevision without a count says that no pod has it.
	updated := cmp.Or(status.Get("updatedReplicas"), status.Get("updatedNumberScheduled"), status.Get("currentPods"))
	rollout.Status.Updated = int(updated.Int(0))
	return rollout, status.Get("observedGeneration") != nil && (updated != nil || rollout.Status.UpdateRevision != "")
}

// assessPodGroup is the rule for a PodGroup: as many pods exist as are asked for, and each is up to date and ready.
func assessPodGroup(w *Workload, evidence Evidence) Assessment {
	s := unordered(w, evidence)
	s.released = group{}
	for _, pod := range evidence.Pods {
		if pod.Lacks != "" && !pod.Terminating {
			s.released.add(pod)
		}
	}
	existing := len(evidence.Pods) - s.leaving.count
	s.released.count = max(s.released.count, existing-w.Status.Updated)
	updated := existing - s.released.count

	assessment := Assessment{State: Progressing, Updated: updated}
	assessment.Summary = fmt.Sprintf("%d of %d pods are up to date, and %d are ready", updated, w.Plan.Replicas, existing-s.unready.count)
	if existing != w.Plan.Replicas {
		assessment.Summary = s.podCount(existing)[0].Message
	}
	if w.Status.Lags() {
		assessment.State, assessment.Updated, assessment.Summary = Unknown, 0, "its controller has not seen the latest change"
		assessment.Blockers = []Blocker{s.unobservedGeneration()}
		assessment.Blockers[0].Next.Text = "If that lasts, check that its operator runs."
		return assessment
	}

	assessment.Blockers = slices.Concat(s.unreadyPods(), s.terminatingPods(), s.podCount(existing))
	if s.released.count > 0 {
		isOnlyCause := assessment.Blockers == nil
		var old []Blocker
		assessment.State, old = s.oldPods(updated)
		assessment.Blockers = append(assessment.Blockers, old...)
		assessment.Summary += "; " + old[0].Message
		assessment.IsCanary = assessment.State == PartlyHeld && isOnlyCause
	}
	if assessment.Blockers == nil && w.Status.Available < w.Plan.Replicas {
		assessment.Summary = fmt.Sprintf("its status calls %d of %d pods available", w.Status.Available, w.Plan.Replicas)
		assessment.Blockers = s.blocker(PodNotAvailable, group{}, assessment.Summary, "If that lasts, look at its minReadySeconds and its controller's log.")
	}
	if assessment.Blockers == nil {
		assessment.State = Complete
	}
	return assessment
}

func (s situation) podCount(existing int) []Blocker {
	message := fmt.Sprintf("%s should exist, and there are %d", text.Count(s.Plan.Replicas, "pod"), existing)
	const next = "If that lasts, check that the operator runs, and read its log."
	switch {
	case existing < s.Plan.Replicas:
		return s.blocker(PodNotCreated, group{}, message, next)
	case existing > s.Plan.Replicas:
		return s.blocker(UnderWay, group{}, message, next)
	}
	return nil
}

// oldPods says what keeps a change from the pods that lack it. A custom set's partition is the number of pods that stay old.
func (s situation) oldPods(updated int) (State, []Blocker) {
	old, lacks := s.released, ""
	if old.members != nil {
		lacks = "; " + finding.Name(old.members[0].Name) + " " + old.members[0].Lacks
	}
	if old.count == 1 && old.members != nil {
		lacks = ", which " + old.members[0].Lacks
	}
	next := func(own string) string {
		if s.OwnerKind == "" {
			return own
		}
		return "That is for the operator of the " + finding.Name(s.OwnerKind) + " to change. If the pods stay old, read its log."
	}
	switch {
	case s.Plan.Paused:
		return Held, s.blocker(RolloutPaused, old, fmt.Sprintf("its update is paused, which keeps the change from %s%s", old, lacks), next("Find out why it was paused, and then resume it in its spec."))
	case old.count <= s.Plan.Partition:
		state := PartlyHeld
		if updated == 0 {
			state = Held
		}
		return state, s.blocker(PartitionHolds, old, fmt.Sprintf("partition %d keeps the change from %s%s", s.Plan.Partition, old, lacks), next("Lower the partition in its update strategy to release those pods."))
	case s.Plan.Strategy == appsv1.OnDeleteStatefulSetStrategyType:
		return OnDelete, s.blocker(WaitsForDeletion, old, fmt.Sprintf("%s, so the change has not reached %s%s", changeOnDelete, old, lacks), next("Delete the old pods, one at a time."))
	}
	return Progressing, s.blocker(PodOutdated, old, fmt.Sprintf("the change has not reached %s%s", old, lacks),
		"Some operators replace the pods themselves, and others change a pod only when you delete it. If they stay old, read the operator's docs and its log.")
}
