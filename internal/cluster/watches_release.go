package cluster

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
)

// ReleaseOf names the Flux or Argo CD object that deploys another. Anyone can write such marks, so
// they lead into another namespace only if the release there bears them out.
func (l *Watches) ReleaseOf(ctx context.Context, deployed object.Ref, origin owner.Origin) (object.Ref, bool) {
	ref := origin.Ref()
	if ref.Kind == "" {
		return object.Ref{}, false
	}
	resource, err := l.resourceOf(ctx, ref, time.Time{})
	if err != nil {
		return object.Ref{}, false
	}
	release, err := findRelease(ctx, releasesOf(l.client, resource.GroupVersionResource, ref.Kind), origin, deployed)
	if release == nil {
		// Without its UID the Event shows in flux events and kubectl get events, but not in kubectl describe.
		return ref, apierrors.IsForbidden(err) && ref.Namespace == deployed.Namespace
	}
	return release.Ref, true
}
