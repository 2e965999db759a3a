package workload

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
)

// waitsOnReadiness is true where the controller does not replace an unready pod.
func (s situation) waitsOnReadiness() bool {
	rollsInOrder := s.Plan.Rolls() && s.Plan.Ordered
	return s.Plan.isOnDelete() || rollsInOrder || s.isOutOfBudget()
}

// stuckPods: an unready pod of an earlier template stays until someone deletes it.
// Deleting it is not advised while a pod of the new template is failing too.
func (s situation) stuckPods() []Blocker {
	isHeld := slices.ContainsFunc(s.stuck.names(), func(pod string) bool { return slices.Contains(s.held.names(), pod) })
	needsDeletion := isHeld || s.waitsOnReadiness()
	if s.stuck.count == 0 || !needsDeletion {
		return nil
	}
	bareWarning := s.bareStrategyWarning()
	if !s.HasAllPods {
		message := fmt.Sprintf("the unready %s may be of an earlier template, and may then have to be deleted: "+
			"the controller does not replace it", s.stuck)
		next := sentences("See which pod it is. If its revision is not "+finding.Name(s.Status.UpdateRevision)+
			", kubectl delete pod NAME replaces it.", bareWarning, s.caution())
		return s.blocker(StuckPod, s.stuck, message, next, s.onPod("get", s.stuck))
	}

	first, consequence := s.stuck.members[0], "unless it recovers, the controller will wait for ever"
	if !isHeld && s.isOutOfBudget() {
		consequence = "whether the controller replaces it depends on the version of Kubernetes"
	}
	message := fmt.Sprintf("%s runs an earlier template and %s; %s", finding.Name(first.Name), first.cause(), consequence)
	failsOnTemplate := func(pod Pod) bool { return pod.Revision == s.Status.UpdateRevision && pod.Fails() }
	next := sentences(s.caution(), "Delete the pod, so that it comes back on the set's template:")
	commands := []string{s.onPod("delete", s.stuck)}
	switch {
	case slices.ContainsFunc(s.unready.members, failsOnTemplate):
		next, commands = "Mend the template first, as its own pods fail too. Then delete this pod.", nil
	case bareWarning != "" && s.OwnerKind != "":
		next, commands = sentences(bareWarning, "Have the operator set it, and then delete the pod.", s.caution()), nil
	case bareWarning != "":
		next = sentences(bareWarning, "Set it, and then delete the pod:")
		commands = slices.Insert(commands, 0, s.openPartition())
	case isHeld:
		next = sentences(s.caution(),
			"Delete the pod. The partition holds it, so it comes back on the last template that rolled out:")
	}
	return s.blocker(StuckPod, s.stuck, message, next, commands...)
}

// sentences joins those that are not empty.
func sentences(all ...string) string {
	return strings.Join(slices.DeleteFunc(all, func(sentence string) bool { return sentence == "" }), " ")
}

// bareStrategyWarning is "" unless the controller would make a deleted pod anew from status.currentRevision.
func (s situation) bareStrategyWarning() string {
	onOther := len(s.stuck.members) > 0 && s.stuck.members[0].Revision != s.Status.CurrentRevision
	if !s.Plan.Bare || s.Status.Withdrawn() || onOther {
		return ""
	}
	return "The strategy has no rollingUpdate, " +
		"so a deleted pod comes back on the old template until a partition of 0 is set."
}

// editedPods: kubectl set image on a pod leaves its revision label alone, so the controller sees nothing to do.
func (s situation) editedPods() []Blocker {
	if s.edited.count == 0 {
		return nil
	}
	pod, edit := s.edited.members[0].Name, s.edited.members[0].Edit
	message := fmt.Sprintf("%s runs %s in container %s, which was set on the pod by hand; the template has %s",
		finding.Name(pod), finding.Name(edit.Runs), finding.Name(edit.Container), finding.Name(edit.Template))
	next := "Delete the pod, or set its image back, which restarts the container:"
	setBack := object.Kubectl("set image", "pod", s.sibling(pod), edit.Container+"="+edit.Template)
	return s.blocker(PodEdited, s.edited, message, next, setBack)
}

func (s situation) caution() string {
	if s.OwnerKind == "" {
		return ""
	}
	return "Take care: the operator of the " + finding.Name(s.OwnerKind) +
		" may have its own way to replace a member, so check its docs first."
}

