package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
)

// waitsOnReadiness is true where an unready pod is never replaced by the controller.
func (s situation) waitsOnReadiness() bool {
	return s.Plan.Strategy == appsv1.OnDeleteStatefulSetStrategyType || s.Plan.Rolls() && s.Plan.Ordered || s.isOutOfBudget()
}

// stuckPods: an unready pod of an earlier template stays until someone deletes it.
// Deleting it is not advised while a pod of the new template is failing too.
func (s situation) stuckPods() []Blocker {
	held := slices.ContainsFunc(s.stuck.members, func(pod Pod) bool { return slices.Contains(s.held.names(), pod.Name) })
	if s.stuck.count == 0 || !held && !s.waitsOnReadiness() {
		return nil
	}
	message := fmt.Sprintf("the unready %s may be of an earlier template, and may then have to be deleted: the controller does not replace it", s.stuck)
	if s.HasAllPods {
		first := s.stuck.members[0]
		outlook := "unless it recovers, the controller will wait for ever"
		if !held && s.isOutOfBudget() {
			outlook = "whether the controller replaces it depends on the version of Kubernetes"
		}
		message = fmt.Sprintf("%s runs an earlier template and %s; %s", finding.Name(first.Name), first.cause(), outlook)
	}
	next := "Delete the pod, so that it comes back on the set's template:"
	switch {
	case !s.HasAllPods:
		return s.blocker(StuckPod, s.stuck, message, "See which pod it is. If its revision is not "+finding.Name(s.Status.UpdateRevision)+
			", kubectl delete pod NAME replaces it."+s.bareStrategy()+s.caution(), s.onPod("get", s.stuck))
	case slices.ContainsFunc(s.unready.members, func(pod Pod) bool { return pod.Revision == s.Status.UpdateRevision && pod.Fails() }):
		return s.blocker(StuckPod, s.stuck, message, "Mend the template first, as its own pods fail too. Then delete this pod.")
	case s.bareStrategy() != "" && s.OwnerKind != "":
		return s.blocker(StuckPod, s.stuck, message, strings.TrimSpace(s.bareStrategy())+" Have the operator set it, and then delete the pod."+s.caution())
	case s.bareStrategy() != "":
		return s.blocker(StuckPod, s.stuck, message, strings.TrimSpace(s.bareStrategy())+" Set it, and then delete the pod:", s.openPartition(), s.onPod("delete", s.stuck))
	case held:
		next = "Delete the pod. The partition holds it, so it comes back on the last template that rolled out:"
	}
	return s.blocker(StuckPod, s.stuck, message, strings.TrimSpace(s.caution()+" "+next), s.onPod("delete", s.stuck))
}

// bareStrategy warns where the controller would make a deleted pod anew from the revision that last rolled out.
func (s situation) bareStrategy() string {
	onOther := len(s.stuck.members) > 0 && s.stuck.members[0].Revision != s.Status.CurrentRevision
	if !s.Plan.Bare || s.Status.Withdrawn() || onOther {
		return ""
	}
	return " The strategy has no rollingUpdate, so a deleted pod comes back on the old template until a partition of 0 is set."
}

// editedPods: kubectl set image on a pod leaves its revision label alone, so the controller sees nothing to do.
func (s situation) editedPods() []Blocker {
	if s.edited.count == 0 {
		return nil
	}
	pod := s.edited.members[0]
	message := fmt.Sprintf("%s runs %s in container %s, which was set on the pod by hand; the template has %s",
		finding.Name(pod.Name), finding.Name(pod.Edit.Runs), finding.Name(pod.Edit.Container), finding.Name(pod.Edit.Template))
	setBack := object.Kubectl("set image", "pod", object.Ref{Namespace: s.Ref.Namespace, Name: pod.Name}, pod.Edit.Container+"="+pod.Edit.Template)
	return s.blocker(PodEdited, s.edited, message, "Delete the pod, or set its image back, which restarts the container:", setBack)
}

