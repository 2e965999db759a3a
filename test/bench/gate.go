package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/test/harness"
	"github.com/stsguard/stsguard/test/operator"
)

// gate times each command in a namespace of many owners. Their sets have no pods, as no controller runs.
func (b *bench) gate() error {
	const namespace = "gate"
	if err := b.Namespace(namespace, nil); err != nil {
		return err
	}
	fmt.Printf("\nThe commands among many owners\n\n| Owners | Command | Time | CPU | Peak memory |\n|---|---|---|---|---|\n")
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
		fmt.Printf("| %d | creating the new ones, with their records | %.0f s | | |\n", count, created.Seconds())
		if err := b.timeCommands(namespace, manifest); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) timeCommands(namespace string, manifest []string) error {
	file := filepath.Join(b.Dir, "owners.json")
	if err := os.WriteFile(file, []byte(`{"kind":"List","items":[`+strings.Join(manifest, ",")+"]}"), 0o600); err != nil {
		return err
	}
	const lookOnce = "wait --timeout=0s --settle=0s "
	for _, command := range []string{
		lookOnce + "-f " + file, lookOnce + "nebulacluster/db-0", "explain db-0", "scan", "history", "history nebulacluster/db-0", "doctor",
	} {
		cost, output, err := b.runMeasured(append(strings.Fields(command), "-n", namespace)...)
		if err != nil {
			return fmt.Errorf("%s: %w: %s", command, err, output)
		}
		command = strings.ReplaceAll(command, file, "FILE")
		fmt.Printf("| %d | `%s` | %.1f s | %.1f s | %.0f MiB |\n", len(manifest), command, cost.took.Seconds(), cost.cpu.Seconds(), cost.peak)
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
