package admission

import (
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
)

// Summary is what the guard keeps of every workload, so that the operator's scale never waits for a read.
type Summary struct {
	*workload.Workload
	Managers ownership.Managers
	// Origin is what deploys a workload that has no owner.
	Origin owner.Origin
}

// Summarise returns a workload's summary.
func Summarise(live *object.Object, catalog *config.Catalog) Summary {
	holdings := ownership.Of(live, catalog)
	if holdings == nil {
		return Summary{Workload: workload.ReadRollout(live), Origin: owner.OriginOf(live)}
	}
	return Summary{Workload: holdings.Workload(workload.AllFields), Managers: holdings.Managers()}
}
