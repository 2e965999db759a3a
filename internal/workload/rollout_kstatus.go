package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
)

// assessByKstatus is the rule for a Deployment and a DaemonSet: kstatus calls it current, and no old pod is left.
func assessByKstatus(w *Workload, evidence Evidence) Assessment {
	s := unordered(w, evidence)
	assessment := Assessment{State: w.State, Updated: w.Status.Updated, Summary: w.summary()}
	switch {
	case w.State == Complete && s.leaving.count > 0:
		pod := s.leaving.members[0]
		assessment.Hold(s.notReady("the old pod " + finding.Name(pod.Name) + " is still terminating" + pod.onNode()))
	case w.State == Complete && !evidence.HasAllPods && w.TerminatingPods > 0:
		assessment.Hold(s.notReady("its status counts " + text.Count(w.TerminatingPods, "old pod") + " as terminating"))
	case w.State == Unknown:
		assessment.Blockers = []Blocker{s.notReady(w.Progress)}
	case w.State == Held:
		assessment.Blockers = []Blocker{s.pausedDeployment()}
	case w.State == OnDelete:
		assessment.Blockers = s.undeletedPods()
	case w.State == Progressing:
		assessment.Blockers = slices.Concat(
			s.pastDeadline(), s.volumeInUse(), s.unreadyPods(), s.terminatingPods(), s.refusedPods(), s.noRoomForMore())
		if assessment.Blockers == nil {
			assessment.Blockers = []Blocker{s.notReady(assessment.Summary)}
		}
	}
	return assessment
}

// unordered counts the pods of a kind that has no ordinals. Only the status tells how many of the pods are old.
func unordered(w *Workload, evidence Evidence) situation {
	s := situation{Workload: w, Evidence: evidence}
	s.released.count = max(w.Status.Pods-w.Status.Updated, 0)
	for _, pod := range evidence.Pods {
		switch {
		case pod.Ended:
		case pod.Terminating:
			s.leaving.add(pod)
		case !pod.Ready:
			s.unready.add(pod)
		}
	}
	// What is known of single pods holds, even where a file has only some.
	s.HasAllPods = s.HasAllPods || s.unready.count+s.leaving.count > 0
	return s
}

func (s situation) notReady(message string) Blocker {
	next := finding.Step{Text: "See what it waits for:"}.With(s.describe())
	return Blocker{Reason: NotReady, Message: message, Next: next}
}

func (s situation) pausedDeployment() Blocker {
	next := finding.Step{Text: "Resume it:"}.With(object.Kubectl("rollout resume", s.Kind.Singular(), s.Ref))
	if s.Owner != nil {
		next.Text = "If the operator paused it, look for the cause in the " + finding.Name(s.Owner.Ref.Kind) +
			". If someone else did, resume it:"
	}
	return Blocker{Reason: DeploymentPaused, Message: changeWhilePaused, Next: next}
}

func (s situation) pastDeadline() []Blocker {
	if !s.PastDeadline {
		return nil
	}
	blocker := s.notReady("it has made no progress for longer than progressDeadlineSeconds")
	blocker.Reason = ProgressDeadlineExceeded
	return []Blocker{blocker}
}

// volumeInUse: a rolling update ends the old pod once the new pod is ready, and the new pod needs the old pod's volume.
func (s situation) volumeInUse() []Blocker {
	i := slices.IndexFunc(s.unready.members, func(pod Pod) bool { return strings.Contains(pod.Warning, "Multi-Attach") })
	if i < 0 || s.leaving.count > 0 || s.released.count == 0 || s.Status.Pods <= s.Plan.Replicas {
		return nil
	}
	pod := s.unready.members[i]
	message := finding.Name(pod.Name) + pod.onNode() +
		" cannot attach the volume that an old pod has, and that pod stays until this one is ready"
	next := "This never ends by itself. Give the Deployment the strategy Recreate" + s.inOwner() +
		", under which it is down while the pod is replaced."
	return s.blocker(VolumeInUse, group{1, []Pod{pod}}, message, next)
}

func (s situation) refusedPods() []Blocker {
	if cause := cmp.Or(s.ReplicaFailure, s.FailedCreate); cause != "" {
		return s.failedCreate(group{}, cause)
	}
	return nil
}

func (s situation) noRoomForMore() []Blocker {
	unavailable := s.Plan.Replicas - s.Status.Available
	if s.released.count == 0 || s.Plan.MaxUnavailable == 0 || unavailable < s.Plan.MaxUnavailable {
		return nil
	}
	pods := group{unavailable, slices.Concat(s.unready.members, s.leaving.members)}
	message := fmt.Sprintf("maxUnavailable (%d) is used up by %s, so the change is kept from the healthy pods",
		s.Plan.MaxUnavailable, pods)
	return s.blocker(MaxUnavailable, pods, message, "The rollout goes on once fewer pods are unavailable.")
}

const changeWhilePaused = "the Deployment is paused: a template change reaches no pod until it is resumed"

// countsWaitOnAPod is told the template that last rolled out whole, because only a StatefulSet's status names that.
func countsWaitOnAPod(w *Workload, lastComplete string) bool {
	pods := max(w.Status.Pods, w.Plan.Replicas)
	hasNewTemplate := lastComplete != "" && lastComplete != w.Template
	unfinished := w.Status.Updated < pods || hasNewTemplate
	lacksPod := unfinished && w.Status.Ready < pods
	isStuck := w.PastDeadline || lacksPod
	return w.State == Progressing && isStuck
}

func (r Rollout) summary() string {
	updated := fmt.Sprintf("%d of %d pods are on the new template", r.Status.Updated, r.Plan.Replicas)
	switch r.State {
	case Unknown:
		return r.Progress
	case Complete:
		return onTemplate(r.Plan.Replicas)
	case Held:
		return updated + "; the Deployment is paused"
	case OnDelete:
		return updated + "; " + changeOnDelete
	default:
		return fmt.Sprintf("%s, %d of %d ready", updated, r.Status.Ready, r.Status.Pods)
	}
}
