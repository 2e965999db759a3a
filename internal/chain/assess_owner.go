package chain

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

// ownerTarget is an owner to assess.
type ownerTarget struct {
	Target
	of *config.OwnerRef
	// known is a workload of the owner that the caller has already read, or nil.
	known *workload.Workload
	// depth counts the owners above this one.
	depth int
}

// assessOwner reads the owner before its workloads, so that no workload is an older copy than the owner.
func (a *Assessor) assessOwner(ctx context.Context, target ownerTarget) *Node {
	of := target.of
	read, err := a.source.Owner(ctx, of)
	read = read.For(of.Ref)
	node := &Node{Ref: of.Ref, Err: err}
	node.noteUnread(of.Ref.Kind, err)
	if read.Gone() {
		node.Err = errAbout(of.Ref, ErrNotFound)
	}

	f := &ownerFacts{options: a.Options, node: node, owner: read, now: a.source.Now()}
	workloads := a.readWorkloads(ctx, target, f)
	groups, generated := a.readGeneratedSets(ctx, f, a.readGenerated(ctx, target, f))
	groups = append(groups, a.readOwnPods(ctx, f, workloads != nil, groups != nil)...)
	f.record = f.readRecord(ctx, a.source, workloads)
	f.lastChange = f.findLastChange()
	f.owner.Changed = f.lastChange.at
	for _, group := range groups {
		if group.isTied {
			workloads = append(workloads, group.Workload)
		}
	}
	node.Tree = TieFields(of, f.owner, workloads, f.unreadKinds)

	for _, ties := range slices.Concat(node.Tree.Workloads, node.Tree.Superseded) {
		if ties.Workload.Kind != workload.PodGroup {
			f.add(a.assessWorkload(ctx, ties.Workload, ties, f.record))
		}
	}
	for _, group := range groups {
		f.add(a.openPodGroup(ctx, group, node.Tree))
	}
	a.assessGenerated(ctx, generated, target.depth+1, f)

	if node.Err != nil && !HasFailed(err) && a.isBystander(target, node) {
		node.IsBystander, node.Err = true, nil
		node.addCaveat(bystanderCaveat(read))
		return node
	}
	if read.Presence == owner.Present {
		node.Caveats = append(node.Caveats, f.patchCaveats()...)
		f.followTies(ctx, a.source)
		for _, w := range f.workloads {
			w.Links = w.linksOf(a.Exemptions, mayDiffer)
		}
		for _, child := range node.Children {
			if child.Workload != nil && child.Workload.group != nil {
				a.judgePodGroup(ctx, child, f)
			}
		}
		f.readOperatorActivity(ctx, a.source)
	}
	f.judged = f.workloads
	node.facts, node.Verdict = f, f.verdict()
	return node
}

func (a *Assessor) readWorkloads(ctx context.Context, target ownerTarget, f *ownerFacts) []*workload.Workload {
	var all []*workload.Workload
	for _, kind := range workload.Kinds {
		ofKind, err := a.source.Workloads(ctx, target.of, kind)
		all = append(all, ofKind...)
		f.node.noteUnread(kind.Name, err)
		if err == nil {
			continue
		}
		f.unlistedKinds = append(f.unlistedKinds, kind)
		if !errors.Is(err, ErrNotSaved) {
			f.unreadKinds = append(f.unreadKinds, kind)
		}
	}
	if known := target.known; known != nil {
		isKnown := func(w *workload.Workload) bool { return w.Ref.Key() == known.Ref.Key() }
		all = append(slices.DeleteFunc(all, isKnown), known)
	}
	return all
}

func (f *ownerFacts) add(child *Node) {
	f.node.adopt(child)
	if !child.Workload.Ties.IsSuperseded {
		f.workloads = append(f.workloads, child.Workload)
	}
}

func (a *Assessor) readGenerated(ctx context.Context, target ownerTarget, f *ownerFacts) []*config.OwnerRef {
	if target.depth == maxDepth {
		return nil
	}
	generated, err := a.source.Generated(ctx, target.of)
	f.node.noteUnread("generated owner", err)
	f.generatedErr = err
	return generated
}

// assessGenerated leaves out a generated resource with no lasting pods, such as a Backup.
// One whose profile says that it belongs to this owner, such as a KafkaNodePool, counts even without pods.
func (a *Assessor) assessGenerated(ctx context.Context, generated []*config.OwnerRef, depth int, f *ownerFacts) {
	for _, of := range generated {
		child := a.assessOwner(ctx, ownerTarget{of: of, depth: depth}).conclude(a.Options)
		if child.Children != nil || child.Err != nil || child.HasFailedRead() || of.Profile.BelongsTo != nil {
			f.node.adopt(child)
			f.generated = append(f.generated, child)
		}
	}
}

// isBystander is true of a custom resource in a release that shows no sign of running pods, such as a ServiceMonitor.
// A bystander need not exist, and the user need not have the right to read it.
func (a *Assessor) isBystander(target ownerTarget, node *Node) bool {
	hasWorkloads := node.Children != nil || a.Memory.hadWorkloads(target.Ref)
	switch {
	case !target.IsListed, hasWorkloads, a.Catalog.Knows(target.GroupKind()):
		return false
	case target.Declared == nil:
		return !node.Tree.Owner.Gone()
	}
	return !owner.Read(target.Declared, target.of.Profile).HasSettings()
}

func bystanderCaveat(read owner.Owner) string {
	if read.Gone() {
		return "it does not exist"
	}
	return "it may not be read"
}

// TieFields is owner.TieFields with the workloads in an order that does not depend on their source.
func TieFields(of *config.OwnerRef, read owner.Owner, all []*workload.Workload, unread []*workload.Kind) *owner.Tree {
	sorted := slices.SortedFunc(slices.Values(all), func(a, b *workload.Workload) int {
		return cmp.Or(
			cmp.Compare(slices.Index(workload.Kinds, a.Kind), slices.Index(workload.Kinds, b.Kind)),
			cmp.Compare(a.Ref.Name, b.Ref.Name),
			cmp.Compare(a.Ref.Namespace, b.Ref.Namespace),
		)
	})
	// The fields of a Kafka are about the brokers below its node pools, and not about the Deployments beside them.
	hasPodGroup := slices.ContainsFunc(sorted, func(w *workload.Workload) bool { return w.Kind == workload.PodGroup })
	if of.Profile.RunsPods.IsTrue() && !hasPodGroup {
		unread = append(slices.Clip(unread), workload.PodGroup)
	}
	return owner.TieFields(of, read, sorted, unread)
}

// OwnersVerdict returns the state of a workload's owner as far as it bears on that workload.
// What the owner's other workloads lack does not count.
func (n *Node) OwnersVerdict() Verdict {
	if n.Workload.Ties.IsSuperseded {
		return Verdict{}
	}
	facts := *n.Parent.facts
	facts.judged, facts.isForOneWorkload = []*Workload{n.Workload}, true
	return facts.verdict()
}
