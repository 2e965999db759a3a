package monitor

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/stsguard/stsguard/internal/admission"
	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/record"
)

func byOwner(sets []*admission.Summary) map[string][]*admission.Summary {
	owners := map[string][]*admission.Summary{}
	for _, set := range sets {
		if set.Owner != nil && !set.Status.Terminating {
			owners[set.Owner.Key()] = append(owners[set.Owner.Key()], set)
		}
	}
	for _, sets := range owners {
		slices.SortFunc(sets, func(a, b *admission.Summary) int { return cmp.Compare(a.Ref.Name, b.Ref.Name) })
	}
	return owners
}

// troubledOwners takes the controller's word, and judges nothing.
func (m *Monitor) troubledOwners(ctx context.Context, records []*record.Summary) []trouble {
	var troubles []trouble
	for _, kept := range records {
		if kept.Alarm.State == "" {
			continue
		}
		if of := m.Config.Catalog.Reference(kept.Owner.Ref); m.coversNamespace(ctx, of.Ref.Namespace, of) {
			troubles = append(troubles, m.ownerTrouble(m.Cluster.EventSubject(ctx, of), of, kept))
		}
	}
	return troubles
}

func (m *Monitor) ownersNotReady(ctx context.Context, records []*record.Summary) counts {
	notReady := counts{}
	for _, kept := range records {
		ref := kept.Owner.Ref
		if kept.NotReady != "" && m.coversNamespace(ctx, ref.Namespace, m.Config.Catalog.Reference(ref)) {
			notReady.add(ref.Namespace, finding.Name(ref.Kind), finding.Name(ref.Name), kept.NotReady)
		}
	}
	return notReady
}

func (m *Monitor) ownerTrouble(ref object.Ref, of *config.OwnerRef, kept *record.Summary) trouble {
	alarm := kept.Alarm
	found := trouble{about: ref, labels: []string{ref.Namespace, ref.Kind, ref.Name}, owner: of, occasion: fmt.Sprint(alarm.State, kept.Owner.Generation)}
	// An operator that adds one member at a time, or rolls one set after another, is getting somewhere.
	if alarm.State == string(chain.Pending) {
		found.progress = kept.UpdatedPods
	}
	message := fmt.Sprintf("%s has been %s for over %s: %s", finding.Name(of.String()), alarm.State, m.Config.Monitor.HeldAfter, alarm.Message)
	found.finding = finding.New(finding.OwnerNotApplied, message)
	if alarm.State == string(chain.Failing) {
		found.finding = found.finding.See(advice.Command(ref, "describe"))
	}
	found.finding.Workload = alarm.Workload
	if ref.Namespace == "" && alarm.Workload.Name != "" {
		found.set = &alarm.Workload
	}
	return found
}
