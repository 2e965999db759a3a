package explain

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/cli/terminal"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/workload"
)

// healthyLines is the most that explain prints of a healthy workload, without -o wide.
const healthyLines = 15

// Explain prints the conclusion and the next step for each workload, with the evidence that matters.
func (p *Printer) Explain(result Result) error {
	if p.structured() {
		return p.encode(result)
	}
	if len(result.Items) > 1 && p.format != Wide {
		return p.overview(result)
	}
	var out lines
	for _, report := range result.Items {
		out.appendBlock(page{p, report}.whole())
	}
	_, err := io.WriteString(p.out, out.String())
	return err
}

// lines is text that is ready to print.
type lines []string

// add escapes all that it is given, since most of it is other people's text.
func (l *lines) add(format string, args ...any) {
	*l = append(*l, text.Line(fmt.Sprintf(format, args...)))
}

// appendBlock sets a block off from what stands above it.
func (l *lines) appendBlock(block lines) {
	if len(*l) > 0 && len(block) > 0 {
		*l = append(*l, "")
	}
	*l = append(*l, block...)
}

func (l lines) String() string {
	if len(l) == 0 {
		return ""
	}
	return strings.Join(l, "\n") + "\n"
}

// page is the text for one workload.
type page struct {
	*Printer
	report *advice.Report
}

func (p page) whole() lines {
	out := p.lead(p.report.Next)
	if p.format == Wide {
		for _, block := range []lines{
			p.ownerStatus(), p.chain(), p.managers(), p.foreignFields(), p.pods(), p.blockers(),
			p.pendingChanges(), p.notes(), p.recorded(), p.findings(),
			p.section("If you must edit it by hand", stepLines(p.report.ByHand)),
		} {
			out.appendBlock(block)
		}
		return out
	}

	evidence, room := p.faults(), math.MaxInt
	if !isTroubled(p.report) {
		evidence = []lines{p.notes(), p.findings(), p.ownerStatus(), p.foreignFields(), p.recorded(), p.chain(), p.pods()}
		room = healthyLines - 2 // for the last line, and the gap above it
	}
	for _, block := range evidence {
		if len(out)+1+len(block) <= room {
			out.appendBlock(block)
		}
	}
	out.appendBlock(lines{"-o wide shows all that was read."})
	return out
}

// faults is the evidence for a workload in trouble, from the owner down to the pods.
func (p page) faults() []lines {
	var blocks []lines
	blocks = append(blocks, p.ownerStatus())
	if slices.ContainsFunc(p.report.Chain, func(link chain.Link) bool { return link.Differs }) {
		blocks = append(blocks, p.chain())
	}
	blocks = append(blocks, p.foreignFields())
	if p.report.Rollout.State != workload.Complete {
		blocks = append(blocks, p.pods())
	}
	return append(blocks, p.blockers(), p.pendingChanges(), p.notes(), p.recorded(), p.findings())
}

// section is empty if its body is.
func (p page) section(title string, body lines) lines {
	if len(body) == 0 {
		return nil
	}
	return append(lines{p.Paint(terminal.Bold, title)}, body...)
}
