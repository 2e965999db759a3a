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
	// Reviews up to smallReviewBytes share their own allowance, so that one
	// huge review does not hold them up.
	smallReviewBytes = 1 << 20
	smallAllowance   = 16 << 20
	// headBytes is enough of a refused review to find its uid.
	headBytes = 1 << 10
)

// bodyReader reads bodies within a deadline and a cap on the memory they take together.
type bodyReader struct{ small, large *semaphore.Weighted }

func newBodyReader() *bodyReader {
	return &bodyReader{small: semaphore.NewWeighted(smallAllowance), large: semaphore.NewWeighted(maxReviewBytes)}
}

// read returns the body, or with an error as much of it as was read.
func (b *bodyReader) read(ctx context.Context, w http.ResponseWriter, r *http.Request) (body []byte, release func(), err error) {
	deadline, _ := ctx.Deadline()
	_ = http.NewResponseController(w).SetReadDeadline(deadline) // unsupported only by test recorders

	size, allowance := r.ContentLength, b.small
	if size < 0 {
		size = maxReviewBytes
	}
	if size > smallReviewBytes {
		allowance = b.large
	}
	if size > maxReviewBytes {
		return head(r), func() {}, errTooLarge()
	}
	if allowance.Acquire(ctx, size) != nil {
		return head(r), func() {}, errors.New("too many reviews at once")
	}
	buffer := bytes.NewBuffer(make([]byte, 0, max(r.ContentLength, 0)+bytes.MinRead))
	if _, err = buffer.ReadFrom(io.LimitReader(r.Body, maxReviewBytes+1)); err != nil {
		err = fmt.Errorf("reading the review: %w", err)
	} else if buffer.Len() > maxReviewBytes {
		err = errTooLarge()
	}
	return buffer.Bytes(), func() { allowance.Release(size) }, err
}

func errTooLarge() error { return fmt.Errorf("the review is larger than %d MiB", maxReviewBytes>>20) }

func head(r *http.Request) []byte {
	data, _ := io.ReadAll(io.LimitReader(r.Body, headBytes)) // whatever came is all we need
	return data
}
