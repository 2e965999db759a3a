package chain

import (
	"cmp"
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	kjson "sigs.k8s.io/json"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/workload"
)

// judgePods assesses the rollout, and then what the pods really run.
// A workload's status goes by the pods' labels, and so misses a pending resize or a changed ConfigMap.
func (a *Assessor) judgePods(ctx context.Context, node *Node) {
	w := node.Workload
	a.explainUnreadyPods(ctx, node)
	if w.State == workload.OnDelete && w.Ties != nil {
		a.findBudget(ctx, node)
	}
	w.Assessment = w.Assess(w.Evidence)
	w.checkResizes()
	w.checkRestarts()
	a.checkConfigs(ctx, node)
	if w.MixedBuilds = workload.MixedBuilds(w.Evidence.Pods); w.MixedBuilds != "" {
		node.addCaveat(w.MixedBuilds)
	}
	if failed := failedRead(node.Unread); failed != nil {
		node.Verdict = *failed
	}
	node.conclude(a.Options)
}

func (a *Assessor) explainUnreadyPods(ctx context.Context, node *Node) {
	w := node.Workload
	for i := range w.Evidence.Pods {
		pod := &w.Evidence.Pods[i]
		if pod.Ready || pod.Ended {
			continue
		}
		ref := object.Ref{Kind: "Pod", Namespace: w.Ref.Namespace, Name: pod.Name, UID: pod.UID}
		events, err := a.source.Events(ctx, ref)
		node.noteUnread("Event", err)
		for _, warning := range LatestWarnings(events, 1) {
			pod.Warning = warning.String()
		}
		// Without its kubelet, a pod's status goes on saying that its containers run.
		seemsToRun := pod.Terminating || pod.Running != nil
		if pod.Node != "" && seemsToRun {
			// The error is dropped, as the Node only adds to a message.
			host, _ := a.source.Object(ctx, object.Ref{APIVersion: "v1", Kind: "Node", Name: pod.Node})
			pod.IsNodeDown = host != nil && conditionStatus(host, "Ready") == "Unknown"
		}
	}
}

func (w *Workload) checkResizes() {
	var pods []string
	var first string
	for _, pod := range w.Evidence.Pods {
		template := w.Containers
		if w.Kind == workload.PodGroup {
			template = pod.Containers
		}
		if lacking := pod.ResizeLacking(template); lacking != "" && !pod.Terminating {
			pods = append(pods, pod.Name)
			first = cmp.Or(first, finding.Name(pod.Name)+" "+lacking)
		}
	}
	if pods == nil {
		return
	}
	message := "the kubelet has not resized " + podNames(pods) + ": " + first + " is still in progress"
	next := finding.Step{Text: "If that lasts, the node may have no room. The pod's conditions say why:"}
	w.Assessment.Hold(workload.Blocker{
		Reason: workload.ResizePending, Pods: pods, Message: message,
		Next: next.With(object.Kubectl("describe", "pod", object.Ref{Namespace: w.Ref.Namespace, Name: pods[0]})),
	})
}

func (w *Workload) checkRestarts() {
	var pods []string
	for _, pod := range w.Evidence.Pods {
		if pod.AwaitsRestart && !pod.Terminating {
			pods = append(pods, pod.Name)
		}
	}
	if pods == nil {
		return
	}
	w.Assessment.Hold(workload.Blocker{
		Reason: workload.PodOutdated, Pods: pods,
		Message: "the kubelet has not restarted " + podNames(pods) + " with the new image",
		Next:    finding.Step{Text: "If that lasts, read the pod's Events."},
	})
}

func podNames(pods []string) string { return text.Fold(pods, 60, finding.Name) }

// Budget is a PodDisruptionBudget that allows no eviction though its pods are healthy.
type Budget struct {
	Name     string
	Selector labels.Selector
}

// ReadBudget returns false for a PodDisruptionBudget that allows an eviction, or whose pods are not all healthy.
func ReadBudget(stored *object.Object) (Budget, bool) {
	status := stored.Get("status")
	isHealthy := status.Get("currentHealthy").Int(0) >= status.Get("expectedPods").Int(0)
	if status.Get("disruptionsAllowed").Int(1) > 0 || !isHealthy {
		return Budget{}, false
	}
	var written metav1.LabelSelector
	if err := kjson.UnmarshalCaseSensitivePreserveInts(stored.Get("spec", "selector").Raw(), &written); err != nil {
		return Budget{}, false
	}
	selector, err := metav1.LabelSelectorAsSelector(&written)
	return Budget{stored.Ref.Name, selector}, err == nil
}

// findBudget looks for a Budget on an outdated pod. An operator that evicts its pods cannot replace that one.
func (a *Assessor) findBudget(ctx context.Context, node *Node) {
	w := node.Workload
	budgets, _ := a.source.Budgets(ctx, w.Ref.Namespace) // it only adds to a message
	for _, budget := range budgets {
		isHeld := func(pod workload.Pod) bool { return !w.IsOnTemplate(pod) && budget.Selector.Matches(pod.Labels()) }
		if slices.ContainsFunc(w.Evidence.Pods, isHeld) {
			w.Evidence.Budget = budget.Name
		}
	}
}
