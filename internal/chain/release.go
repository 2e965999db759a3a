package chain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
	"github.com/stsguard/stsguard/internal/workload"
)

// Release is a Flux HelmRelease or Kustomization, or an Argo CD Application. It is safe to share.
type Release struct {
	Ref object.Ref
	// Verdict says whether the tool has applied what it declares, going by the release's own status.
	Verdict Verdict
	// Revisions are the commits or chart versions that it has applied. An Application has one for each source.
	Revisions []string
	// Objects are what the status lists. HasInventory is false where there is no such list, as in older HelmReleases.
	Objects      []object.Ref
	HasInventory bool
	// TargetNamespace is where the objects go that name no namespace.
	TargetNamespace string
	// IsRemote is true if it deploys to another cluster.
	IsRemote bool

	// origin is the release that deploys this one.
	origin owner.Origin
	// isSynced has the key of each of the Objects, and is true where Argo CD calls that very object Synced.
	isSynced map[string]bool
	// source is where Flux gets the release from.
	source fluxSource
	// values are the ConfigMaps and Secrets in valuesFrom or substituteFrom.
	values []object.Ref
	// reconciled is when Flux last wrote its status.
	reconciled time.Time
	// fetchedFrom has the repository and the branch of each of the Revisions. Other releases may follow the same.
	fetchedFrom []string

	readSourceOnce sync.Once
	withSource     Verdict
}

// ReadRelease reads a HelmRelease, a Kustomization or an Application.
func ReadRelease(live *object.Object) *Release {
	release := &Release{Ref: live.Ref, origin: owner.OriginOf(live), isSynced: map[string]bool{}}
	if owner.ToolOf(live.Ref) == owner.ArgoCD {
		release.readApplication(live)
	} else {
		release.readFlux(live)
	}
	if live.Terminating() {
		release.Verdict = *because(Missing, "it is being deleted")
	}
	return release
}

func (r *Release) list(ref object.Ref, isSynced bool) {
	r.Objects = append(r.Objects, ref)
	r.isSynced[ref.Key()] = isSynced
}

// Deploys checks an object's claim to be in the release, since anyone can write the release's labels on an object.
// An inventory lacks a new object until the upgrade that adds it has ended, so the target namespace counts too.
func (r *Release) Deploys(ref object.Ref) bool {
	_, isListed := r.isSynced[ref.Key()]
	mayBeDeployed := isListed || r.TargetNamespace == ref.Namespace || r.Ref.Namespace == ref.Namespace
	return mayBeDeployed && !r.IsRemote
}

// verdictWithSource also holds a release whose values or source are newer than it, or whose source fails.
func (r *Release) verdictWithSource(ctx context.Context, source Source) Verdict {
	r.readSourceOnce.Do(func() {
		r.withSource = r.verdictWithValues(ctx, source)
		if r.withSource.State == Applied {
			r.withSource = r.source.follow(ctx, source, r.withSource)
		}
	})
	return r.withSource
}

// assessRelease finds a release's objects in its inventory, or else by their labels and annotations.
func (a *Assessor) assessRelease(ctx context.Context, target Target, above []*Release) *Node {
	ref := target.Ref
	live, absent := a.read(ctx, ref)
	if absent != nil {
		return absent
	}
	release := ReadRelease(live)
	node := &Node{Ref: ref, Revisions: release.Revisions}
	if wanted := cmp.Or(target.Revision, release.revisionAbove(above)); wanted != "" {
		node.Verdict = release.verdictAt(ctx, a.source, wanted)
	} else {
		node.Verdict = release.verdictWithSource(ctx, a.source)
	}

	objects := release.Objects
	switch {
	case release.IsRemote:
		node.Err = fmt.Errorf("%s/%s deploys to another cluster; name its owners and workloads there", ref.Kind, ref.Name)
	case len(above) > maxDepth:
		node.Err = fmt.Errorf("%s/%s lies more than %d releases deep", ref.Kind, ref.Name, maxDepth)
	case !release.HasInventory:
		objects, node.Err = a.source.Marked(ctx, release)
	}
	if node.Err != nil {
		node.Verdict = *notRead("what it deploys", node.Err)
		return node
	}

	above = append(slices.Clip(above), release)
	var targets []Target
	for _, listed := range objects {
		mayBeOwner := listed.IsCustom() && !rolloutcheck.Is(listed)
		isJudged := mayBeOwner || workload.KindOf(listed) != nil
		// Flux's own Kustomization lists itself.
		isAbove := slices.ContainsFunc(above, func(other *Release) bool { return other.Ref.Key() == listed.Key() })
		if isJudged && !isAbove {
			targets = append(targets, Target{Ref: listed, IsListed: true})
		}
	}
	for _, child := range a.assessAll(ctx, targets, above) {
		node.adopt(child)
	}
	return node
}

// ReleaseAbove returns the node, without children, of the release that deploys an object, or nil if none can be read.
// If that release passes and one further up does not, such as a suspended Kustomization, it returns the upper one.
func ReleaseAbove(ctx context.Context, source Source, deployed object.Ref, origin owner.Origin) *Node {
	var nearest *Node
	for range maxDepth {
		if origin.Ref().Kind == "" {
			break
		}
		if origin.SkippedBy != "" {
			skipped := because(Paused, "it skips %s/%s, which has %s", deployed.Kind, deployed.Name, origin.SkippedBy)
			return (&Node{Ref: origin.Ref(), Verdict: *skipped.by(BySource).about(deployed)}).conclude(Options{})
		}
		release, err := source.Release(ctx, origin, deployed)
		if HasFailed(err) {
			return (&Node{Ref: origin.Ref(), Verdict: *notRead("it", err)}).conclude(Options{})
		}
		if release == nil {
			break
		}
		node := &Node{Ref: release.Ref, Revisions: release.Revisions, Verdict: release.verdictOn(ctx, source, deployed)}
		if !node.conclude(Options{}).Passes {
			return node
		}
		nearest = cmp.Or(nearest, node)
		deployed, origin = release.Ref, release.origin
	}
	return nearest
}

// verdictOn is the release's verdict as far as it bears on one object.
// The caller does not wait, so Flux's routine reconcile counts as Applied.
func (r *Release) verdictOn(ctx context.Context, source Source, deployed object.Ref) Verdict {
	verdict := r.verdictWithSource(ctx, source)
	switch {
	case verdict.Cause == ByRoutine:
		return *because(Applied, "Flux has applied %s, and is checking it again", r.revisionText())
	case verdict.State != Applied && verdict.Cause != ByRequest && r.isSynced[deployed.Key()]:
		name := deployed.Kind + "/" + deployed.Name
		return *because(Applied, "Argo CD calls %s Synced, though as a whole %s", name, verdict.Message)
	}
	return verdict
}
