package chain_test

import (
	"context"
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

// surroundings is what there is around each of an owner's workloads.
type surroundings struct {
	Pods              []workload.Pod
	Claims            []chain.Claim
	Events            []chain.Event
	Autoscaled        bool
	DependentsWritten time.Time
}

type fixedSource struct {
	chain.Blind
	owner     owner.Owner
	workloads []*workload.Workload
	around    surroundings
}

func (s fixedSource) Owner(context.Context, *config.OwnerRef) owner.Owner { return s.owner }

func (s fixedSource) Workloads(_ context.Context, _ *config.OwnerRef, kind *workload.Kind) ([]*workload.Workload, bool) {
	return slices.DeleteFunc(slices.Clone(s.workloads), func(w *workload.Workload) bool { return w.Kind != kind }), true
}

func (s fixedSource) Pods(_ context.Context, w *workload.Workload) ([]workload.Pod, bool) {
	pods := slices.Clone(s.around.Pods)
	for i := range pods {
		pods[i].Controller = w.Ref
	}
	return pods, true
}

func (s fixedSource) Claims(context.Context, string, []string) ([]chain.Claim, bool) {
	return s.around.Claims, true
}

func (s fixedSource) Events(_ context.Context, about object.Ref) ([]chain.Event, bool) {
	return slices.DeleteFunc(slices.Clone(s.around.Events), func(event chain.Event) bool { return event.About.Kind != about.Kind }), true
}

func (s fixedSource) IsAutoscaled(context.Context, object.Ref) bool { return s.around.Autoscaled }

func (s fixedSource) DependentsWritten(context.Context, object.Ref, string) time.Time {
	return s.around.DependentsWritten
}
