package cluster

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
)

// ReleaseOf names the Flux or Argo CD object that deploys another. Anyone can write such marks, so
// they lead into another namespace only if the release there bears them out.
func (l *Watches) ReleaseOf(ctx context.Context, deployed object.Ref, origin owner.Origin) (object.Ref, bool) {
	ref := origin.Ref()
	if ref.Kind == "" || len(content.IsDNS1123Subdomain(ref.Name)) > 0 || len(content.IsDNS1123Label(ref.Namespace)) > 0 {
		return object.Ref{}, false
	}
	resource, err := l.resourceOf(ctx, ref, time.Time{})
	if err != nil {
		return object.Ref{}, false
	}
	raw, err := readJSON(ctx, asJSON(l.client.Discovery().RESTClient().Get().AbsPath(groupPath(resource.GroupVersion())).
		Namespace(ref.Namespace).Resource(resource.Resource).Name(ref.Name)))
	if err != nil {
		// Without its UID the Event shows in flux events and kubectl get events, but not in kubectl describe.
		return ref, apierrors.IsForbidden(err) && ref.Namespace == deployed.Namespace
	}
	live, err := object.Parse(raw)
	if err != nil {
		return object.Ref{}, false
	}
	release := chain.ReadRelease(live)
	return live.Ref, release.Lists(deployed) || !release.HasInventory && release.TargetNamespace == deployed.Namespace
}
