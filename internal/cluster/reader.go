// Package cluster has the sources of a chain: the guard's watches, a live cluster and a saved file. It writes nothing.
package cluster

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/once"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
	"github.com/stsguard/stsguard/internal/workload"
)

// Connection is a cluster, and the profiles by which its workloads are read.
type Connection struct {
	Client  kubernetes.Interface
	Mapper  meta.RESTMapper
	Catalog *config.Catalog
	Clock   *ServerClock
}

// Reader is one reading of a cluster. It keeps what it has read, so a later look needs a new one. It is safe to share.
type Reader struct {
	Connection
	// Versions has the API version in which to read a kind, where that is not the preferred one.
	Versions map[schema.GroupKind][]string

	scope       string
	workloads   map[*workload.Kind]*lister[*workload.Workload]
	names       map[*workload.Kind]*lister[bool]
	pods        map[*workload.Kind]*lister[workload.Pod]
	podReads    podReads
	revisions   map[*workload.RevisionKind]*lister[workload.Revision]
	autoscalers *lister[bool]
	claims      *lister[chain.Claim]
	dependents  []*lister[[]chain.Write]
	records     *lister[*rolloutcheck.Check]
	hasRecords  func() (bool, error)

	recentOwners *lru.Cache[object.Ref, owner.Owner]

	objects        once.Each[schema.GroupKind, objectsOf]
	releases       once.Each[schema.GroupKind, *lister[*chain.Release]]
	events         once.Each[string, *lister[chain.Event]]
	ownedWorkloads once.Each[string, *ownedWorkloads]
	barePods       once.Each[string, *barePods]
	schemas        once.Each[schema.GroupVersion, []byte]
	// rediscover finds the kinds that were installed after the mapper's cache was filled.
	rediscover sync.Once

	// known has the workloads that a caller has listed, by kind and then by namespace.
	known map[*workload.Kind]map[string][]*workload.Workload

	mu     sync.Mutex
	unread map[string]bool
}

var (
	coreResource       = corev1.SchemeGroupVersion.WithResource
	appsResource       = appsv1.SchemeGroupVersion.WithResource
	podsResource       = coreResource("pods")
	budgetsResource    = policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets")
	dependentResources = []schema.GroupVersionResource{
		coreResource("configmaps"), coreResource("services"), budgetsResource,
		batchv1.SchemeGroupVersion.WithResource("cronjobs"),
	}
)

// NewReader returns a reader for one namespace, or for any with "".
func NewReader(connection Connection, namespace string) *Reader {
	r := &Reader{
		Connection: connection, scope: namespace, unread: map[string]bool{},
		workloads: map[*workload.Kind]*lister[*workload.Workload]{},
		names:     map[*workload.Kind]*lister[bool]{},
		pods:      map[*workload.Kind]*lister[workload.Pod]{},
		revisions: map[*workload.RevisionKind]*lister[workload.Revision]{},
	}
	r.recentOwners, _ = lru.New[object.Ref, owner.Owner](recentOwners) // fails only for a size below one
	r.autoscalers = whole(r, autoscalingv1.SchemeGroupVersion.WithResource("horizontalpodautoscalers"), byTarget)
	r.claims = whole(r, coreResource("persistentvolumeclaims"), byName(chain.ReadClaim))
	r.records, r.hasRecords = whole(r, rolloutcheck.Resource, recordsByName), sync.OnceValues(r.HasRecords)
	r.podReads = newPodReads(r)
	for _, resource := range dependentResources {
		r.dependents = append(r.dependents, metadataOf(r, resource, byControllersUID))
	}
	for _, kind := range workload.Kinds {
		r.workloads[kind] = whole(r, kind.GroupVersionResource, r.ownedByNamespace(kind))
		r.names[kind] = metadataOf(r, kind.GroupVersionResource, byName(func(*object.Object) bool { return true }))
		r.pods[kind] = whole(r, podsResource, byWorkloadName(kind))
		r.pods[kind].ofAll.labels = kind.PodLabel
		r.revisions[kind.Revisions] = whole(r, appsResource(kind.Revisions.Resource), byController(kind.Revisions))
	}
	r.revisions[workload.ReplicaSet].staysInNamespace = true
	return r
}

// summariser returns what to keep of an object and the key to file it under, or "" to drop the object.
type summariser[T any] = func(*object.Object) (T, string)

func whole[T any](r *Reader, resource schema.GroupVersionResource, read summariser[T]) *lister[T] {
	return &lister[T]{client: r.Client, resource: resource, scope: r.scope, read: read}
}

func metadataOf[T any](r *Reader, resource schema.GroupVersionResource, read summariser[T]) *lister[T] {
	metadata := whole(r, resource, read)
	metadata.isMetadataOnly = true
	return metadata
}

// get asks for JSON, which the rules read as it is.
func get(client kubernetes.Interface, resource schema.GroupVersionResource, namespace string) *rest.Request {
	return client.Discovery().RESTClient().Get().AbsPath(groupPath(resource.GroupVersion())).
		NamespaceIfScoped(namespace, namespace != "").Resource(resource.Resource).SetHeader("Accept", "application/json")
}

func byName[T any](read func(*object.Object) T) func(*object.Object) (T, string) {
	return func(item *object.Object) (T, string) { return read(item), item.Ref.Namespace + "/" + item.Ref.Name }
}

func byWorkloadName(kind *workload.Kind) func(*object.Object) (workload.Pod, string) {
	return func(pod *object.Object) (workload.Pod, string) {
		return workload.ReadPod(pod), pod.Ref.Namespace + "/" + kind.NameFor(pod.Ref.Name, pod.Controller())
	}
}

func byController(kind *workload.RevisionKind) func(*object.Object) (workload.Revision, string) {
	return func(stored *object.Object) (workload.Revision, string) {
		if controller := stored.Controller(); workload.KindOf(controller) != nil {
			return kind.Read(stored), controller.UID
		}
		return workload.Revision{}, ""
	}
}

func byControllersUID(dependent *object.Object) ([]chain.Write, string) {
	return chain.WritesTo(dependent), dependent.Controller().UID
}

func byTarget(autoscaler *object.Object) (bool, string) { return true, scaleTarget(autoscaler).Key() }

// scaleTarget returns the workload that an autoscaler aims at.
func scaleTarget(autoscaler *object.Object) object.Ref {
	target := autoscaler.Get("spec", "scaleTargetRef")
	ref := object.Ref{
		APIVersion: target.Get("apiVersion").Text(), Kind: target.Get("kind").Text(),
		Namespace: autoscaler.Ref.Namespace, Name: target.Get("name").Text(),
	}
	if kind := workload.KindOf(ref); kind != nil {
		return kind.Ref(ref)
	}
	return ref
}

// Missed notes, once, something that could not be read. It returns the error as a chain.Source does.
func (r *Reader) Missed(what string, err error) error {
	if err = classified(err); err == nil {
		return nil
	}
	cause := text.Clip(err.Error(), 2*finding.MaxMessage)
	if !chain.HasFailed(err) {
		cause = chain.ErrWithheld.Error()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unread[fmt.Sprintf("could not read %s: %s", what, cause)] = true
	return err
}

// withheld is the API server's refusal, in its own words.
type withheld struct{ error }

func (w withheld) Unwrap() []error { return []error{w.error, chain.ErrWithheld} }

func classified(err error) error {
	if apierrors.IsForbidden(err) {
		return withheld{err}
	}
	return err
}

// Unread says what could not be read, and what that leaves unknown.
func (r *Reader) Unread() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Sorted(maps.Keys(r.unread))
}
