// Package apistub serves fixed objects as an API server would, for the commands' tests that need no cluster.
// It shows what the commands make of an answer, and is no evidence of what Kubernetes does.
package apistub

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/stsguard/stsguard/internal/rolloutcheck"
)

// Server holds objects.
type Server struct {
	Config *rest.Config
	Client kubernetes.Interface
	Mapper *meta.DefaultRESTMapper
	// Refuses has the status code for every request about a resource, such as "pods".
	Refuses map[string]int
	// Warnings are sent with the answer to any create.
	Warnings []string
	// Allows is the answer to every access review.
	Allows bool
	// ClockAhead is how far the clock of a server in memory is ahead of the test's.
	ClockAhead time.Duration

	t       *testing.T
	mu      sync.Mutex
	objects map[string][]*unstructured.Unstructured
	calls   []string
	kinds   map[string]schema.GroupVersionKind
	watches []*watch
	version int
}

// New starts a server with the objects of some YAML documents.
func New(t *testing.T, documents ...string) *Server {
	t.Helper()
	s := newServer(t, documents)
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.connect(&rest.Config{Host: server.URL})
	return s
}

// NewInMemory is New with no socket, for a test whose time is simulated.
func NewInMemory(t *testing.T, documents ...string) *Server {
	t.Helper()
	s := newServer(t, documents)
	s.connect(&rest.Config{Host: "http://stub.invalid", Transport: s})
	return s
}

// RoundTrip implements http.RoundTripper.
func (s *Server) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Query().Has("watch") {
		body, sink := io.Pipe()
		go func() {
			s.stream(request, sink, func() {})
			sink.Close()
		}()
		return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: body}, nil
	}
	recorder := httptest.NewRecorder()
	recorder.Header().Set("Date", time.Now().Add(s.ClockAhead).UTC().Format(http.TimeFormat))
	s.ServeHTTP(recorder, request)
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	return recorder.Result(), nil
}

func (s *Server) connect(config *rest.Config) {
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	s.Config, s.Client = config, kubernetes.NewForConfigOrDie(config)
}

func newServer(t *testing.T, documents []string) *Server {
	t.Helper()
	versions := []schema.GroupVersion{
		{Version: "v1"}, {Group: "apps", Version: "v1"}, {Group: "example.com", Version: "v1"},
		{Group: "helm.toolkit.fluxcd.io", Version: "v2"}, {Group: "kustomize.toolkit.fluxcd.io", Version: "v1"}, {Group: "argoproj.io", Version: "v1alpha1"},
		rolloutcheck.Resource.GroupVersion(),
	}
	for _, document := range documents {
		var kind metav1.TypeMeta
		require.NoError(t, yaml.Unmarshal([]byte(document), &kind), document)
		if version := kind.GroupVersionKind().GroupVersion(); !slices.Contains(versions, version) {
			versions = append(versions, version)
		}
	}
	s := &Server{t: t, Mapper: meta.NewDefaultRESTMapper(versions), Refuses: map[string]int{}, objects: map[string][]*unstructured.Unstructured{}}
	s.kinds = map[string]schema.GroupVersionKind{}
	for _, kind := range []string{"StatefulSet", "Deployment", "DaemonSet", "ReplicaSet"} {
		s.serve(versions[1].WithKind(kind), meta.RESTScopeNamespace)
	}
	s.serve(versions[0].WithKind("Pod"), meta.RESTScopeNamespace)
	s.Add(documents...)
	return s
}

// Add stores objects. One with no namespace makes its kind cluster-scoped.
func (s *Server) Add(documents ...string) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.add(documents)
}

// Replace stores objects in place of all others.
func (s *Server) Replace(documents ...string) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	earlier := maps.Clone(s.objects)
	maps.DeleteFunc(s.objects, func(resource string, _ []*unstructured.Unstructured) bool { return resource != checks })
	s.add(documents)
	for resource, objects := range earlier {
		for _, object := range objects {
			if !slices.ContainsFunc(s.objects[resource], isSame(object)) {
				s.notify(resource, object)
			}
		}
	}
}

