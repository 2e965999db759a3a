package advice

import (
	"cmp"
	"context"
	"slices"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
)

// Rollout is where a set's pods stand.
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
	// HandMade describes the pending change if none of it is the operator's.
	HandMade string `json:"-"`
	// Canary is true when only a partition is left, and it lets the change reach some pods.
	Canary bool `json:"-"`
}

// PendingChange is a field in which the old pods' revision differs from the template.
type PendingChange struct {
	Path string `json:"path"`
	// From and To are given for replicas, images and resources alone.
	From    string `json:"from,omitempty"`
	To      string `json:"to,omitempty"`
	Added   bool   `json:"added,omitempty"`
	Removed bool   `json:"removed,omitempty"`
	// Managers hold the field now. Nobody holds one that was removed.
	Managers []string `json:"managers,omitempty"`

	restart bool
}

// Rollout returns where the workload's pods stand, and lists them.
func (c *Stored) Rollout(ctx context.Context, source Source) Rollout {
	return c.rollout(c.readRollout(ctx, source), true)
}

// rollout lists, in full, the pods and what the old ones lack.
func (c *Stored) rollout(around evidence, inFull bool) Rollout {
	w := c.workload
	if w.Kind != workload.StatefulSet {
		result := rolloutOf(w.Plan, workload.AssessOther(w, workload.OwnPods(w.Ref, around.Pods)))
		result.Strategy = cmp.Or(c.set.Get("spec", "strategy", "type"), c.set.Get("spec", "updateStrategy", "type")).Text()
		return result
	}

	set := workload.Set{
		Plan: w.Plan, Status: w.Status, Ref: w.Ref, Finalizers: w.Finalizers,
		Pods: c.pods(around), Strangers: c.strangers(around), HasAllPods: around.HasAllPods, FailedCreate: failedCreate(around.Events),
	}
	changes := c.pendingChanges(around)
	if c.holdings != nil {
		set.OwnerKind, set.HandMade = c.holdings.Owner.Ref.Kind, c.handMade(changes)
	}
	assessment := workload.Assess(set)
	result := rolloutOf(w.Plan, assessment)
	result.Canary, result.HandMade = assessment.IsCanary(w.Status), set.HandMade
	if inFull {
		result.Pods, result.Changes = workload.Strip(set), changes
	}
	return result
}

func rolloutOf(plan workload.Plan, assessment workload.Assessment) Rollout {
	return Rollout{
		State: assessment.State, Strategy: string(plan.Strategy), Replicas: plan.Replicas, Partition: plan.Partition,
		Updated: assessment.Updated, Summary: assessment.Summary, Blockers: assessment.Blockers,
	}
}

func (c *Stored) pendingChanges(around evidence) []PendingChange {
	running := map[string]bool{c.workload.Status.CurrentRevision: !around.HasAllPods && c.workload.Status.Updated < c.workload.Status.Pods}
	for _, pod := range workload.OwnPods(c.workload.Ref, around.Pods) {
		running[pod.Revision] = true
	}
	var pending []PendingChange
	listed := map[[2]string]bool{}
	for _, earlier := range around.Revisions {
		if !running[earlier.Name] {
			continue
		}
		for _, change := range earlier.Open().ChangesTo(c.set) {
			found := PendingChange{
				Path: change.Path.String(), Added: change.Added(), Removed: change.Removed(),
				Managers: c.set.Holders(change.Path), restart: config.IsRolloutRestart(change.Path),
			}
			found.From, _ = finding.Value(change.Path, change.Old)
			found.To, _ = finding.Value(change.Path, change.New)
			if key := [2]string{found.Path, found.From}; !listed[key] {
				listed[key], pending = true, append(pending, found)
			}
		}
	}
	return pending
}

// handMade describes the pending change if managedFields show that none of it is the operator's.
func (c *Stored) handMade(changes []PendingChange) string {
	var managers []string
	for _, change := range changes {
		if len(change.Managers) == 0 || slices.ContainsFunc(change.Managers, func(name string) bool { return !ownership.IsTool(name) || c.holdings.IsOperator(name) }) {
			return ""
		}
		managers = append(managers, change.Managers...)
	}
	switch {
	case len(changes) == 1 && changes[0].restart:
		return "a kubectl rollout restart"
	case len(changes) == 0, !c.holdings.ShowsOperator():
		return ""
	}
	return "an edit by " + text.Fold(slices.Compact(slices.Sorted(slices.Values(managers))), 60, finding.Name)
}
