package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/test/harness"
)

// largeSpec is about 200 KB of small values, which take the most memory once they are decoded.
func largeSpec() map[string]any {
	tables := make([]any, 4500)
	for i := range tables {
		tables[i] = map[string]any{"name": fmt.Sprint("table-", i), "size": int64(i), "ttl": int64(30)}
	}
	spec := graphSpec()
	spec["tables"] = tables
	return spec
}

// largeOwners has a new guard list them all, and then judge a denial.
func (b *bench) largeOwners() error {
	sample, err := b.reviewsOf("large-owners", nebulaSet)
	if err != nil {
		return err
	}
	fmt.Printf("\nOwners of 200 KB\n\n| Owners | Peak memory |\n|---|---|\n")
	created := 0
	for _, count := range []int{100, 1000} {
		var group errgroup.Group
		group.SetLimit(2)
		for i := created; i < count; i++ {
			group.Go(func() error {
				_, err := b.CreateOwner(harness.KindOf(ownerKind), metav1.NamespaceDefault, fmt.Sprint("large-", i), largeSpec())
				return err
			})
		}
		created = count
		if err := group.Wait(); err != nil {
			return err
		}
		earlier := len(b.addon.API.Calls())
		if err := b.restartGuard(); err != nil {
			return err
		}
		if err := harness.Eventually(func() error {
			if err := expect(harness.WebhookClient(b.ca.PEM), "https://"+b.guard.Address+"/validate", sample.denial, false); err != nil {
				return err
			}
			if !slices.ContainsFunc(b.addon.API.Calls()[earlier:], func(call string) bool { return strings.Contains(call, "nebulaclusters?allowWatchBookmarks") }) {
				return errors.New("the guard has not listed every owner")
			}
			return nil
		}); err != nil {
			return err
		}
		fmt.Printf("| %d | %.0f MiB |\n", count, memory(b.guard.PID(), "VmHWM"))
	}
	return nil
}
