package admission

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/rules/policy"
	"github.com/stsguard/stsguard/internal/rules/verdict"
)

type insatiable struct{ Cluster }

func (insatiable) Judge(verdict.Facts) (verdict.Verdict, error) {
	return verdict.Verdict{}, &verdict.Needs{Namespace: true}
}

func (insatiable) Namespace(context.Context, string) (policy.Namespace, error) {
	return policy.Namespace{}, nil
}

func TestACaseThatAlwaysNeedsMoreFailsOpen(t *testing.T) {
	guard := &Guard{cluster: insatiable{}}
	_, err := guard.decide(t.Context(), inquiry{Case: insatiable{}})
	require.ErrorContains(t, err, "no verdict after")
}
