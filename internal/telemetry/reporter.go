// Package telemetry carries findings to logs, metrics and Events.
package telemetry

import (
	"cmp"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"

	"github.com/stsguard/stsguard/internal/admission"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/ownership"
)

const (
	logOperatorsEvery = time.Hour
	rememberOperators = 1024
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
	// operators holds when each pair of an owner kind and a user was last logged as an operator.
	operators *lru.Cache[[2]string, time.Time]

	// OnOverride, if set, is told of each workload on which an override lets an edit through.
	OnOverride func(workload object.Ref)
}

// New returns a reporter. No label holds a user's or a workload's name.
func New(log *zap.Logger, registry prometheus.Registerer, events *Events) *Reporter {
	metrics := promauto.With(registry)
	operators, _ := lru.New[[2]string, time.Time](rememberOperators) // fails only for a size below one
	reporter := &Reporter{
		log:       log,
		events:    events,
		edits:     newForeignEdits(metrics),
		operators: operators,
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
			Name: "stsguard_rights_check_failures_total",
			Help: "Writes admitted because the writer's rights could not be looked up.",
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
		return // counting probes would hide that no real call arrives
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
	if outcome.RightsError != nil {
		r.failedChecks.Inc()
	}
	if outcome.Tally != nil && !request.DryRun {
		r.edits.count(request.Namespace, *outcome.Tally)
		if outcome.Tally.Result == admission.Overridden && r.OnOverride != nil {
			r.OnOverride(request.Subject())
		}
	}
	if writer.Class == ownership.Operator {
		r.logOperator(outcome.Verdict, request.User.Username)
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

// logOperator says now and then who each kind's operator is. A healthy operator
// draws no finding, so the log would otherwise hold no evidence that it is recognised.
func (r *Reporter) logOperator(verdict admission.Verdict, user string) {
	ownerKind := verdict.Owner.Profile.Owner
	key := [2]string{ownerKind, user}
	if at, known := r.operators.Get(key); known && time.Since(at) < logOperatorsEvery {
		return
	}
	r.operators.Add(key, time.Now())
	keys := []zap.Field{zap.String("ownerKind", finding.Name(ownerKind))}
	r.log.Info(finding.OperatorSeen, append(keys, writerKeys(verdict, user)...)...)
}

func writerKeys(verdict admission.Verdict, user string) []zap.Field {
	return []zap.Field{
		zap.String("user", finding.Name(user)),
		zap.String("manager", finding.Name(verdict.Manager)),
		zap.String("writer", string(verdict.Writer.Class)),
		zap.String("writerRule", verdict.Writer.Rule),
		zap.String("mode", string(verdict.Mode)),
	}
}

// trail sends one finding of a request to the log, the metrics and the Events.
func (r *Reporter) trail(request *admission.Request, verdict admission.Verdict, found finding.Finding) {
	// A delete of a collection has no name in the request, so the name may have to come from the object.
	user, subject := finding.Name(request.User.Username), request.Subject()
	keys := append(OwnerKeys(verdict.Owner),
		zap.String("operation", finding.Name(string(request.Operation))),
		zap.String("resource", finding.Name(request.Resource.Resource)),
		zap.String("namespace", finding.Name(request.Namespace)),
		zap.String("name", text.Clip(cmp.Or(request.Name, subject.Name), finding.MaxMessage)))
	keys = append(keys, writerKeys(verdict, request.User.Username)...)
	keys = append(keys, zap.Bool("dryRun", request.DryRun), zap.String("requestUID", finding.Name(request.UID)))
	if verdict.Tally != nil {
		keys = append(keys, zap.String("result", verdict.Tally.Result))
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
		r.events.OfferOnOwner(verdict.Owner, found, user)
	}
}

// OwnerKeys names an owner in a log line. It gives no keys for none.
func OwnerKeys(of *config.OwnerRef) []zap.Field {
	if of == nil {
		return nil
	}
	name, kind := finding.Name(of.String()), finding.Name(of.Profile.Owner)
	return []zap.Field{zap.String("owner", name), zap.String("ownerKind", kind)}
}

// Finding counts and logs a finding.
func (r *Reporter) Finding(found finding.Finding, context ...zap.Field) {
	r.findings.WithLabelValues(string(found.Reason)).Inc()
	context = append(context, zap.String("reason", string(found.Reason)))
	if found.Fields != nil {
		context = append(context, zap.Strings("fields", found.Fields))
	}
	if found.Values != nil {
		context = append(context, zap.Any("values", found.Values))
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
