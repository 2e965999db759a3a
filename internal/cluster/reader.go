// Package cluster reads StatefulSets and the objects around them, with the user's rights. It writes nothing.
package cluster

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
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
	Catalog *config.Catalog
}

// Reader is one reading of a cluster. It keeps what it has listed, so a later look
// needs a new one. It is safe to share.
type Reader struct {
	Connection
	// KeepsOwners has it keep each owner whole, for LiveOwner.
	KeepsOwners bool
	// Versions has the API version in which to read an owner kind, where that is not the preferred one.
	Versions map[schema.GroupKind][]string

	scope            string
	outlines         *neighbours[owner.Outline]
	autoscalers      *neighbours[bool]
	pods             *neighbours[workload.Pod]
	events, warnings *neighbours[advice.Event]
	revisions        *neighbours[workload.Revision]
	claims           *neighbours[chain.Claim]
	configMaps       *neighbours[time.Time]
	classes          *neighbours[bool]

	mu       sync.Mutex
	owners   map[schema.GroupKind]*ownersOf
	families map[string]func() *owner.Family
	unread   map[string]bool
}

// NewReader returns a reader for the sets of one namespace, or of all for "".
func NewReader(connection Connection, namespace string) *Reader {
	core, apps := connection.Client.CoreV1().RESTClient(), connection.Client.AppsV1().RESTClient()
	r := &Reader{
		Connection: connection, scope: namespace,
		owners: map[schema.GroupKind]*ownersOf{}, families: map[string]func() *owner.Family{}, unread: map[string]bool{},

		autoscalers: &neighbours[bool]{client: connection.Client.AutoscalingV1().RESTClient(), resource: "horizontalpodautoscalers", scope: namespace, read: byTarget},
		pods:        &neighbours[workload.Pod]{client: core, resource: "pods", scope: namespace, read: bySetName, ofAll: metav1.ListOptions{LabelSelector: appsv1.StatefulSetPodNameLabel}},
		revisions:   &neighbours[workload.Revision]{client: apps, resource: "controllerrevisions", scope: namespace, read: byController},
		events:      &neighbours[advice.Event]{client: core, resource: "events", scope: namespace, read: bySubject, ofAll: metav1.ListOptions{FieldSelector: "involvedObject.kind=StatefulSet"}},
		warnings:    &neighbours[advice.Event]{client: core, resource: "events", scope: namespace, read: bySubject, ofAll: metav1.ListOptions{FieldSelector: "type=Warning"}},
		claims:      &neighbours[chain.Claim]{client: core, resource: "persistentvolumeclaims", scope: namespace, read: byName(chain.ReadClaim)},
		classes:     &neighbours[bool]{client: connection.Client.StorageV1().RESTClient(), resource: "storageclasses", read: byName(advice.IsExpandable)},
		configMaps:  &neighbours[time.Time]{client: core, resource: "configmaps", scope: namespace, read: byName(advice.DataChanged), metadataOnly: true},
	}
	r.outlines = &neighbours[owner.Outline]{client: apps, resource: "statefulsets", scope: namespace, read: r.byOwner}
	return r
}

func byName[T any](read func(*object.Object) T) func(*object.Object) (T, string) {
	return func(item *object.Object) (T, string) { return read(item), item.Ref.Namespace + "/" + item.Ref.Name }
}

func bySetName(pod *object.Object) (workload.Pod, string) {
	return workload.ReadPod(pod), pod.Ref.Namespace + "/" + advice.SetOfPod(pod.Ref.Name)
}

func byController(stored *object.Object) (workload.Revision, string) {
	if controller := stored.Controller(); controller.IsSet() {
		return workload.ReadRevision(stored), controller.UID
	}
	return workload.Revision{}, ""
}

func bySubject(stored *object.Object) (advice.Event, string) {
	event := advice.ReadEvent(stored)
	return event, event.About.UID
}

func byTarget(autoscaler *object.Object) (bool, string) {
	return true, workloadKey(advice.ScaleTarget(autoscaler))
}

func workloadKey(ref object.Ref) string {
	return ref.GroupKind().String() + "/" + ref.Namespace + "/" + ref.Name
}

func (r *Reader) byOwner(set *object.Object) (owner.Outline, string) {
	holdings := ownership.Of(set, r.Catalog)
	if holdings == nil {
		return owner.Outline{}, ""
	}
	return owner.OutlineOf(holdings, holdings.Traces(nil)), holdings.Owner.Key()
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
