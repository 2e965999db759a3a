package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// leastMemoryLimit has garbage collected early under a flood, well before the chart's limit is reached.
	leastMemoryLimit = 64 << 20
	// runtimeOverhead is what the limit counts beside the heap, such as stacks.
	runtimeOverhead = 8 << 20
	// gcPercent lets the heap grow towards the limit. At the default, a small heap is collected every few dozen reviews.
	gcPercent = 600
	// longerThanABurst keeps large reviews from raising the limit. What the watches keep does raise it.
	longerThanABurst = 30 * time.Second
	sampleEvery      = 200 * time.Millisecond
)

// limitMemory sets Go's memory limit, unless the user has. The limit follows the memory in use for a whole span.
func limitMemory(ctx context.Context, span time.Duration) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	if os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	recent := make([]int64, 1+span/sampleEvery)
	go wait.UntilWithContext(ctx, func(context.Context) {
		recent = append(recent[1:], liveHeap())
		debug.SetMemoryLimit(memoryLimitFor(recent))
	}, sampleEvery)
}

func liveHeap() int64 {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	return int64(live[0].Value.Uint64())
}

// memoryLimitFor leaves room for garbage. Go collects without pause once the live heap reaches a fixed limit.
func memoryLimitFor(liveHeapSamples []int64) int64 {
	inUse := slices.Min(liveHeapSamples)
	return max(leastMemoryLimit, runtimeOverhead+inUse+inUse/3)
}
