package main

import (
	"os"
	"runtime/debug"
)

const (
	// softMemoryLimit has garbage collected early under a flood, well before the chart's limit is reached.
	softMemoryLimit = 80 << 20
	// serveGCPercent lets the heap grow towards that limit. At the default, a heap of a few MiB is collected every few dozen reviews.
	serveGCPercent = 600
	// scanGCPercent is lower, as nothing limits the memory of a command.
	scanGCPercent = 200
)

func limitMemory() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softMemoryLimit)
	}
}

// tuneCollector trades memory for CPU, unless the user has chosen.
func tuneCollector(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}