func (s situation) caution() string {
	if s.OwnerKind == "" {
		return ""
	}
	return " Take care: the operator of the " + finding.Name(s.OwnerKind) + " may have its own way to replace a member, so check its docs first."
}

// unreadyPods gives one blocker for each kind of trouble.
func (s situation) unreadyPods() []Blocker {
	if s.unready.count > 0 && !s.HasAllPods {
		return s.blocker(PodNotReady, s.unready, fmt.Sprintf("%d of %d pods are not ready", s.unready.count, s.Status.Pods),
			"See which pod it is, and describe it for the cause:", s.onPod("get", s.unready))
	}
	var found []Blocker
	for _, trouble := range []struct {
		reason Reason
		next   string
	}{
		{ImagePull, "Correct the image's name or tag" + s.inOwner() + ", or the pull secret. The registry's answer is in the pod's Events:"},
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
		command := s.onPod("describe", pods)
		if trouble.reason == CrashLoop {
			command = text.Command("kubectl", "logs", "pod/"+pods.members[0].Name, "-n", cmp.Or(s.Ref.Namespace, "default"), "--all-containers", "--ignore-errors", "--tail=50")
		}
		message := finding.Name(pods.members[0].Name) + " " + pods.members[0].cause()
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
	if s.missing.count == 0 || s.Plan.Ordered && s.unready.count+s.stuck.count+s.leaving.count > 0 {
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
		message := fmt.Sprintf("%s cannot be created, as the %s %s has pods by those names", taken, finding.Name(holder.GroupKind().String()), finding.Name(holder.Name))
		return s.blocker(PodNameTaken, taken, message, "This set can never make its pods while the other one has them. Decide which of the two should run them, and remove the other.")
	}
	describe := object.Kubectl("describe", "statefulset", s.Ref)
	if s.FailedCreate == "" {
		return s.blocker(PodNotCreated, s.missing, fmt.Sprintf("%s cannot be found", s.missing), "If that lasts, look for the controller's FailedCreate Event:", describe)
	}
	return s.blocker(PodNotCreated, s.missing, "the controller reports FailedCreate: "+text.Clip(s.FailedCreate, 2*finding.MaxMessage),
		"Remove that cause. The controller tries again by itself, at growing intervals:", describe)
}

// terminatingPods: a pod's successor has its name, and so waits until it is gone.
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
		return s.blocker(PodTerminating, leaving, finding.Name(pod.Name)+" stays terminating"+pod.onNode(),
			"No kubelet confirms that it has ended. Bring the node back, or delete the node once you are sure that it is switched off:",
			text.Command("kubectl", "describe", "node", pod.Node))
	}
	message := fmt.Sprintf("the controller waits for %s to end%s", leaving, leaving.members[0].onNode())
	for _, pod := range leaving.members {
		finalizers := text.Fold(pod.Finalizers, 120, finding.Name)
		switch {
		case finalizers == "":
		case pod.Ended:
			return s.blocker(PodTerminating, leaving, fmt.Sprintf("%s has ended, and is held only by the finalizer %s", finding.Name(pod.Name), finalizers),
				"The rollout cannot go on until that finalizer is removed. Find out why its controller has not done so.")
		default:
			message = fmt.Sprintf("the controller waits for %s to end, and %s has the finalizer %s", leaving, finding.Name(pod.Name), finalizers)
		}
	}
	return s.blocker(PodTerminating, leaving, message,
		"If that outlasts the grace period, check the pod's node and finalizers:", s.onPod("describe", leaving))
}

// unavailablePods: a ready pod counts only after minReadySeconds.
func (s situation) unavailablePods() []Blocker {
	if s.Status.Available >= s.Status.Ready {
		return nil
	}
	return s.blocker(PodNotAvailable, group{}, fmt.Sprintf("%d of %d ready pods have been so for minReadySeconds", s.Status.Available, s.Status.Ready), "Wait for that time to pass.")
}
