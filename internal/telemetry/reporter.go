// Package telemetry carries findings to logs, metrics and Events.
package telemetry

import (
	"cmp"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/stsguard/stsguard/internal/admission"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/ownership"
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
	operators    *operatorLog

	// OnOverride, if set, is told of each set on which an override lets an edit through.
	OnOverride func(set object.Ref)
}

// New returns a reporter. No label holds a user's or a set's name.
func New(log *zap.Logger, registry prometheus.Registerer, events *Events) *Reporter {
	metrics := promauto.With(registry)
	reporter := &Reporter{
		log:       log,
		events:    events,
		edits:     newForeignEdits(metrics),
		operators: newOperatorLog(log),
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
	if ownership.IsControlPlane(request.User.Username) {
		writer = ownership.Classify(ownership.Writer{User: request.User.Username})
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
		if outcome.Tally.Result == admission.Overridden && r.OnOverride != nil {
			r.OnOverride(request.Subject())
		}
	}
	if writer.Class == ownership.Operator {
		r.operators.saw(outcome.Verdict, request.User.Username)
	}
	if outcome.OwnerChange != nil && !request.DryRun {
		r.events.Offer(request.Subject(), *outcome.OwnerChange, finding.Name(request.User.Username))
	}
	for _, found := range outcome.Findings {
		if !found.Repeat {
			r.trail(request, outcome.Verdict, found)
		}
	}
}

// trail sends one finding of a request to the log, the metrics and the Events.
func (r *Reporter) trail(request *admission.Request, decided admission.Verdict, found finding.Finding) {
	// The deletes of a collection name no object in the request.
	user, subject := finding.Name(request.User.Username), request.Subject()
	keys := append(OwnerKeys(decided.Owner),
		zap.String("operation", finding.Name(string(request.Operation))),
		zap.String("resource", finding.Name(request.Resource.Resource)),
		zap.String("namespace", finding.Name(request.Namespace)),
		zap.String("name", text.Clip(cmp.Or(request.Name, subject.Name), finding.MaxMessage)),
		zap.String("user", user),
		zap.String("manager", finding.Name(decided.Manager)),
		zap.String("writer", string(decided.Writer.Class)),
		zap.String("writerRule", decided.Writer.Rule),
		zap.String("mode", string(decided.Mode)),
		zap.Bool("dryRun", request.DryRun),
		zap.String("requestUID", finding.Name(request.UID)))
	if decided.Tally != nil {
		keys = append(keys, zap.String("result", decided.Tally.Result))
	}
	if generation := request.OldObject.Get("metadata", "generation").Int(0); generation > 0 {
		keys = append(keys, zap.Int64("generation", generation))
	}
	r.Finding(found, keys...)
	if request.DryRun || found.NoEvent || subject.Name == "" {
		return
	}
	r.events.Offer(subject, found, user)
	if hidesDetails(subject, found) {
		r.events.Offer(found.Workload, found, user)
	}
	if found.AlsoOnOwner {
		found.Workload = subject
		r.events.OfferOnOwner(decided.Owner, found, user)
	}
}

// OwnerKeys names an owner in a log line. It gives no keys for none.
func OwnerKeys(of *config.OwnerRef) []zap.Field {
	const usualKeys = 20
	keys := make([]zap.Field, 0, usualKeys)
	if of == nil {
		return keys
	}
	return append(keys, zap.String("owner", finding.Name(of.String())), zap.String("ownerKind", finding.Name(of.Profile.Owner)))
}

// Finding counts and logs a finding.
func (r *Reporter) Finding(found finding.Finding, context ...zap.Field) {
	r.findings.WithLabelValues(string(found.Reason)).Inc()
	context = append(context, zap.String("reason", string(found.Reason)))
	if found.Fields != nil {
		context = append(context, zap.Strings("fields", found.Fields))
	}
	if found.Values != nil {
		context = append(context, zap.Array("values", valueChanges(found.Values)))
	}
	if found.Why != "" {
		context = append(context, zap.String("overrideReason", found.Why))
	}
	if found.WouldDeny {
		context = append(context, zap.Bool("wouldDeny", true))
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

// valueChanges spares the logger its reflection.
type valueChanges []finding.ValueChange

func (changes valueChanges) MarshalLogArray(list zapcore.ArrayEncoder) error {
	for _, change := range changes {
		if err := list.AppendObject(zap.DictObject(zap.String("field", change.Field), zap.String("from", change.From), zap.String("to", change.To))); err != nil {
			return err
		}
	}
	return nil
}
