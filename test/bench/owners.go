package main

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/stsguard/stsguard/test/harness"
)

// listPatience is longer than the harness's, as the API server has 200 MB to send.
const listPatience = 10 * time.Minute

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
		if err := b.restartGuard(); err != nil {
			return err
		}
		if err := b.denyUntilOwnersAreListed(sample.denial); err != nil {
			return fmt.Errorf("waiting for the guard to list %d owners: %w", count, err)
		}
		fmt.Printf("| %d | %.0f MiB |\n", count, memory(b.guard.PID(), "VmHWM"))
	}
	return nil
}

func (b *bench) denyUntilOwnersAreListed(denial []byte) error {
	client := harness.WebhookClient(b.ca.PEM)
	return wait.PollUntilContextTimeout(context.Background(), 500*time.Millisecond, listPatience, true, func(context.Context) (bool, error) {
		err := expect(client, "https://"+b.guard.Address+"/validate", denial, false)
		return b.hasListed("nebulaclusters"), err
	})
}
