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
)

// view redraws the sets on a terminal, and elsewhere prints a line for each change.
type view struct {
	out          io.Writer
	live, asJSON bool
	palette      terminal.Palette
	drawn        int
	printed      map[string]string
}

func newView(out io.Writer, asJSON bool) *view {
	return &view{out: out, asJSON: asJSON, live: terminal.Is(out), palette: terminal.PaletteFor(out), printed: map[string]string{}}
}

func (v *view) show(items []item) {
	if v.asJSON {
		return
	}
	if v.live {
		v.redraw(items)
		return
	}
	for _, one := range items {
		if line := one.String(); v.printed[one.Name] != line {
			v.printed[one.Name] = line
			fmt.Fprintln(v.out, line)
		}
	}
}

// redraw switches off line wrapping, and keeps to the window's height, so that it knows how far to go back.
func (v *view) redraw(items []item) {
	columns, rows := terminal.Size(v.out)
	var lines []string
	for _, one := range items {
		lines = append(lines, one.String())
		for row := range slices.Chunk(one.pods, max(columns/(len(one.Name)+len(" [-0 unknown]")), 1)) {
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

// finish prints what is not done with its next step, and then what was not checked.
func (v *view) finish(result Result, after time.Duration) error {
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
	for _, one := range result.Items {
		if one.Done {
			continue
		}
		line("%s: %s: %s", one.Name, one.State, one.Summary)
		for _, blocker := range one.Blockers {
			line("  %s: %s", blocker.Reason, blocker.Message)
			line("    %s", blocker.Next.Text)
			for _, command := range blocker.Next.Commands {
				line("      %s", command)
			}
		}
	}
	if len(result.NotChecked) > 0 {
		lines.WriteString("\nNot checked:\n")
	}
	for _, note := range result.NotChecked {
		line("  %s", note)
	}
	_, err := io.WriteString(v.out, lines.String())
	return err
}
