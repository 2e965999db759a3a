package monitor

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/stsguard/stsguard/internal/admission"
	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/workload"
)

// troubledSets applies a check, which returns nil for a set with nothing wrong.
func (m *Monitor) troubledSets(ctx context.Context, sets []*admission.Summary, check func(context.Context, *admission.Summary) *trouble) []trouble {
	var troubles []trouble
	for _, set := range sets {
		if set.Status.Lags() {
			// A write that the controller has yet to see ends no trouble.
			troubles = append(troubles, trouble{about: set.Ref, unsure: true})
			continue
		}
		found := check(ctx, set)
		if found == nil || !m.covers(ctx, set) {
			continue
		}
		found.about, found.labels, found.occasion = set.Ref, []string{set.Ref.Namespace, workload.ShortName(set.Ref)}, set.Template
		found.set, found.owner = &set.Ref, set.Owner
		found.finding.Workload, found.origin = set.Ref, set.Origin
		troubles = append(troubles, *found)
	}
	return troubles
}

func (m *Monitor) stall(_ context.Context, set *admission.Summary) *trouble {
	if !chain.IsStalled(set.Workload, m.Config.Monitor.PartlyHeld) {
		return nil
	}
	summary := strings.TrimPrefix(set.Assess(workload.Evidence{}).Summary, "the ")
	message := fmt.Sprintf("%s has been held for over %s: %s", set.Title(), m.Config.Monitor.HeldAfter, summary)
	return &trouble{progress: strconv.Itoa(set.Status.Updated), finding: finding.New(finding.RolloutStalled, message)}
}

// noteCompleteRollouts lets a DaemonSet whose last new pod fails be told from one with a pod that fails at rest.
func (m *Monitor) noteCompleteRollouts(sets []*admission.Summary) {
	templates := map[string]string{}
	for _, set := range sets {
		templates[set.Ref.UID] = m.lastComplete[set.Ref.UID]
		if set.State == workload.Complete {
			templates[set.Ref.UID] = set.Template
		}
	}
	m.lastComplete = templates
}

func (m *Monitor) stuckPod(ctx context.Context, set *admission.Summary) *trouble {
	if !set.WaitsOnAPod(m.lastComplete[set.Ref.UID]) || m.isPaused(ctx, set.Owner) {
		return nil
	}
	status := set.Status
	message := fmt.Sprintf("the rollout of %s has waited on a pod for over %s: %d of %d pods are ready, and %d are on the new revision",
		set.Title(), m.Config.Monitor.HeldAfter, status.Ready, set.Plan.Replicas, status.Updated)
	return &trouble{progress: fmt.Sprint(status.Updated, status.Pods), finding: finding.New(finding.RolloutStuck, message)}
}

func (m *Monitor) isPaused(ctx context.Context, of *config.OwnerRef) bool {
	if of == nil {
		return false
	}
	read, _ := m.Cluster.WatchedOwner(ctx, of) // one that is not watched is not known to be paused
	return read.Paused()
}
