package cluster

import (
	"net/http"
	"sync"
	"time"
)

// ServerClock tells the API server's time, which dates all that we compare. A pipeline's runner may be a minute off.
// It goes by the Date header of the answers so far. A nil one tells the local time.
type ServerClock struct {
	mu      sync.Mutex
	offset  time.Duration
	isKnown bool
}

// Now is at most a second early, as the header counts in whole seconds.
func (c *ServerClock) Now() time.Time {
	if c == nil {
		return time.Now()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Now().Add(c.offset)
}

// Wrap returns a transport that sets the clock.
func (c *ServerClock) Wrap(next http.RoundTripper) http.RoundTripper { return clockSetter{c, next} }

type clockSetter struct {
	clock *ServerClock
	next  http.RoundTripper
}

func (s clockSetter) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := s.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		s.clock.saw(time.Until(date))
	}
	return response, nil
}

// saw keeps the largest offset. Rounding and the way back can only make one too small.
func (c *ServerClock) saw(offset time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.isKnown || offset > c.offset {
		c.offset, c.isKnown = offset, true
	}
}
