package main

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/test/harness"
	"github.com/stsguard/stsguard/test/operator"
)

// listPatience is longer than the harness's, as the API server has 200 MB to send.
const listPatience = 10 * time.Minute

const (
	// ownerCallers is as many as may have an owner of one namespace read at once.
	ownerCallers = 16
	// ownerBurst is short, as those callers leave two cores no time for the lists.
	ownerBurst = 5 * time.Second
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

// largeOwners spreads them over every built-in kind. A new guard lists them all while it judges denials.
func (b *bench) largeOwners() error {
	sample, err := b.reviewsOf("large-owners", nebulaSet)
	if err != nil {
		return err
	}
	kinds, err := b.useBuiltInKinds()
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
				_, err := b.CreateOwner(kinds[i%len(kinds)], metav1.NamespaceDefault, fmt.Sprint("large-", i), largeSpec())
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
		if err := b.denyUntilOwnersAreListed(sample.denial, kinds, count); err != nil {
			return fmt.Errorf("waiting for the guard to list %d owners: %w", count, err)
		}
		fmt.Printf("| %d | %.0f MiB |\n", count, memory(b.guard.PID(), "VmHWM"))
	}
	return nil
}

func (b *bench) denyUntilOwnersAreListed(denial []byte, kinds []harness.Kind, count int) error {
	client := harness.WebhookClient(b.ca.PEM)
	url := "https://" + b.guard.Address + "/validate"
	first := slices.Index(kinds, harness.KindOf(ownerKind))
	ofThatKind := count / len(kinds)
	// Until its kind is listed each owner is read by itself, and a read that is slow fails open.
	_, err := load(ownerCallers, ownerBurst, func(n int) error {
		name := fmt.Appendf(nil, `"name":"large-%d"`, first+n%ofThatKind*len(kinds))
		_, err := harness.Post(client, url, bytes.ReplaceAll(denial, []byte(`"name":"owner-name"`), name))
		return err
	})
	if err != nil {
		return err
	}
	isPending := func(kind harness.Kind) bool { return !b.hasListed(kind.Resource().Resource) }
	return wait.PollUntilContextTimeout(context.Background(), 500*time.Millisecond, listPatience, false, func(context.Context) (bool, error) {
		return !slices.ContainsFunc(kinds, isPending), expect(client, url, denial, false)
	})
}

// useBuiltInKinds installs each kind and gives it a set, as the guard watches only the kinds that own one.
func (b *bench) useBuiltInKinds() ([]harness.Kind, error) {
	settings, err := config.Load("")
	if err != nil {
		return nil, err
	}
	var kinds []harness.Kind
	for i, profile := range settings.Catalog.Profiles() {
		kind, name := harness.KindOf(profile.Owner), fmt.Sprint("kind-", i)
		kinds = append(kinds, kind)
		if profile.Owner == ownerKind {
			continue
		}
		if err := b.AddKinds(kind); err != nil {
			return nil, err
		}
		owner, err := b.CreateOwner(kind, metav1.NamespaceDefault, name, map[string]any{})
		if err != nil {
			return nil, err
		}
		set := operator.StatefulSet(metav1.NamespaceDefault, name, operator.Spec{Image: "example/db:1"})
		set.OwnerReferences = []metav1.OwnerReference{owner}
		if _, err := b.operator.AppsV1().StatefulSets(set.Namespace).Create(context.Background(), set, metav1.CreateOptions{}); err != nil {
			return nil, err
		}
	}
	return kinds, nil
}
