// Package monitor reports what stays wrong for too long: a held or stuck rollout, an owner that is not applied,
// a restart loop and a hand edit.
package monitor

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/stsguard/stsguard/internal/admission"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/record"
	"github.com/stsguard/stsguard/internal/workload"
)

// Cluster is what the monitor looks up.
type Cluster interface {
	Workloads() (all []*admission.Summary, current bool)
	WatchedOwner(ctx context.Context, of *config.OwnerRef) (owner.Owner, bool)
	Owner(ctx context.Context, of *config.OwnerRef, since time.Time) (owner.Owner, error)
	// HasLostOwners reports whether the watch of the owner's kind is down, for any cause but a lack of rights.
	HasLostOwners(ctx context.Context, of *config.OwnerRef) bool
	MayNotWatch(ctx context.Context, of *config.OwnerRef) bool
	// ReleaseOf names the Flux or Argo CD object that deploys an object. It is false unless that is sure.
	ReleaseOf(ctx context.Context, deployed object.Ref, origin owner.Origin) (object.Ref, bool)
	Namespace(ctx context.Context, name string, since time.Time) (config.Namespace, error)
	Covered(ctx context.Context) labels.Selector
	JudgesOverridesOn(ctx context.Context, of *config.OwnerRef) (bool, error)
	Revisions(ctx context.Context, w *workload.Workload) ([]workload.Revision, error)
	EventSubject(ctx context.Context, of *config.OwnerRef) object.Ref
}

// Monitor watches every StatefulSet, the other guarded workloads, and the owners that the guard may read.
type Monitor struct {
	Config  *config.Config
	Cluster Cluster
	// Records returns the owners' RolloutChecks, and whether they are current. It is nil if those are switched off.
	Records func() ([]*record.Summary, bool)
	// WriteEvent writes an Event once for each identity, and Report logs and counts a finding.
	WriteEvent func(ctx context.Context, subject object.Ref, found finding.Finding, identity string) error
	Report     func(found finding.Finding, context ...zap.Field)
	Registry   prometheus.Registerer

	stalled, stuck, notApplied, looping *alarm
	revisions                           map[string]*revisionChanges
	unreadable, notReady                *gauge
	// lastComplete has the template that each Deployment and DaemonSet last rolled out whole, by UID.
	lastComplete map[string]string
	edits        handEdits
}

// Run monitors until ctx ends.
func (m *Monitor) Run(ctx context.Context) {
	m.registerMetrics()
	interval := min(max(m.Config.Monitor.HeldAfter/10, 100*time.Millisecond), 10*time.Second)
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if workloads, current := m.Cluster.Workloads(); current {
			m.review(ctx, workloads, time.Now())
		}
	}, interval)
}

func (m *Monitor) registerMetrics() {
	m.stalled = m.newAlarm("stsguard_rollout_stalled",
		"1 for each workload whose partition or OnDelete has kept pods from its template for too long.",
		"set_namespace", "set_name")
	m.stuck = m.newAlarm("stsguard_rollout_stuck",
		"1 for each workload whose rollout has waited on a pod for too long.", "set_namespace", "set_name")
	m.notApplied = m.newAlarm("stsguard_owner_not_applied",
		"1 for each owner that has been Pending or Failing for too long.", "owner_namespace", "owner_kind", "owner_name")
	m.looping = m.newAlarm("stsguard_restart_loop",
		"1 for each workload whose operator keeps rewriting its template.", "set_namespace", "set_name")
	m.looping.after = 0 // a loop has lasted by the time that it shows
	m.unreadable = m.newGauge("stsguard_unreadable_owners",
		"Owners of guarded workloads that the guard may not read, by kind.", "owner_kind")
	m.notReady = m.newGauge("stsguard_owner_not_ready",
		"1 for each owner whose record is not ready.", "owner_namespace", "owner_kind", "owner_name", "reason")
	m.edits.byOwnerKind = m.newGauge("stsguard_hand_edited_sets",
		"Workloads that have a hand edit of a protected field in place.", "set_namespace", "owner_kind")
	m.edits.byWorkload = m.newGauge("stsguard_hand_edit",
		"1 for each workload that has a hand edit of a protected field in place.", "set_namespace", "set_name", "owner_kind")
}

func (m *Monitor) review(ctx context.Context, workloads []*admission.Summary, now time.Time) {
	m.stalled.update(ctx, m.troubledRollouts(ctx, workloads, m.stall), now)
	m.noteCompleteRollouts(workloads)
	m.stuck.update(ctx, m.troubledRollouts(ctx, workloads, m.stuckPod), now)
	m.looping.update(ctx, m.restartLoops(ctx, workloads, now), now)
	if m.Records != nil {
		// A lost watch ends no trouble.
		if records, areCurrent := m.Records(); areCurrent {
			m.reviewOwners(ctx, records, now)
		}
	}
	owners := byOwner(workloads)
	m.reviewRights(ctx, owners)
	m.reviewEdits(ctx, owners, now)
}

// covers reports whether the guard warns or denies for this workload. It is true if the namespace cannot be read.
func (m *Monitor) covers(ctx context.Context, w *admission.Summary) bool {
	if !w.Kind.IsDefault && !m.Config.Catalog.Guards(w.Kind.Name, w.Owner) {
		return false
	}
	return m.coversNamespace(ctx, w.Ref.Namespace, w.Owner)
}

func (m *Monitor) coversNamespace(ctx context.Context, name string, of *config.OwnerRef) bool {
	namespace, err := m.Cluster.Namespace(ctx, name, time.Time{})
	if err != nil {
		return true
	}
	mode, _ := m.Config.ModeFor(namespace, of)
	return mode.Speaks() && m.Cluster.Covered(ctx).Matches(labels.Set(namespace.Labels))
}
