package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"github.com/stsguard/stsguard/test/harness"
)

// pooledKind has no profile, so all of its fields are derived.
const pooledKind = "Pooled.example.com"

const (
	poolChanges = 20
	poolCallers = 64
	statusEvery = 300 * time.Millisecond
)

// pooledOwner is an owner with one set for each of its pools.
type pooledOwner struct {
	*bench
	name  string
	count int
	tag   atomic.Int64
}

// pools changes the image of every pool of an owner, through the API server.
func (b *bench) pools() error {
	if err := b.Namespace("pools", nil); err != nil {
		return err
	}
	fmt.Printf("\nA change to all pools of an owner\n\n| Sets | Load | Result |\n|---|---|---|\n")
	for _, run := range []struct {
		sets    int
		measure func(*pooledOwner) error
	}{
		{50, (*pooledOwner).cpuPerChange}, {200, (*pooledOwner).cpuPerChange}, {400, (*pooledOwner).cpuPerChange},
		{150, (*pooledOwner).besideStatusWrites}, {50, (*pooledOwner).manyAtOnce},
	} {
		owner, err := b.createPooled(run.sets)
		if err == nil {
			err = run.measure(owner)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (o *pooledOwner) spec() map[string]any {
	image := fmt.Sprint("example/db:", o.tag.Add(1))
	pools := make([]any, o.count)
	for i := range pools {
		limits := map[string]any{"cpu": "1", "memory": "1Gi"}
		pools[i] = map[string]any{"name": fmt.Sprint("p", i), "replicas": int64(3), "image": image, "resources": map[string]any{"limits": limits}}
	}
	return map[string]any{"pools": pools}
}

func (b *bench) createPooled(count int) (*pooledOwner, error) {
	o := &pooledOwner{bench: b, name: "search-" + rand.String(5), count: count}
	reference, err := b.CreateOwner(harness.KindOf(pooledKind), "pools", o.name, o.spec())
	if err != nil {
		return nil, err
	}
	for i := range count {
		set, err := graphSet("pools", fmt.Sprint(o.name, "-p", i), reference, smallSet)
		if err == nil {
			_, err = b.operator.AppsV1().StatefulSets("pools").Create(context.Background(), set, metav1.CreateOptions{})
		}
		if err != nil {
			return nil, err
		}
	}
	if err := b.restartGuard(); err != nil {
		return nil, err
	}
	return o, harness.Eventually(func() error { return o.change(true) })
}

// change fails unless the guard has judged the change in time, and warned of the sets' partitions.
func (o *pooledOwner) change(isDryRun bool) error {
	patch, _ := json.Marshal(map[string]any{"spec": o.spec()}) // maps of strings always encode
	request := o.patch(patch).Param("fieldManager", "helm")
	if isDryRun {
		request.Param("dryRun", metav1.DryRunAll)
	}
	result := request.Do(context.Background())
	if warnings := fmt.Sprint(result.Warnings()); result.Error() == nil && !strings.Contains(warnings, fmt.Sprintf("in %d StatefulSets", o.count)) {
		return fmt.Errorf("the change drew no warning about every set: %s", warnings)
	}
	return result.Error()
}

func (o *pooledOwner) patch(body []byte, subresources ...string) *rest.Request {
	return o.Admin.Discovery().RESTClient().Patch(types.MergePatchType).AbsPath("/apis/example.com/v1").
		Namespace("pools").Resource("pooleds").Name(o.name).SubResource(subresources...).Body(body)
}

func (o *pooledOwner) cpuPerChange() error {
	before := cpuTime(o.guard.PID())
	for range poolChanges {
		if err := o.change(true); err != nil {
			return err
		}
	}
	each := (cpuTime(o.guard.PID()) - before) / poolChanges
	fmt.Printf("| %d | one at a time | %d ms of CPU each |\n", o.count, each.Milliseconds())
	return nil
}

// besideStatusWrites needs the review to end between two writes of the status, or the API server starts over.
func (o *pooledOwner) besideStatusWrites() error {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		o.patch(fmt.Appendf(nil, `{"status":{"beat":%d}}`, time.Now().UnixNano()), "status").Do(ctx)
	}, statusEvery)

	var slowest time.Duration
	for range poolChanges {
		start := time.Now()
		if err := o.change(false); err != nil {
			return err
		}
		slowest = max(slowest, time.Since(start))
	}
	fmt.Printf("| %d | the status moves every %s | all %d land, the slowest in %.1f s |\n", o.count, statusEvery, poolChanges, slowest.Seconds())
	return nil
}

func (o *pooledOwner) manyAtOnce() error {
	if _, err := load(poolCallers, 10*time.Second, func(int) error { return o.change(true) }); err != nil {
		return err
	}
	fmt.Printf("| %d | %d at once, for 10 s | a peak of %.0f MiB |\n", o.count, poolCallers, memory(o.guard.PID(), "VmHWM"))
	return nil
}
