package wait

import (
	"fmt"
	"strings"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/text"
)

// proof is what the finished workloads show.
type proof struct {
	workloads, pods int
	// replaced counts the pods that are younger than the last change to the template.
	replaced int
	// isUntold is true if that is not known of every pod.
	isUntold bool
}

func (p *proof) add(w *chain.Workload) {
	p.workloads++
	p.pods += w.Status.Updated
	if !w.TemplateWritten.After(w.Created) {
		// Times count in seconds, so a later generation may hide a template that changed in the first one.
		p.isUntold = p.isUntold || w.Status.Generation > 1 && w.Status.Updated > 0
		return
	}
	p.isUntold = p.isUntold || !w.Evidence.HasAllPods
	for _, pod := range w.Evidence.Pods {
		if !pod.Created.Before(w.TemplateWritten) {
			p.replaced++
		}
	}
}

// proven is the last line of a pipeline's log.
func proven(items []item) string {
	var total proof
	var revisions, sawAndLeft, unconfirmed []string
	for _, one := range items {
		node := one.node
		if node.Workload != nil {
			total.add(node.Workload)
		}
		if node.Revisions != nil {
			revisions = append(revisions, one.Name+" is at "+strings.Join(node.Revisions, " and "))
		}
		isOwnerOfAny := node.Tree != nil && node.Children != nil
		switch {
		case node.Verdict.State == chain.Unconfirmed:
			unconfirmed = append(unconfirmed, one.Name)
		case isOwnerOfAny && node.Verdict.Written == 0 && node.Verdict.Cause != chain.ByAcceptance:
			sawAndLeft = append(sawAndLeft, one.Name)
		}
	}
	if len(items) == 0 {
		return "there is nothing to wait for"
	}

	clauses := []string{fmt.Sprintf("%s of %s on the template and available", text.Count(total.pods, "pod"), text.Count(total.workloads, "workload"))}
	if !total.isUntold {
		clauses[0] += fmt.Sprintf(", %d of them replaced since it last changed", total.replaced)
	}
	if revisions != nil {
		clauses = append(clauses, text.Fold(revisions, 400, text.Line))
	}
	if sawAndLeft != nil {
		clauses = append(clauses, "the operator saw the change to "+text.Fold(sawAndLeft, 80, finding.Name)+" and wrote no workload")
	}
	if unconfirmed != nil {
		clauses = append(clauses, "the operator's part is not confirmed for "+text.Fold(unconfirmed, 80, finding.Name))
	}
	return strings.Join(clauses, "; ")
}
