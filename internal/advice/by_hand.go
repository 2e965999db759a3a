package advice

import (
	"cmp"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/workload"
)

// mayDeny reports whether the guard may deny a hand edit. An unknown mode counts as enforce.
func (e *explainer) mayDeny() bool {
	return e.report.Guarded && cmp.Or(e.report.Mode, config.Enforce) == config.Enforce
}

func (e *explainer) bypass(reason string) Bypass {
	return Bypass{
		Owner: e.holdings.Owner, Read: e.owner, OwnerCounts: e.guard.honoursOwnerOverride(),
		Workload: e.workload.Ref, Namespace: ptr.Deref(e.env.Namespace, config.Namespace{}),
		Limits: e.env.Policy.Overrides, Now: e.env.Now,
		Verb: "edit", Reason: reason,
	}
}

// withOverride sets an override before steps that the guard would deny, and removes it after them.
func (e *explainer) withOverride(label, reason string, steps ...finding.Step) []finding.Step {
	if !e.mayDeny() || e.report.Override != nil || e.owner.Paused() {
		return e.thenRemoveOverride(steps...)
	}
	bypass := e.bypass(reason)
	steps = slices.Insert(steps, 0, finding.Step{Text: label}.With(bypass.overrideCommand()))
	return append(steps, bypass.removeOverride(bypass.place()))
}

// thenRemoveOverride adds the removal of the override that is active now, if there is one.
func (e *explainer) thenRemoveOverride(steps ...finding.Step) []finding.Step {
	if active := e.report.Override; active != nil {
		return append(steps, e.bypass("").removeOverride(active.On))
	}
	return steps
}

// byHandSteps lists every step of an urgent hand edit. A denial has room only for the first.
func (e *explainer) byHandSteps() []finding.Step {
	if !e.mayDeny() {
		return nil
	}
	bypass := e.bypass("urgent edit")
	bypass.MustAsk = bypass.Limits.IsRestricted()
	override := bypass.Override()
	var pause, resume []finding.Step
	if bypass.canPause() {
		pause, resume = []finding.Step{bypass.pauseToEdit()}, []finding.Step{bypass.resume()}
		if e.guard.cannotReadOwner() {
			override.Text = "stsguard cannot see that pause, so the override is needed too. " + override.Text
		} else {
			override.Text = "Or leave the operator running. " + override.Text
		}
	}
	ref := e.workload.Ref
	edit := []finding.Step{override, say("Then make the edit:").With(kubectl(ref, "edit"))}
	afterwards := []finding.Step{
		say("To take it back, or to keep it, follow the steps that this then prints:").With(Explain(ref)),
		bypass.removeOverride(bypass.place()),
	}
	return slices.Concat(pause, edit, e.rollOutSteps(), afterwards, resume)
}

// rollOutSteps brings a new template to the pods, past a partition, OnDelete or a paused Deployment.
func (e *explainer) rollOutSteps() []finding.Step {
	switch plan, ref := e.workload.Plan, e.workload.Ref; {
	case plan.Held() > 0:
		held := text.Count(plan.Held(), "pod")
		lower := say("Partition %d keeps a new template from %s, so then lower it:", plan.Partition, held)
		restore := say("Then put the partition back to %d. Do it now, as that is an edit too:", plan.Partition)
		return []finding.Step{lower.With(e.setPartition(0)), e.awaitPods(), restore.With(e.setPartition(plan.Partition))}
	case plan.Strategy == appsv1.OnDeleteStatefulSetStrategyType:
		return []finding.Step{say("Under OnDelete a pod gets a new template only when it is deleted, " +
			"so then delete the pods, one at a time.")}
	case plan.Paused:
		return []finding.Step{
			say("The Deployment is paused, so then resume it:").With(kubectl(ref, "rollout resume")),
			e.awaitPods(),
			say("Then pause it again:").With(kubectl(ref, "rollout pause")),
		}
	}
	return []finding.Step{e.awaitPods()}
}

func (e *explainer) setPartition(partition int) string {
	body := fmt.Sprintf(`{"spec":{"updateStrategy":{"rollingUpdate":{"partition":%d}}}}`, partition)
	return kubectl(e.workload.Ref, "patch", "-p", body)
}

func (e *explainer) awaitPods() finding.Step {
	return say("Then wait for the pods:").With(kubectl(e.workload.Ref, "rollout status"))
}

// deadlockSteps is for a pod that cannot start, say on a mistyped image, while the owner has the correction already.
// Many operators change nothing while a pod is unready, so the correction never arrives. It is nil in any other case.
func (e *explainer) deadlockSteps() []finding.Step {
	w, pods := e.workload, e.assessed.Evidence.Pods
	stuck := slices.IndexFunc(pods, func(pod workload.Pod) bool {
		isOnOldTemplate := w.Kind.HasOrdinals && !w.IsOnTemplate(pod)
		return pod.Fails() && !isOnOldTemplate
	})
	corrections := slices.DeleteFunc(slices.Clone(e.report.Chain), func(link chain.Link) bool {
		return !link.Differs || link.Guess || link.Edit != nil || !isInTemplate(link.Setting.Path())
	})
	if stuck < 0 || len(corrections) == 0 || e.owner.Paused() {
		return nil
	}

	pod, kind := pods[stuck].Name, e.ownerKind()
	steps := []finding.Step{
		say("Put the %s's value into the %s:", kind, w.Kind.Name).With(chain.PatchTo(w.Ref, corrections)...),
	}
	if w.Kind.HasOrdinals {
		step := say("Then delete the pod, so that it comes back on that template:")
		steps = append(steps, step.With(deletePod(w.Ref.Namespace, pod)))
	}
	const format = "The %s already has the change in %s, and its operator may be waiting for %s, " +
		"the very pod that cannot start without it. That is a deadlock."
	cause := say(format, kind, finding.Name(corrections[0].OwnerField), finding.Name(pod))
	return slices.Insert(e.withOverride("If it lasts, set an override:", "ending a deadlock", steps...), 0, cause)
}
