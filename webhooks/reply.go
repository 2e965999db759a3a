package webhooks

import (
	"log"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// reply is the one answer to a review: its verdict, or word that there was no time for one. The log is told the same.
type reply struct {
	*handler
	to    http.ResponseWriter
	start time.Time
	once  sync.Once
}

// giveUp admits a review that is still being judged, and its late verdict is dropped.
func (r *reply) giveUp(review *body) {
	defer func() {
		// The server's own recovery does not reach this goroutine.
		if value := recover(); value != nil {
			log.Print(newPanicError(value))
		}
	}()
	r.once.Do(func() {
		request, _ := decodeReview(review.data[:min(len(review.data), headBytes)]) // for its uid
		// On a kept-alive connection, the next review would wait behind this one.
		r.to.Header().Set("Connection", "close")
		r.send(evaluation{request: request, err: errLate})
		_ = http.NewResponseController(r.to).Flush() // nobody is left to tell
	})
}

func (r *reply) send(result evaluation) {
	request, outcome := result.request, result.outcome
	if result.err != nil {
		outcome = failOpen(outcome, result.err)
	}
	r.reporter.Request(r.route, request, outcome, time.Since(r.start))

	if request.UID == "" {
		// No valid response exists. The API server applies its failurePolicy.
		r.write(http.StatusBadRequest, "text/plain; charset=utf-8", []byte(outcome.Findings[0].Message+"\n"))
		return
	}
	r.write(http.StatusOK, "application/json", respond(request, outcome))
}

// write states the length, so that an answer is complete before the handler returns.
func (r *reply) write(status int, contentType string, content []byte) {
	r.to.Header().Set("Content-Type", contentType)
	r.to.Header().Set("Content-Length", strconv.Itoa(len(content)))
	r.to.WriteHeader(status)
	_, _ = r.to.Write(content) // nobody is left to tell
}
