package telemetry

import (
	"fmt"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/admission"
)

func TestMadeUpKindsCannotGrowTheSeriesWithoutBound(t *testing.T) {
	edits := newForeignEdits(promauto.With(prometheus.NewRegistry()))
	for i := range maxPlaces + 50 {
		edits.count("shop", admission.Tally{OwnerKind: fmt.Sprint("Kind\xff", i), Result: "warned"})
	}
	edits.count("shop", admission.Tally{OwnerKind: "Kind\xff0", Result: "warned"})
	require.Equal(t, maxPlaces+1, testutil.CollectAndCount(edits.counter))
	require.InDelta(t, 50, testutil.ToFloat64(edits.counter.WithLabelValues("(other)", "(other)", "warned")), 0)
}
