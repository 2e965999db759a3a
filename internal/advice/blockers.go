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

// Bounds on what is searched and quoted of an owner's status.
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

// stepFor says what to do about an owner or a release that is not applied, or a workload that is gone.
func stepFor(node *chain.Node) finding.Step {
	switch {
	case node.Tree != nil:
		return ownerStep(node.Tree, node.Verdict)
	case node.Verdict.Cause == chain.ByFailedRead:
		return readAgain
	case node.IsRelease():
		return releaseStep(node.Ref, node.Verdict)
	}
	return say("Find out what deleted it, and whether that makes it anew.")
}

func (r *Report) sayWhyHeld(ctx context.Context, source chain.Source, w *chain.Workload, catalog *config.Catalog) {
	for i, blocker := range r.Rollout.Blockers {
		r.Rollout.Blockers[i].Next = whyHeld(ctx, source, w, blocker, catalog)
	}
}

// whyHeld returns a blocker's next step. For pods held by a partition or OnDelete, that step is to read the
// operator's log. There is a better one if the held change is a hand edit, or the owner's status gives a reason.
func whyHeld(
	ctx context.Context, source chain.Source, w *chain.Workload, blocker workload.Blocker, catalog *config.Catalog,
) finding.Step {
	waitsOnOperator := blocker.Reason == workload.PartitionHolds || blocker.Reason == workload.WaitsForDeletion
	if !waitsOnOperator || w.Ties == nil || w.Kind == workload.PodGroup || w.Evidence.Budget != "" {
		return blocker.Next
	}
	if live, _ := source.Object(ctx, w.Ref); live != nil {
		revisions, _ := source.Revisions(ctx, w.Workload) // without revisions no hand edit is found
		stored := Open(live, Environment{Policy: config.Settings{Catalog: catalog}})
		if edit := stored.describeHandMade(stored.pendingChanges(w, revisions)); edit != "" {
			return say("What waits is %s, not a change of the operator's, so the operator may never roll it out.", edit)
		}
	}

	of := w.Ties.Tree.Owner
	var quotes []string
	for _, condition := range slices.Concat(of.AtWork, of.Failing, of.OtherFalse) {
		quotes = append(quotes, condition.String())
	}
	live, _ := source.Object(ctx, w.Owner.Ref)
	if len(quotes) == 0 || live == nil {
		return blocker.Next // a healthy status may list every pod too, so a pod's entry alone is no reason
	}
	for _, pod := range blocker.Pods {
		if entry := entryNaming(live.Get("status"), pod, "status", 0); entry != "" {
			quotes = append(quotes, entry)
			break
		}
	}
	const format = "The rollout waits on the operator. The %s says: %s."
	return say(format, finding.Name(of.Ref.Kind), strings.Join(quotes, "; "))
}

// entryNaming quotes the first object in a status that has a pod's name as a value or as its key, or returns "".
// For db-1, {members: [{pod: db-1, state: syncing}]} gives "status.members has pod=db-1, state=syncing".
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
