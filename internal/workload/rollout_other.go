package workload

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// The reasons why a Deployment or a DaemonSet is not done.
const (
	NotReady                 Reason = "WorkloadNotReady"
	DeploymentPaused         Reason = "DeploymentPaused"
	ProgressDeadlineExceeded Reason = "ProgressDeadlineExceeded"
)

// AssessOther is Assess for a Deployment or a DaemonSet. Its pods must be its own.
func AssessOther(w *Workload, pods []Pod) Assessment {
	assessment := Assessment{State: w.State, Updated: w.Status.Updated, Summary: w.summary()}
	step := func(text, verb string) finding.Step {
		return finding.Step{Text: text, Commands: []string{object.Kubectl(verb, w.Kind.Singular(), w.Ref)}}
	}
	blocker := Blocker{Reason: NotReady, Message: w.Progress, Next: step("See what it waits for:", "describe")}
	leaving := slices.IndexFunc(pods, func(pod Pod) bool { return pod.Terminating && !pod.Ended })
	failing := slices.IndexFunc(pods, func(pod Pod) bool { return pod.Fails() && !pod.Terminating })

	switch {
	case w.State == Complete && leaving < 0:
		return assessment
	case w.State == Complete:
		assessment.State = Progressing
		blocker.Message = "the old pod " + finding.Name(pods[leaving].Name) + " is still terminating"
	case w.State == Held && w.Owner != nil:
		blocker = Blocker{Reason: DeploymentPaused, Message: changeWhilePaused, Next: finding.Step{
			Text: "If the operator paused it, look for the cause in the " + finding.Name(w.Owner.Ref.Kind) + ". If someone else did, resume it:",
		}.With(object.Kubectl("rollout resume", w.Kind.Singular(), w.Ref))}
	case w.State == Held:
		blocker = Blocker{Reason: DeploymentPaused, Message: changeWhilePaused, Next: step("Resume it:", "rollout resume")}
	case w.State == OnDelete:
		blocker.Reason, blocker.Message = WaitsForDeletion, changeOnDelete
		blocker.Next = finding.Step{Text: "Delete the old pods one at a time, unless an operator does that."}
	case w.PastDeadline:
		blocker.Reason, blocker.Message = ProgressDeadlineExceeded, "it has made no progress for longer than progressDeadlineSeconds"
	}
	assessment.Blockers = []Blocker{blocker}
	if failing >= 0 && assessment.State == Progressing {
		pod := pods[failing]
		assessment.Blockers = append(assessment.Blockers, Blocker{Reason: pod.Trouble, Pods: []string{pod.Name}, Message: finding.Name(pod.Name) + " " + pod.cause(), Next: finding.Step{
			Text: "See why:", Commands: []string{object.Kubectl("describe", "pod", object.Ref{Namespace: w.Ref.Namespace, Name: pod.Name})},
		}})
	}
	return assessment
}

const changeWhilePaused = "the Deployment is paused: a template change reaches no pod until it is resumed"

// Summary says where the rollout stands, going by the status alone.
func (w *Workload) Summary() string {
	if w.Kind == StatefulSet {
		return strings.TrimPrefix(Assess(Set{Plan: w.Plan, Status: w.Status}).Summary, "the ")
	}
	return w.summary()
}

// WaitsOnAPod reports whether the status shows an unfinished rollout with a pod that is unready or missing.
// Only a StatefulSet's status names the template that last rolled out whole. For the others that is lastComplete, if it is known.
func (w *Workload) WaitsOnAPod(lastComplete string) bool {
	if w.Kind == StatefulSet {
		return waitsOnAPod(w.Plan, w.Status)
	}
	pods := max(w.Status.Pods, w.Plan.Replicas)
	unfinished := w.Status.Updated < pods || lastComplete != "" && lastComplete != w.Template
	return w.State == Progressing && (w.PastDeadline || unfinished && w.Status.Ready < pods)
}

// Title is the name with the kind in front, as a sentence has it.
func (w *Workload) Title() string { return w.Kind.Name + " " + finding.Name(w.Ref.Name) }

// ShortName is the name as the commands take it: alone for a StatefulSet, and else as deployment/web.
func ShortName(ref object.Ref) string {
	if kind := KindOf(ref); kind != nil && kind != StatefulSet {
		return kind.Singular() + "/" + ref.Name
	}
	return ref.Name
}

func (r Rollout) summary() string {
	updated := fmt.Sprintf("%d of %d pods are on the new template", r.Status.Updated, r.Plan.Replicas)
	switch r.State {
	case Unknown:
		return r.Progress
	case Complete:
		return "no template change is pending"
	case Held:
		return updated + "; the Deployment is paused"
	case OnDelete:
		return updated + "; " + changeOnDelete
	default:
		return fmt.Sprintf("%s, %d of %d ready", updated, r.Status.Ready, r.Status.Pods)
	}
}
