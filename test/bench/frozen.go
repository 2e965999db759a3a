package main

import (
	"bytes"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/stsguard/stsguard/test/harness"
)

const (
	frozenFor     = 14 * time.Second
	frozenOwners  = 3000
	frozenCallers = 256
)

// frozen sends the operator's writes about owners that no cache knows, while the API server is stopped.
func (b *bench) frozen() error {
	sample, err := b.reviewsOf("frozen", nebulaSet)
	err = errors.Join(err, b.restartGuard())
	if err != nil {
		return err
	}
	client, url := harness.WebhookClient(b.ca.PEM), "https://"+b.guard.Address+"/validate"
	if err := expect(client, url, sample.operator, true); err != nil {
		return err
	}
	defer b.FreezeAPIServer()()
	var goroutines atomic.Int64
	calls, err := load(frozenCallers, frozenFor, func(n int) error {
		if n%500 == 0 {
			goroutines.Store(max(goroutines.Load(), int64(b.guard.Metric("stsguard_go_goroutines"))))
		}
		response, err := harness.Post(client, url, withOwner(sample.operator, n%frozenOwners))
		if err == nil && !response.Allowed {
			err = errors.New("the operator was denied")
		}
		return err
	})
	fmt.Printf("\nThe API server frozen for %s, with %d callers and %d owners\n\n| Reviews | Most goroutines | Peak memory |\n|---|---|---|\n| %d | %d | %.0f MiB |\n",
		frozenFor, frozenCallers, frozenOwners, calls, goroutines.Load(), memory(b.guard.PID(), "VmHWM"))
	return err
}

func withOwner(review []byte, owner int) []byte {
	return bytes.ReplaceAll(review, []byte(`"name":"owner-name"`), fmt.Appendf(nil, `"name":"owner-%d"`, owner))
}
