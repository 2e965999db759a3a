package main

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/stsguard/stsguard/test/harness"
)

const limitCallers = 16

// limits sends reviews at and past the limits, each to a new guard.
func (b *bench) limits() error {
	sample, err := b.reviewsOf("limits", smallSet)
	if err != nil {
		return err
	}
	members := func(count int) string {
		var object strings.Builder
		for i := range count {
			fmt.Fprintf(&object, `"%x":1,`, i)
		}
		return "{" + object.String() + `"last":1}`
	}
	fmt.Printf("\nOversized reviews, from %d callers for 3 s\n\n| Review | Slowest answer | Peak memory |\n|---|---|---|\n", limitCallers)
	for _, row := range [][2]string{
		{"64 MiB", `"` + strings.Repeat("x", 64<<20) + `"`},
		{"30 MiB", `"` + strings.Repeat("x", 30<<20) + `"`},
		{"nested a million deep", strings.Repeat("[", 1e6) + strings.Repeat("]", 1e6)},
		{"140,000 changed fields", members(140_000)},
		{"a million changed fields", members(1e6)},
	} {
		if err := b.restartGuard(); err != nil {
			return err
		}
		body := bytes.Replace(sample.operator, []byte(`"spec":{"replicas"`), []byte(`"spec":{"extra":`+row[1]+`,"replicas"`), 1)
		client := harness.WebhookClient(b.ca.PEM)
		var mu sync.Mutex
		var slowest time.Duration
		_, err := load(limitCallers, 3*time.Second, func(int) error {
			start := time.Now()
			// A connection closed over an unread body is a failed call, which failurePolicy: Ignore admits.
			response, _ := harness.Post(client, "https://"+b.guard.Address+"/validate", body)
			mu.Lock()
			defer mu.Unlock()
			slowest = max(slowest, time.Since(start))
			if response != nil && !response.Allowed {
				return fmt.Errorf("%s was denied", row[0])
			}
			return nil
		})
		err = errors.Join(err, b.guard.Ready())
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %.1f s | %.0f MiB |\n", row[0], slowest.Seconds(), memory(b.guard.PID(), "VmHWM"))
	}
	return nil
}
