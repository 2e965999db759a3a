// Package webhooks is the admission transport: AdmissionReview in, response
// out. Whatever goes wrong on the way, the write is admitted.
package webhooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/stsguard/stsguard/internal/admission"
	"github.com/stsguard/stsguard/internal/finding"
)

// defaultTimeout stands in where the API server does not send its own.
const defaultTimeout = 3 * time.Second

// Judge answers one request. An error admits the write.
type Judge func(context.Context, *admission.Request) (admission.Outcome, error)

// Reporter is told of every answer.
type Reporter interface {
	Request(route string, request *admission.Request, outcome admission.Outcome, took time.Duration)
}

// Handlers returns the handlers by route. They stand in for controller-runtime's
// admission.Webhook, which decodes each review twice and answers a bad body or
// a panic with a denial that failurePolicy: Ignore does not let through.
func Handlers(validate, mutate Judge, reporter Reporter) map[string]http.Handler {
	bodies := newBodyReader()
	return map[string]http.Handler{
		"/validate": &handler{"validate", validate, reporter, bodies},
		"/mutate":   &handler{"mutate", mutate, reporter, bodies},
	}
}

type handler struct {
	route    string
	judge    Judge
	reporter Reporter
	bodies   *bodyReader
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	start := time.Now()
	// The server cancels requests in flight when it shuts down; they should finish.
	forLookups := budget(r)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), forLookups)
	defer cancel()

	review := h.bodies.read(ctx, w, r)
	answer := &reply{handler: h, to: w, start: start}
	// The last moment to answer is soon after the lookups' deadline, and before the API server gives up.
	last := start.Add(forLookups + forLookups/3)
	tooLate := time.AfterFunc(time.Until(last), func() { answer.giveUp(review) })
	defer tooLate.Stop()

	result := h.evaluate(ctx, review)
	if time.Now().After(last) {
		result.err = cmp.Or(result.err, errLate) // the process was starved, and the API server may have gone on without us
	}
	answer.once.Do(func() { answer.send(result) })
	review.data = nil // a stopped timer lingers, and would keep it alive
}

// budget is half the API server's timeout, which leaves time to judge without a lookup's answer, or to fail open.
func budget(r *http.Request) time.Duration {
	timeout, err := time.ParseDuration(r.URL.Query().Get("timeout"))
	if err != nil || timeout <= 0 {
		timeout = defaultTimeout
	}
	return min(timeout, defaultTimeout) / 2
}

type evaluation struct {
	request *admission.Request
	outcome admission.Outcome
	err     error
}

var errLate = errors.New("the review could not be judged in time")

func (h *handler) evaluate(ctx context.Context, review *body) (result evaluation) {
	defer review.release()
	result.request = &admission.Request{} // what is left if decoding panics
	defer func() {
		if value := recover(); value != nil {
			result.err = newPanicError(value)
		}
	}()
	// Even a partial body starts with the uid that an answer needs.
	result.request, result.err = decodeReview(review.data)
	result.err = cmp.Or(review.err, result.err)
	if result.err == nil {
		result.outcome, result.err = h.judge(ctx, result.request)
	}
	return result
}

type panicError struct{ cause, stack string }

// newPanicError keeps only the runtime's own messages: another value could hold a Secret's.
func newPanicError(value any) *panicError {
	cause := fmt.Sprintf("%T", value)
	if err, ok := value.(runtime.Error); ok {
		cause = err.Error()
	}
	return &panicError{cause, string(debug.Stack())}
}

func (p *panicError) Error() string { return "internal error: " + p.cause }

// failOpen drops whatever was decided before the failure.
func failOpen(partial admission.Outcome, err error) admission.Outcome {
	failure := finding.New(finding.FailedOpen, finding.FailedOpenPrefix+err.Error())
	if panicked, ok := errors.AsType[*panicError](err); ok {
		failure.Stack = panicked.stack
	}
	outcome := admission.Outcome{Notices: partial.Notices}
	outcome.Findings = []finding.Finding{failure}
	return outcome
}
