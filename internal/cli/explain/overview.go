package explain

import (
	"io"
	"slices"

	"github.com/stsguard/stsguard/internal/advice"
)

// overview is for several workloads. It prints the lead of the first with each kind of trouble, and then scan's table.
func (p *Printer) overview(result Result) error {
	var out lines
	isShown := map[string]bool{}
	for _, report := range result.Items {
		if concluded := conclusion(report); isTroubled(report) && !isShown[concluded] {
			isShown[concluded] = true
			out.appendBlock(page{p, report}.lead(report.Next))
		}
	}
	out.appendBlock(lines{"For the details, explain one of these, or add -o wide:"})
	if _, err := io.WriteString(p.out, out.String()); err != nil {
		return err
	}
	isElsewhere := func(report *advice.Report) bool { return report.Namespace != result.Items[0].Namespace }
	return p.Table(result, slices.ContainsFunc(result.Items, isElsewhere), true)
}
