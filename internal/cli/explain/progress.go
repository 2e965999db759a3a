package explain

import (
	"fmt"
	"io"
	"sync/atomic"

	"github.com/stsguard/stsguard/internal/cli/terminal"
	"github.com/stsguard/stsguard/internal/kube/text"
)

const (
	progressEvery = 100
	eraseLine     = "\r\x1b[K"
)

// Progress is a counter that rewrites one line of a terminal, and is silent elsewhere.
type Progress struct {
	out  io.Writer
	sets atomic.Int64
}

// NewProgress returns a counter on out.
func NewProgress(out io.Writer) *Progress {
	if !terminal.Is(out) {
		out = io.Discard
	}
	return &Progress{out: out}
}

// Count counts one more set.
func (p *Progress) Count() {
	if sets := int(p.sets.Add(1)); sets == 1 || sets%progressEvery == 0 {
		fmt.Fprint(p.out, eraseLine, "read ", text.Count(sets, "workload"))
	}
}

// Clear removes the line.
func (p *Progress) Clear() { fmt.Fprint(p.out, eraseLine) }
