package wait

import (
	"context"
	"fmt"
	"strings"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/workload"
)

// proof is what one finished workload shows.
type proof struct {
	workloads, pods int
	// replaced counts the pods that are younger than the last change to the template, and untold those of which that is not known.
	replaced, untold int
}

func (s *scope) proofOf(ctx context.Context, w *workload.Workload) proof {
	found := proof{workloads: 1, pods: w.Status.Updated}
	if !w.TemplateWritten.After(w.Created) {
		// Times count in seconds, so a later generation may hide a template that changed in the first one.
		if w.Status.Generation > 1 {
			found.untold = found.pods
		}
		return found
	}
	pods, isRead := s.reader.Pods(ctx, w)
	if !isRead {
		found.untold = found.pods
	}
	for _, pod := range workload.OwnPods(w.Ref, pods) {
		if !pod.Created.Before(w.TemplateWritten) {
			found.replaced++
		}
	}
	return found
}

// proven is the last line of a pipeline's log.
func proven(items []item) string {
	var total proof
	var sawAndLeft, unconfirmed []string
	for _, one := range items {
		total.workloads += one.proof.workloads
		total.pods += one.proof.pods
		total.replaced += one.proof.replaced
		total.untold += one.proof.untold
		switch {
		case one.verdict.State == chain.Unconfirmed, one.verdict.State == chain.Applied && !one.verdict.IsSeen:
			unconfirmed = append(unconfirmed, one.Name)
		case one.verdict.State == chain.Applied && one.verdict.Written == 0 && one.proof.workloads == 0:
			sawAndLeft = append(sawAndLeft, one.Name)
		}
	}
	if len(items) == 0 {
		return "there is nothing to wait for"
	}

	clauses := []string{fmt.Sprintf("%s of %s on the template and available", text.Count(total.pods, "pod"), text.Count(total.workloads, "workload"))}
	if total.untold == 0 {
		clauses[0] += fmt.Sprintf(", %d of them replaced since it last changed", total.replaced)
	}
	if sawAndLeft != nil {
		clauses = append(clauses, "the operator saw the change to "+text.Fold(sawAndLeft, 80, finding.Name)+" and wrote no workload")
	}
	if unconfirmed != nil {
		clauses = append(clauses, "the operator's part is not confirmed for "+text.Fold(unconfirmed, 80, finding.Name))
	}
	return strings.Join(clauses, "; ")
}
