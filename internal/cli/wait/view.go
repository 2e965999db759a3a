package wait

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/stsguard/stsguard/internal/cli/terminal"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/workload"
)

// stuckAfter is how long an item may make no progress before its blockers are printed.
// A database's pod may take minutes to start.
const stuckAfter = 5 * time.Minute

// view redraws the progress on a terminal, and elsewhere prints a line for each change.
type view struct {
	out                io.Writer
	isTerminal, asJSON bool
	// drawn is the number of lines that the next redraw replaces.
	drawn int
	// progress has each item's latest line, by the item's name.
	progress        map[string]progress
	printedBlockers map[string]bool
}

type progress struct {
	line  string
	since time.Time
}

func newView(out io.Writer, asJSON bool) *view {
	return &view{
		out: out, isTerminal: terminal.Is(out), asJSON: asJSON,
		progress: map[string]progress{}, printedBlockers: map[string]bool{},
	}
}

// show prints the progress. A log also gets each lasting blocker, once.
func (v *view) show(items []item) {
	v.showProgress(items)
	if v.asJSON || v.isTerminal {
		return
	}
	for _, one := range items {
		for _, blocker := range v.lastingBlockers(one) {
			if key := one.Object.Namespace + "/" + blocker.Message; !v.printedBlockers[key] {
				v.printedBlockers[key] = true
				fmt.Fprint(v.out, joinLines(blockerLines(blocker)))
			}
		}
	}
}

func (v *view) showProgress(items []item) {
	var changed []item
	for _, one := range items {
		if line := one.String(); v.progress[one.Name].line != line {
			v.progress[one.Name] = progress{line, time.Now()}
			changed = append(changed, one)
		}
	}
	switch {
	case v.asJSON:
	case v.isTerminal:
		v.redraw(items)
	default:
		for _, one := range mergeReleases(changed) {
			fmt.Fprintln(v.out, one)
		}
	}
}

// lastingBlockers returns the blockers that only a person can end, and after stuckAfter the others too.
func (v *view) lastingBlockers(one item) []workload.Blocker {
	isStuck := time.Since(v.progress[one.Name].since) >= stuckAfter
	return slices.DeleteFunc(slices.Clone(one.Blockers), func(blocker workload.Blocker) bool {
		mayEndSoon := !isStuck || blocker.Reason == workload.UnderWay
		isLasting := one.node.NeedsAPerson(blocker) || !mayEndSoon
		return one.node.Passes || !isLasting
	})
}

// redraw must know how many rows to go back up, so it switches off line wrapping and keeps to the window's height.
func (v *view) redraw(items []item) {
	columns, rows := terminal.Size(v.out)
	palette := terminal.PaletteFor(v.out)
	var lines []string
	for _, one := range items {
		lines = append(lines, one.String())
		lines = append(lines, blockerLines(v.lastingBlockers(one)...)...)
		w := one.node.Workload
		if w == nil {
			continue
		}
		podsPerRow := max(columns/(len(one.Name)+len(" [-0 unknown]")), 1)
		for row := range slices.Chunk(w.Strip(w.Evidence), podsPerRow) {
			strip := " "
			for _, pod := range row {
				strip += " " + palette.Pod(pod)
			}
			lines = append(lines, strip)
		}
	}
	if room := max(rows-2, 1); len(lines) > room {
		lines = append(lines[:room], fmt.Sprintf("and %d more lines", len(lines)-room))
	}
	const up, eraseBelow, wrapOff, wrapOn = "\x1b[A", "\x1b[J", "\x1b[?7l", "\x1b[?7h"
	fmt.Fprint(v.out, strings.Repeat(up, v.drawn), eraseBelow, wrapOff, joinLines(lines), wrapOn)
	v.drawn = len(lines)
}

// finish prints what is not done with its next step, what was not checked, and one line on what was proven.
func (v *view) finish(result Result, items []item, waited time.Duration) error {
	if v.asJSON {
		return terminal.WriteJSON(v.out, result)
	}
	var lines []string
	if !result.Done {
		lines = append(lines, "", fmt.Sprintf("Not done after %s:", waited))
	}
	holding := slices.DeleteFunc(slices.Clone(items), func(one item) bool { return one.node.Passes })
	for _, one := range mergeReleases(holding) {
		lines = append(lines, one.String())
		lines = append(lines, blockerLines(one.Blockers...)...)
		if one.Accept != nil {
			lines = append(lines, stepLines(*one.Accept)...)
		}
	}
	if len(result.NotChecked) > 0 {
		lines = append(lines, "", "Not checked:")
	}
	for _, note := range result.NotChecked {
		lines = append(lines, text.Line("  "+note))
	}
	conclusion := "Done: " + result.Proven
	if !result.Done {
		conclusion = "Not proven: " + holding[0].String()
	}
	if len(holding) > 1 {
		conclusion += fmt.Sprintf(", and %d more", len(holding)-1)
	}
	_, err := io.WriteString(v.out, joinLines(append(lines, "", text.Line(conclusion+"."))))
	return err
}

// mergeReleases makes one item of the releases that say the same, as do twenty that wait on one dependency.
// Workloads and owners are never merged, as the same words may have two causes there.
func mergeReleases(items []item) []item {
	var merged []item
	names := map[string][]string{}
	for _, one := range items {
		says := one.State + one.Summary
		if !one.node.IsRelease() || names[says] == nil {
			merged = append(merged, one)
		}
		if one.node.IsRelease() {
			names[says] = append(names[says], one.Name)
		}
	}
	for i, one := range merged {
		if one.node.IsRelease() {
			merged[i].Name = text.Fold(names[one.State+one.Summary], 200, func(name string) string { return name })
		}
	}
	return merged
}

func blockerLines(blockers ...workload.Blocker) []string {
	var lines []string
	for _, blocker := range blockers {
		lines = append(lines, text.Line(fmt.Sprintf("  %s: %s", blocker.Reason, blocker.Message)))
		lines = append(lines, stepLines(blocker.Next)...)
	}
	return lines
}

func stepLines(step finding.Step) []string {
	lines := []string{text.Line("    " + step.Text)}
	for _, command := range step.Commands {
		lines = append(lines, text.Line("      "+command))
	}
	return lines
}

func joinLines(lines []string) string { return strings.Join(lines, "\n") + "\n" }
