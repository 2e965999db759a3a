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
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
)

// Rollout says how far a workload's template has reached its pods.
type Rollout struct {
	State     workload.State     `json:"state"`
	Strategy  string             `json:"strategy"`
	Replicas  int                `json:"replicas"`
	Partition int                `json:"partition"`
	Updated   int                `json:"updated"`
	Summary   string             `json:"summary"`
	Blockers  []workload.Blocker `json:"blockers,omitempty"`
	Pods      []workload.Slot    `json:"pods,omitempty"`
	Changes   []PendingChange    `json:"changes,omitempty"`
}

// PendingChange is a field in which the old pods' revision differs from the template.
type PendingChange struct {
	Path string `json:"path"`
	// From and To are given only for replicas, images and resources, which cannot hold a secret.
	From    string `json:"from,omitempty"`
	To      string `json:"to,omitempty"`
	Added   bool   `json:"added,omitempty"`
	Removed bool   `json:"removed,omitempty"`
	// Managers hold the field now. A removed field has none.
	Managers []string `json:"managers,omitempty"`

	// isRestart marks the annotation that kubectl rollout restart sets.
	isRestart bool
}

func rolloutOf(w *chain.Workload) Rollout {
	assessment := w.Assessment
	return Rollout{
		State: assessment.State, Strategy: w.StrategyType, Replicas: w.Plan.Replicas, Partition: w.Plan.Partition,
		Updated: assessment.Updated, Summary: assessment.Summary, Blockers: slices.Clone(assessment.Blockers),
	}
}

func (r Rollout) blockerSteps() []finding.Step {
	var steps []finding.Step
	for _, blocker := range r.Blockers {
		steps = append(steps, blocker.Next)
	}
	return steps
}

// pendingChanges lists what the old pods of a StatefulSet lack.
func (s *Stored) pendingChanges(w *chain.Workload, revisions []workload.Revision) []PendingChange {
	if !w.Kind.HasOrdinals {
		return nil
	}
	// Old pods that were not read are taken to run currentRevision.
	running := map[string]bool{w.Status.CurrentRevision: !w.Evidence.HasAllPods && w.Status.Updated < w.Status.Pods}
	for _, pod := range w.Evidence.Pods {
		running[pod.Revision] = true
	}
	var pending []PendingChange
	listed := map[[2]string]bool{}
	for _, revision := range revisions {
		if !running[revision.Name] {
			continue
		}
		for _, change := range revision.Open().ChangesTo(s.live) {
			found := PendingChange{
				Path: change.Path.String(), Added: change.Added(), Removed: change.Removed(),
				Managers: s.live.Holders(change.Path), isRestart: config.IsRolloutRestart(change.Path),
			}
			found.From, _ = finding.Value(change.Path, change.Old)
			found.To, _ = finding.Value(change.Path, change.New)
			if key := [2]string{found.Path, found.From}; !listed[key] {
				listed[key] = true
				pending = append(pending, found)
			}
		}
	}
	return pending
}

// describeHandMade returns a phrase such as "an edit by kubectl-set", or "" if any change may be the operator's.
func (s *Stored) describeHandMade(changes []PendingChange) string {
	if s.holdings == nil {
		return ""
	}
	mayBeOperator := func(manager string) bool { return !ownership.IsTool(manager) || s.holdings.IsOperator(manager) }
	var managers []string
	for _, change := range changes {
		if len(change.Managers) == 0 || slices.ContainsFunc(change.Managers, mayBeOperator) {
			return ""
		}
		managers = append(managers, change.Managers...)
	}
	switch {
	case len(changes) == 1 && changes[0].isRestart:
		return "a kubectl rollout restart"
	case len(changes) == 0, !s.holdings.ShowsOperator():
		return ""
	}
	slices.Sort(managers)
	return "an edit by " + text.Fold(slices.Compact(managers), 60, finding.Name)
}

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
