package telemetry

import (
	"context"
	"os"
	"time"

	"github.com/go-logr/zapr"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/stsguard/stsguard/internal/finding"
)

// NewLogger returns a JSON logger on standard error, and routes the libraries'
// logs through it. Nothing is sampled: the log is part of the audit trail.
func NewLogger(level zapcore.Level) *zap.Logger {
	encoding := zap.NewProductionEncoderConfig()
	encoding.EncodeTime = zapcore.RFC3339NanoTimeEncoder
	log := zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(encoding), zapcore.Lock(os.Stderr), level))
	ctrllog.SetLogger(zapr.NewLogger(log))
	klog.SetLogger(zapr.NewLogger(log))
	zap.RedirectStdLog(log)
	return log
}

// LogHeartbeats writes a line on each full hour until ctx ends.
// By these lines, stsguard report tells a quiet cluster from a lost log.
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
