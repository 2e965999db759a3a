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

// rolloutCheck returns nil for a workload with nothing wrong.
type rolloutCheck func(context.Context, *admission.Summary) *trouble

func (m *Monitor) troubledRollouts(ctx context.Context, workloads []*admission.Summary, check rolloutCheck) []trouble {
	var troubles []trouble
	for _, w := range workloads {
		if w.Status.Lags() {
			// A write that the controller has yet to see ends no trouble.
			troubles = append(troubles, trouble{about: w.Ref, unsure: true})
		} else if found := check(ctx, w); found != nil && m.covers(ctx, w) {
			troubles = append(troubles, *found)
		}
	}
	return troubles
}

func workloadTrouble(w *admission.Summary, reason finding.Reason, message string) *trouble {
	found := &trouble{
		about: w.Ref, labels: []string{w.Ref.Namespace, workload.ShortName(w.Ref)}, occasion: w.Template,
		finding: finding.New(reason, message), workload: &w.Ref, owner: w.Owner, origin: w.Origin,
	}
	found.finding.Workload = w.Ref
	return found
}

func (m *Monitor) stall(_ context.Context, w *admission.Summary) *trouble {
	if !chain.IsStalled(w.Workload, m.Config.Monitor.PartlyHeld) {
		return nil
	}
	summary := strings.TrimPrefix(w.Assess(workload.Evidence{}).Summary, "the ")
	message := fmt.Sprintf("%s has been held for over %s: %s", w.Title(), m.Config.Monitor.HeldAfter, summary)
	found := workloadTrouble(w, finding.RolloutStalled, message)
	found.progress = strconv.Itoa(w.Status.Updated)
	return found
}

// noteCompleteRollouts remembers which template last rolled out whole. A DaemonSet's status is the same whether the
// last pod of a rollout fails or a pod fails long after, and only the first is a stuck rollout.
func (m *Monitor) noteCompleteRollouts(workloads []*admission.Summary) {
	templates := map[string]string{}
	for _, w := range workloads {
		templates[w.Ref.UID] = m.lastComplete[w.Ref.UID]
		if w.State == workload.Complete {
			templates[w.Ref.UID] = w.Template
		}
	}
	m.lastComplete = templates
}

func (m *Monitor) stuckPod(ctx context.Context, w *admission.Summary) *trouble {
	if !w.WaitsOnAPod(m.lastComplete[w.Ref.UID]) || m.isPaused(ctx, w.Owner) {
		return nil
	}
	pods := fmt.Sprintf("%d of %d pods are ready, and %d are on the new revision",
		w.Status.Ready, w.Plan.Replicas, w.Status.Updated)
	message := fmt.Sprintf("the rollout of %s has waited on a pod for over %s: %s",
		w.Title(), m.Config.Monitor.HeldAfter, pods)
	found := workloadTrouble(w, finding.RolloutStuck, message)
	found.progress = fmt.Sprint(w.Status.Updated, w.Status.Pods)
	return found
}

func (m *Monitor) isPaused(ctx context.Context, of *config.OwnerRef) bool {
	if of == nil {
		return false
	}
	read, _ := m.Cluster.WatchedOwner(ctx, of) // one that is not watched is not known to be paused
	return read.Paused()
}
