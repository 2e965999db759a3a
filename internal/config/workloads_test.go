package config_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
)

func TestWhichWorkloadsAreGuarded(t *testing.T) {
	const (
		store, csv = "Store.example.com", "ClusterServiceVersion.operators.coreos.com"
		all        = "workloads: [StatefulSet, Deployment, DaemonSet]\n"
	)
	for _, row := range []struct {
		config, owner, kind string
		guarded, watched    bool
	}{
		{"", store, "StatefulSet", true, true},
		{"", store, "Deployment", false, false},
		{all, store, "DaemonSet", true, true},
		{all, csv, "Deployment", false, true},
		{all, "Revision.serving.knative.dev", "Deployment", false, true},
		{all, "Deployment.apps", "Deployment", false, true},
		{all + "operators: [{owner: " + csv + "}]", csv, "Deployment", true, true},
		{all + "operators: [{owner: " + store + ", workloads: [StatefulSet]}]", store, "Deployment", false, true},
		{"operators: [{owner: " + store + ", workloads: [Deployment]}]", store, "Deployment", true, true},
		{"operators: [{owner: " + store + ", workloads: [Deployment]}]", store, "StatefulSet", false, true},
		{"operators: [{owner: " + store + ", workloads: [Deployment]}]", "Other.example.com", "Deployment", false, true},
	} {
		settings, err := config.Read(strings.NewReader(row.config))
		require.NoError(t, err)
		kind := schema.ParseGroupKind(row.owner)
		of := &config.OwnerRef{Ref: object.Ref{APIVersion: kind.Group + "/v1", Kind: kind.Kind}, Profile: settings.Catalog.For(kind)}
		require.Equal(t, row.guarded, settings.Catalog.Guards(row.kind, of), "%+v", row)
		require.Equal(t, row.watched, settings.Catalog.Watches(row.kind), "%+v", row)
	}

	_, err := config.Read(strings.NewReader("workloads: [deployments]"))
	require.ErrorContains(t, err, `"deployments" is not one of StatefulSet, Deployment, DaemonSet`)
}
