package record

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
	"github.com/stsguard/stsguard/internal/telemetry"
)

// Journal logs each change of an owner and when it has reached every pod, and measures the time in between.
type Journal struct {
	log     *zap.Logger
	landing *prometheus.HistogramVec
}

// NewJournal returns a journal.
func NewJournal(log *zap.Logger, registry prometheus.Registerer) *Journal {
	return &Journal{log: log, landing: promauto.With(registry).NewHistogramVec(prometheus.HistogramOpts{
		Name: "stsguard_change_landing_seconds", Help: "Time from a change of an owner until every pod had it.",
		Buckets: []float64{5, 15, 30, 60, 120, 300, 600, 1800, 3600, 4 * 3600, 24 * 3600},
	}, []string{"owner_kind"})}
}

// expect starts the histogram of an owner's kind at zero. Prometheus' increase() would otherwise miss
// the first landing after each start. Only a stored owner counts, as anyone may declare a check for any kind.
func (j *Journal) expect(node *chain.Node) {
	if node.Tree.Owner.Presence == owner.Present {
		j.landing.WithLabelValues(finding.Name(node.Ref.Kind))
	}
}

// note is called once a record is stored, so that a retry or a new leader repeats nothing.
func (j *Journal) note(node *chain.Node, namespace string, earlier, changes []rolloutcheck.Change) {
	j.expect(node)
	for _, change := range slices.Backward(changes) {
		var before rolloutcheck.Change
		isSameChange := func(other rolloutcheck.Change) bool { return other.Generation == change.Generation }
		if i := slices.IndexFunc(earlier, isSameChange); i >= 0 {
			before = earlier[i]
		}
		keys := append(telemetry.OwnerKeys(node.Tree.Reference),
			zap.String("namespace", namespace), zap.Int64("generation", change.Generation), zap.String("user", change.User))
		isOlderThanRecord := len(earlier) == 0 && change.User == ""
		if before.Generation == 0 && !isOlderThanRecord {
			j.log.Info("owner changed", append(keys, zap.String("manager", change.Manager),
				zap.Strings("set", change.Set), zap.Strings("removed", change.Removed))...)
		}
		if change.AcceptedBy != before.AcceptedBy {
			j.log.Info("change accepted", append(keys, zap.String("acceptedBy", change.AcceptedBy))...)
		}
		if !before.Landed && !change.LandedTime.IsZero() {
			took := change.LandedTime.Sub(change.Time.Time).Seconds()
			j.landing.WithLabelValues(finding.Name(node.Ref.Kind)).Observe(took)
			j.log.Info("change landed", append(keys, zap.Float64("seconds", took))...)
		}
	}
}
