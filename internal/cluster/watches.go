package cluster

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"golang.org/x/time/rate"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/stsguard/stsguard/internal/admission"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

const (
	// cacheTTL is how long rights and discovery are trusted. Nobody is
	// denied on a cached answer.
	cacheTTL         = 5 * time.Minute
	rereadsPerSecond = 10
	// cacheBytes bounds each cache.
	cacheBytes = 6 << 20
	// retryTTL is how long a read stands in for a watch: long enough for the
	// API server's retries of one write.
	retryTTL = 2 * time.Second
)

// Watches implements the guard's view of the cluster.
type Watches struct {
	// lifetime bounds the watches that requests start.
	lifetime context.Context
	client   kubernetes.Interface
	dynamic  dynamic.Interface
	catalog  *config.Catalog
	log      *zap.Logger
	// configuration names the guard's webhook configurations, or is empty.
	configuration string

	namespaces     *Mirror[config.Namespace]
	namespaceReads *answers[config.Namespace]
	workloads      map[*workload.Kind]*workloadMirror
	workloadReads  *answers[[]byte]
	siblingReads   *answers[[]*admission.Summary]
	rights         *answers[grant]
	resources      *answers[ownerResource]
	revisions      *answers[[]workload.Revision]
	registered     *answers[*validatingConfiguration]

	namespaceRereads, ownerRereads rereads

	ownerReads *answers[owner.Owner]
	ownerTurns *pageTurns
	ownersMu   sync.Mutex
	owners     map[schema.GroupVersionResource]*ownerWatch

	// follower is set while this replica runs the controller.
	follower atomic.Pointer[Follower]
}

// rereads bounds the fresh reads of one sort of object.
type rereads struct{ limit *rate.Limiter }

func newRereads() rereads { return rereads{rate.NewLimiter(rereadsPerSecond, 5*rereadsPerSecond)} }

// goesByWatch reports whether a watch's copy will do. A watch can stall unnoticed, so a denial rests on a fresh
// read. Only a storm of denials, which would overload the API server, goes by a watch that seems current.
func (r rereads) goesByWatch(since time.Time) bool { return since.IsZero() || !r.limit.Allow() }

// StartWatches returns lookups whose watches run until ctx ends.
func StartWatches(
	ctx context.Context, client kubernetes.Interface, dynamicClient dynamic.Interface,
	catalog *config.Catalog, configuration string, log *zap.Logger,
) *Watches {
	l := &Watches{
		lifetime: ctx, client: client, dynamic: dynamicClient, catalog: catalog, configuration: configuration, log: log,

		namespaces:     NewMirror(client.CoreV1().Namespaces(), summariseNamespace),
		namespaceReads: newAnswers[config.Namespace](cacheBytes, nil, retryTTL),
		workloadReads:  newAnswers(cacheBytes, func(raw []byte) int { return len(raw) }, retryTTL),
		siblingReads:   newAnswers(cacheBytes, totalSize[*admission.Summary], retryTTL),
		rights:         newAnswers[grant](cacheBytes, nil, cacheTTL),
		resources:      newAnswers[ownerResource](cacheBytes, nil, cacheTTL),
		revisions:      newAnswers(cacheBytes, totalSize[workload.Revision], time.Minute),
		registered:     newAnswers[*validatingConfiguration](cacheBytes, nil, retryTTL),
		ownerReads:     newAnswers(cacheBytes, owner.Owner.Size, retryTTL),
		ownerTurns:     newPageTurns(),
		owners:         map[schema.GroupVersionResource]*ownerWatch{},

		namespaceRereads: newRereads(), ownerRereads: newRereads(),
	}
	go l.namespaces.Run(ctx, log.With(zap.String("resource", "namespaces")))
	l.workloads = map[*workload.Kind]*workloadMirror{}
	for _, kind := range workload.Kinds {
		if catalog.Watches(kind.Name) {
			l.workloads[kind] = l.mirrorOf(kind)
			go l.workloads[kind].Run(ctx, log.With(zap.String("resource", kind.Resource)))
		}
	}
	return l
}

func summariseNamespace(namespace runtime.Object) config.Namespace {
	metadata := namespace.(metav1.Object)
	return config.NamespaceOf(metadata.GetLabels(), metadata.GetAnnotations())
}

// Namespace returns a namespace's settings. A cluster-scoped owner has no namespace, and so none.
func (l *Watches) Namespace(ctx context.Context, name string, since time.Time) (config.Namespace, error) {
	if settings, found := l.namespaces.Get("", name); name == "" || found && l.namespaceRereads.goesByWatch(since) {
		return settings, nil
	}
	asked := question{lane: name, key: name, since: since}
	return l.namespaceReads.get(ctx, asked, func(ctx context.Context) (config.Namespace, error) {
		namespace, err := l.client.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return config.Namespace{}, err
		}
		return summariseNamespace(namespace), nil
	})
}

// parse turns what a client returns into what the rules read.
func parse(item runtime.Object) (*object.Object, error) {
	raw, err := json.Marshal(item)
	if err != nil {
		return nil, err
	}
	return object.Parse(raw)
}

// readJSON leaves the answer undecoded, because a large object takes many times its size once it is decoded.
func readJSON(ctx context.Context, request *rest.Request) ([]byte, error) {
	result := request.Do(ctx)
	raw, _ := result.Raw()
	return raw, result.Error()
}

func totalSize[T interface{ Size() int }](items []T) (bytes int) {
	for _, item := range items {
		bytes += item.Size()
	}
	return bytes
}
