// Package lookup answers the guard's questions from the API server, through watches and caches.
package lookup

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"go.uber.org/zap"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/rules/owner"
	"github.com/stsguard/stsguard/internal/rules/policy"
	"github.com/stsguard/stsguard/internal/rules/profile"
	"github.com/stsguard/stsguard/internal/rules/revision"
	"github.com/stsguard/stsguard/internal/rules/verdict"
)

const (
	// cacheTTL is how long rights and discovery are trusted. Nobody is
	// denied on a cached answer.
	cacheTTL     = 5 * time.Minute
	cacheEntries = 16384
	// retryTTL is how long a read stands in for a watch: long enough for the
	// API server's retries of one write.
	retryTTL = 2 * time.Second
	// wholeObjects bounds the caches that keep more than a summary.
	wholeObjects = 128
)

// Lookups implements the guard's view of the cluster.
type Lookups struct {
	// lifetime bounds the watches that requests start.
	lifetime context.Context
	client   kubernetes.Interface
	dynamic  dynamic.Interface
	catalog  *profile.Catalog
	log      *zap.Logger
	// configuration names the guard's webhook configurations, or is empty.
	configuration string

	namespaces     *Mirror[policy.Namespace]
	namespaceReads *answers[policy.Namespace]
	sets           *Mirror[*verdict.Summary]
	setReads       *answers[[]byte]
	siblingReads   *answers[[]*verdict.Summary]
	rights         *answers[grant]
	resources      *answers[ownerResource]
	revisions      *answers[[]revision.Revision]
	registered     *answers[*admissionregistrationv1.ValidatingWebhookConfiguration]

	ownerReads *answers[owner.Snapshot]
	ownerTurns *pageTurns
	ownersMu   sync.Mutex
	owners     map[schema.GroupVersionResource]*ownerWatch
}

// Start returns lookups whose watches run until ctx ends.
func Start(ctx context.Context, client kubernetes.Interface, dynamicClient dynamic.Interface, catalog *profile.Catalog, configuration string, log *zap.Logger) *Lookups {
	l := &Lookups{
		lifetime: ctx, client: client, dynamic: dynamicClient, catalog: catalog, configuration: configuration, log: log,

		namespaces:     NewMirror(client.CoreV1().Namespaces(), summariseNamespace),
		namespaceReads: newAnswers[policy.Namespace](cacheEntries, retryTTL),
		setReads:       newAnswers[[]byte](wholeObjects, retryTTL),
		siblingReads:   newAnswers[[]*verdict.Summary](wholeObjects, retryTTL),
		rights:         newAnswers[grant](cacheEntries, cacheTTL),
		resources:      newAnswers[ownerResource](cacheEntries, cacheTTL),
		revisions:      newAnswers[[]revision.Revision](wholeObjects/4, time.Minute),
		registered:     newAnswers[*admissionregistrationv1.ValidatingWebhookConfiguration](1, retryTTL),
		ownerReads:     newAnswers[owner.Snapshot](wholeObjects, retryTTL),
		ownerTurns:     newPageTurns(),
		owners:         map[schema.GroupVersionResource]*ownerWatch{},
	}
	go l.namespaces.Run(ctx, log.With(zap.String("resource", "namespaces")))
	l.sets = NewMirror(client.AppsV1().StatefulSets(""), l.summariseSet)
	l.sets.GroupOf = ownerKeyOf
	go l.sets.Run(ctx, log.With(zap.String("resource", "statefulsets")))
	return l
}

func summariseNamespace(namespace runtime.Object) policy.Namespace {
	metadata := namespace.(metav1.Object)
	return policy.NamespaceOf(metadata.GetLabels(), metadata.GetAnnotations())
}

// Namespace returns a namespace's settings. A cluster-scoped owner has no namespace, and so none.
func (l *Lookups) Namespace(ctx context.Context, name string) (policy.Namespace, error) {
	if settings, found := l.namespaces.Get("", name); found || name == "" {
		return settings, nil
	}
	return l.namespaceReads.get(ctx, question{lane: name, key: name}, func(ctx context.Context) (policy.Namespace, error) {
		namespace, err := l.client.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return policy.Namespace{}, err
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

// readJSON leaves the answer undecoded. Decoded, a large object takes many times its size, and many may be read at once.
func readJSON(ctx context.Context, request *rest.Request) ([]byte, error) {
	result := request.SetHeader("Accept", "application/json").Do(ctx)
	raw, _ := result.Raw()
	return raw, result.Error()
}
