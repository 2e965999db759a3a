package monitor

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// counts has a number for each combination of label values.
type counts map[string]int

// separator is in no label value, as it is not valid UTF-8.
const separator = "\xff"

func seriesKey(labelValues []string) string { return strings.Join(labelValues, separator) }

func (c counts) add(labelValues ...string) { c[seriesKey(labelValues)]++ }

// gauge exports the counts of the latest round, and has no series for what is no longer there.
type gauge struct {
	series   *prometheus.GaugeVec
	exported counts
}

func (m *Monitor) newGauge(name, help string, labels ...string) *gauge {
	options := prometheus.GaugeOpts{Name: name, Help: help}
	return &gauge{series: promauto.With(m.Registry).NewGaugeVec(options, labels)}
}

func (g *gauge) export(latest counts) {
	for key := range g.exported {
		if latest[key] == 0 {
			g.series.DeleteLabelValues(strings.Split(key, separator)...)
		}
	}
	for key, count := range latest {
		g.series.WithLabelValues(strings.Split(key, separator)...).Set(float64(count))
	}
	g.exported = latest
}
