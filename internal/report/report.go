// Package report carries findings to logs, metrics and Events.
package report

import (
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/guard"
	"github.com/stsguard/stsguard/internal/text"
	"github.com/stsguard/stsguard/internal/writer"
)

// Reporter writes the audit trail of admission requests.
type Reporter struct {
	log      *zap.Logger
	events   *Events
	requests *prometheus.CounterVec
	duration *prometheus.HistogramVec
	findings *prometheus.CounterVec
	// failedChecks counts apart from findings: a failed check of a harmless write has none.
	failedChecks prometheus.Counter
}

// New returns a reporter. No label holds a user's or an object's name.
func New(log *zap.Logger, registry prometheus.Registerer, events *Events) *Reporter {
	metrics := promauto.With(registry)
	reporter := &Reporter{
		log:    log,
		events: events,
		requests: metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "stsguard_requests_total", Help: "Webhook calls, by route, class of writer and result.",
		}, []string{"route", "writer", "result"}),
		duration: metrics.NewHistogramVec(prometheus.HistogramOpts{
			Name: "stsguard_request_duration_seconds", Help: "Time to answer a webhook call.",
			Buckets: []float64{.0005, .001, .0025, .005, .01, .025, .1, .25, .5, 1, 2, 3},
		}, []string{"route"}),
		findings: metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "stsguard_findings_total", Help: "Findings, by reason code.",
		}, []string{"reason"}),
		failedChecks: metrics.NewCounter(prometheus.CounterOpts{
			Name: "stsguard_rights_check_failures_total", Help: "Writes admitted because the writer's rights could not be looked up.",
		}),
	}
	// increase() misses the first finding of a series that did not exist before.
	for _, reason := range finding.Reasons() {
		reporter.findings.WithLabelValues(string(reason))
	}
	return reporter
}

// Request reports one answered webhook call.
func (r *Reporter) Request(route string, request *guard.Request, outcome guard.Outcome, took time.Duration) {
	class, result := outcome.Writer, "allowed"
	if writer.IsControlPlane(request.User.Username) {
		class = writer.ControlPlane
	}
	switch {
	case outcome.Denial != "":
		result = "denied"
	case outcome.Annotate != nil:
		result = "patched"
	}
	r.requests.WithLabelValues(route, string(class), result).Inc()
	r.duration.WithLabelValues(route).Observe(took.Seconds())
	if outcome.RightsUnknown {
		r.failedChecks.Inc()
	}

	for _, found := range outcome.Findings {
		if found.Repeat {
			continue
		}
		user := finding.Name(request.User.Username)
		r.Finding(found,
			zap.String("resource", finding.Name(request.Resource.Resource)),
			zap.String("namespace", finding.Name(request.Namespace)),
			zap.String("name", text.Clip(request.Name, finding.MaxMessage)),
			zap.String("user", user),
			zap.String("manager", finding.Name(outcome.Manager)),
			zap.String("writer", string(class)),
			zap.String("mode", string(outcome.Mode)),
			zap.Bool("dryRun", request.DryRun),
			zap.String("requestUID", finding.Name(request.UID)))
		if !request.DryRun && !found.NoEvent && request.Subject.Name != "" {
			r.events.Offer(request.Subject, found, user)
		}
	}
}

// Finding counts and logs a finding.
func (r *Reporter) Finding(found finding.Finding, context ...zap.Field) {
	r.findings.WithLabelValues(string(found.Reason)).Inc()
	context = append(context, zap.String("reason", string(found.Reason)))
	if found.Fields != nil {
		context = append(context, zap.Strings("fields", found.Fields))
	}
	if found.Note != "" {
		context = append(context, zap.String("note", found.Note))
	}
	if found.Stack != "" {
		context = append(context, zap.String("stack", found.Stack))
	}
	level := zap.InfoLevel
	if found.Reason == finding.FailedOpen {
		level = zap.ErrorLevel
	}
	r.log.Log(level, found.Message, context...)
}

// Detail is a finding in full, for an Event or an audit annotation.
func Detail(found finding.Finding) string {
	parts := []string{found.Message}
	if len(found.Fields) > 1 {
		parts = append(parts, "fields: "+strings.Join(found.Fields, ", "))
	}
	if found.Note != "" {
		parts = append(parts, found.Note)
	}
	return strings.Join(parts, "; ")
}
