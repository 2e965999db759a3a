// Package terminal has what the commands share for their output: colour, the window's size, and indented JSON.
package terminal

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"golang.org/x/term"

	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/workload"
)

// Is reports whether w is a terminal that understands escape codes.
func Is(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// Size returns a terminal's columns and rows, or the usual ones if it does not say.
func Size(w io.Writer) (columns, rows int) {
	if file, ok := w.(*os.File); ok {
		columns, rows, _ = term.GetSize(int(file.Fd()))
	}
	return cmp.Or(max(columns, 0), 80), cmp.Or(max(rows, 0), 24)
}

// WriteJSON prints the document of -o json.
func WriteJSON(out io.Writer, document any) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}

// Table aligns rows as kubectl does, and returns their lines. Each row starts with its namespace.
func Table(rows [][]string, withNamespaces bool) []string {
	var aligned strings.Builder
	table := tabwriter.NewWriter(&aligned, 0, 0, 3, ' ', 0)
	for _, cells := range rows {
		if !withNamespaces {
			cells = cells[1:]
		}
		for i := range cells {
			cells[i] = text.Line(cells[i])
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush() // into memory
	return strings.Split(strings.TrimSuffix(aligned.String(), "\n"), "\n")
}

// Style is an ANSI code for a colour or for bold text.
type Style string

// The styles.
const (
	Bold   Style = "1"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
)

// Palette is true where colour is wanted.
type Palette bool

// PaletteFor uses colour only on a terminal, and not under NO_COLOR.
func PaletteFor(w io.Writer) Palette { return Palette(Is(w) && os.Getenv("NO_COLOR") == "") }

// Paint styles text, if there is colour.
func (p Palette) Paint(style Style, content string) string {
	if !p {
		return content
	}
	return "\x1b[" + string(style) + "m" + content + "\x1b[0m"
}

// Pod draws one pod, as in [db-0 new] or [db-1 old, unready].
func (p Palette) Pod(pod workload.Slot) string {
	style, state := Yellow, string(pod.Revision)
	switch {
	case pod.Unready:
		style, state = Red, state+", unready"
	case pod.Revision == workload.New:
		style = Green
	}
	return p.Paint(style, text.Line(fmt.Sprintf("[%s %s]", pod.Name, state)))
}
