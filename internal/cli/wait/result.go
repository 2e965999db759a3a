package wait

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/workload"
)

// Result is the document that -o json prints.
type Result struct {
	Done  bool   `json:"done"`
	Items []Item `json:"items"`
	// Proven says in one line what a done result rests on.
	Proven string `json:"proven,omitempty"`
	// NotChecked lists what could not be read or confirmed.
	NotChecked []string `json:"notChecked,omitempty"`
}

// Item is a release, an owner or a workload that was waited for.
type Item struct {
	Name   string     `json:"name"`
	Object object.Ref `json:"object"`
	Done   bool       `json:"done"`
	// State is that of a rollout, such as Held, or that of an owner or a release, such as Pending.
	State   string `json:"state"`
	Summary string `json:"summary"`
	// Revisions are the commits or chart versions that a release has applied.
	Revisions   []string            `json:"revisions,omitempty"`
	Blockers    []workload.Blocker  `json:"blockers,omitempty"`
	OwnerStatus *advice.OwnerStatus `json:"ownerStatus,omitempty"`
	// Accept is the step by which a person ends a false alarm on an owner.
	Accept *finding.Step `json:"accept,omitempty"`
}

// String leaves out the blockers. In a healthy rollout those come and go, and read like faults.
func (i Item) String() string {
	return text.Line(fmt.Sprintf("%s: %s: %s", i.Name, i.State, i.Summary))
}

type item struct {
	Item
	node *chain.Node
}

// nameOf gives shop/db for a StatefulSet, and shop/Deployment/web for any other kind.
func nameOf(ref object.Ref) string {
	name := ref.Name
	if kind := workload.KindOf(ref); kind == nil || !kind.IsDefault {
		name = ref.Kind + "/" + name
	}
	return strings.TrimPrefix(ref.Namespace+"/"+name, "/")
}

// itemsOf lists the nodes by name. A workload that is a target and also belongs to another target
// has two nodes, of which the one that is less done is listed.
func (w *Waiter) itemsOf(ctx context.Context, s snapshot) (items, bystanders []item) {
	nodes := map[string]*chain.Node{}
	for _, root := range s.roots {
		for node := range root.All {
			name := nameOf(node.Ref)
			switch earlier := nodes[name]; {
			case earlier == nil, earlier.Done, earlier.Passes && !node.Passes:
				nodes[name] = node
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(nodes)) {
		one := itemOf(nodes[name])
		if one.node.IsBystander {
			bystanders = append(bystanders, one)
			continue
		}
		one.Blockers = advice.Blockers(ctx, s.reader, one.node, w.Catalog)
		for i := range one.Blockers {
			one.Blockers[i].Next.AddFlags(w.ClusterFlags)
		}
		if one.Accept = advice.Acceptance(one.node.Verdict); one.Accept != nil {
			one.Accept.AddFlags(w.ClusterFlags)
		}
		items = append(items, one)
	}
	return items, bystanders
}

// itemOf shows an Applied owner or release as Progressing or Complete, as Applied would read like done too early.
func itemOf(node *chain.Node) item {
	found := Item{
		Name: nameOf(node.Ref), Object: node.Ref, Done: node.Done,
		State: string(node.State), Summary: node.Summary, Revisions: node.Revisions,
	}
	if node.Tree != nil {
		found.OwnerStatus = advice.StatusOf(node.Tree.Owner, node.Verdict)
	}
	switch {
	case node.State != chain.Applied:
	case node.Done:
		found.State = string(workload.Complete)
	case node.IsRelease():
		found.State = string(workload.Progressing)
		found.Summary += ", and not all that it deploys is done"
	default:
		found.State = string(workload.Progressing)
		found.Summary = "its workloads have what it asks for, and not all of their pods do"
	}
	return item{found, node}
}

func (s snapshot) result(skipped []string) Result {
	result := Result{Done: s.isDone(), Items: []Item{}, NotChecked: slices.Concat(skipped, s.reader.Unread())}
	if s.outdatedBy != nil {
		result.NotChecked = append(result.NotChecked, "what has happened since the last look: "+s.outdatedBy.Error())
	}
	for _, one := range slices.Concat(s.items, s.bystanders) {
		if !one.node.IsBystander {
			result.Items = append(result.Items, one.Item)
		}
		if one.node.State == chain.Unconfirmed && one.node.Passes {
			result.NotChecked = append(result.NotChecked, one.Name+" is Unconfirmed: "+one.Summary)
		}
		for _, caveat := range slices.Concat(one.node.Caveats, one.node.Verdict.Caveats) {
			result.NotChecked = append(result.NotChecked, one.Name+": "+caveat)
		}
	}
	if result.Done {
		result.Proven = proven(s.items)
	}
	return result
}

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
