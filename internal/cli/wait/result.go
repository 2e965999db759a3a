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
	// NotChecked is what the answer does not vouch for.
	NotChecked []string `json:"notChecked,omitempty"`
}

// Item is one thing that was waited for.
type Item struct {
	Name   string     `json:"name"`
	Object object.Ref `json:"object"`
	Done   bool       `json:"done"`
	// State is a rollout's or an owner's.
	State   string `json:"state"`
	Summary string `json:"summary"`
	// Revisions are the commits or chart versions that a release has applied.
	Revisions   []string            `json:"revisions,omitempty"`
	Blockers    []workload.Blocker  `json:"blockers,omitempty"`
	OwnerStatus *advice.OwnerStatus `json:"ownerStatus,omitempty"`
	// Accept is the way out if what holds an owner is a false alarm.
	Accept *finding.Step `json:"accept,omitempty"`
}

type item struct {
	Item
	node *chain.Node
}

func nameOf(ref object.Ref) string {
	name := ref.Name
	if kind := workload.KindOf(ref); kind == nil || !kind.IsDefault {
		name = ref.Kind + "/" + name
	}
	return strings.TrimPrefix(ref.Namespace+"/"+name, "/")
}

// itemsOf lists the nodes by name. A workload may be a target and lie below one too, and is then listed once.
func (w *Waiter) itemsOf(ctx context.Context, seen sight) (items, bystanders []item) {
	nodes := map[string]*chain.Node{}
	for _, root := range seen.roots {
		for node := range root.All {
			if earlier := nodes[nameOf(node.Ref)]; earlier == nil || earlier.Passes && (earlier.Done || !node.Passes) {
				nodes[nameOf(node.Ref)] = node
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(nodes)) {
		one := itemOf(nodes[name])
		if one.node.IsBystander {
			bystanders = append(bystanders, one)
			continue
		}
		one.Blockers = advice.Blockers(ctx, seen.reader, one.node, w.Catalog)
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

// itemOf gives an owner or a release that is applied the state of what lies below it.
func itemOf(node *chain.Node) item {
	found := Item{Name: nameOf(node.Ref), Object: node.Ref, Done: node.Done, State: string(node.State), Summary: node.Summary, Revisions: node.Revisions}
	if node.Tree != nil {
		found.OwnerStatus = advice.StatusOf(node.Tree.Owner, node.Verdict)
	}
	switch {
	case node.State != chain.Applied:
	case node.Done:
		found.State = string(workload.Complete)
	case node.IsRelease():
		found.State, found.Summary = string(workload.Progressing), node.Summary+", and not all that it deploys is done"
	default:
		found.State, found.Summary = string(workload.Progressing), "its workloads have what it asks for, and not all of their pods do"
	}
	return item{found, node}
}

func resultOf(seen sight, skipped []string) Result {
	result := Result{Done: seen.isDone(), Items: []Item{}, NotChecked: slices.Concat(skipped, seen.reader.Unread())}
	if seen.outdatedBy != nil {
		result.NotChecked = append(result.NotChecked, "what has happened since the last look: "+seen.outdatedBy.Error())
	}
	for _, one := range slices.Concat(seen.items, seen.bystanders) {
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
		result.Proven = proven(seen.items)
	}
	return result
}

// String leaves out the blockers. In a healthy rollout those come and go, and read like faults.
func (i Item) String() string {
	return text.Line(fmt.Sprintf("%s: %s: %s", i.Name, i.State, i.Summary))
}

func (i item) pods() []workload.Slot {
	if w := i.node.Workload; w != nil {
		return w.Strip(w.Evidence)
	}
	return nil
}

// alike is the items that have one state for one cause, as do releases that wait on the same dependency.
type alike []item

// grouped keeps the order. Only releases are grouped, as the same words of two workloads or owners may have two causes.
func grouped(items []item) []alike {
	var groups []alike
	positions := map[string]int{}
	for _, one := range items {
		key := one.State + one.Summary
		if !one.node.IsRelease() {
			key = one.Name
		}
		if _, isKnown := positions[key]; !isKnown {
			positions[key], groups = len(groups), append(groups, nil)
		}
		groups[positions[key]] = append(groups[positions[key]], one)
	}
	return groups
}

func (a alike) String() string {
	first := a[0].Item
	first.Name = text.Fold(a, 200, func(one item) string { return one.Name })
	return first.String()
}
