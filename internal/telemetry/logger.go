package telemetry

import (
	"os"

	"github.com/go-logr/zapr"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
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
