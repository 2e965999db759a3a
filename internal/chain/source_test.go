package chain_test

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
	"github.com/stsguard/stsguard/test/apistub"
)

// surroundings is what there is around each of an owner's workloads.
type surroundings struct {
	Pods       []workload.Pod
	Revisions  []workload.Revision
	Claims     []chain.Claim
	Events     []chain.Event
	Dependents []chain.Write
	Deleted    []object.Ref
	Autoscaled bool
}

type fixedSource struct {
	chain.Known
	around surroundings
}

func (s fixedSource) Pods(_ context.Context, w *workload.Workload) ([]workload.Pod, error) {
	if s.around.Pods == nil {
		return nil, chain.ErrNotSaved
	}
	pods := slices.Clone(s.around.Pods)
	for i := range pods {
		pods[i].Controller = w.Ref
	}
	return pods, nil
}

func (s fixedSource) Revisions(context.Context, *workload.Workload) ([]workload.Revision, error) {
	return s.around.Revisions, nil
}

func (s fixedSource) Claims(context.Context, string, []string) ([]chain.Claim, error) {
	return s.around.Claims, nil
}

func (s fixedSource) Events(_ context.Context, about object.Ref) ([]chain.Event, error) {
	return slices.DeleteFunc(slices.Clone(s.around.Events), func(event chain.Event) bool { return event.About.Kind != about.Kind }), nil
}

func (s fixedSource) IsAutoscaled(context.Context, object.Ref) (bool, error) {
	return s.around.Autoscaled, nil
}

func (s fixedSource) Dependents(context.Context, object.Ref, string) ([]chain.Write, error) {
	return s.around.Dependents, nil
}

func (s fixedSource) Deleted(context.Context, string) ([]object.Ref, error) {
	return s.around.Deleted, nil
}

func TestKnownWithholdsWhatItLacks(t *testing.T) {
	known := chain.Known{Unwatched: []*workload.Kind{workload.Deployment}}
	_, err := known.Owner(t.Context(), nil)
	require.ErrorIs(t, err, chain.ErrWithheld)
	_, err = known.Workloads(t.Context(), nil, workload.Deployment)
	require.ErrorIs(t, err, chain.ErrWithheld)
}

func TestAWriteToTheStatusIsNoWriteToAnObject(t *testing.T) {
	service, err := object.Parse([]byte(apistub.With(`{apiVersion: v1, kind: Service, metadata: {name: db, managedFields: [
		{manager: operator, fieldsV1: {}}, {manager: balancer, subresource: status, fieldsV1: {}}]}}`)))
	require.NoError(t, err)
	require.Equal(t, []chain.Write{{Manager: "operator"}}, chain.WritesTo(service))
}
