package main

import (
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/stsguard/stsguard/test/harness"
)

const (
	addedEnv    = 20_000
	hugeCallers = 4
)

// isolation measures a huge review, and what several of them do to an ordinary one.
func (b *bench) isolation() error {
	ordinary, err := b.reviewsOf("ordinary", nebulaSet)
	err = errors.Join(err, b.restartGuard())
	if err != nil {
		return err
	}
	huge, err := b.handEdit("ordinary", func(c *corev1.Container) {
		for i := range addedEnv {
			c.Env = append(c.Env, corev1.EnvVar{Name: fmt.Sprintf("V%05d", i), Value: "x"})
		}
	})
	if err != nil {
		return err
	}
	client, url := harness.WebhookClient(b.ca.PEM), "https://"+b.guard.Address+"/validate"
	fmt.Printf("\nTime to answer, from one caller for 5 s\n\n| Review | p50 | p99 |\n|---|---|---|\n")
	measure := func(name string, review []byte, allowed bool) error {
		var took []time.Duration
		_, err := load(1, 5*time.Second, func(int) error {
			start := time.Now()
			defer func() { took = append(took, time.Since(start)) }()
			return expect(client, url, review, allowed)
		})
		fmt.Printf("| %s | %.1f ms | %.1f ms |\n", name, percentile(took, 50).Seconds()*1000, percentile(took, 99).Seconds()*1000)
		return err
	}
	if err := errors.Join(measure("20,000 added env entries", huge, true), measure("an ordinary denial", ordinary.denial, false)); err != nil {
		return err
	}
	var both errgroup.Group
	both.Go(func() error {
		_, err := load(hugeCallers, 5*time.Second, func(int) error { _, err := harness.Post(client, url, huge); return err })
		return err
	})
	both.Go(func() error {
		return measure(fmt.Sprintf("the same, while %d callers send the first", hugeCallers), ordinary.denial, false)
	})
	return both.Wait()
}
