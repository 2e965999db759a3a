package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/test/harness"
)

const (
	manySets    = 10_000
	manyOwners  = 500
	soakCallers = 64
	soakSteps   = 6
	soakStep    = 20 * time.Second
)

func (b *bench) scale() error {
	fmt.Printf("\n`stsguard scan`\n\n| Sets | Output | Time | Its own CPU | Peak memory |\n|---|---|---|---|---|\n")
	for i := range manyOwners {
		owner, err := b.CreateOwner(harness.KindOf(ownerKind), metav1.NamespaceDefault, fmt.Sprint("owner-", i), graphSpec())
		if err != nil {
			return err
		}
		b.owners = append(b.owners, owner)
	}
	created := 0
	var catchUp time.Duration
	for _, count := range []int{manySets / 4, manySets / 2, manySets} {
		if err := b.createSets(created, count); err != nil {
			return err
		}
		catchUp = b.awaitRest()
		if err := b.scan(count, "wide"); err != nil {
			return err
		}
		created = count
	}
	err := errors.Join(b.scan(manySets, "json"), b.scan(manySets, "yaml"))
	fmt.Printf("\nThe controller is at rest %.0f s after the last set was created.\n", catchUp.Seconds())
	return errors.Join(err, b.soak())
}

// awaitRest keeps a busy controller from taking CPU from the next measurement. It returns how long that one was busy.
func (b *bench) awaitRest() time.Duration {
	const span, callsAtRest = 3 * time.Second, 10
	start := time.Now()
	for {
		busyFor, before := time.Since(start), len(b.addon.API.Calls())
		time.Sleep(span)
		if len(b.addon.API.Calls())-before <= callsAtRest {
			return busyFor
		}
	}
}

func (b *bench) createSets(from, to int) error {
	var group errgroup.Group
	group.SetLimit(4)
	for i := from; i < to; i++ {
		group.Go(func() error {
			owner := b.owners[i%manyOwners]
			if i == 0 {
				owner = b.owner // scan would give it a row of its own if it had no set
			}
			set, err := graphSet(metav1.NamespaceDefault, fmt.Sprint("db-", i), owner, nebulaSet)
			if err == nil {
				_, err = b.operator.AppsV1().StatefulSets(set.Namespace).Create(context.Background(), set, metav1.CreateOptions{})
			}
			return err
		})
	}
	return group.Wait()
}

func (b *bench) scan(sets int, format string) error {
	cost, err := b.measureScan(sets, "-o", format)
	if err != nil {
		return err
	}
	fmt.Printf("| %d | %s | %.1f s | %.1f s | %.0f MiB |\n", sets, format, cost.took.Seconds(), cost.cpu.Seconds(), cost.peak)
	return nil
}

// scanCost has the peak of resident memory in MiB.
type scanCost struct {
	took, cpu time.Duration
	peak      float64
}

func (b *bench) measureScan(rows int, args ...string) (scanCost, error) {
	cost, output, err := b.runMeasured(append([]string{"scan"}, args...)...)
	if listed := bytes.Count(output, []byte("NebulaCluster")); err != nil || listed != rows {
		return cost, errors.Join(err, fmt.Errorf("scan listed %d rows, and not %d", listed, rows))
	}
	return cost, nil
}

func (b *bench) runMeasured(args ...string) (cost scanCost, _ []byte, err error) {
	var output bytes.Buffer
	cmd := b.Admin.Command(`unset GOGC; exec stsguard "$@"`, args...)
	cmd.Stdout = &output
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return cost, nil, err
	}
	for now := 1.0; now > 0; time.Sleep(5 * time.Millisecond) {
		now = memory(cmd.Process.Pid, "VmHWM")
		cost.peak = max(cost.peak, now)
	}
	err = cmd.Wait()
	cost.took = time.Since(start)
	cost.cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	return cost, output.Bytes(), err
}

// soak starts a new guard, so that listing every set is part of its peak.
func (b *bench) soak() error {
	if err := b.restartGuard(); err != nil {
		return err
	}
	guard, client := b.guard, harness.WebhookClient(b.ca.PEM)
	sample, err := b.reviewsOf("soak", nebulaSet)
	if err != nil {
		return err
	}
	if err := harness.Eventually(func() error {
		if !b.hasListed("statefulsets") {
			return errors.New("the monitor has not listed every set")
		}
		return nil
	}); err != nil {
		return err
	}

	metadata := field.NewNode(sample.operator).Get("request", "object", "metadata")
	version := []byte(`"resourceVersion":` + string(metadata.Get("resourceVersion").Raw()))
	kinds := []struct {
		route   string
		body    []byte
		allowed bool
	}{
		{"/validate", sample.denial, false},
		{"/validate", sample.operator, true},
		{"/mutate", bytes.Replace(sample.operator, version, []byte(`"resourceVersion":"1"`), 1), true},
	}
	call := func(n int) error {
		kind := kinds[n%len(kinds)]
		body := bytes.ReplaceAll(kind.body, metadata.Get("uid").Raw(), fmt.Appendf(nil, `"uid-%d"`, n%manySets))
		body = bytes.ReplaceAll(body, []byte(b.owner.UID), []byte(b.owners[n%manyOwners].UID))
		return expect(client, "https://"+guard.Address+kind.route, withOwner(body, n%manyOwners), kind.allowed)
	}

	// On two cores, 64 callers would keep the API server from answering the first rights checks in time.
	for n := range manyOwners * len(kinds) {
		if err := call(n); err != nil {
			return err
		}
	}

	fmt.Printf("\nResident memory with %d sets and %d callers\n\n| After | Reviews | Resident | Peak |\n|---|---|---|---|\n", manySets, soakCallers)
	for step, total := 0, 0; step <= soakSteps; step++ {
		if step > 0 {
			count, err := load(soakCallers, soakStep, call)
			total += count
			if err != nil {
				return err
			}
		}
		fmt.Printf("| %s | %d | %.0f MiB | %.0f MiB |\n", time.Duration(step)*soakStep, total, memory(guard.PID(), "VmRSS"), memory(guard.PID(), "VmHWM"))
	}
	return nil
}
