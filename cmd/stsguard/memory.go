package main

import (
	"os"
	"runtime/debug"
)

const (
	// softMemoryLimit has garbage collected early under a flood, well before the chart's limit is reached.
	softMemoryLimit = 64 << 20
	// gcPercent lets the heap grow towards that limit. At the default, a heap of a few MiB is collected every few dozen reviews.
	gcPercent = 600
	// scanGCPercent is low because scan keeps a little of every workload until it ends.
	scanGCPercent = 50
)

// limitMemory leaves alone what the user has chosen.
func limitMemory() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softMemoryLimit)
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
}

func collectEarly() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(scanGCPercent)
	}
}
