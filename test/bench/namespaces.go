package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/test/harness"
)

const manyNamespaces = 5000

// namespaces times the commands over one small set in each of many namespaces, for users with ever fewer rights.
func (b *bench) namespaces() error {
	var group errgroup.Group
	group.SetLimit(8)
	for i := range manyNamespaces {
		group.Go(func() error { return b.createTenant(fmt.Sprint("tenant-", i)) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	b.stopGuard() // its controller would take half of the machine
	readNamespaces := harness.Rule("", "namespaces", "get,list")
	if err := errors.Join(b.Grant("tenant", readNamespaces), b.Grant("viewer", readNamespaces, harness.Rule(",apps", "statefulsets,pods,events", "list")),
		b.Admin.Shell("kubectl create rolebinding view -n tenant-0 --clusterrole=cluster-admin --user=tenant").Err()); err != nil {
		return err
	}
	fmt.Printf("\nOne set in each of %d namespaces\n\n| Command | The user may read | Time | Its own CPU | Peak memory |\n|---|---|---|---|---|\n", manyNamespaces)
	for _, row := range []struct {
		command, as, may string
		sets             int
	}{
		{"explain", "", "everything", manyNamespaces},
		{"explain", "viewer", "all but the owners", manyNamespaces},
		{"scan", "", "everything", manyNamespaces},
		{"scan", "tenant", "one namespace, so each is tried", 1},
	} {
		cost, output, err := b.runMeasured(row.command, "-A", "-l", "tenant", "-o", "name", "--as="+row.as)
		if listed := bytes.Count(output, []byte("\n")); err != nil || listed != row.sets {
			return errors.Join(err, fmt.Errorf("%s listed %d sets", row.command, listed))
		}
		fmt.Printf("| `%s -A` | %s | %.1f s | %.1f s | %.0f MiB |\n", row.command, row.may, cost.took.Seconds(), cost.cpu.Seconds(), cost.peak)
	}
	return nil
}

func (b *bench) createTenant(namespace string) error {
	if err := b.Namespace(namespace, nil); err != nil {
		return err
	}
	owner, err := b.CreateOwner(harness.KindOf(ownerKind), namespace, "db", graphSpec())
	if err != nil {
		return err
	}
	set, err := graphSet(namespace, "db", owner, smallSet)
	if err != nil {
		return err
	}
	set.Labels["tenant"] = namespace
	_, err = b.operator.AppsV1().StatefulSets(namespace).Create(context.Background(), set, metav1.CreateOptions{})
	return err
}
