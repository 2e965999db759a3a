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

// PodGroup is the kind for pods that belong to no built-in workload: those of a custom workload such as a CloneSet,
// or pods that an owner controls itself. It is not among the Kinds, because the guard reviews no write to it.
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

// CustomRollout reads the count, partition, pause and status of a custom workload such as a CloneSet.
// reportsUpdates is true if its status says how many pods are up to date.
func CustomRollout(live *object.Object, pods int) (rollout Rollout, reportsUpdates bool) {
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
	available := cmp.Or(status.Get("availableReplicas"), status.Get("numberAvailable"))
	rollout.Status.Available = int(available.Int(int64(replicas)))
	// A status leaves out a count of zero, so an updateRevision without a count says that no pod has it.
	updated := cmp.Or(status.Get("updatedReplicas"), status.Get("updatedNumberScheduled"), status.Get("currentPods"))
	rollout.Status.Updated = int(updated.Int(0))
	countsUpdated := updated != nil || rollout.Status.UpdateRevision != ""
	return rollout, countsUpdated && status.Get("observedGeneration") != nil
}

// assessPodGroup is the rule for a PodGroup: as many pods exist as are asked for, and each is up to date and ready.
func assessPodGroup(w *Workload, evidence Evidence) Assessment {
	s := unordered(w, evidence)
	if w.Status.Lags() {
		blocker := s.unobservedGeneration()
		blocker.Next.Text = "If that lasts, check that its operator runs."
		const summary = "its controller has not seen the latest change"
		return Assessment{State: Unknown, Summary: summary, Blockers: []Blocker{blocker}}
	}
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
	assessment.Summary = fmt.Sprintf("%d of %d pods are up to date, and %d are ready",
		updated, w.Plan.Replicas, existing-s.unready.count)
	wrongCount := s.podCount(existing)
	if wrongCount != nil {
		assessment.Summary = wrongCount[0].Message
	}

	assessment.Blockers = slices.Concat(s.unreadyPods(), s.terminatingPods(), wrongCount)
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
		next := "If that lasts, look at its minReadySeconds and its controller's log."
		assessment.Blockers = s.blocker(PodNotAvailable, group{}, assessment.Summary, next)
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

// oldPods says what keeps a change from the pods that lack it.
// A custom workload's partition is no ordinal, but the number of pods that stay old.
func (s situation) oldPods(updated int) (State, []Blocker) {
	old, pods := s.released, s.released.String()
	switch {
	case old.members == nil:
	case old.count == 1:
		pods += ", which " + old.members[0].Lacks
	default:
		pods += "; " + finding.Name(old.members[0].Name) + " " + old.members[0].Lacks
	}
	heldBy := func(reason Reason, message, next string) []Blocker {
		if s.OwnerKind != "" {
			next = "That is for the operator of the " + finding.Name(s.OwnerKind) +
				" to change. If the pods stay old, read its log."
		}
		return s.blocker(reason, old, message, next)
	}
	switch {
	case s.Plan.Paused:
		message := "its update is paused, which keeps the change from " + pods
		return Held, heldBy(RolloutPaused, message, "Find out why it was paused, and then resume it in its spec.")
	case old.count <= s.Plan.Partition:
		state := PartlyHeld
		if updated == 0 {
			state = Held
		}
		message := fmt.Sprintf("partition %d keeps the change from %s", s.Plan.Partition, pods)
		return state, heldBy(PartitionHolds, message, "Lower the partition in its update strategy to release those pods.")
	case s.Plan.isOnDelete():
		message := changeOnDelete + ", so the change has not reached " + pods
		return OnDelete, heldBy(WaitsForDeletion, message, "Delete the old pods, one at a time.")
	}
	next := "Some operators replace the pods themselves, and others change a pod only when you delete it. " +
		"If they stay old, read the operator's docs and its log."
	return Progressing, s.blocker(PodOutdated, old, "the change has not reached "+pods, next)
}
