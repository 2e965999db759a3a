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
	out       io.Writer
	workloads atomic.Int64
}

// NewProgress returns a counter on out.
func NewProgress(out io.Writer) *Progress {
	if !terminal.Is(out) {
		out = io.Discard
	}
	return &Progress{out: out}
}

// Count counts one more workload.
func (p *Progress) Count() {
	if workloads := int(p.workloads.Add(1)); workloads == 1 || workloads%progressEvery == 0 {
		fmt.Fprint(p.out, eraseLine, "read ", text.Count(workloads, "workload"))
	}
}

// Clear removes the line.
func (p *Progress) Clear() { fmt.Fprint(p.out, eraseLine) }
