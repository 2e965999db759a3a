package explain

import (
	"path"
	"slices"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/text"
)

// overview fits many workloads on one screen: the leads that matter most, and a line for each other conclusion.
func overview(pages []page) lines {
	pages = byUrgency(pages)
	name := shortName
	if slices.ContainsFunc(pages, func(p page) bool { return p.report.Namespace != pages[0].report.Namespace }) {
		name = func(report *advice.Report) string { return path.Join(report.Namespace, shortName(report)) }
	}
	var out lines
	shown := 0
	for i, page := range pages {
		room := screenLines - len(out) - len(summary(pages[i+1:], name)) - 1
		steps := page.report.Next
		if i == 0 {
			steps = page.stepsWithin(room)
		} else {
			room--
		}
		lead := page.lead(steps)
		if i > 0 && len(lead) > room {
			break
		}
		out.appendBlock(lead)
		shown++
	}
	out.appendBlock(summary(pages[shown:], name))
	return out
}

// stepsWithin keeps the first step at any price.
func (p page) stepsWithin(room int) []finding.Step {
	steps := p.report.Next
	for len(steps) > 1 && len(p.lead(steps)) > room {
		steps = steps[:len(steps)-1]
	}
	return steps
}

// byUrgency puts workloads in trouble first, and among them one of each conclusion before a second.
func byUrgency(pages []page) []page {
	var firsts, repeats, healthy []page
	seen := map[string]bool{}
	for _, page := range pages {
		concluded := conclusion(page.report)
		switch {
		case !isTroubled(page.report):
			healthy = append(healthy, page)
		case seen[concluded]:
			repeats = append(repeats, page)
		default:
			firsts = append(firsts, page)
		}
		seen[concluded] = true
	}
	return slices.Concat(firsts, repeats, healthy)
}

func summary(pages []page, name func(*advice.Report) string) lines {
	var conclusions []string
	names := map[string][]string{}
	for _, page := range pages {
		concluded := conclusion(page.report)
		if names[concluded] == nil {
			conclusions = append(conclusions, concluded)
		}
		names[concluded] = append(names[concluded], name(page.report))
	}
	var out lines
	for _, concluded := range conclusions {
		count := text.Count(len(names[concluded]), "more workload")
		out.add("%s (%s): %s", count, text.Fold(names[concluded], 60, text.Line), concluded)
	}
	out.add("For the details, explain one of them, or add -o wide.")
	return out
}
