package explain

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/cli/terminal"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/workload"
)

// lead is what a reader in a hurry needs: the conclusion, what it rests on, and the steps to take.
func (p page) lead(steps []finding.Step) lines {
	report := p.report
	out := lines{p.Paint(terminal.Bold, text.Line(report.Kind+" "+fullName(report)+": "+conclusion(report)))}
	if owner := report.Owner; owner != nil {
		out.add("  Owner: %s/%s (%s)%s", owner.Kind, owner.Name, cmp.Or(owner.GroupKind().Group, "core"), ownerState(report.OwnerStatus))
	}
	if edited := handEdits(report); edited != nil {
		out.add("  Edited by hand: %s", text.Fold(edited, 100, func(foreign advice.ForeignField) string {
			return shortPath(foreign.Path) + " (" + cmp.Or(foreign.Manager, "an unknown writer") + ")"
		}))
	}
	if report.RestartLoop != nil {
		out.add("  %s: %s", finding.RestartLoop, report.RestartLoop)
	}
	state := text.Line("  Rollout: " + string(report.Rollout.State) + "; " + report.Rollout.Summary)
	if report.Rollout.State == workload.Held {
		state = p.Paint(terminal.Red, state)
	}
	out = append(out, state)
	if !report.Guarded && !report.IsOfOwner() {
		out.add("  Not guarded: %s", report.NotGuarded)
	}
	if report.PartlyCovered != "" {
		out.add("  Partly covered: %s, so that draws no warnings and is not monitored", report.PartlyCovered)
	}
	if report.ManagedBy.Tool != "" {
		out.add("  Comes from: %s", report.ManagedBy)
	}
	if report.Mode != "" {
		out.add("  Mode: %s", p.modeCell(report))
	}
	if override := report.Override; override != nil {
		out.add("  Override: on the %s until %s: %s", override.On, override.Until, text.Clip(override.Reason, finding.MaxMessage))
	}
	if len(steps) == 0 {
		steps = []finding.Step{{Text: "Nothing to do."}}
	}
	out.appendBlock(p.section("Next", stepLines(steps)))
	return out
}

func fullName(report *advice.Report) string {
	return strings.TrimPrefix(report.Namespace+"/"+report.Name, "/")
}

func ownerState(status *advice.OwnerStatus) string {
	switch {
	case status == nil:
		return ""
	case status.State != "":
		return fmt.Sprintf(" is %s: %s", status.State, status.Message)
	case status.Missing:
		return " does not exist"
	case status.Terminating:
		return " is being deleted"
	}
	return ""
}

func handEdits(report *advice.Report) []advice.ForeignField {
	var edits []advice.ForeignField
	for _, foreign := range report.ForeignFields {
		if foreign.Protected {
			edits = append(edits, foreign)
		}
	}
	return edits
}

func stepLines(steps []finding.Step) lines {
	var out lines
	for _, step := range steps {
		out.add("  %s", step.Text)
		for _, command := range step.Commands {
			out.add("    %s", command)
		}
	}
	return out
}
