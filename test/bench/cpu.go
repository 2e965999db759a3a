package main

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stsguard/stsguard/internal/workload"
	"github.com/stsguard/stsguard/test/harness"
)

const (
	cpuRounds  = 5
	cpuRound   = 1000 * time.Millisecond
	cpuCallers = 2
)

type contestant struct {
	name     string
	pid      int
	url      string
	operator bool
	allows   bool
	costs    []time.Duration
}

func (b *bench) cpu() error {
	var contestants []*contestant
	for _, baseline := range [][2]string{
		{"read", "reads the body and answers"}, {"empty", "empty `admission.Webhook`"},
		{"opa", "OPA, one rule"}, {"typed", "decodes both objects"},
	} {
		process, url, err := b.startBaseline(baseline[0])
		if err != nil {
			return err
		}
		defer process.Kill()
		contestants = append(contestants, &contestant{name: baseline[1], pid: process.PID(), url: url, allows: baseline[0] != "opa"})
	}
	url := "https://" + b.guard.Address + "/validate"
	contestants = append(contestants,
		&contestant{name: "stsguard, denial", pid: b.guard.PID(), url: url},
		&contestant{name: "stsguard, operator's write", pid: b.guard.PID(), url: url, operator: true, allows: true})

	sizes, err := b.allReviews()
	if err != nil {
		return err
	}
	header, rule := "| Server |", "|---|"
	for _, size := range sizes {
		header, rule = fmt.Sprintf("%s %.1f KB |", header, float64(len(size.denial))/1000), rule+"---|"
		if err := b.compete(contestants, size); err != nil {
			return err
		}
	}
	fmt.Printf("\nServer CPU per review, and against the empty handler\n\n%s\n%s\n", header, rule)
	for _, c := range contestants {
		fmt.Printf("| %s |", c.name)
		for i, cost := range c.costs {
			fmt.Printf(" %d µs, %.2f |", cost.Microseconds(), float64(cost)/float64(contestants[1].costs[i]))
		}
		fmt.Println()
	}
	return nil
}

func (b *bench) allReviews() ([]reviews, error) {
	var all []reviews
	for _, sidecars := range []int{smallSet, nebulaSet, largeSet} {
		made, err := b.reviewsOf(fmt.Sprint("cpu-", sidecars), sidecars)
		if err == nil {
			made, err = b.aboutStored(workload.StatefulSet, made)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, made)
	}
	if b.recording == "" {
		return all, nil
	}
	recorded, err := b.recordedReviews()
	return append(all, recorded), err
}

// compete lets the servers take turns, so that a slow spell of the machine hits all alike.
func (b *bench) compete(contestants []*contestant, size reviews) error {
	client := harness.WebhookClient(b.ca.PEM)
	defer client.CloseIdleConnections()
	rounds := make([][]time.Duration, len(contestants))
	for round := range cpuRounds + 1 {
		for i, c := range contestants {
			body := size.denial
			if c.operator {
				body = size.operator
			}
			before := cpuTime(c.pid)
			count, err := load(cpuCallers, cpuRound, func(int) error { return expect(client, c.url, body, c.allows) })
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			if round > 0 { // the first warms up
				rounds[i] = append(rounds[i], (cpuTime(c.pid)-before)/time.Duration(count))
			}
		}
	}
	for i, c := range contestants {
		c.costs = append(c.costs, percentile(rounds[i], 50))
	}
	return nil
}

// expect makes sure that what is measured is a full verdict.
func expect(client *http.Client, url string, review []byte, allowed bool) error {
	response, err := harness.Post(client, url, review)
	if err != nil {
		return err
	}
	if response.Allowed != allowed || response.AuditAnnotations["FailedOpen"]+response.AuditAnnotations["WriterUnverified"] != "" {
		return fmt.Errorf("unexpected answer: %v", response)
	}
	return nil
}

// load has several callers repeat a call for a while, and counts the calls.
func load(callers int, duration time.Duration, call func(n int) error) (int, error) {
	var calls atomic.Int64
	var group errgroup.Group
	end := time.Now().Add(duration)
	for range callers {
		group.Go(func() (err error) {
			for err == nil && time.Now().Before(end) {
				err = call(int(calls.Add(1)))
			}
			return err
		})
	}
	err := group.Wait()
	return int(calls.Load()), err
}
