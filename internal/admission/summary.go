package admission

import (
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
)

// Summary is what the monitor and a scale need of a set, unless the writer is
// foreign. It is small enough to keep for every set, so that the operator's scale never waits.
type Summary struct {
	Ref object.Ref
	// Owner is nil for a set that is not guarded.
	Owner    *config.OwnerRef
	Managers ownership.Managers
	Plan     workload.Plan
	Status   workload.Status
	Outline  owner.Outline
	Override config.Override
}

// Summarise returns a set's summary.
func Summarise(set *object.Object, catalog *config.Catalog) Summary {
	holdings := ownership.Guarded(set, catalog)
	summary := summarise(set, holdings)
	if holdings != nil {
		summary.Outline = owner.OutlineOf(holdings, holdings.Traces(ownership.RemovalsOn(set)))
		summary.Override = config.OverrideOn(config.OnSet, set)
	}
	return summary
}

func summarise(set *object.Object, holdings *ownership.Holdings) Summary {
	summary := Summary{Ref: set.Ref.AsSet(), Plan: workload.PlanOf(set), Status: workload.StatusOf(set)}
	if holdings != nil {
		summary.Owner, summary.Managers = holdings.Owner, holdings.Managers()
	}
	return summary
}
