package cluster

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
	"github.com/stsguard/stsguard/internal/workload"
)

// Release implements chain.Source.
func (r *Reader) Release(ctx context.Context, origin owner.Origin, deployed object.Ref) (*chain.Release, error) {
	ref := origin.Ref()
	kind := r.objectsOf(ref.GroupKind())
	if kind.mapping == nil {
		return nil, kind.err
	}
	releases := r.releases.Get(ref.GroupKind(), func() releaseLister {
		return releasesOf(r.Client, kind.mapping.Resource, ref.Kind)
	})
	found, err := findRelease(ctx, releases, origin, deployed)
	return found, r.Missed(ref.Kind+"s, so it is unknown whether they have applied their sources", err)
}

type releaseLister = *lister[*chain.Release]

// releasesOf files the releases of one kind by their names.
func releasesOf(client kubernetes.Interface, resource schema.GroupVersionResource, kind string) releaseLister {
	read := func(live *object.Object) (*chain.Release, string) {
		live.Ref.APIVersion, live.Ref.Kind = resource.GroupVersion().String(), kind // an item of a list may lack them
		return chain.ReadRelease(live), live.Ref.Name
	}
	return &lister[*chain.Release]{client: client, resource: resource, read: read}
}

// findRelease looks in every namespace for an Application that is not in argocd, because the tracking
// annotation leaves out Argo CD's own namespace.
func findRelease(
	ctx context.Context, releases releaseLister, origin owner.Origin, deployed object.Ref,
) (*chain.Release, error) {
	ref := origin.Ref()
	if len(content.IsDNS1123Subdomain(ref.Name)) > 0 || len(content.IsDNS1123Label(ref.Namespace)) > 0 {
		return nil, nil
	}
	named, err := releases.selected(ctx, selection{namespace: ref.Namespace, name: ref.Name}, ref.Name)
	if found := deployerAmong(named, origin, deployed); found != nil || origin.Namespace != "" {
		return found, err
	}
	named, err = releases.selected(ctx, listedByName(object.Ref{Name: ref.Name}), ref.Name)
	return deployerAmong(named, origin, deployed), err
}

func deployerAmong(releases []*chain.Release, origin owner.Origin, deployed object.Ref) *chain.Release {
	for _, release := range releases {
		if origin.Is(release.Ref) && release.Deploys(deployed) {
			return release
		}
	}
	return nil
}

// Marked implements chain.Source. Nothing says which kinds a release has, so it looks at every custom kind.
func (r *Reader) Marked(ctx context.Context, release *chain.Release) ([]object.Ref, error) {
	kinds, err := r.deployableKinds()
	if err != nil {
		return nil, err
	}
	marked := make([][]object.Ref, len(kinds))
	var tasks errgroup.Group
	tasks.SetLimit(workloadsAtOnce)
	for i, kind := range kinds {
		tasks.Go(func() (err error) {
			marked[i], err = r.markedOfKind(ctx, release, kind)
			return err
		})
	}
	err = tasks.Wait()
	return slices.Concat(marked...), err
}

type deployableKind struct {
	schema.GroupVersionResource
	ref          object.Ref
	isNamespaced bool
}

// deployableKinds lists the workloads and the custom kinds that the cluster serves.
func (r *Reader) deployableKinds() ([]deployableKind, error) {
	// A group that does not answer is an aggregated API's, such as the metrics server's, and has no owners.
	groups, err := r.Client.Discovery().ServerPreferredResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return nil, err
	}
	var kinds []deployableKind
	for _, group := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "watch"}}, groups) {
		version, _ := schema.ParseGroupVersion(group.GroupVersion) // the server's own
		for _, resource := range group.APIResources {
			ref := object.Ref{APIVersion: group.GroupVersion, Kind: resource.Kind}
			mayBeOwner := ref.IsCustom() && !rolloutcheck.Is(ref)
			if mayBeOwner || workload.KindOf(ref) != nil {
				kinds = append(kinds, deployableKind{version.WithResource(resource.Name), ref, resource.Namespaced})
			}
		}
	}
	return kinds, nil
}

// markedOfKind leaves out what has a controller, as operators copy their owner's marks to all that they make.
func (r *Reader) markedOfKind(ctx context.Context, release *chain.Release, kind deployableKind) ([]object.Ref, error) {
	wanted := selection{labels: owner.SelectorFor(release.Ref)}
	if kind.isNamespaced {
		wanted.namespace = release.TargetNamespace
	}
	found := metadataOf(r, kind.GroupVersionResource, func(item *object.Object) (object.Ref, string) {
		item.Ref.APIVersion, item.Ref.Kind, item.Ref.UID = kind.ref.APIVersion, kind.ref.Kind, ""
		if item.Controller().Kind != "" || !owner.OriginOf(item).Is(release.Ref) {
			return item.Ref, ""
		}
		return item.Ref, release.Ref.Name
	}).list(ctx, wanted)

	err := classified(found.err)
	isWithheld := errors.Is(err, chain.ErrWithheld) && workload.KindOf(kind.ref) == nil
	if isWithheld && !r.ownsAWorkload(ctx, kind.ref, release.TargetNamespace) {
		_ = r.Missed("some custom kinds, so a release that keeps no inventory may have more owners", err)
		return nil, nil
	}
	return found.byKey[release.Ref.Name], err
}

func (r *Reader) ownsAWorkload(ctx context.Context, kind object.Ref, namespace string) bool {
	return slices.ContainsFunc(r.ownedIn(ctx, namespace).all, func(w *workload.Workload) bool {
		return w.Owner.Ref.GroupKind() == kind.GroupKind()
	})
}
