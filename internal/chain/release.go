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

// Release is a Flux HelmRelease or Kustomization, or an Argo CD Application: the first link of the chain. It is safe to share.
type Release struct {
	Ref object.Ref
	// Verdict says whether the tool has applied what it declares, going by the release's own status.
	Verdict Verdict
	// Revisions are the commits or chart versions that it has applied. An Application has one for each source.
	Revisions []string
	// Objects are what its status lists. HasInventory is false where it keeps no such list, as earlier HelmReleases do not.
	Objects      []object.Ref
	HasInventory bool
	// TargetNamespace is where it deploys what names no namespace.
	TargetNamespace string
	// IsRemote is true if it deploys to another cluster.
	IsRemote bool

	// origin is the release that deploys this one.
	origin owner.Origin
	// isSynced has each of the Objects, and is true where Argo CD calls that very object Synced.
	isSynced map[object.Ref]bool
	// source is where Flux gets the release from, and values are the ConfigMaps and Secrets that it reads besides.
	source fluxSource
	values []object.Ref
	// reconciled is when Flux last wrote its status.
	reconciled time.Time
	// fetchedFrom names the repository and the branch of each of the Revisions, where other releases may share those.
	fetchedFrom []string

	readSourceOnce sync.Once
	withSource     Verdict
}

// ReadRelease reads an object of one of those kinds.
func ReadRelease(live *object.Object) *Release {
	release := &Release{Ref: live.Ref, origin: owner.OriginOf(live), isSynced: map[object.Ref]bool{}}
	if owner.ToolOf(live.Ref) == owner.ArgoCD {
		release.readApplication(live)
	} else {
		release.readFlux(live)
	}
	if live.Terminating() {
		release.Verdict = *because(Missing, nil, "it is being deleted")
	}
	return release
}

func (r *Release) list(ref object.Ref, isSynced bool) {
	r.Objects = append(r.Objects, ref)
	r.isSynced[nameOnly(ref)] = isSynced
}

// Deploys reports whether the release's own spec or status bears out the marks on an object. Anyone can write such marks.
// An inventory lacks a new object until the upgrade that adds it has ended, so the target namespace counts too.
func (r *Release) Deploys(ref object.Ref) bool {
	_, isListed := r.isSynced[nameOnly(ref)]
	return !r.IsRemote && (isListed || r.TargetNamespace == ref.Namespace || r.Ref.Namespace == ref.Namespace)
}

// verdictWithSource also holds a release whose source or values have something newer, or whose source cannot tell.
func (r *Release) verdictWithSource(ctx context.Context, source Source) Verdict {
	r.readSourceOnce.Do(func() {
		r.withSource = r.verdictWithValues(ctx, source)
		if r.withSource.State == Applied {
			r.withSource = r.source.follow(ctx, source, r.withSource)
		}
	})
	return r.withSource
}

// assessRelease follows a release's inventory, or where it has none the marks on what it has deployed.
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
		isJudged := workload.KindOf(listed) != nil || listed.IsCustom() && !rolloutcheck.Is(listed)
		// Flux's own Kustomization lists itself.
		isAbove := slices.ContainsFunc(above, func(other *Release) bool { return nameOnly(other.Ref) == nameOnly(listed) })
		if isJudged && !isAbove {
			targets = append(targets, Target{Ref: listed, IsListed: true})
		}
	}
	for _, child := range a.assessAll(ctx, targets, above) {
		node.adopt(child)
	}
	return node
}

// ReleaseAbove returns the node, without children, of the release that deploys an object. If a release further up
// holds while that one does not, as a suspended Kustomization of HelmReleases does, it returns the one that holds.
// It returns nil where no release can be read.
func ReleaseAbove(ctx context.Context, source Source, deployed object.Ref, origin owner.Origin) *Node {
	var nearest *Node
	for range maxDepth {
		if origin.Ref().Kind == "" {
			break
		}
		if origin.SkippedBy != "" {
			skipped := because(Paused, nil, "it skips %s/%s, which has %s", deployed.Kind, deployed.Name, origin.SkippedBy)
			return (&Node{Ref: origin.Ref(), Verdict: *skipped.by(BySource, deployed)}).conclude(Options{})
		}
		release, err := source.Release(ctx, origin, deployed)
		if HasFailed(err) {
			return (&Node{Ref: origin.Ref(), Verdict: *notRead("it", err)}).conclude(Options{})
		}
		if release == nil {
			break
		}
		node := (&Node{Ref: release.Ref, Revisions: release.Revisions, Verdict: release.verdictOn(ctx, source, deployed)}).conclude(Options{})
		if !node.Passes {
			return node
		}
		if nearest == nil {
			nearest = node
		}
		deployed, origin = release.Ref, release.origin
	}
	return nearest
}

// verdictOn is the release's verdict as far as it bears on one object, for a caller that looks only once.
func (r *Release) verdictOn(ctx context.Context, source Source, deployed object.Ref) Verdict {
	verdict := r.verdictWithSource(ctx, source)
	switch {
	case verdict.Cause == ByRoutine:
		return *because(Applied, nil, "Flux has applied %s, and is checking it again", r.revisionText())
	case verdict.State != Applied && verdict.Cause != ByRequest && r.isSynced[nameOnly(deployed)]:
		return *because(Applied, nil, "Argo CD calls %s/%s Synced, though as a whole %s", deployed.Kind, deployed.Name, verdict.Message)
	}
	return verdict
}
