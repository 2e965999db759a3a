package admission_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stsguard/stsguard/internal/admission"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/test/apistub"
)

// The guard has no cluster here, so any lookup would panic.
func TestAReviewPastItsDeadlineIsNotJudged(t *testing.T) {
	settings, err := config.Load("")
	require.NoError(t, err)
	set := apistub.Set("db", apistub.OwnedBy("Store", "db"))
	request := &admission.Request{
		Operation: admissionv1.Update, Resource: schema.GroupResource{Group: "apps", Resource: "statefulsets"},
		OldObject: field.NewNode([]byte(set)), Object: field.NewNode([]byte(apistub.With(set, "spec: {replicas: 2}"))),
	}
	request.User.Username = "dev@example.com"
	ended, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()

	outcome, err := admission.New(settings, nil, "").Validate(ended, request)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.Empty(t, outcome.Denial)
}
