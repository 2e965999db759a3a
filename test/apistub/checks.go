package apistub

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stsguard/stsguard/internal/rolloutcheck"
)

var checks = rolloutcheck.Resource.Resource

// ServeChecks makes RolloutChecks a kind that the server has. They are the only one that can be written.
func (s *Server) ServeChecks() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.serve(rolloutcheck.Resource.GroupVersion().WithKind(rolloutcheck.Kind), meta.RESTScopeNamespace)
}

// Changes signals each change of an object in the namespace shop, but for the checks.
func (s *Server) Changes() <-chan *unstructured.Unstructured {
	s.mu.Lock()
	defer s.mu.Unlock()
	changed := make(chan *unstructured.Unstructured, 1)
	s.watches = append(s.watches, &watch{changed: changed})
	return changed
}

// writeCheck is given the checks that the request's path selects.
func (s *Server) writeCheck(w http.ResponseWriter, r *http.Request, selected []*unstructured.Unstructured) any {
	body, _ := io.ReadAll(r.Body)
	if r.Method != http.MethodPost && len(selected) == 0 {
		return refuse(w, r, http.StatusNotFound, checks, "")
	}
	if r.Method == http.MethodPatch {
		body = must(jsonpatch.MergePatch(must(json.Marshal(selected[0])), body))
	}
	written := &unstructured.Unstructured{}
	if r.Method == http.MethodDelete || written.UnmarshalJSON(body) != nil {
		return refuse(w, r, http.StatusBadRequest, checks, "")
	}
	switch {
	case r.Method == http.MethodPost && slices.ContainsFunc(selected, isSame(written)):
		return refuse(w, r, http.StatusConflict, checks, written.GetName())
	case r.Method == http.MethodPost:
		written.SetCreationTimestamp(metav1.NewTime(time.Now().Add(s.ClockAhead)))
		written.SetGeneration(1)
	case written.GetResourceVersion() != selected[0].GetResourceVersion():
		return refuse(w, r, http.StatusConflict, checks, written.GetName())
	case !strings.HasSuffix(r.URL.Path, "/status"):
		written.Object["status"] = selected[0].Object["status"]
	}
	written.SetManagedFields(nil) // nothing here tracks them
	s.version++
	written.SetResourceVersion(strconv.Itoa(s.version))
	s.objects[checks] = append(slices.DeleteFunc(s.objects[checks], isSame(written)), written)
	s.notify(checks, written)
	return written
}
