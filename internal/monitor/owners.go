package monitor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/admission"
	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/record"
)

func byOwner(workloads []*admission.Summary) map[string][]*admission.Summary {
	owners := map[string][]*admission.Summary{}
	for _, w := range workloads {
		if w.Owner != nil && !w.Status.Terminating {
			owners[w.Owner.Key()] = append(owners[w.Owner.Key()], w)
		}
	}
	for _, workloads := range owners {
		slices.SortFunc(workloads, func(a, b *admission.Summary) int { return cmp.Compare(a.Ref.Name, b.Ref.Name) })
	}
	return owners
}

// reviewOwners takes each owner's state from its RolloutCheck, so that the alarm and kubectl get agree.
func (m *Monitor) reviewOwners(ctx context.Context, checks []*record.Summary, now time.Time) {
	var troubles []trouble
	notReady := counts{}
	for _, check := range checks {
		if check.Alarm.State == "" && check.NotReady == "" {
			continue
		}
		ref := check.Owner.Ref
		of := m.Config.Catalog.Reference(ref)
		if !m.coversNamespace(ctx, ref.Namespace, of) {
			continue
		}
		if check.Alarm.State != "" {
			troubles = append(troubles, m.ownerTrouble(m.Cluster.EventSubject(ctx, of), of, check))
		}
		if check.NotReady != "" {
			notReady.add(ref.Namespace, finding.Name(ref.Kind), finding.Name(ref.Name), check.NotReady)
		}
	}
	m.notApplied.update(ctx, troubles, now)
	m.notReady.export(notReady)
}

func (m *Monitor) ownerTrouble(ref object.Ref, of *config.OwnerRef, check *record.Summary) trouble {
	alarm := check.Alarm
	found := trouble{about: ref, labels: []string{ref.Namespace, ref.Kind, ref.Name}, owner: of}
	found.occasion = fmt.Sprint(alarm.State, check.Owner.Generation)
	// An operator that adds one member at a time, or rolls one workload after another, is getting somewhere.
	if alarm.State == string(chain.Pending) {
		found.progress = check.UpdatedPods
	}
	message := fmt.Sprintf("%s has been %s for over %s: %s",
		finding.Name(of.String()), alarm.State, m.Config.Monitor.HeldAfter, alarm.Message)
	found.finding = finding.New(finding.OwnerNotApplied, message)
	if alarm.State == string(chain.Failing) {
		found.finding = found.finding.See(advice.Command(ref, "describe"))
	}
	found.finding.Workload = alarm.Workload
	if ref.Namespace == "" && alarm.Workload.Name != "" {
		found.workload = &alarm.Workload
	}
	return found
}

// reviewRights counts the owners that the guard may not read, as when an operator is installed after the guard.
// Such an owner draws no warning and is not monitored.
func (m *Monitor) reviewRights(ctx context.Context, owners map[string][]*admission.Summary) {
	byKind := counts{}
	for _, workloads := range owners {
		of := workloads[0].Owner
		_, isWatched := m.Cluster.WatchedOwner(ctx, of)
		if !isWatched && of.Ref.IsCustom() && m.Cluster.MayNotWatch(ctx, of) && m.covers(ctx, workloads[0]) {
			byKind.add(finding.Name(of.Ref.Kind))
		}
	}
	m.unreadable.export(byKind)
}
