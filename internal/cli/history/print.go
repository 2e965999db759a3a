package history

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/stsguard/stsguard/internal/cli/terminal"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/text"
)

// WriteJSON prints the whole result.
func (r Result) WriteJSON(out io.Writer) error { return terminal.WriteJSON(out, r) }

// WriteTable prints a row for each change, and below them what the unfinished ones wait on.
func (r Result) WriteTable(out io.Writer, withNamespaces bool) error {
	rows := [][]string{{"NAMESPACE", "TIME", "OWNER", "GENERATION", "USER", "RESULT", "CHANGE"}}
	var waits []string
	isListed := map[*Blocker]bool{} // the changes of one owner share their Blocker
	for _, item := range r.Items {
		owner := item.Owner.Kind + "/" + item.Owner.Name
		rows = append(rows, []string{
			item.Owner.Namespace, item.Time.UTC().Format(time.RFC3339), owner, fmt.Sprint(item.Generation),
			cmp.Or(finding.ShortUser(item.User), "<unknown>"), item.outcome(), item.what(),
		})
		if blocker := item.WaitsOn; blocker != nil && !isListed[blocker] {
			isListed[blocker] = true
			waits = append(waits, text.Line(item.Owner.Namespace+"/"+owner+" waits on "+blocker.Message))
		}
	}
	lines := terminal.Table(rows, withNamespaces)
	if waits != nil {
		lines = slices.Concat(lines, []string{""}, waits)
	}
	_, err := fmt.Fprintln(out, strings.Join(lines, "\n"))
	return err
}

func (i Item) outcome() string {
	outcome := "landed"
	switch {
	case i.SupersededBy != 0:
		outcome = fmt.Sprint("superseded by ", i.SupersededBy)
	case i.WaitsOn != nil:
		outcome = "waits: " + string(i.WaitsOn.Reason)
	case i.Seconds != nil:
		outcome = "landed in " + i.LandedTime.Sub(i.Time.Time).String()
	}
	if i.AcceptedBy != "" {
		outcome += ", accepted by " + finding.ShortUser(i.AcceptedBy)
	}
	return outcome
}

func (i Item) what() string {
	switch {
	case i.Generation == 1:
		return "creates it"
	case i.User == "":
		return "<not seen by the guard>"
	}
	return cmp.Or(i.Paths(), "scales it")
}
