package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/test/harness"
	"github.com/stsguard/stsguard/test/operator"
)

// gate times wait on a manifest of many owners. Their sets have no pods, as no controller runs.
func (b *bench) gate() error {
	const namespace = "gate"
	if err := b.Namespace(namespace, nil); err != nil {
		return err
	}
	fmt.Printf("\n`stsguard wait -f`\n\n| Owners | Creating them, with their records | Time |\n|---|---|---|\n")
	var manifest []string
	for _, count := range []int{2000, 10_000} {
		creating := time.Now()
		var group errgroup.Group
		group.SetLimit(4)
		for i := len(manifest); i < count; i++ {
			name := fmt.Sprint("db-", i)
			manifest = append(manifest, fmt.Sprintf(`{"apiVersion":"apps.nebula-graph.io/v1","kind":"NebulaCluster","metadata":{"name":%q},"spec":{"replicas":0}}`, name))
			group.Go(func() error { return b.createFinished(namespace, name) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
		created := time.Since(creating) + b.awaitRest()
		cmd := b.Admin.Command("unset GOGC; stsguard wait --timeout=0s --settle=0s -f - -n " + namespace)
		cmd.Stdin = strings.NewReader(`{"kind":"List","items":[` + strings.Join(manifest, ",") + "]}")
		start := time.Now()
		if err := harness.Run(cmd).Err(); err != nil {
			return err
		}
		fmt.Printf("| %d | %.0f s | %.1f s |\n", count, created.Seconds(), time.Since(start).Seconds())
	}
	return nil
}

func (b *bench) createFinished(namespace, name string) error {
	owner, err := b.CreateOwner(harness.KindOf(ownerKind), namespace, name, map[string]any{"replicas": int64(0)})
	if err != nil {
		return err
	}
	set, sets := operator.StatefulSet(namespace, name, operator.Spec{Image: "example/db:1"}), b.Admin.AppsV1().StatefulSets(namespace)
	set.OwnerReferences = []metav1.OwnerReference{owner}
	set, err = b.operator.AppsV1().StatefulSets(namespace).Create(context.Background(), set, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	set.Status.ObservedGeneration, set.Status.UpdateRevision = set.Generation, "first"
	_, err = sets.UpdateStatus(context.Background(), set, metav1.UpdateOptions{})
	return err
}
