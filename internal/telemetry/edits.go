package telemetry

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/stsguard/stsguard/internal/admission"
	"github.com/stsguard/stsguard/internal/finding"
)

const (
	// maxPlaces bounds the series, as anyone who may create a workload chooses its owner's kind.
	maxPlaces = 5000
	// overflow labels the series beyond that bound. No namespace can have this name.
	overflow = "(other)"
)

type place struct{ namespace, ownerKind string }

// foreignEdits counts the writes that enforce stops, or would stop.
type foreignEdits struct {
	counter *prometheus.CounterVec
	mu      sync.Mutex
	places  map[place]bool
}

func newForeignEdits(metrics promauto.Factory) *foreignEdits {
	return &foreignEdits{places: map[place]bool{}, counter: metrics.NewCounterVec(prometheus.CounterOpts{
		Name: "stsguard_foreign_edits_total", Help: "Foreign writes that enforce stops or would stop, without dry runs.",
	}, []string{"set_namespace", "owner_kind", "result"})}
}

func (f *foreignEdits) count(namespace string, tally admission.Tally) {
	at := place{finding.Name(namespace), finding.Name(tally.OwnerKind)}
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.places[at] && len(f.places) >= maxPlaces {
		at = place{overflow, overflow}
	}
	f.places[at] = true
	f.counter.WithLabelValues(at.namespace, at.ownerKind, tally.Result).Inc()
}
