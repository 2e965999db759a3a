package explain

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/stsguard/stsguard/internal/cli/terminal"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/rules/diagnosis"
	"github.com/stsguard/stsguard/internal/rules/finding"
	"github.com/stsguard/stsguard/internal/rules/rollout"
)

const (
	listedFields = 10
	podsPerLine  = 4
)

// Explain prints full reports.
func (p *Printer) Explain(result Result) error {
	if p.structured() {
		return p.encode(result)
	}
	var pages []string
	for _, report := range result.Items {
		page := &page{Printer: p, report: report}
		for _, section := range []func(){page.heading, page.chain, page.managers, page.foreignFields, page.rollout, page.blockers, page.pendingChanges, page.notes, page.history, page.next} {
			section()
		}
		pages = append(pages, page.content.String())
	}
	_, err := io.WriteString(p.out, strings.Join(pages, "\n"))
	return err
}

type page struct {
	*Printer
	report  *diagnosis.Report
	content strings.Builder
}

// line escapes all that it prints, since most of it is other people's text.
func (p *page) line(format string, args ...any) {
	p.content.WriteString(text.Line(fmt.Sprintf(format, args...)) + "\n")
}

func (p *page) section(title string) {
	p.content.WriteString("\n" + p.Paint(terminal.Bold, title) + "\n")
}

func (p *page) heading() {
	report := p.report
	p.content.WriteString(p.Paint(terminal.Bold, text.Line("StatefulSet "+strings.TrimPrefix(report.Namespace+"/"+report.Name, "/"))) + "\n")
	if owner := report.Owner; owner != nil {
		p.line("  Owner:       %s/%s (%s)", owner.Kind, owner.Name, cmp.Or(owner.GroupKind().Group, "core"))
	}
	p.ownerStatus()
	if !report.Guarded {
		p.line("  Not guarded: %s", report.NotGuarded)
	}
	if report.Mode != "" {
		p.line("  Mode:        %s", p.modeCell(report))
	}
	if override := report.Override; override != nil {
		p.line("  Override:    on the %s until %s: %s", override.On, override.Until, text.Clip(override.Reason, finding.MaxMessage))
	}
}

func (p *page) managers() {
	if len(p.report.Managers) == 0 {
		return
	}
	p.section("Who holds fields")
	for _, manager := range p.report.Managers {
		name := manager.Name
		if manager.Operator {
			name += " (the operator)"
		}
		if manager.Subresource != "" {
			name += " through /" + manager.Subresource
		}
		p.line("  %s: %s%s", name, text.Count(manager.Fields, "field"), since(manager.Since))
	}
}

func since(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return ", since " + at.Format(time.RFC3339)
}

func (p *page) foreignFields() {
	fields := p.report.ForeignFields
	if len(fields) == 0 {
		return
	}
	p.section("Fields that are not as the operator wrote them")
	defer p.more(len(fields))
	for _, foreign := range fields[:p.shown(len(fields))] {
		p.line("  %s", foreign.Path)
		p.line("    %s%s", describeForeign(foreign), since(foreign.Since))
	}
}

func describeForeign(foreign diagnosis.ForeignField) string {
	sentence := cmp.Or(foreign.Manager, "an unknown writer")
	switch {
	case foreign.Removed:
		sentence += " removed it"
	case foreign.ThroughScale:
		sentence += " set it to " + foreign.Live + " through /scale"
	case foreign.Live != "":
		sentence += " holds it at " + foreign.Live
	default:
		sentence += " holds it"
	}
	switch {
	case foreign.Differs:
		return sentence + " where the operator declared " + cmp.Or(foreign.Declared, "another value")
	case foreign.Asked != "":
		return sentence + " where the owner asks for " + foreign.Asked
	case foreign.MayBeOperator:
		return sentence + ", and may be the operator under a new name"
	case foreign.MayBeUndone:
		return sentence + ", which may be the operator's own value again"
	case foreign.Rule == "":
		return sentence + " as an addition"
	}
	return sentence
}

func (p *page) rollout() {
	state := p.report.Rollout
	title := "Rollout: " + string(state.State)
	if state.State == rollout.Held {
		title = p.Paint(terminal.Red, title)
	}
	p.section(title)
	p.line("  %s", state.Summary)
	for row := range slices.Chunk(state.Pods, podsPerLine) {
		p.content.WriteString(" ")
		for _, pod := range row {
			p.content.WriteString(" " + p.Pod(pod))
		}
		p.content.WriteString("\n")
	}
	if more := state.Replicas - len(state.Pods); more > 0 {
		p.line("  and %d more", more)
	}
	if slices.ContainsFunc(state.Pods, func(pod rollout.Slot) bool { return pod.Inferred }) {
		p.line("  (inferred from the set's status, as the pods were not read)")
	}
}

func (p *page) blockers() {
	if len(p.report.Rollout.Blockers) > 0 {
		p.section("What it waits on")
	}
	for _, blocker := range p.report.Rollout.Blockers {
		p.line("  %s: %s", blocker.Reason, blocker.Message)
	}
}

func (p *page) pendingChanges() {
	changes := p.report.Rollout.Changes
	if len(changes) > 0 {
		p.section("What the old pods lack")
	}
	for _, change := range changes[:p.shown(len(changes))] {
		var detail string
		switch {
		case change.From != "":
			detail = ": " + change.From + " -> " + change.To
		case change.Added:
			detail = " (added)"
		case change.Removed:
			detail = " (removed)"
		}
		if len(change.Managers) > 0 {
			detail += ", held by " + strings.Join(change.Managers, " and ")
		}
		p.line("  %s%s", change.Path, detail)
	}
	p.more(len(changes))
}

func (p *page) notes() {
	if len(p.report.Notes) > 0 {
		p.section("Notes")
	}
	for _, note := range p.report.Notes {
		p.line("  %s", note)
	}
}

func (p *page) shown(fields int) int {
	if p.format == Wide {
		return fields
	}
	return min(fields, listedFields)
}

func (p *page) more(fields int) {
	if hidden := fields - p.shown(fields); hidden > 0 {
		p.line("  and %d more; -o wide lists them", hidden)
	}
}

func (p *page) history() {
	if len(p.report.Recorded) > 0 {
		p.section("Recorded edits")
	}
	for _, edit := range p.report.Recorded {
		p.line("  %s %s: %s", edit.Time.Format(time.RFC3339), edit.User, text.Fold(edit.Fields, 120, text.Line))
	}
	if len(p.report.Findings) > 0 {
		p.section("Recent findings")
	}
	for _, event := range p.report.Findings {
		p.line("  %s %s: %s", event.Time.Format(time.RFC3339), event.Reason, event.Message)
	}
}

func (p *page) next() {
	p.section("Next")
	if len(p.report.Next) == 0 {
		p.line("  Nothing to do.")
	}
	p.steps(p.report.Next)
	if p.format == Wide && len(p.report.ByHand) > 0 {
		p.section("If you must edit it by hand")
		p.steps(p.report.ByHand)
	}
}

func (p *page) steps(steps []finding.Step) {
	for _, step := range steps {
		p.line("  %s", step.Text)
		for _, command := range step.Commands {
			p.line("    %s", command)
		}
	}
}