// Put stores one object in place of its namesake, or with isDeleted takes that away.
func (s *Server) Put(object *unstructured.Unstructured, isDeleted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	resource := s.resourceOf(object)
	s.objects[resource] = slices.DeleteFunc(s.objects[resource], isSame(object))
	if !isDeleted {
		s.objects[resource] = append(s.objects[resource], object)
	}
	s.notify(resource, object)
}

func isSame(object *unstructured.Unstructured) func(*unstructured.Unstructured) bool {
	return func(other *unstructured.Unstructured) bool {
		return other.GetName() == object.GetName() && other.GetNamespace() == object.GetNamespace()
	}
}

// Refuse answers every further request about a resource with a status code.
func (s *Server) Refuse(resource string, code int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.Refuses[resource] = code
}

func (s *Server) add(documents []string) {
	s.t.Helper()
	for _, document := range documents {
		object := &unstructured.Unstructured{}
		require.NoError(s.t, yaml.Unmarshal([]byte(document), &object.Object), document)
		resource := s.resourceOf(object)
		s.objects[resource] = append(s.objects[resource], object)
		s.notify(resource, object)
	}
}

// resourceOf serves an object's kind from now on.
func (s *Server) resourceOf(object *unstructured.Unstructured) string {
	if object.GetNamespace() == "" {
		return s.serve(object.GroupVersionKind(), meta.RESTScopeRoot)
	}
	return s.serve(object.GroupVersionKind(), meta.RESTScopeNamespace)
}

func (s *Server) serve(kind schema.GroupVersionKind, scope meta.RESTScope) string {
	resource, _ := meta.UnsafeGuessKindToResource(kind)
	if _, err := s.Mapper.RESTMapping(kind.GroupKind(), kind.Version); err != nil {
		s.Mapper.Add(kind, scope)
		s.kinds[resource.Resource] = kind
	}
	return resource.Resource
}

// Calls returns the path of every read so far, watches aside.
func (s *Server) Calls() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

var route = regexp.MustCompile(`^/(?:api|apis/[^/]+)/[^/]+(?:/namespaces/([^/]+))?/([^/]+)(?:/([^/]+))?(?:/status)?$`)

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	parts := route.FindStringSubmatch(r.URL.Path)
	if parts == nil {
		s.discover(w, r)
		return
	}
	namespace, resource, name := parts[1], parts[2], parts[3]
	w.Header().Set("Content-Type", "application/json")
	if r.URL.Query().Has("watch") {
		s.stream(r, w, w.(http.Flusher).Flush)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, r.URL.Path)
	selector, _ := labels.Parse(r.URL.Query().Get("labelSelector"))
	wanted, isByName := strings.CutPrefix(r.URL.Query().Get("fieldSelector"), "metadata.name=")
	if !isByName {
		wanted = name
	}
	items := slices.DeleteFunc(slices.Clone(s.objects[resource]), func(object *unstructured.Unstructured) bool {
		return namespace != "" && object.GetNamespace() != namespace || wanted != "" && object.GetName() != wanted || !selector.Matches(labels.Set(object.GetLabels()))
	})
	var answer any = map[string]any{"items": items}
	switch {
	case s.Refuses[resource] != 0:
		answer = refuse(w, r, s.Refuses[resource], resource, name)
	case resource == "subjectaccessreviews":
		answer = map[string]any{"status": map[string]bool{"allowed": s.Allows}}
	case resource == checks && r.Method != http.MethodGet:
		answer = s.writeCheck(w, r, items)
	case r.Method == http.MethodPost:
		for _, warning := range s.Warnings {
			w.Header().Add("Warning", `299 - "`+strings.ReplaceAll(warning, `"`, `\"`)+`"`)
		}
	case name != "" && len(items) == 0:
		answer = refuse(w, r, http.StatusNotFound, resource, name)
	case name != "":
		answer = items[0]
	}
	_ = json.NewEncoder(w).Encode(answer) // the client may have gone
}

func refuse(w http.ResponseWriter, r *http.Request, code int, resource, name string) metav1.Status {
	status := apierrors.NewGenericServerResponse(code, r.Method, schema.GroupResource{Resource: resource}, name, "", 0, false).Status()
	status.APIVersion, status.Kind = "v1", "Status"
	w.WriteHeader(code)
	return status
}
