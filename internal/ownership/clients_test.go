package ownership_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/ownership"
)

func TestNamesAreMatchedPastVersionsAndSuffixes(t *testing.T) {
	for client, names := range map[ownership.Client][]string{
		ownership.Product: {
			"Headlamp 0.30.0 (linux", "pulumi-kubernetes", "pulumi-kubernetes-5f3a9c1e", "pulumi-resource-kubernetes", "fleetagent", "Reloader",
			"argocd-application-controller", "kustomize-controller", "helm-controller", "terraform-provider-kubernetes_v2.31.0_x5", "Mozilla", "velero-server", "k9s",
		},
		ownership.CommandLine: {"kubectl", "kubectl-client-side-apply", "kubectl.exe", "kubectl1.30", "helm", "helm3", "oc"},
		ownership.Library:     {"OpenAPI-Generator", "fabric8-kubernetes-client", "Kubernetes Java Client", "kubernetes-csharp", "Go-http-client", "unknown"},
		ownership.Other:       {"", "manager", "helm-operator", "argocd-operator", "node-controller", "ocean", "javaapp", "provider-kubernetes/db"},
	} {
		for _, name := range names {
			require.Equal(t, client, ownership.ClientOf(name), name)
		}
	}
}
