package explain

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/cli/terminal"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/workload"
)

const (
	none    = "<none>"
	unknown = "<unknown>"
)

// Table prints one row for each workload.
func (p *Printer) Table(result Result, withNamespace, withHeader bool) error {
	if p.structured() {
		return p.encode(result)
	}
	if len(result.Items) == 0 {
		return nil
	}
	var rows [][]string
	if withHeader {
		rows = [][]string{{"NAMESPACE", "NAME", "OWNER", "MODE", "FOREIGN FIELDS", "ROLLOUT", "OVERRIDE", "GUARDED"}}
	}
	headers := len(rows)
	for _, report := range result.Items {
		rows = append(rows, p.row(report))
	}

	// Whole rows are coloured after aligning, since escape codes would count as width.
	out := lines(terminal.Table(rows, withNamespace))
	for i, report := range result.Items {
		if report.NeedsAttention() {
			out[headers+i] = p.Paint(terminal.Yellow, out[headers+i])
		}
	}
	_, err := io.WriteString(p.out, out.String())
	return err
}

func (p *Printer) row(report *advice.Report) []string {
	owner, override := none, none
	if report.Owner != nil {
		owner = report.Owner.Kind + "/" + report.Owner.Name
	}
	if report.Override != nil {
		override = "until " + report.Override.Until
	}
	mode, foreign, rollout := p.modeCell(report), p.foreignCell(report), chainCell(report)+sourceCell(report)
	return []string{report.Namespace, shortName(report), owner, mode, foreign, rollout, override, guardedCell(report)}
}

func (p *Printer) modeCell(report *advice.Report) string {
	switch {
	case report.Installation == advice.NotInstalled, workload.KindOf(report.Ref()) == nil:
		return none
	case report.Mode == "":
		return unknown
	case report.ModeSource == config.ByDefault && p.format != Wide:
		return string(report.Mode)
	}
	return fmt.Sprintf("%s (%s)", report.Mode, report.ModeSource)
}

func guardedCell(report *advice.Report) string {
	switch {
	case !report.Guarded:
		return "no: " + report.NotGuarded
	case report.PartlyCovered != "":
		return "partly: " + report.PartlyCovered
	case report.Installation == advice.MaybeInstalled:
		return unknown
	}
	return "yes"
}

func (p *Printer) foreignCell(report *advice.Report) string {
	isUnproven := func(foreign advice.ForeignField) bool { return foreign.MayBeOperator || foreign.MayBeUndone }
	fields := slices.DeleteFunc(slices.Clone(report.ForeignFields), isUnproven)
	switch {
	case report.RecreatedBy != "":
		return "recreated by " + report.RecreatedBy
	case len(fields) == 0:
		return none
	}
	width := 40
	if p.format == Wide {
		width = 400
	}
	return text.Fold(fields, width, func(foreign advice.ForeignField) string {
		if p.format == Wide {
			return fmt.Sprintf("%s (%s)", foreign.Path, cmp.Or(foreign.Manager, "unknown"))
		}
		return shortPath(foreign.Path)
	})
}

func shortPath(path string) string {
	if _, inItem, found := strings.Cut(path, "]."); found {
		return inItem
	}
	return strings.TrimPrefix(path, ".spec.")
}

// chainCell calls no set complete whose owner is known to ask for more.
func chainCell(report *advice.Report) string {
	cell, status := rolloutCell(report.Rollout), report.OwnerStatus
	switch {
	case report.RestartLoop != nil:
		return cell + ", " + string(finding.RestartLoop)
	case report.Generator != nil:
		return cell + ", " + report.Generator.Object.Kind + " " + string(report.Generator.State)
	case report.LaggingSibling != nil:
		return cell + ", a sibling lags"
	case status == nil, status.State == "", status.State == chain.Applied:
		return cell
	case report.Rollout.State != workload.Complete, status.State == chain.Settling, status.State == chain.Unconfirmed:
		return cell + ", owner " + string(status.State)
	}
	return "owner " + string(status.State)
}

// sourceCell says why a workload may not run what its source asks for, whatever its rollout.
func sourceCell(report *advice.Report) string {
	var cell string
	if report.Release.Holds() {
		cell += ", " + string(report.Release.Reason)
	}
	if report.IsPatchedByHand() {
		cell += ", owner patched by hand"
	}
	return cell
}

// rolloutCell adds the first blocker, unless the state says as much.
func rolloutCell(state advice.Rollout) string {
	cell := string(state.State)
	if state.State != workload.Complete && state.State != workload.Unknown {
		cell += fmt.Sprintf(" %d/%d", state.Updated, state.Replicas)
	}
	saidByState := []workload.Reason{workload.PartitionHolds, workload.WaitsForDeletion, workload.UnderWay}
	for _, blocker := range state.Blockers {
		if !slices.Contains(saidByState, blocker.Reason) {
			return cell + " (" + string(blocker.Reason) + ")"
		}
	}
	return cell
}

func shortName(report *advice.Report) string {
	if workload.KindOf(report.Ref()) == nil {
		return strings.ToLower(report.Kind) + "/" + report.Name
	}
	return workload.ShortName(report.Ref())
}
