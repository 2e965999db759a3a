package webhooks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"golang.org/x/sync/semaphore"
)

const (
	// maxReviewBytes holds a 3 MiB request and a 1.5 MiB stored object, even
	// if JSON escapes make each six times its size.
	maxReviewBytes = 32 << 20
	// A review with more bytes or values than these is huge.
	ordinaryBytes, ordinaryValues = 1 << 20, 25_000
	// Ordinary reviews share these. Opened JSON values take many times their bytes.
	ordinaryByteAllowance, ordinaryValueAllowance = 8 << 20, 80_000
	// headBytes is enough of a refused review to find its uid.
	headBytes = 1 << 10
)

var errBusy = errors.New("too many reviews at once")

// bodyReader reads bodies within a deadline and a cap on the memory they take together.
// Huge reviews share nothing with ordinary ones, and are judged one at a time, so
// they can take neither an ordinary review's turn nor every core.
type bodyReader struct{ ordinaryBytes, ordinaryValues, hugeBytes, hugeTurn *semaphore.Weighted }

func newBodyReader() *bodyReader {
	return &bodyReader{
		ordinaryBytes:  semaphore.NewWeighted(ordinaryByteAllowance),
		ordinaryValues: semaphore.NewWeighted(ordinaryValueAllowance),
		hugeBytes:      semaphore.NewWeighted(maxReviewBytes),
		hugeTurn:       semaphore.NewWeighted(1),
	}
}

// body is a review's bytes, or with err their start. It must be released.
type body struct {
	data []byte
	err  error
	huge bool
	held map[*semaphore.Weighted]int64
}

func (b *body) hold(ctx context.Context, allowance *semaphore.Weighted, amount int64) {
	if b.err == nil && allowance.Acquire(ctx, amount) == nil {
		b.held[allowance] = amount
	} else if b.err == nil {
		b.err = errBusy
	}
}

func (b *body) release() {
	for allowance, amount := range b.held {
		allowance.Release(amount)
	}
	clear(b.held)
}

func (r *bodyReader) read(ctx context.Context, w http.ResponseWriter, request *http.Request) *body {
	deadline, _ := ctx.Deadline()
	_ = http.NewResponseController(w).SetReadDeadline(deadline) // unsupported only by test recorders

	size := request.ContentLength
	if size < 0 {
		size = maxReviewBytes
	}
	b := &body{huge: size > ordinaryBytes, held: map[*semaphore.Weighted]int64{}}
	switch {
	case size > maxReviewBytes:
		b.err = errTooLarge()
	case b.huge:
		b.hold(ctx, r.hugeBytes, size)
	default:
		b.hold(ctx, r.ordinaryBytes, size)
	}
	if b.err != nil {
		b.data, _ = io.ReadAll(io.LimitReader(request.Body, headBytes)) // whatever came is all we need
		return b
	}
	b.data, b.err = readAll(request)
	r.awaitTurn(ctx, b)
	if b.err != nil {
		b.data = b.data[:min(len(b.data), headBytes)]
	}
	return b
}

func (r *bodyReader) awaitTurn(ctx context.Context, b *body) {
	values := int64(bytes.Count(b.data, []byte(",")))
	if !b.huge && values <= ordinaryValues {
		b.hold(ctx, r.ordinaryValues, values)
		return
	}
	if size := int64(len(b.data)); !b.huge {
		// A review of few bytes but many values is huge too. It must not wait while it holds ordinary reviews' bytes.
		b.release()
		if !r.hugeBytes.TryAcquire(size) {
			b.err = errBusy
			return
		}
		b.huge, b.held[r.hugeBytes] = true, size
	}
	b.hold(ctx, r.hugeTurn, 1)
}

func readAll(request *http.Request) ([]byte, error) {
	buffer := bytes.NewBuffer(make([]byte, 0, max(request.ContentLength, 0)+bytes.MinRead))
	if _, err := buffer.ReadFrom(io.LimitReader(request.Body, maxReviewBytes+1)); err != nil {
		return buffer.Bytes(), fmt.Errorf("reading the review: %w", err)
	}
	if buffer.Len() > maxReviewBytes {
		return buffer.Bytes(), errTooLarge()
	}
	return buffer.Bytes(), nil
}

func errTooLarge() error { return fmt.Errorf("the review is larger than %d MiB", maxReviewBytes>>20) }
