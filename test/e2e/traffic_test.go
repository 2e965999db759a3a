package e2e

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"
)

// traffic is continuous writing by the operator and by a developer.
type traffic struct {
	space *space
	stop  func()

	operatorWrites, denials atomic.Int64
	mu                      sync.Mutex
	operatorErrors          []string
	developerErrors         []string
	developerAdmitted       int
}

func (s *space) startTraffic() *traffic {
	ctx, cancel := context.WithCancel(s.t.Context())
	var writers sync.WaitGroup
	flow := &traffic{space: s, stop: func() { cancel(); writers.Wait() }}
	s.t.Cleanup(flow.stop)
	repeat := func(write func(i int)) {
		writers.Go(func() {
			for i := 0; ctx.Err() == nil; i++ {
				write(i)
				time.Sleep(20 * time.Millisecond)
			}
		})
	}
	for writer := range 2 {
		repeat(func(i int) {
			result := s.patch(s.operator, fmt.Sprintf(`{"spec":{"minReadySeconds":%d}}`, 100+2*i+writer))
			flow.mu.Lock()
			defer flow.mu.Unlock()
			if flow.operatorWrites.Add(1); result.Code != 0 {
				flow.operatorErrors = append(flow.operatorErrors, result.Output())
			}
		})
	}
	repeat(func(i int) {
		result := s.patch(s.Dev, strings.Replace(imagePatch, "db:2", fmt.Sprint("db:hand-", i), 1))
		flow.mu.Lock()
		defer flow.mu.Unlock()
		switch {
		case result.denied():
			flow.denials.Add(1)
		case result.Code == 0:
			flow.developerAdmitted++
		default:
			flow.developerErrors = append(flow.developerErrors, result.Output())
		}
	})
	return flow
}

// flows waits for some more writes by the operator.
func (f *traffic) flows() {
	f.space.t.Helper()
	target := f.operatorWrites.Load() + 4
	eventually(f.space.t, "operator writes", func() bool { return f.operatorWrites.Load() >= target })
}

// enforces waits for some more denials.
func (f *traffic) enforces() {
	f.space.t.Helper()
	target := f.denials.Load() + 5
	eventually(f.space.t, "denials", func() bool { return f.denials.Load() >= target })
}

// endsFlawlessly stops the traffic, and checks that every write got its verdict.
func (f *traffic) endsFlawlessly() {
	f.space.t.Helper()
	f.enforces()
	f.stop()
	require.Empty(f.space.t, f.operatorErrors)
	require.Empty(f.space.t, f.developerErrors)
	require.Zero(f.space.t, f.developerAdmitted)
}
