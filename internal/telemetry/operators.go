package telemetry

import (
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"go.uber.org/zap"

	"github.com/stsguard/stsguard/internal/admission"
	"github.com/stsguard/stsguard/internal/finding"
)

const (
	seenAgainAfter    = time.Hour
	rememberOperators = 1024
)

// operatorLog says now and then who each kind's operator is. A healthy operator
// draws no finding, so the log would otherwise hold no evidence that it is recognised.
type operatorLog struct {
	log  *zap.Logger
	seen *lru.Cache[[2]string, time.Time]
}

func newOperatorLog(log *zap.Logger) *operatorLog {
	seen, _ := lru.New[[2]string, time.Time](rememberOperators) // fails only for a size below one
	return &operatorLog{log, seen}
}

func (o *operatorLog) saw(decided admission.Verdict, user string) {
	key := [2]string{decided.Owner.Profile.Owner, user}
	if at, known := o.seen.Get(key); known && time.Since(at) < seenAgainAfter {
		return
	}
	o.seen.Add(key, time.Now())
	o.log.Info(finding.OperatorSeen,
		zap.String("ownerKind", finding.Name(key[0])), zap.String("user", finding.Name(user)), zap.String("manager", finding.Name(decided.Manager)),
		zap.String("writer", string(decided.Writer.Class)), zap.String("writerRule", decided.Writer.Rule), zap.String("mode", string(decided.Mode)))
}