// unreadyPods gives one blocker for each kind of trouble.
func (s situation) unreadyPods() []Blocker {
	if s.unready.count > 0 && !s.HasAllPods {
		message := fmt.Sprintf("%d of %d pods are not ready", s.unready.count, s.Status.Pods)
		next := "See which pod it is, and describe it for the cause:"
		return s.blocker(PodNotReady, s.unready, message, next, s.onPod("get", s.unready))
	}
	var found []Blocker
	for _, trouble := range []struct {
		reason Reason
		next   string
	}{
		{ImagePull, "Correct the image's name or tag" + s.inOwner() + ", or the pull secret. " +
			"The registry's answer is in the pod's Events:"},
		{CrashLoop, "Read why the container ended:"},
		{Unschedulable, "Make room on a node, or correct the requests and scheduling rules" + s.inOwner() + ":"},
		{UnboundClaim, "Find out why the pod's claim gets no volume, such as a StorageClass that does not exist:"},
		{VolumeFault, "The claim has a volume. Find out why no node can use it, such as a node or a zone that is gone:"},
		{SchedulingGated, "Find out why the controller that set the gate has not removed it:"},
		{PodNotReady, "If it stays so, see what it waits for:"},
	} {
		var pods group
		for _, pod := range s.unready.members {
			if pod.Trouble == trouble.reason {
				pods.add(pod)
			}
		}
		if pods.count == 0 {
			continue
		}
		first, command := pods.members[0], s.onPod("describe", pods)
		if trouble.reason == CrashLoop {
			command = text.Command("kubectl", "logs", "pod/"+first.Name, "-n", s.namespace(),
				"--all-containers", "--ignore-errors", "--tail=50")
		}
		message := finding.Name(first.Name) + " " + first.cause()
		if pods.count > 1 {
			message += fmt.Sprintf(" (and %d more)", pods.count-1)
		}
		found = append(found, s.blocker(trouble.reason, pods, message, trouble.next, command)...)
	}
	return found
}

func (s situation) inOwner() string {
	if s.OwnerKind == "" {
		return ""
	}
	return " in the " + finding.Name(s.OwnerKind)
}

// uncreatedPods: under OrderedReady, pods behind an unready one are merely waiting their turn.
func (s situation) uncreatedPods() []Blocker {
	awaitsTurn := s.Plan.Ordered && s.unready.count+s.stuck.count+s.leaving.count > 0
	if s.missing.count == 0 || awaitsTurn {
		return nil
	}
	var taken group
	for _, pod := range s.Strangers {
		if _, inTheWay := s.Plan.position(pod.Name); inTheWay {
			taken.add(pod)
		}
	}
	if taken.count > 0 {
		holder := taken.members[0].Controller
		message := fmt.Sprintf("%s cannot be created, as the %s %s has pods by those names",
			taken, finding.Name(holder.GroupKind().String()), finding.Name(holder.Name))
		next := "This set can never make its pods while the other one has them. " +
			"Decide which of the two should run them, and remove the other."
		return s.blocker(PodNameTaken, taken, message, next)
	}
	if s.FailedCreate != "" {
		return s.failedCreate(s.missing, s.FailedCreate)
	}
	next := "If that lasts, look for the controller's FailedCreate Event:"
	return s.blocker(PodNotCreated, s.missing, fmt.Sprintf("%s cannot be found", s.missing), next, s.describe())
}

func (s situation) failedCreate(pods group, cause string) []Blocker {
	message := "the controller reports FailedCreate: " + text.Clip(cause, 2*finding.MaxMessage)
	next := "Remove that cause. The controller tries again by itself, at growing intervals:"
	return s.blocker(PodNotCreated, pods, message, next, s.describe())
}

// terminatingPods: a StatefulSet's new pod has the name of the old one, and so waits until the old one is gone.
func (s situation) terminatingPods() []Blocker {
	leaving := s.leaving
	for _, pod := range s.extra.members {
		if pod.Terminating {
			leaving.add(pod)
		}
	}
	if leaving.count == 0 {
		return nil
	}
	if i := slices.IndexFunc(leaving.members, func(pod Pod) bool { return pod.IsNodeDown }); i >= 0 {
		pod := leaving.members[i]
		message := finding.Name(pod.Name) + " stays terminating" + pod.onNode()
		next := "No kubelet confirms that it has ended. " +
			"Bring the node back, or delete the node once you are sure that it is switched off:"
		return s.blocker(PodTerminating, leaving, message, next, text.Command("kubectl", "describe", "node", pod.Node))
	}
	message := fmt.Sprintf("the controller waits for %s to end%s", leaving, leaving.members[0].onNode())
	for _, pod := range leaving.members {
		name, finalizers := finding.Name(pod.Name), text.Fold(pod.Finalizers, 120, finding.Name)
		if finalizers == "" {
			continue
		}
		if pod.Ended {
			message = fmt.Sprintf("%s has ended, and is held only by the finalizer %s", name, finalizers)
			next := "The rollout cannot go on until that finalizer is removed. Find out why its controller has not done so."
			return s.blocker(PodTerminating, leaving, message, next)
		}
		message = fmt.Sprintf("the controller waits for %s to end, and %s has the finalizer %s", leaving, name, finalizers)
	}
	next := "If that outlasts the grace period, check the pod's node and finalizers:"
	return s.blocker(PodTerminating, leaving, message, next, s.onPod("describe", leaving))
}

// unavailablePods: a ready pod counts only after minReadySeconds.
func (s situation) unavailablePods() []Blocker {
	if s.Status.Available >= s.Status.Ready {
		return nil
	}
	message := fmt.Sprintf("%d of %d ready pods have been so for minReadySeconds", s.Status.Available, s.Status.Ready)
	return s.blocker(PodNotAvailable, group{}, message, "Wait for that time to pass.")
}
