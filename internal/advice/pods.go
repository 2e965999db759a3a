package advice

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/workload"
)

// resizeNotes names the pods that are on the current revision, and have other resources than the template.
func resizeNotes(w *chain.Workload) []string {
	var resized []string
	var example string
	for _, pod := range w.Evidence.Pods {
		if found := pod.ResizeAgainst(w.Containers); found != "" && w.IsOnTemplate(pod) {
			example = cmp.Or(example, found)
			resized = append(resized, pod.Name)
		}
	}
	if resized == nil {
		return nil
	}
	const format = "The resources of %s are not the template's: %s. " +
		"An autoscaler or an in-place resize does that on purpose, so it is no fault."
	return []string{fmt.Sprintf(format, text.Fold(resized, 60, finding.Name), example)}
}

// configNotes names the ConfigMaps that changed after a pod started, where that does not hold the rollout:
// the kubelet updates a mounted ConfigMap, and an operator may reload its own.
func configNotes(ctx context.Context, source chain.Source, w *chain.Workload) []string {
	const caution = ". A program that does not reload it by itself has the old settings until it is restarted."
	isConfigMap := func(use workload.ConfigUse) bool { return use.Kind == "ConfigMap" }
	late, _ := chain.LateWrites(ctx, source, w, isConfigMap) // the source lists a failed read as not checked
	var notes []string
	for _, write := range late {
		if !write.IsReadAtStart || w.IsOperators(write.DataWrite) {
			notes = append(notes, write.String()+caution)
		}
	}
	return notes
}

func mixedBuildSteps(w *chain.Workload) []finding.Step {
	if w.MixedBuilds == "" {
		return nil
	}
	return []finding.Step{say("Pushing a tag again rolls nothing. " +
		"Give each build a tag of its own, or restart the pods so that all pull the same one.")}
}

// OfPodGroup reports on pods that have no StatefulSet, Deployment or DaemonSet, such as an operator's bare pods.
func OfPodGroup(ctx context.Context, source chain.Source, node *chain.Node, exemptions config.Exemptions) *Report {
	w, verdict := node.Workload, verdictFor(node)
	report := reportOn(node.Ref)
	report.Owner = &w.Owner.Ref
	report.NotGuarded = "its pods have no StatefulSet, Deployment or DaemonSet of apps/v1"
	report.Chain = w.AllLinks(exemptions)
	report.Add(node)
	report.Rollout.Pods = w.Strip(w.Evidence)
	report.Notes = append(report.Notes, configNotes(ctx, source, w)...)

	steps := slices.Concat(report.addRelease(ctx, source, node), generatorSteps(node))
	onlyWaitsForPods := verdict.State == chain.Settling && w.Assessment.Blockers != nil
	if verdict.State != chain.Applied && !onlyWaitsForPods {
		steps = append(steps, ownerStep(w.Ties.Tree, verdict))
	}
	report.Next = slices.Concat(steps, report.Rollout.blockerSteps(), mixedBuildSteps(w))
	report.addAcceptance(verdict)
	return report
}
