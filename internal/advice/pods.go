package advice

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/workload"
)

// resizeNotes names the pods whose resources are not their template's.
func resizeNotes(w *chain.Workload) []string {
	var resized []string
	var resize string
	for _, pod := range w.Evidence.Pods {
		if found := pod.ResizeAgainst(w.Containers); found != "" && w.IsOnTemplate(pod) {
			resize, resized = cmp.Or(resize, found), append(resized, pod.Name)
		}
	}
	if resized == nil {
		return nil
	}
	const format = "The resources of %s are not the template's: %s. An autoscaler or an in-place resize does that on purpose, so it is no fault."
	return []string{fmt.Sprintf(format, text.Fold(resized, 60, finding.Name), resize)}
}

// configNotes names the ConfigMaps that have changed since a pod started, where that is no fault: they are mounted, or the operator's.
func configNotes(ctx context.Context, source chain.Source, w *chain.Workload) []string {
	var notes []string
	late, _ := chain.LateWrites(ctx, source, w, func(use workload.ConfigUse) bool { return use.Kind == "ConfigMap" }) // the source notes what is unread
	for _, write := range late {
		if !write.IsReadAtStart || w.IsOperators(write.DataWrite) {
			notes = append(notes, write.String()+". A program that does not reload it by itself has the old settings until it is restarted.")
		}
	}
	return notes
}

func buildSteps(w *chain.Workload) []finding.Step {
	if w.MixedBuilds == "" {
		return nil
	}
	return []finding.Step{say("Pushing a tag again rolls nothing. Give each build a tag of its own, or restart the pods so that all pull the same one.")}
}

// OfPodGroup reports on pods that no built-in workload speaks for.
func OfPodGroup(ctx context.Context, source chain.Source, node *chain.Node, exemptions config.Exemptions) *Report {
	w, ref := node.Workload, node.Ref
	report := &Report{
		apiVersion: ref.APIVersion, Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name, Owner: &w.Owner.Ref,
		NotGuarded: "its pods have no StatefulSet, Deployment or DaemonSet of apps/v1", Chain: w.AllLinks(exemptions),
	}
	report.Add(node)
	report.Rollout.Pods = w.Strip(w.Evidence)
	report.Notes = append(report.Notes, configNotes(ctx, source, w)...)
	report.Next = slices.Concat(report.addRelease(ctx, source, node), stepsAbove(node))
	verdict := verdictFor(node)
	if verdict.State != chain.Applied && (verdict.State != chain.Settling || w.Assessment.Blockers == nil) {
		report.Next = append(report.Next, OwnerStep(w.Ties.Tree, verdict))
	}
	for _, blocker := range report.Rollout.Blockers {
		report.Next = append(report.Next, blocker.Next)
	}
	report.Next = append(report.Next, buildSteps(w)...)
	if accept := Acceptance(verdict); accept != nil {
		report.Next = append(report.Next, *accept)
	}
	return report
}

// KindTitle tells a custom set from the built-in kind of the same name, as in StatefulSet.apps.kruise.io.
func (r *Report) KindTitle() string {
	ref := object.Ref{APIVersion: r.apiVersion, Kind: r.Kind}
	if ref.IsCustom() && slices.ContainsFunc(workload.Kinds, func(kind *workload.Kind) bool { return kind.Name == r.Kind }) {
		return ref.GroupKind().String()
	}
	return r.Kind
}
