// Package chain follows a change from the release to the owner, from the owner
// to its workloads, and from those to the pods, and says where it has stopped.
package chain

import (
	"cmp"
	"slices"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

// Node is a release, an owner or a workload, with all that lies below it.
// The commands print the tree of nodes, and the controller stores it in a RolloutCheck.
type Node struct {
	Ref object.Ref
	// State is that of the Verdict, or for a workload that of its rollout. Summary says why.
	State   State
	Summary string
	// Passes is true if nothing holds the node itself, and Done if the same is true of all that lies below it.
	Passes, Done bool
	// Blockers say what holds the node itself. Package advice adds the next step to a blocker from the Verdict.
	Blockers []workload.Blocker
	// Caveats say what was not checked, or looks odd without holding the node.
	Caveats  []string
	Unread   []Unread
	Children []*Node
	Parent   *Node

	// Verdict is the state of a release or an owner. A workload that was named alone has its OwnersVerdict here.
	Verdict Verdict
	// Revisions are the commits or chart versions that a release has applied.
	Revisions []string
	// Tree is the owner with its ties and workloads. It is nil unless the Verdict is about an owner.
	Tree *owner.Tree
	// Workload is nil for a release, an owner and a workload that is gone.
	Workload *Workload
	// IsBystander marks a resource of a release that is no owner, and is absent or may not be read.
	// Only its caveat is shown.
	IsBystander bool
	// Err says why there is no object to judge: it does not exist, could not be read, or is a ConfigMap or the like.
	Err error

	// outdated is set where the object is not what its manifest declares.
	outdated *workload.Blocker
	// facts is nil unless the node is an owner.
	facts *ownerFacts
}

// The reasons that a node adds to those of a rollout.
const (
	OwnerNotApplied  workload.Reason = "OwnerNotApplied"
	OwnerPaused      workload.Reason = "OwnerPaused"
	OwnerFailing     workload.Reason = "OwnerFailing"
	OwnerUnconfirmed workload.Reason = "OwnerUnconfirmed"
	ManifestDiffers  workload.Reason = "ManifestDiffers"
	NotRead          workload.Reason = "NotRead"

	ReleaseNotApplied workload.Reason = "ReleaseNotApplied"
	ReleaseSuspended  workload.Reason = "ReleaseSuspended"
	ReleaseRolledBack workload.Reason = "ReleaseRolledBack"
	ReleaseOutOfSync  workload.Reason = "ReleaseOutOfSync"
	ReleaseFailing    workload.Reason = "ReleaseFailing"
)

// Outdated is the state of an object that is not what its manifest declares.
const Outdated State = "Outdated"

// conclude is the one rule for done: the rollout is complete, the verdict is Applied, the object is what its
// manifest says, and the children are done. A failed read has already kept the verdict from being Applied.
func (n *Node) conclude(options Options) *Node {
	n.State, n.Summary, n.Blockers, n.Passes = n.Verdict.State, n.Verdict.Message, nil, true
	if n.Workload != nil {
		n.concludeRollout(options)
	}
	if n.Passes && n.Verdict.State != "" && n.Verdict.State != Applied {
		n.concludeVerdict(options)
	}
	if n.outdated != nil {
		n.State, n.Summary, n.Passes = Outdated, n.outdated.Message, false
		n.Blockers = slices.Insert(slices.Clone(n.Blockers), 0, *n.outdated)
	}
	n.Done = n.Passes && !slices.ContainsFunc(n.Children, func(child *Node) bool { return !child.Done })
	return n
}

func (n *Node) concludeRollout(options Options) {
	rollout := n.Workload.Assessment
	n.State, n.Summary, n.Blockers = State(rollout.State), rollout.Summary, rollout.Blockers
	n.Passes = rollout.State == workload.Complete
	if rollout.IsCanary && options.AcceptsCanary {
		n.Passes, n.Summary = true, rollout.Summary+" (accepted as a canary)"
	}
}

func (n *Node) concludeVerdict(options Options) {
	verdict := n.Verdict
	n.State, n.Summary = verdict.State, verdict.Message
	if n.Workload != nil && n.Tree != nil {
		ownerName := finding.Name(n.Tree.Reference.String())
		n.Summary = "its owner " + ownerName + " is not known to be applied: " + verdict.Message
	}
	n.Passes = verdict.State == Unconfirmed && verdict.Cause != ByFailedRead && options.AcceptsUnconfirmed
	reason := verdict.reason()
	if n.IsRelease() {
		reason = verdict.releaseReason()
	}
	if !n.Passes {
		n.Blockers = []workload.Blocker{{Reason: reason, Message: verdict.Message}}
	}
}

// AtTimeout judges the tree anew, for a caller that has no time left for its owners to settle.
func (n *Node) AtTimeout(options Options) {
	for _, child := range n.Children {
		child.AtTimeout(options)
	}
	n.Verdict = n.Verdict.atTimeout()
	n.conclude(options)
}

// HasFailedRead reports whether something at or below the node could not be read, and may be the next time.
func (n *Node) HasFailedRead() bool {
	return failedRead(n.Unread) != nil || slices.ContainsFunc(n.Children, (*Node).HasFailedRead)
}

// FirstBlocker returns the blocker that best says why the tree is not done, and that blocker's node. The topmost wins,
// unless it is vague: a pod's CrashLoop says more than an owner that reports phase=Updating.
func (n *Node) FirstBlocker() (*Node, workload.Blocker) {
	var first *Node
	for node := range n.All {
		if node.Passes || len(node.Blockers) == 0 {
			continue
		}
		isAtWork := node.Verdict.State == Pending && node.Verdict.Cause == ByStatus
		isVague := isAtWork || node.Verdict.State == Settling
		if !isVague || node.outdated != nil {
			return node, node.Blockers[0]
		}
		first = cmp.Or(first, node)
	}
	if first != nil {
		return first, first.Blockers[0]
	}
	return n, workload.Blocker{Reason: workload.UnderWay, Message: "a rollout is under way"}
}

// lastingReasons do not mend themselves.
var lastingReasons = []workload.Reason{
	ManifestDiffers, OwnerPaused, OwnerFailing, NotRead, ReleaseSuspended, ReleaseRolledBack, ReleaseFailing,
	workload.Terminating, workload.ImagePull, workload.CrashLoop, workload.VolumeFault, workload.VolumeInUse,
	workload.PodEdited, workload.PodNameTaken, workload.ConfigNotLoaded,
	workload.RolloutPaused, workload.DeploymentPaused, workload.ProgressDeadlineExceeded,
}

// NeedsAPerson is true of a blocker of the node that will not mend itself.
// Where there is an operator, it may yet lower a partition, or delete the pods under OnDelete.
func (n *Node) NeedsAPerson(blocker workload.Blocker) bool {
	switch difference := n.Verdict.Difference; {
	case blocker.Reason == workload.PartitionHolds, blocker.Reason == workload.WaitsForDeletion:
		return n.Workload.Evidence.OwnerKind == ""
	case difference != nil && difference.Edit != nil:
		return true
	}
	return n.Verdict.Cause == ByUnread || slices.Contains(lastingReasons, blocker.Reason)
}

// BriefCaveats returns the caveats at and below the node, each after its object's name. Like Brief, they quote no
// free text of an owner's.
func (n *Node) BriefCaveats() []string {
	var caveats []string
	for node := range n.All {
		for _, caveat := range slices.Concat(node.Caveats, node.Verdict.briefCaveats) {
			caveats = append(caveats, finding.Name(node.Ref.Name)+": "+caveat)
		}
	}
	return caveats
}

// All yields the node and all that lies below it.
func (n *Node) All(yield func(*Node) bool) { n.each(yield) }

func (n *Node) each(yield func(*Node) bool) bool {
	return yield(n) && !slices.ContainsFunc(n.Children, func(child *Node) bool { return !child.each(yield) })
}

// IsRelease reports whether the node is a Flux or Argo CD object.
func (n *Node) IsRelease() bool { return owner.ToolOf(n.Ref) != "" }

// Holder goes up from the node itself, and returns the first node that does not pass, or nil.
func (n *Node) Holder() *Node {
	for n != nil && n.Passes {
		n = n.Parent
	}
	return n
}

// IsAlarming reports whether an owner surely lacks something that it asks for, or says that it fails.
// An owner that is paused or being deleted raises no alarm, since someone meant that.
func (n *Node) IsAlarming() bool {
	of := n.Tree.Owner
	if of.Gone() || of.Terminating || of.Paused() || of.SeemsPausedBy != "" || n.Verdict.Cause == ByUnread {
		return false
	}
	return slices.Contains([]State{Missing, Failing, Pending}, n.Verdict.State)
}

func (n *Node) adopt(child *Node) {
	child.Parent = n
	n.Children = append(n.Children, child)
}

// addCaveat never writes to the array of a node that this one was copied from.
func (n *Node) addCaveat(caveat string) {
	n.Caveats = append(slices.Clip(n.Caveats), caveat)
}
