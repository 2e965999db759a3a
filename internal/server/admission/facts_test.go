package admission

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/rules/policy"
	"github.com/stsguard/stsguard/internal/rules/verdict"
)

type insatiable struct{ Cluster }

func (insatiable) Decide(verdict.Facts) verdict.Verdict {
	return verdict.Verdict{Needs: &verdict.Needs{Namespace: true}}
}

func (insatiable) Namespace(context.Context, string) (policy.Namespace, error) {
	return policy.Namespace{}, nil
}

func TestACaseThatAlwaysNeedsMoreFailsOpen(t *testing.T) {
	guard := &Guard{cluster: insatiable{}}
	require.ErrorContains(t, guard.decide(t.Context(), inquiry{Case: insatiable{}}).Err, "no verdict after")
}
