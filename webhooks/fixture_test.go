package webhooks

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/rules/identity"
	"github.com/stsguard/stsguard/internal/rules/owner"
	"github.com/stsguard/stsguard/internal/rules/policy"
	"github.com/stsguard/stsguard/internal/rules/profile"
	"github.com/stsguard/stsguard/internal/rules/revision"
	"github.com/stsguard/stsguard/internal/rules/verdict"
	"github.com/stsguard/stsguard/internal/server/admission"
)

// These tests send what a real API server will not: broken reviews, and fields
// from its future. Admission itself is tested in test/e2e.

// fixedCluster lets only the user "system:serviceaccount:a:operator" write owners.
type fixedCluster struct {
	admission.Cluster
	revisions []revision.Revision
	sets      []owner.Outline
}

func (c fixedCluster) Siblings(context.Context, *profile.Owner) ([]owner.Outline, error) {
	return c.sets, nil
}

const operatorUser = "system:serviceaccount:a:operator"

func (fixedCluster) Namespace(_ context.Context, name string) (policy.Namespace, error) {
	return policy.NamespaceOf(map[string]string{policy.ModeLabel: name}, nil), nil
}

func (fixedCluster) Rights(_ context.Context, user authenticationv1.UserInfo, _ object.Ref, _ identity.Rights, _ time.Time) (identity.Rights, error) {
	if user.Username == operatorUser {
		return identity.WriteStatus, nil
	}
	return 0, nil
}

func (fixedCluster) Owner(context.Context, *profile.Owner, time.Time) (owner.Snapshot, error) {
	return owner.Snapshot{}, nil
}

func (fixedCluster) Summary(context.Context, *object.Scale) (verdict.Summary, error) {
	return verdict.Summary{}, nil
}

func (c fixedCluster) Revisions(context.Context, *object.Object) ([]revision.Revision, error) {
	return c.revisions, nil
}

type noReporter struct{}

func (noReporter) Request(string, *admission.Request, admission.Outcome, time.Duration) {}

func realHandlers(t testing.TB, revisions ...revision.Revision) map[string]http.Handler {
	t.Helper()
	return handlersIn(t, fixedCluster{revisions: revisions})
}

func handlersIn(t testing.TB, cluster fixedCluster) map[string]http.Handler {
	t.Helper()
	settings, err := config.Load("")
	require.NoError(t, err)
	judge := admission.New(settings, cluster, "test")
	return Handlers(judge.Validate, judge.Mutate, noReporter{})
}

// set is a guarded set in the namespace "enforce", whose operator holds the given FieldsV1 members of spec.
func set(spec, operatorFields string) string {
	return `{"metadata":{"name":"db","namespace":"enforce","resourceVersion":"5",
		"ownerReferences":[{"apiVersion":"example.com/v1","kind":"DB","name":"db","uid":"u","controller":true}],
		"managedFields":[{"manager":"op","fieldsV1":{"f:metadata":{"f:ownerReferences":{"k:{\"uid\":\"u\"}":{}}},"f:spec":{` + operatorFields + `}}}]},
		"spec":` + spec + `}`
}

func review(old, updated string) string {
	return fmt.Sprintf(`{"kind":"AdmissionReview","apiVersion":"admission.k8s.io/v1","request":{"uid":"the-uid","operation":"UPDATE",
		"resource":{"group":"apps","version":"v1","resource":"statefulsets"},"userInfo":{"username":"dev"},"object":%s,"oldObject":%s}}`, updated, old)
}

func deniable() string { return review(set(`{"replicas":1}`, ""), set(`{"replicas":2}`, "")) }

// post returns nil where the answer is an HTTP error.
func post(t testing.TB, handler http.Handler, body string) *admissionv1.AdmissionResponse {
	t.Helper()
	recorder := httptest.NewRecorder()
	handler.ServeHTTP(recorder, httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)))
	if recorder.Code != http.StatusOK {
		return nil
	}
	var answer admissionv1.AdmissionReview
	require.NoError(t, json.Unmarshal(recorder.Body.Bytes(), &answer))
	return answer.Response
}
