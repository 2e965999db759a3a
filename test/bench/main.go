// Command bench measures stsguard on a real control plane, and prints the
// tables of docs/performance.md. All load stays on loopback.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/test/harness"
)

const (
	ownerKind    = "NebulaCluster.apps.nebula-graph.io"
	operatorUser = "system:serviceaccount:operators:graph"
)

type bench struct {
	*harness.Cluster
	addon     *harness.Addon
	guard     *harness.Replica
	operator  *harness.Client
	ca        *harness.Authority
	recording string
	// owner is that of the single sets, and owners those of the many.
	owner  metav1.OwnerReference
	owners []metav1.OwnerReference
	// earlierCalls counts the API calls from before the guard's last start.
	earlierCalls int
}

func main() {
	baseline := flag.String("baseline", "", "run as this baseline server; arguments: port, certificate directory")
	recording := flag.String("recording", "", "also measure the first denial and operator update in this recording of the Nebula operator")
	flag.Parse()
	var err error
	if *baseline != "" {
		err = serveBaseline(*baseline, flag.Arg(0), flag.Arg(1))
	} else {
		err = run(*recording, flag.Args())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

type part struct {
	name    string
	measure func(*bench) error
}

// groups each get a cluster of their own, so that what one stores does not weigh on the next.
var groups = [][]part{
	{{"cpu", (*bench).cpu}, {"kinds", (*bench).kinds}, {"latency", (*bench).latency}, {"limits", (*bench).limits}, {"isolation", (*bench).isolation}, {"frozen", (*bench).frozen}},
	{{"pools", (*bench).pools}, {"edited", (*bench).editedSets}},
	{{"scale", (*bench).scale}, {"discovery", (*bench).discovery}, {"deployments", (*bench).deployments}},
	{{"namespaces", (*bench).namespaces}},
	{{"pipeline", (*bench).pipeline}, {"gate", (*bench).gate}},
	{{"checks", (*bench).checks}, {"fleet", (*bench).fleet}},
	{{"many-pools", (*bench).manyPools}},
	{{"bare-pods", (*bench).barePods}},
	{{"files", (*bench).files}},
	{{"owners", (*bench).largeOwners}},
}

// run takes the names of the parts to measure, or none for all.
func run(recording string, names []string) error {
	binary, err := harness.Build(filepath.Join(harness.Root(), "bin"))
	if err != nil {
		return err
	}
	fmt.Printf("%s %s/%s, %d cores\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	var failures error
	for _, group := range groups {
		chosen := slices.DeleteFunc(slices.Clone(group), func(p part) bool { return len(names) > 0 && !slices.Contains(names, p.name) })
		if len(chosen) > 0 {
			b := &bench{ca: harness.NewAuthority(), recording: recording}
			failures = errors.Join(failures, b.measure(binary, chosen))
		}
	}
	return failures
}

func (b *bench) measure(binary string, parts []part) (err error) {
	b.Cluster, err = harness.Start(binary, harness.KindOf(ownerKind), harness.KindOf(pooledKind))
	if err != nil {
		return err
	}
	defer b.Stop()
	if err := b.install(); err != nil {
		return err
	}
	b.StopControllers()
	var failures error
	for _, part := range parts {
		if err := part.measure(b); err != nil {
			fmt.Printf("\n%s failed: %v\n", part.name, err)
			failures = errors.Join(failures, fmt.Errorf("%s: %w", part.name, err))
		}
	}
	return failures
}

func (b *bench) install() (err error) {
	b.operator, err = b.ServiceAccount("operators", "graph", ownerRights())
	if err != nil {
		return err
	}
	b.operator = b.operator.Named("controller-manager")
	if err := b.Namespace(harness.ReleaseNamespace, nil); err != nil {
		return err
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "tls"}, Data: b.ca.Issue(time.Now().Add(24 * time.Hour))}
	if _, err := b.Admin.CoreV1().Secrets(harness.ReleaseNamespace).Create(context.Background(), secret, metav1.CreateOptions{}); err != nil {
		return err
	}
	b.owner, err = b.CreateOwner(harness.KindOf(ownerKind), metav1.NamespaceDefault, "owner-name", graphSpec())
	if err != nil {
		return err
	}
	b.addon, b.guard, err = b.Guard(b.ca.Values("tls") + `
config: {workloads: [StatefulSet, Deployment, DaemonSet]}
rbac: {extraOwners: [{group: apps.nebula-graph.io, resources: [nebulaclusters]}, {group: example.com, resources: [pooleds]}]}`)
	return err
}

// restartGuard starts a measurement of peak memory afresh.
func (b *bench) restartGuard() error {
	b.earlierCalls = len(b.addon.API.Calls())
	b.addon.Withdraw(b.guard)
	b.guard.Kill()
	started, err := b.addon.StartReplicas(1)
	if err == nil {
		b.guard = started[0]
	}
	return err
}

// stopGuard lets it give up its lease, so that the next one leads at once.
func (b *bench) stopGuard() {
	b.addon.Withdraw(b.guard)
	b.guard.Signal(syscall.SIGTERM)
	b.guard.Wait()
}

// hasListed goes by the guard's watch of a resource, which starts when the list has ended.
func (b *bench) hasListed(resource string) bool {
	return slices.ContainsFunc(b.addon.API.Calls()[b.earlierCalls:], func(call string) bool {
		return strings.Contains(call, resource+"?allowWatchBookmarks")
	})
}

func ownerRights() rbacv1.PolicyRule {
	return harness.Rule("apps.nebula-graph.io", "nebulaclusters,nebulaclusters/status", "update")
}
