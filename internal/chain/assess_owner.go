package chain

import (
	"cmp"
	"context"
	"slices"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

// ownerTarget is an owner to assess.
type ownerTarget struct {
	Target
	of *config.OwnerRef
	// known is a workload of its own that the caller has read, or nil.
	known *workload.Workload
	// depth counts the owners above it. They may name each other in a circle.
	depth int
}

// assessOwner reads the owner before its workloads, so that those are never older than it.
func (a *Assessor) assessOwner(ctx context.Context, target ownerTarget) *Node {
	of := target.of
	read, err := a.source.Owner(ctx, of)
	read = read.For(of.Ref)
	node := &Node{Ref: of.Ref, Err: err}
	node.missed(of.Ref.Kind, err)
	if read.Gone() {
		node.Err = notFound(of.Ref)
	}

	j := &judging{Options: a.Options, node: node, owner: read, now: a.source.Now()}
	workloads := a.readWorkloads(ctx, target, j)
	groups, generated := a.readPodGroups(ctx, j, a.readGenerated(ctx, target, j), workloads != nil)
	j.record = j.readRecord(ctx, a.source, read, workloads)
	j.change = j.lastChange(read)
	read.Changed = j.change.at
	j.owner = read
	tied := workloads
	for _, group := range groups {
		if group.isTied {
			tied = append(tied, group.Workload)
		}
	}
	node.Tree = TieFields(of, read, tied, j.unreadKinds())
	j.Tree = node.Tree

	for _, bindings := range slices.Concat(node.Tree.Workloads, node.Tree.Superseded) {
		if bindings.Workload.Kind != workload.PodGroup {
			j.add(a.assessWorkload(ctx, bindings.Workload, bindings, j.record))
		}
	}
	for _, group := range groups {
		j.add(a.openPodGroup(ctx, group, node.Tree))
	}
	a.assessGenerated(ctx, generated, target.depth+1, j)

	if node.Err != nil && !HasFailed(err) && a.isBystander(target, node) {
		node.IsBystander, node.Err = true, nil
		node.Caveats = append(node.Caveats, bystanderCaveat(read))
		return node
	}
	if read.Presence == owner.Present {
		node.Caveats = append(node.Caveats, j.patchCaveats()...)
		j.followTies(ctx, a.source)
		for _, child := range node.Children {
			if child.Workload != nil && child.Workload.group != nil {
				a.judgePodGroup(ctx, child, j)
			}
		}
		j.readSigns(ctx, a.source)
	}
	node.judging, node.Verdict = j, j.verdict(j.workloads)
	return node
}

func (a *Assessor) readWorkloads(ctx context.Context, target ownerTarget, j *judging) []*workload.Workload {
	var all []*workload.Workload
	for _, kind := range workload.Kinds {
		ofKind, err := a.source.Workloads(ctx, target.of, kind)
		all = append(all, ofKind...)
		j.node.missed(kind.Name, err)
		if err != nil {
			j.unlisted = append(j.unlisted, unlistedKind{kind, err})
		}
	}
	if known := target.known; known != nil {
		all = slices.DeleteFunc(all, func(w *workload.Workload) bool { return w.Kind == known.Kind && w.Ref.Name == known.Ref.Name })
		all = append(all, known)
	}
	return all
}

func (j *judging) add(child *Node) {
	j.node.adopt(child)
	if !child.Workload.Ties.IsSuperseded {
		j.workloads = append(j.workloads, child.Workload)
	}
}

func (a *Assessor) readGenerated(ctx context.Context, target ownerTarget, j *judging) []*config.OwnerRef {
	if target.depth == maxDepth {
		return nil
	}
	generated, err := a.source.Generated(ctx, target.of)
	j.node.missed("generated owner", err)
	j.generatedErr = err
	return generated
}

// assessGenerated leaves out one whose pods all run to their end, as a backup's do. A part such as a node pool counts even without pods.
func (a *Assessor) assessGenerated(ctx context.Context, generated []*config.OwnerRef, depth int, j *judging) {
	for _, of := range generated {
		child := a.assessOwner(ctx, ownerTarget{of: of, depth: depth}).conclude(a.Options)
		if child.Children != nil || child.Err != nil || child.HasFailedRead() || of.Profile.BelongsTo != nil {
			j.node.adopt(child)
			j.generated = append(j.generated, child)
		}
	}
}

// isBystander is true of a custom resource in a release that nothing shows to be an owner, as a ServiceMonitor or an Issuer.
// Such a one need not exist, and the user need not have the right to read it.
func (a *Assessor) isBystander(target ownerTarget, node *Node) bool {
	switch {
	case !target.IsListed, node.Children != nil, a.Catalog.Knows(target.GroupKind()), a.Memory.hadWorkloads(target.Ref):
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
func TieFields(of *config.OwnerRef, read owner.Owner, workloads []*workload.Workload, unread []*workload.Kind) *owner.Tree {
	sorted := slices.SortedFunc(slices.Values(workloads), func(a, b *workload.Workload) int {
		return cmp.Or(
			cmp.Compare(slices.Index(workload.Kinds, a.Kind), slices.Index(workload.Kinds, b.Kind)),
			cmp.Compare(a.Ref.Name, b.Ref.Name),
			cmp.Compare(a.Ref.Namespace, b.Ref.Namespace),
		)
	})
	// The fields of a Kafka are about the brokers below its node pools, and not about the Deployments beside them.
	if of.Profile.RunsPods.IsTrue() && !slices.ContainsFunc(sorted, func(w *workload.Workload) bool { return w.Kind == workload.PodGroup }) {
		unread = append(slices.Clip(unread), workload.PodGroup)
	}
	return owner.TieFields(of, read, sorted, unread)
}

// OwnersVerdict returns the state of a workload's owner as far as it bears on that workload.
// It leaves out the owner's health, and what the siblings lack.
func (n *Node) OwnersVerdict() Verdict {
	if n.Workload.Ties.IsSuperseded {
		return Verdict{}
	}
	ofOne := *n.Parent.judging
	ofOne.isOfOne = true
	return ofOne.verdict([]*Workload{n.Workload})
}
