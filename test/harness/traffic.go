package harness

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Traffic is continuous writing to the set db, by its operator and by a developer.
type Traffic struct {
	// Stop returns once the writers have ended.
	Stop func()

	mu     sync.Mutex
	counts TrafficCounts
}

// TrafficCounts is what has become of the writes so far. A denial of the developer's is no error.
type TrafficCounts struct {
	OperatorWrites, Denials, Admitted int
	OperatorErrors, DeveloperErrors   []string
}

// StartTraffic has the operator change minReadySeconds, and the developer the image, until ctx ends.
func (c *Cluster) StartTraffic(ctx context.Context, operator *Client, namespace string) *Traffic {
	running, cancel := context.WithCancel(ctx)
	var writers sync.WaitGroup
	traffic := &Traffic{Stop: func() { cancel(); writers.Wait() }}
	repeat := func(client *Client, patch func(i int) string, count func(error)) {
		writers.Go(func() {
			for i := 0; running.Err() == nil; i++ {
				_, err := client.AppsV1().StatefulSets(namespace).Patch(ctx, "db", types.StrategicMergePatchType, []byte(patch(i)), metav1.PatchOptions{})
				traffic.mu.Lock()
				count(err)
				traffic.mu.Unlock()
				time.Sleep(20 * time.Millisecond)
			}
		})
	}
	counts := &traffic.counts
	for writer := range 2 {
		repeat(operator, func(i int) string { return fmt.Sprintf(`{"spec":{"minReadySeconds":%d}}`, 100+2*i+writer) }, func(err error) {
			counts.OperatorWrites++
			if err != nil {
				counts.OperatorErrors = append(counts.OperatorErrors, err.Error())
			}
		})
	}
	repeat(c.Dev, func(i int) string {
		return fmt.Sprintf(`{"spec":{"template":{"spec":{"containers":[{"name":"db","image":"example/db:hand-%d"}]}}}}`, i)
	}, func(err error) {
		switch {
		case err == nil:
			counts.Admitted++
		case strings.Contains(err.Error(), `stsguard.io" denied the request`):
			counts.Denials++
		default:
			counts.DeveloperErrors = append(counts.DeveloperErrors, err.Error())
		}
	})
	return traffic
}

// Counts returns the counts so far.
func (t *Traffic) Counts() TrafficCounts {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.counts
}

// Await waits for a count to rise by some more.
func (t *Traffic) Await(count func(TrafficCounts) int) error {
	target := count(t.Counts()) + 5
	return Eventually(func() error {
		if now := t.Counts(); count(now) < target {
			return fmt.Errorf("the traffic stands at %d writes by the operator, %d denials and %d admitted edits", now.OperatorWrites, now.Denials, now.Admitted)
		}
		return nil
	})
}
