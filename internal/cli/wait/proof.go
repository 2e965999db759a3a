package wait

import (
	"fmt"
	"strings"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/text"
)

// proven says what a pass rests on, for the last line of a pipeline's log. For example:
// "3 pods of 1 workload on the template and available, 3 of them replaced since it last changed".
func proven(items []item) string {
	if len(items) == 0 {
		return "there is nothing to wait for"
	}
	var workloads []*chain.Workload
	var revisions, wroteNothing, unconfirmed []string
	for _, one := range items {
		node := one.node
		if node.Workload != nil {
			workloads = append(workloads, node.Workload)
		}
		if node.Revisions != nil {
			revisions = append(revisions, one.Name+" is at "+strings.Join(node.Revisions, " and "))
		}
		isOwnerOfAny := node.Tree != nil && node.Children != nil
		switch {
		case node.Verdict.State == chain.Unconfirmed:
			unconfirmed = append(unconfirmed, one.Name)
		case isOwnerOfAny && node.Verdict.Written == 0 && node.Verdict.Cause != chain.ByAcceptance:
			wroteNothing = append(wroteNothing, one.Name)
		}
	}

	proof := provenOfPods(workloads)
	if revisions != nil {
		proof += "; " + text.Fold(revisions, 400, text.Line)
	}
	if wroteNothing != nil {
		proof += "; the operator saw the change to " + text.Fold(wroteNothing, 80, finding.Name) + " and wrote no workload"
	}
	if unconfirmed != nil {
		proof += "; the operator's part is not confirmed for " + text.Fold(unconfirmed, 80, finding.Name)
	}
	return proof
}

// provenOfPods counts the pods that are younger than their template only if that is known of every pod.
func provenOfPods(workloads []*chain.Workload) string {
	pods, replaced, knowsAges := 0, 0, true
	for _, w := range workloads {
		pods += w.Status.Updated
		if !w.TemplateWritten.After(w.Created) {
			// Times have whole seconds, so the template may have changed in the second of the workload's creation.
			mayHaveChanged := w.Status.Generation > 1 && w.Status.Updated > 0
			knowsAges = knowsAges && !mayHaveChanged
			continue
		}
		knowsAges = knowsAges && w.Evidence.HasAllPods
		for _, pod := range w.Evidence.Pods {
			if !pod.Created.Before(w.TemplateWritten) {
				replaced++
			}
		}
	}
	proof := text.Count(pods, "pod") + " of " + text.Count(len(workloads), "workload") + " on the template and available"
	if knowsAges {
		proof += fmt.Sprintf(", %d of them replaced since it last changed", replaced)
	}
	return proof
}
