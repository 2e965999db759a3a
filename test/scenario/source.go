package scenario

import (
	"context"
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

// source is a scenario as explain reads it: the owner, the sets and their revisions.
type source struct {
	chain.Blind
	*Scenario
}

// Source returns the scenario as the source of a chain.
func (s *Scenario) Source() advice.Source { return source{chain.Blind{Time: time.Now()}, s} }

func (s source) Owner(_ context.Context, of *config.OwnerRef) owner.Owner {
	return s.Cluster.ownerState(of)
}

func (s source) Workloads(_ context.Context, _ *config.OwnerRef, kind *workload.Kind) ([]*workload.Workload, bool) {
	return slices.DeleteFunc(s.workloads(), func(w *workload.Workload) bool { return w.Kind != kind }), true
}

func (s source) Revisions(context.Context, *workload.Workload) ([]workload.Revision, bool) {
	return s.revisions(), true
}

func (source) ConfigMapChanged(context.Context, string, string) (time.Time, bool) {
	return time.Time{}, false
}

func (source) IsExpandable(context.Context, string) (isExpandable, isKnown bool) { return false, false }

func (s source) GuardRights(context.Context, object.Ref, bool) advice.GuardRights {
	c := s.Cluster
	return advice.GuardRights{Known: true, Owner: c.OwnerYAML != "" && !c.HidesOwner, MissesOverrides: c.KindIsUncovered}
}

func (source) OwnerStatus(context.Context, object.Ref) *field.Node { return nil }
