package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/stsguard/stsguard/internal/cli/terminal"
	"github.com/stsguard/stsguard/internal/kube/text"
)

// listedRows is how many writers or overrides a section shows. The JSON has all.
const listedRows = 15

// PrintJSON writes the report as one document.
func (r Report) PrintJSON(out io.Writer) error { return terminal.WriteJSON(out, r) }

// PrintConfig writes the config alone.
func (r Report) PrintConfig(out io.Writer) error {
	_, err := io.WriteString(out, r.Config)
	return err
}

// Print writes the report for a person, and ends with the config.
func (r Report) Print(out io.Writer) error {
	var p page
	p.line("Read %s, and skipped %d that are none of stsguard's.", text.Count(r.Lines.Read, "line"), r.Lines.Skipped)
	if n := r.Lines; n.TooOld+n.DryRuns+n.Retries > 0 {
		p.line("Left out: %d from before --since, %d of dry runs, %d of retries.", n.TooOld, n.DryRuns, n.Retries)
	}
	if r.Lines.FailedOpen > 0 {
		writes := text.Count(r.Lines.FailedOpen, "write")
		p.line("%s could not be judged at all. The lines with the reason FailedOpen say why.", writes)
	}
	if r.Lines.Unreadable > 0 {
		p.line("%s of stsguard's could not be read, first on line %d of a log. Export whole lines.",
			text.Count(r.Lines.Unreadable, "line"), r.Lines.FirstUnreadable)
	}
	if covered := r.Coverage; !covered.Complete {
		span := duration.HumanDuration(covered.withoutGaps())
		p.line("The lines cover %s of the period %s. No kind is ready for enforce on that.", span, covered.Asked)
		section(&p, "Gaps, where a log is missing, a line cannot be read or a write was not judged", covered.Gaps)
	}
	if len(r.Kinds) == 0 {
		p.line("No line is about an owner kind. That is no evidence that any is ready for enforce.")
	} else {
		p.line("The lines run %s. A kind that is not listed has no lines, which is no evidence either way.", r.Period)
	}
	for _, kind := range r.Kinds {
		p.kind(kind)
	}
	if r.NamespaceOverrides != nil {
		p.line("")
		p.line("Namespaces")
		section(&p, "Overrides", r.NamespaceOverrides)
	}
	if len(r.Kinds) > 0 {
		p.WriteString("\n---\n" + r.Config)
	}
	_, err := io.WriteString(out, p.String())
	return err
}

type page struct{ strings.Builder }

// line escapes all that it prints, since a log is other people's text.
func (p *page) line(format string, args ...any) {
	p.WriteString(text.Line(fmt.Sprintf(format, args...)) + "\n")
}

func (p *page) kind(kind Kind) {
	state := "not ready for enforce"
	if kind.Ready {
		state = "ready for enforce"
	}
	p.line("")
	p.line("%s: %s, as seen %s", kind.Owner, state, kind.Period)
	for _, sentence := range slices.Concat(kind.InTheWay[:min(len(kind.InTheWay), listedRows)], kind.Notes) {
		p.line("  %s", sentence)
	}
	if kind.Operators != nil {
		p.line("  Operator: %s", text.Fold(kind.Operators, 200, func(operator Writer) string { return operator.User }))
	}
	section(p, "Denied by enforce, or would be", kind.Denied)
	section(p, "Unverified", kind.Unverified)
	section(p, "Overrides", kind.Overrides)
}

func section[Row fmt.Stringer](p *page, title string, rows []Row) {
	if len(rows) > 0 {
		p.line("  %s:", title)
	}
	for _, row := range rows[:min(len(rows), listedRows)] {
		p.line("    %s", row)
	}
	if more := len(rows) - listedRows; more > 0 {
		p.line("    and %d more; -o json lists them", more)
	}
}

func stamp(at time.Time) string { return at.UTC().Format(time.RFC3339) }

func (p Period) String() string {
	return fmt.Sprintf("from %s to %s (%s)", stamp(p.From), stamp(p.To), duration.HumanDuration(p.To.Sub(p.From)))
}

func (w Writer) String() string {
	changed := slices.Clone(w.Fields)
	if w.Deletes > 0 {
		changed = slices.Insert(changed, 0, "deleting it")
	}
	times := text.Count(w.Count, "time")
	if w.WorkloadKinds != nil {
		times += " on a " + strings.Join(w.WorkloadKinds, " or ")
	}
	return fmt.Sprintf("%s, %s, last at %s: %s", w.User, times, stamp(w.Last), text.Fold(changed, 160, text.Line))
}

func (o Override) String() string {
	var did []string
	if o.Set > 0 {
		did = append(did, "set it "+text.Count(o.Set, "time"))
	}
	if o.Refused > 0 {
		did = append(did, "was refused it "+text.Count(o.Refused, "time"))
	}
	if o.Edits > 0 {
		did = append(did, "wrote under it "+text.Count(o.Edits, "time"))
	}
	where := o.On + " in " + cmp.Or(o.Namespace, "no namespace")
	return fmt.Sprintf("%q on %s: %s %s, last at %s", o.Reason, where, o.User, strings.Join(did, " and "), stamp(o.Last))
}
