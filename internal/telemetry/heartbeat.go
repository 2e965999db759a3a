package telemetry

import (
	"context"
	"os"
	"time"

	"go.uber.org/zap"

	"github.com/stsguard/stsguard/internal/finding"
)

// LogHeartbeats writes a line on each full hour until ctx ends. By these, report tells a quiet cluster from a lost log.
func LogHeartbeats(ctx context.Context, log *zap.Logger) {
	replica, _ := os.Hostname() // the pod's name; without it, the replicas count as one
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Until(time.Now().Truncate(time.Hour).Add(time.Hour))):
			log.Info(finding.Heartbeat, zap.String("replica", replica))
		}
	}
}
