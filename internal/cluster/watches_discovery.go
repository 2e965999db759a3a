package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stsguard/stsguard/internal/kube/object"
)

var errNotServed = errors.New("the API server does not serve this kind")

// notServedTTL is short, as a CRD and its first object often arrive together.
const notServedTTL = 5 * time.Second

// ownerResource is how an owner kind is served.
type ownerResource struct {
	schema.GroupVersionResource
	namespaced bool
	hasStatus  bool
}

func (r ownerResource) scope(namespace string) string {
	if r.namespaced {
		return namespace
	}
	return ""
}

// resourceOf asks for the one group it needs, so that a broken aggregated API
// elsewhere does not matter. The reference's own version nearly always spares a second call.
func (l *Watches) resourceOf(ctx context.Context, ref object.Ref, since time.Time) (ownerResource, error) {
	kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)
	asked := question{lane: kind.Group, key: kind.GroupKind().String(), since: since}
	resource, err := l.resources.get(ctx, asked, func(ctx context.Context) (ownerResource, error) {
		resource, err := l.findKind(ctx, kind)
		if !errors.Is(err, errNotServed) {
			return resource, err
		}
		versions, err := l.versionsOf(ctx, kind.Group)
		for _, version := range versions {
			if resource, err := l.findKind(ctx, kind.GroupKind().WithVersion(version)); !errors.Is(err, errNotServed) {
				return resource, err
			}
		}
		return ownerResource{}, err // with no error, this remembers that the kind is not served
	})
	if err == nil && resource.Resource == "" {
		if known, _ := l.resources.peek(asked.key); since.IsZero() && time.Since(known.read) > notServedTTL {
			return l.resourceOf(ctx, ref, time.Now().Add(-notServedTTL))
		}
		err = errNotServed
	}
	if err != nil {
		return resource, fmt.Errorf("discovery of %s: %w", ref.GroupKind(), err)
	}
	return resource, nil
}

// versionsOf lists a group's versions, the preferred one first.
func (l *Watches) versionsOf(ctx context.Context, name string) ([]string, error) {
	if name == "" {
		return []string{"v1"}, nil
	}
	var group metav1.APIGroup
	err := l.client.Discovery().RESTClient().Get().AbsPath("/apis").Resource(name).Do(ctx).Into(&group)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	var versions []string
	for _, version := range group.Versions {
		versions = append(versions, version.Version)
	}
	return versions, err
}

func (l *Watches) findKind(ctx context.Context, kind schema.GroupVersionKind) (ownerResource, error) {
	// A reference is free text, and must not lead to another path.
	if len(content.IsDNS1123Subdomain(cmp.Or(kind.Group, "core")+"."+kind.Version)) > 0 {
		return ownerResource{}, errNotServed
	}
	var list metav1.APIResourceList
	err := l.client.Discovery().RESTClient().Get().AbsPath(groupPath(kind.GroupVersion())).Do(ctx).Into(&list)
	if err != nil && !apierrors.IsNotFound(err) {
		return ownerResource{}, err
	}
	for _, resource := range list.APIResources {
		isItsStatus := func(other metav1.APIResource) bool { return other.Name == resource.Name+"/status" }
		if resource.Kind == kind.Kind && !strings.Contains(resource.Name, "/") {
			return ownerResource{
				GroupVersionResource: kind.GroupVersion().WithResource(resource.Name),
				namespaced:           resource.Namespaced,
				hasStatus:            slices.ContainsFunc(list.APIResources, isItsStatus),
			}, nil
		}
	}
	return ownerResource{}, errNotServed
}

func groupPath(version schema.GroupVersion) string {
	if version.Group == "" {
		return "/api/" + version.Version
	}
	return "/apis/" + version.String()
}
