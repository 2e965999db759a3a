package advice

import (
	"context"
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/workload"
)

const (
	maxStatusDepth  = 8
	maxQuotedFields = 6
)

// Blockers returns a node's blockers, each with its next step.
func Blockers(ctx context.Context, source chain.Source, node *chain.Node, catalog *config.Catalog) []workload.Blocker {
	blockers := slices.Clone(node.Blockers)
	for i, blocker := range blockers {
		if blocker.Next.Text == "" {
			blockers[i].Next = stepFor(node)
		} else {
			blockers[i].Next = whyHeld(ctx, source, node.Workload, blocker, catalog)
		}
	}
	return blockers
}

// AddScanned is Add for a scan, which reads a workload again only to see whether it is a hand edit that is held.
func (r *Report) AddScanned(ctx context.Context, source chain.Source, node *chain.Node, catalog *config.Catalog) {
	r.Add(node)
	r.addRelease(ctx, source, node)
	if node.Workload.Edits != nil {
		r.sayWhyHeld(ctx, source, node.Workload, catalog)
	}
}

func (r *Report) sayWhyHeld(ctx context.Context, source chain.Source, w *chain.Workload, catalog *config.Catalog) {
	for i, blocker := range r.Rollout.Blockers {
		r.Rollout.Blockers[i].Next = whyHeld(ctx, source, w, blocker, catalog)
	}
}

// stepFor says what to do about a verdict that does not pass.
func stepFor(node *chain.Node) finding.Step {
	switch {
	case node.Tree != nil:
		return OwnerStep(node.Tree, node.Verdict)
	case node.Verdict.Cause == chain.ByFailedRead:
		return readAgain
	case node.IsRelease():
		return releaseStep(node.Ref, node.Verdict)
	}
	return say("Find out what deleted it, and whether that makes it anew.")
}

// whyHeld replaces "read the operator's log" where the change is not the operator's, or the operator has said why it waits.
func whyHeld(ctx context.Context, source chain.Source, w *chain.Workload, blocker workload.Blocker, catalog *config.Catalog) finding.Step {
	waitsOnOperator := blocker.Reason == workload.PartitionHolds || blocker.Reason == workload.WaitsForDeletion
	if !waitsOnOperator || w.Ties == nil {
		return blocker.Next
	}
	if w.Kind == workload.PodGroup || w.Evidence.Budget != "" {
		return blocker.Next
	}
	if live, _ := source.Object(ctx, w.Ref); live != nil {
		revisions, _ := source.Revisions(ctx, w.Workload) // without them, nothing shows whose change it is
		stored := Open(live, Environment{Policy: config.Settings{Catalog: catalog}})
		if made := stored.handMade(stored.pendingChanges(w, revisions)); made != "" {
			return say("What waits is %s, not a change of the operator's, so the operator may never roll it out.", made)
		}
	}

	of := w.Ties.Tree.Owner
	var quotes []string
	for _, condition := range slices.Concat(of.AtWork, of.Failing, of.OtherFalse) {
		quotes = append(quotes, condition.String())
	}
	live, _ := source.Object(ctx, w.Owner.Ref)
	if len(quotes) == 0 || live == nil {
		return blocker.Next // a list of members names every pod, and says nothing by that
	}
	for _, pod := range blocker.Pods {
		if entry := entryNaming(live.Get("status"), pod, "status", 0); entry != "" {
			quotes = append(quotes, entry)
			break
		}
	}
	return say("The rollout waits on the operator. The %s says: %s.", finding.Name(of.Ref.Kind), strings.Join(quotes, "; "))
}

// entryNaming quotes the first object in a status that has a pod's name as a value or as its key, or returns "".
func entryNaming(value *field.Node, pod, path string, depth int) string {
	if depth > maxStatusDepth {
		return ""
	}
	for key, member := range value.Members {
		if member.Text() == pod && depth > 0 {
			return quoteEntry(path, value)
		}
		if key == pod && member.IsObject() {
			return quoteEntry(path+"."+key, member)
		}
		if found := entryNaming(member, pod, path+"."+key, depth+1); found != "" {
			return found
		}
	}
	for _, item := range value.Items {
		if found := entryNaming(item, pod, path, depth+1); found != "" {
			return found
		}
	}
	return ""
}

func quoteEntry(path string, entry *field.Node) string {
	var members []string
	for key, member := range entry.Members {
		if member.Text() != "" && len(members) < maxQuotedFields {
			members = append(members, text.Clip(finding.Name(key)+"="+member.Text(), finding.MaxMessage))
		}
	}
	return finding.Name(path) + " has " + strings.Join(members, ", ")
}
