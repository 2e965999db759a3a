package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// leastMemoryLimit has garbage collected early under a flood, well before the chart's limit is reached.
	leastMemoryLimit = 64 << 20
	// runtimeOverhead is what the limit counts beside the heap, such as stacks.
	runtimeOverhead = 8 << 20
	// gcPercent lets the heap grow towards the limit. At the default, a heap of a few MiB is collected every few dozen reviews.
	gcPercent = 600
)

// limitMemory leaves alone what the user has chosen.
func limitMemory(ctx context.Context) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		go wait.UntilWithContext(ctx, followLiveHeap, 200*time.Millisecond)
	}
}

func followLiveHeap(context.Context) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetMemoryLimit(memoryLimitFor(int64(live[0].Value.Uint64())))
}

// memoryLimitFor leaves room for garbage in a large cluster. Go collects without pause once the live heap reaches a fixed limit.
func memoryLimitFor(liveHeap int64) int64 {
	return max(leastMemoryLimit, runtimeOverhead+liveHeap+liveHeap/3)
}
