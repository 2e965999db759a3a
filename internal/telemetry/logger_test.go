package telemetry

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
)

func TestEachFullHourHasAHeartbeat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		core, lines := observer.New(zap.InfoLevel)
		time.Sleep(20 * time.Minute)
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Hour)
		defer cancel()
		LogHeartbeats(ctx, zap.New(core))
		require.Len(t, lines.FilterMessage("still serving").FilterFieldKey("replica").All(), 3)
		require.Zero(t, lines.All()[0].Time.Minute())
	})
}
