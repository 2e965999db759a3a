// Package cluster reads StatefulSets and the objects around them, with the user's rights. It writes nothing.
package cluster

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"

	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/rules/diagnosis"
	"github.com/stsguard/stsguard/internal/rules/owner"
	"github.com/stsguard/stsguard/internal/rules/ownership"
	"github.com/stsguard/stsguard/internal/rules/profile"
	"github.com/stsguard/stsguard/internal/rules/revision"
	"github.com/stsguard/stsguard/internal/rules/rollout"
)

// Query selects sets. An empty Namespace means all of them.
type Query struct {
	Namespace, Name, Selector string
	// Owner, if it has a kind, selects the sets that descend from it.
	Owner object.Ref
}

// Connection is a cluster, and the profiles by which its sets are read.
type Connection struct {
	Client  kubernetes.Interface
	Mapper  meta.RESTMapper
	Catalog *profile.Catalog
}

// Reader is one reading of a cluster. It keeps what it has listed, so a later look
// needs a new one. It is safe to share.
type Reader struct {
	Connection
	scope       string
	outlines    *neighbours[owner.Outline]
	autoscalers *neighbours[bool]
	pods        *neighbours[rollout.Pod]
	events      *neighbours[diagnosis.Event]
	revisions   *neighbours[revision.Revision]

	mu     sync.Mutex
	owners map[schema.GroupKind]*ownersOf
	unread map[string]bool
}

// NewReader returns a reader for the sets of one namespace, or of all for "".
func NewReader(connection Connection, namespace string) *Reader {
	core, apps := connection.Client.CoreV1().RESTClient(), connection.Client.AppsV1().RESTClient()
	r := &Reader{
		Connection: connection, scope: namespace, owners: map[schema.GroupKind]*ownersOf{}, unread: map[string]bool{},
		outlines:    &neighbours[owner.Outline]{client: apps, resource: "statefulsets", scope: namespace},
		autoscalers: &neighbours[bool]{client: connection.Client.AutoscalingV1().RESTClient(), resource: "horizontalpodautoscalers", scope: namespace, read: byTarget},
		pods: &neighbours[rollout.Pod]{
			client: core, resource: "pods", scope: namespace, read: bySet(diagnosis.ReadPod),
			ofOne: bySelector, ofAll: metav1.ListOptions{LabelSelector: appsv1.StatefulSetPodNameLabel},
		},
		revisions: &neighbours[revision.Revision]{client: apps, resource: "controllerrevisions", scope: namespace, read: bySet(diagnosis.ReadRevision), ofOne: bySelector},
		events: &neighbours[diagnosis.Event]{
			client: core, resource: "events", scope: namespace, read: bySet(diagnosis.ReadEvent),
			ofOne: func(set *object.Object) metav1.ListOptions {
				return metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("involvedObject.uid", set.Ref.UID).String()}
			},
			ofAll: metav1.ListOptions{FieldSelector: "involvedObject.kind=StatefulSet"},
		},
	}
	r.outlines.read = r.byOwner
	return r
}

// bySet files an object under the UID of the set that it belongs to.
func bySet[T any](read func(*object.Object) (T, object.Ref)) func(*object.Object) (T, string) {
	return func(item *object.Object) (T, string) {
		summary, set := read(item)
		if set.Kind != "StatefulSet" {
			return summary, ""
		}
		return summary, set.UID
	}
}

func (r *Reader) byOwner(set *object.Object) (owner.Outline, string) {
	holdings := ownership.Of(set, r.Catalog)
	if holdings == nil {
		return owner.Outline{}, ""
	}
	return owner.OutlineOf(holdings, holdings.HeldByOthers()), holdings.Owner.Key()
}

func byTarget(autoscaler *object.Object) (bool, string) {
	target := autoscaler.Get("spec", "scaleTargetRef")
	if target.Get("kind").Text() != "StatefulSet" {
		return false, ""
	}
	return true, autoscaler.Ref.Namespace + "/" + target.Get("name").Text()
}

func bySelector(set *object.Object) metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: set.Selector()}
}

// Missed notes, once, something that could not be read.
func (r *Reader) Missed(what string, err error) {
	cause := err.Error()
	if apierrors.IsForbidden(err) {
		cause = "forbidden"
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unread[fmt.Sprintf("could not read %s: %s", what, cause)] = true
}

// Unread says what could not be read, and what that leaves unknown.
func (r *Reader) Unread() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Sorted(maps.Keys(r.unread))
}

// Evidence reads what is wanted around a set. What cannot be read is noted and left out.
func (r *Reader) Evidence(ctx context.Context, of *diagnosis.Case, wants diagnosis.Wants) diagnosis.Evidence {
	var evidence diagnosis.Evidence
	var err error
	set := of.Set()
	if wants.Pods {
		if evidence.Pods, err = r.pods.of(ctx, set, set.Ref.UID); err != nil {
			r.Missed("pods, so their revisions are inferred", err)
		}
		evidence.HasAllPods = err == nil
	}
	if wants.Events {
		if evidence.Events, err = r.events.of(ctx, set, set.Ref.UID); err != nil {
			r.Missed("Events, so recent findings are missing", err)
		}
	}
	if wants.Revisions {
		if evidence.Revisions, err = r.revisions.of(ctx, set, set.Ref.UID); err != nil {
			r.Missed("ControllerRevisions, so earlier templates are unknown", err)
		}
	}
	if wants.Owner {
		if evidence.Owner, err = r.Owner(ctx, of.Owner().Ref); err != nil {
			r.Missed(of.Owner().Profile.Owner+", so what the owner asks for is unknown", err)
		}
	}
	if evidence.Owner.Presence == owner.Present {
		if outlines, err := r.outlines.of(ctx, set, of.Owner().Key()); err == nil {
			evidence.Family = owner.NewFamily(of.Owner(), evidence.Owner, outlines)
		}
	}
	if wants.Autoscalers {
		aiming, _ := r.autoscalers.of(ctx, set, set.Ref.Namespace+"/"+set.Ref.Name) // unread, there is no sign of one
		evidence.Autoscaled = len(aiming) > 0
	}
	return evidence
}
