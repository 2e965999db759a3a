package wait

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/stsguard/stsguard/internal/cli/terminal"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/workload"
)

// view redraws the sets on a terminal, and elsewhere prints a line for each change.
type view struct {
	out          io.Writer
	live, asJSON bool
	palette      terminal.Palette
	drawn        int
	printed      map[string]string
	stillSince   map[string]standstill
	told         map[string]bool
}

func newView(out io.Writer, asJSON bool) *view {
	return &view{
		out: out, asJSON: asJSON, live: terminal.Is(out), palette: terminal.PaletteFor(out), printed: map[string]string{},
		stillSince: map[string]standstill{}, told: map[string]bool{},
	}
}

// lastsAfter is how long an item may stand still before its blockers are worth a reader's time. A database's pod may take minutes to start.
const lastsAfter = 5 * time.Minute

// show prints the progress, and at once what will not mend itself.
func (v *view) show(items []item) {
	for _, one := range items {
		if v.stillSince[one.Name].line != one.String() {
			v.stillSince[one.Name] = standstill{one.String(), time.Now()}
		}
	}
	v.showProgress(items)
	if v.asJSON || v.live {
		return
	}
	for _, one := range items {
		for _, blocker := range v.lasting(one) {
			if key := one.Object.Namespace + "/" + blocker.Message; !v.told[key] {
				v.told[key] = true
				fmt.Fprintln(v.out, strings.Join(blockerLines(blocker), "\n"))
			}
		}
	}
}

type standstill struct {
	line  string
	since time.Time
}

func (v *view) lasting(one item) []workload.Blocker {
	hasStoodStill := time.Since(v.stillSince[one.Name].since) >= lastsAfter
	return slices.DeleteFunc(slices.Clone(one.Blockers), func(blocker workload.Blocker) bool {
		return one.node.Passes || !one.node.NeedsAPerson(blocker) && (!hasStoodStill || blocker.Reason == workload.UnderWay)
	})
}

func blockerLines(blocker workload.Blocker) []string {
	lines := []string{text.Line(fmt.Sprintf("  %s: %s", blocker.Reason, blocker.Message)), text.Line("    " + blocker.Next.Text)}
	for _, command := range blocker.Next.Commands {
		lines = append(lines, text.Line("      "+command))
	}
	return lines
}

func (v *view) showProgress(items []item) {
	if v.asJSON {
		return
	}
	if v.live {
		v.redraw(items)
		return
	}
	var changed []item
	for _, one := range items {
		if line := one.String(); v.printed[one.Name] != line {
			v.printed[one.Name], changed = line, append(changed, one)
		}
	}
	for _, group := range grouped(changed) {
		fmt.Fprintln(v.out, group)
	}
}

// redraw switches off line wrapping, and keeps to the window's height, so that it knows how far to go back.
func (v *view) redraw(items []item) {
	columns, rows := terminal.Size(v.out)
	var lines []string
	for _, one := range items {
		lines = append(lines, one.String())
		for _, blocker := range v.lasting(one) {
			lines = append(lines, blockerLines(blocker)...)
		}
		for row := range slices.Chunk(one.pods(), max(columns/(len(one.Name)+len(" [-0 unknown]")), 1)) {
			strip := " "
			for _, pod := range row {
				strip += " " + v.palette.Pod(pod)
			}
			lines = append(lines, strip)
		}
	}
	if room := max(rows-2, 1); len(lines) > room {
		lines = append(lines[:room], fmt.Sprintf("and %d more lines", len(lines)-room))
	}
	const up, eraseBelow, wrapOff, wrapOn = "\x1b[A", "\x1b[J", "\x1b[?7l", "\x1b[?7h"
	fmt.Fprint(v.out, strings.Repeat(up, v.drawn), eraseBelow, wrapOff, strings.Join(lines, "\n"), "\n", wrapOn)
	v.drawn = len(lines)
}

// finish prints what is not done with its next step, what was not checked, and one line on what was proven.
func (v *view) finish(result Result, items []item, after time.Duration) error {
	if v.asJSON {
		encoder := json.NewEncoder(v.out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(result)
	}
	var lines strings.Builder
	line := func(format string, args ...any) { lines.WriteString(text.Line(fmt.Sprintf(format, args...)) + "\n") }
	if !result.Done {
		fmt.Fprintf(&lines, "\nNot done after %s:\n", after)
	}
	holding := slices.DeleteFunc(slices.Clone(items), func(one item) bool { return one.node.Passes })
	for _, group := range grouped(holding) {
		line("%s", group)
		for _, blocker := range group[0].Blockers {
			lines.WriteString(strings.Join(blockerLines(blocker), "\n") + "\n")
		}
		if accept := group[0].Accept; accept != nil {
			line("    %s", accept.Text)
			line("      %s", accept.Commands[0])
		}
	}
	if len(result.NotChecked) > 0 {
		lines.WriteString("\nNot checked:\n")
	}
	for _, note := range result.NotChecked {
		line("  %s", note)
	}
	lines.WriteString("\n")
	if result.Done {
		line("Done: %s.", result.Proven)
	} else {
		line("Not proven: %s.", firstCause(holding))
	}
	_, err := io.WriteString(v.out, lines.String())
	return err
}

func firstCause(holding []item) string {
	cause := holding[0].String()
	if len(holding) > 1 {
		cause += fmt.Sprintf(", and %d more", len(holding)-1)
	}
	return cause
}
