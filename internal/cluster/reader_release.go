package cluster

import (
	"context"
	"fmt"
	"slices"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
)

// maxReleaseDepth allows for a Kustomization of Kustomizations of HelmReleases.
const maxReleaseDepth = 4

// Deployed is a release, the releases below it, and the workloads and custom resources that they all deploy.
type Deployed struct {
	Releases []chain.Release
	Objects  []object.Ref
}

// ReadDeployed follows a release's inventory, or where it has none the marks on what is in its target namespace.
func ReadDeployed(ctx context.Context, connection Connection, ref object.Ref) (Deployed, error) {
	var deployed Deployed
	reader := NewReader(connection, "")
	reader.KeepsOwners = true
	err := reader.addRelease(ctx, &deployed, ref, 0)
	return deployed, err
}

func (r *Reader) addRelease(ctx context.Context, deployed *Deployed, ref object.Ref, depth int) error {
	isKnown := func(release chain.Release) bool { return keyOf(release.Ref) == keyOf(ref) }
	if slices.ContainsFunc(deployed.Releases, isKnown) {
		return nil // Flux's own Kustomization lists itself
	}
	read, err := r.ReadOwner(ctx, ref)
	switch {
	case err != nil:
		return err
	case read.Gone() && depth == 0:
		return fmt.Errorf("%s/%s not found", ref.Kind, ref.Name)
	case read.Gone():
		deployed.Releases = append(deployed.Releases, chain.Release{Ref: ref, Verdict: chain.Verdict{State: chain.Missing, Message: "it is gone"}})
		return nil
	case depth > maxReleaseDepth:
		return fmt.Errorf("%s/%s lies more than %d releases deep", ref.Kind, ref.Name, maxReleaseDepth)
	}
	live, err := r.LiveOwner(ctx, ref)
	if err != nil {
		return err
	}
	release := chain.ReadRelease(live)
	if release.IsRemote {
		return fmt.Errorf("%s/%s deploys to another cluster; name its owners and workloads there", ref.Kind, ref.Name)
	}
	deployed.Releases = append(deployed.Releases, release)

	if !release.HasInventory {
		marked, err := r.markedBy(ctx, release)
		deployed.Objects = append(deployed.Objects, marked...)
		return err
	}
	for _, listed := range release.Objects {
		switch {
		case owner.ToolOf(listed) != "":
			if err := r.addRelease(ctx, deployed, listed, depth+1); err != nil {
				return err
			}
		case workload.KindOf(listed) != nil, listed.IsCustom() && listed.Kind != "StatefulSet":
			deployed.Objects = append(deployed.Objects, listed)
		}
	}
	return nil
}

// markedBy finds owners through their workloads, as nothing says which kinds a release has.
func (r *Reader) markedBy(ctx context.Context, release chain.Release) ([]object.Ref, error) {
	var marked []object.Ref
	for _, kind := range workload.Kinds {
		found, err := MapWorkloads(ctx, r, kind, Query{Namespace: release.TargetNamespace}, func(live *object.Object) (*object.Ref, error) {
			if of := ownership.OwnerOf(live, r.Catalog); of != nil {
				return r.markedAncestor(ctx, of.Ref, release.Ref)
			}
			if owner.OriginOf(live).Is(release.Ref) {
				return new(live.Ref), nil
			}
			return nil, nil
		})
		if err != nil {
			return nil, err
		}
		for _, ref := range found {
			if ref.UID = ""; !slices.Contains(marked, *ref) {
				marked = append(marked, *ref)
			}
		}
	}
	return marked, nil
}

// markedAncestor returns the topmost owner with the release's marks. Operators copy them to all that they make.
func (r *Reader) markedAncestor(ctx context.Context, ref, release object.Ref) (marked *object.Ref, err error) {
	for range maxAncestors {
		read, err := r.ReadOwner(ctx, ref)
		if err != nil {
			return nil, fmt.Errorf("%s/%s may be deployed by the release: %w", ref.Kind, ref.Name, err)
		}
		if read.ManagedBy.Is(release) {
			marked = new(read.Ref)
		}
		if ref = read.GeneratedBy; ref.Kind == "" {
			break
		}
	}
	return marked, nil
}
