package chain

import (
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

// judgePods assesses the rollout, and then what the pods really run. Their controller goes by their specs and their labels.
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
		node.Caveats = append(node.Caveats, w.MixedBuilds)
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
		events, err := a.source.Events(ctx, object.Ref{Kind: "Pod", Namespace: w.Ref.Namespace, Name: pod.Name, UID: pod.UID})
		node.missed("Event", err)
		for _, warning := range LatestWarnings(events, 1) {
			pod.Warning = warning.String()
		}
		// Without its kubelet, a pod's status goes on saying that its containers run.
		if pod.Node != "" && (pod.Terminating || pod.Running != nil) {
			host, _ := a.source.Object(ctx, object.Ref{APIVersion: "v1", Kind: "Node", Name: pod.Node}) // it only adds to a message
			pod.IsNodeDown = host != nil && conditionOf(host, "Ready").Get("status").Text() == "Unknown"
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
			if pods = append(pods, pod.Name); first == "" {
				first = finding.Name(pod.Name) + " " + lacking
			}
		}
	}
	if pods == nil {
		return
	}
	message := "the kubelet has not resized " + text.Fold(pods, 60, finding.Name) + ": " + first + " is still in progress"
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
		Message: "the kubelet has not restarted " + text.Fold(pods, 60, finding.Name) + " with the new image",
		Next:    finding.Step{Text: "If that lasts, read the pod's Events."},
	})
}

// Budget is a PodDisruptionBudget that allows no eviction though its pods are healthy.
type Budget struct {
	Name     string
	Selector labels.Selector
}

// ReadBudget is false for any other.
func ReadBudget(stored *object.Object) (Budget, bool) {
	status := stored.Get("status")
	isHealthy := status.Get("currentHealthy").Int(0) >= status.Get("expectedPods").Int(0)
	var written metav1.LabelSelector
	if status.Get("disruptionsAllowed").Int(1) > 0 || !isHealthy || kjson.UnmarshalCaseSensitivePreserveInts(stored.Get("spec", "selector").Raw(), &written) != nil {
		return Budget{}, false
	}
	selector, err := metav1.LabelSelectorAsSelector(&written)
	return Budget{stored.Ref.Name, selector}, err == nil
}

func (a *Assessor) findBudget(ctx context.Context, node *Node) {
	w := node.Workload
	budgets, _ := a.source.Budgets(ctx, w.Ref.Namespace) // it only adds to a message
	for _, budget := range budgets {
		if slices.ContainsFunc(w.Evidence.Pods, func(pod workload.Pod) bool { return !w.IsOnTemplate(pod) && budget.Selector.Matches(pod.Labels()) }) {
			w.Evidence.Budget = budget.Name
		}
	}
}
