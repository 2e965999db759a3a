package admission

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/config"
)

type insatiable struct{ Cluster }

func (insatiable) Judge(Facts) (Verdict, error) {
	return Verdict{}, &Needs{Namespace: true}
}

func (insatiable) Namespace(context.Context, string) (config.Namespace, error) {
	return config.Namespace{}, nil
}

func TestACaseThatAlwaysNeedsMoreFailsOpen(t *testing.T) {
	guard := &Guard{cluster: insatiable{}}
	_, err := guard.decide(t.Context(), inquiry{Case: insatiable{}})
	require.ErrorContains(t, err, "no verdict after")
}
