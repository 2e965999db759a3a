package explain

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/workload"
)

const (
	listedFields = 10
	listedEvents = 3
	podsPerLine  = 4
)

func (p page) managers() lines {
	var out lines
	for _, manager := range p.report.Managers {
		name := manager.Name
		if manager.Operator {
			name += " (the operator)"
		}
		if manager.Subresource != "" {
			name += " through /" + manager.Subresource
		}
		out.add("  %s: %s%s", name, text.Count(manager.Fields, "field"), since(manager.Since))
	}
	return p.section("Who holds fields", out)
}

func since(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return ", since " + at.Format(time.RFC3339)
}

func (p page) foreignFields() lines {
	var out lines
	for _, foreign := range p.report.ForeignFields {
		out.add("  %s: %s%s", foreign.Path, describeForeign(foreign), since(foreign.Since))
	}
	return p.section("Fields that are not as the operator wrote them", p.first(listedFields, out))
}

func describeForeign(foreign advice.ForeignField) string {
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

func (p page) pods() lines {
	var out lines
	state := p.report.Rollout
	for row := range slices.Chunk(state.Pods, podsPerLine) {
		line := " "
		for _, pod := range row {
			line += " " + p.Pod(pod)
		}
		out = append(out, line)
	}
	if more := state.Replicas - len(state.Pods); more > 0 && out != nil {
		out.add("  and %d more", more)
	}
	if slices.ContainsFunc(state.Pods, func(pod workload.Slot) bool { return pod.Inferred }) {
		out.add("  (inferred from the workload's status, as the pods were not read)")
	}
	return p.section("Pods", out)
}

func (p page) blockers() lines {
	var out lines
	for _, blocker := range p.report.Rollout.Blockers {
		out.add("  %s: %s", blocker.Reason, blocker.Message)
	}
	return p.section("What it waits on", out)
}

func (p page) pendingChanges() lines {
	var out lines
	for _, change := range p.report.Rollout.Changes {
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
		out.add("  %s%s", change.Path, detail)
	}
	return p.section("What the old pods lack", p.first(listedFields, out))
}

func (p page) notes() lines {
	var out lines
	for _, note := range p.report.Notes {
		out.add("  %s", note)
	}
	return p.section("Notes", out)
}

func (p page) recorded() lines {
	var out lines
	for _, edit := range p.report.Recorded {
		out.add("  %s %s: %s", edit.Time.Format(time.RFC3339), edit.User, text.Fold(edit.Fields, 120, text.Line))
	}
	return p.section("Recorded edits", p.last(listedEvents, out))
}

func (p page) findings() lines {
	var out lines
	for _, event := range p.report.Findings {
		out.add("  %s %s: %s", event.Time.Format(time.RFC3339), event.Reason, event.Message)
	}
	return p.section("Recent findings", p.last(listedEvents, out))
}

func (p page) first(count int, list lines) lines {
	if p.format == Wide || len(list) <= count {
		return list
	}
	out := slices.Clone(list[:count])
	out.add("  and %d more; -o wide lists them", len(list)-count)
	return out
}

// last keeps the latest entries of a list that is in the order of time.
func (p page) last(count int, list lines) lines {
	if p.format == Wide || len(list) <= count {
		return list
	}
	return list[len(list)-count:]
}
