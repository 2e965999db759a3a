// Command demo shows stsguard on a real control plane. Every line after a $ is
// run as printed, and what follows it is its output.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/stsguard/stsguard/test/harness"
	"github.com/stsguard/stsguard/test/operator"
)

const values = `
rbac: {extraOwners: [{group: example.com, resources: [dbs]}]}
config: {workloads: [StatefulSet, Deployment], operators: [` + operator.Profile + `]}`

func main() {
	playground := flag.Bool("playground", false, "leave the cluster running in place of the tour")
	flag.Parse()
	if err := run(*playground); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(playground bool) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	fmt.Println("Building stsguard, and starting etcd, kube-apiserver, kube-controller-manager and the example operator...")
	binary, err := harness.Build(filepath.Join(harness.Root(), "bin"))
	if err != nil {
		return err
	}
	cluster, err := harness.Start(binary, harness.DB())
	if err != nil {
		return err
	}
	defer cluster.Stop()
	if _, err := cluster.StartOperator(); err != nil {
		return err
	}
	t := &tour{ctx: ctx, cluster: cluster}
	if !playground {
		t.run()
		return t.err
	}

	t.createDB()
	t.install()
	if t.err != nil {
		return t.err
	}
	fmt.Printf(`
The cluster runs until you press Ctrl-C. In another terminal:

  export KUBECONFIG=%s
  export PATH=%s:%s:$PATH
  kubectl set resources statefulset db --limits=cpu=2
`, cluster.Admin.Kubeconfig, filepath.Dir(binary), os.Getenv("STSGUARD_TOOLS"))
	<-ctx.Done()
	return nil
}
