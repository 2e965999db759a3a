// Package telemetry carries findings to logs, metrics and Events.
package telemetry

import (
	"cmp"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"

	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/rules/finding"
	"github.com/stsguard/stsguard/internal/rules/identity"
	"github.com/stsguard/stsguard/internal/server/admission"
)

// Reporter writes the audit trail of admission requests.
type Reporter struct {
	log      *zap.Logger
	events   *Events
	requests *prometheus.CounterVec
	duration *prometheus.HistogramVec
	findings *prometheus.CounterVec
	edits    *foreignEdits
	// failedChecks counts apart from findings: a failed check of a harmless write has none.
	failedChecks prometheus.Counter
}

// New returns a reporter. No label holds a user's or a set's name.
func New(log *zap.Logger, registry prometheus.Registerer, events *Events) *Reporter {
	metrics := promauto.With(registry)
	reporter := &Reporter{
		log:    log,
		events: events,
		edits:  newForeignEdits(metrics),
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
func (r *Reporter) Request(route string, request *admission.Request, outcome admission.Outcome, took time.Duration) {
	if request.IsSelfProbe() {
		return // it would hide that no real call arrives
	}
	writer, result := outcome.Writer, "allowed"
	if identity.IsControlPlane(request.User.Username) {
		writer = identity.Classify(identity.Writer{User: request.User.Username})
	}
	switch {
	case outcome.Denial != "":
		result = "denied"
	case outcome.Annotate != nil:
		result = "patched"
	}
	r.requests.WithLabelValues(route, string(writer.Class), result).Inc()
	r.duration.WithLabelValues(route).Observe(took.Seconds())
	if outcome.RightsUnknown {
		r.failedChecks.Inc()
	}
	if outcome.Tally != nil && !request.DryRun {
		r.edits.count(request.Namespace, *outcome.Tally)
	}

	for _, found := range outcome.Findings {
		if found.Repeat {
			continue
		}
		// The deletes of a collection name no object in the request.
		user, subject := finding.Name(request.User.Username), request.Subject()
		r.Finding(found,
			zap.String("resource", finding.Name(request.Resource.Resource)),
			zap.String("namespace", finding.Name(request.Namespace)),
			zap.String("name", text.Clip(cmp.Or(request.Name, subject.Name), finding.MaxMessage)),
			zap.String("user", user),
			zap.String("manager", finding.Name(outcome.Manager)),
			zap.String("writer", string(writer.Class)),
			zap.String("writerRule", writer.Rule),
			zap.String("mode", string(outcome.Mode)),
			zap.Bool("dryRun", request.DryRun),
			zap.String("requestUID", finding.Name(request.UID)))
		if !request.DryRun && !found.NoEvent && subject.Name != "" {
			r.events.Offer(subject, found, user)
		}
		if !request.DryRun && found.AlsoOnOwner {
			r.events.OfferOnOwner(outcome.Owner, found, user)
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
	if found.Rules != nil {
		context = append(context, zap.Strings("rules", found.Rules))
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
