package ownership

import (
	"regexp"
	"strings"

	"github.com/stsguard/stsguard/internal/kube/object"
)

// Client is the kind of program that a manager name stands for.
type Client int

// The kinds. Any name that is not listed is Other, and may be an operator's own.
const (
	Other Client = iota
	// Product is a GitOps or infrastructure tool, a dashboard, a browser, Velero or Reloader.
	Product
	// CommandLine is kubectl or helm, which a script of an operator may run too.
	CommandLine
	// Library is the default name of an HTTP or Kubernetes client library.
	Library
)

// A name that ends in "-" stands for itself with any suffix.
var clients = map[Client][]string{
	Product: {
		"argocd-", "kustomize-controller", "helm-controller", "flux", "flux-client-side-apply", "fleetagent", "kapp",
		"hashicorp", "terraform", "terraform-provider-", "pulumi-kubernetes-", "pulumi-resource-kubernetes",
		"dashboard", "dashboard-api", "kubernetes-dashboard", "headlamp", "headlamp-server", "rancher", "lens", "k9s", "ks-apiserver",
		"mozilla", "postmanruntime", "velero", "velero-server", "reloader",
	},
	CommandLine: {"kubectl-", "oc", "helm"},
	Library: {
		"apache-httpclient", "okhttp", "java", "java-http-client", "kubernetes java client", "fabric8", "fabric8-kubernetes-client",
		"go-http-client", "python-requests", "python-urllib3", "python-httpx", "openapi-generator", "swagger-codegen",
		"node", "node-fetch", "axios", "undici", "kubernetes-client-javascript", "kubernetes-csharp", "curl", "wget", "unknown",
	},
}

// version is what may follow a name, as in "helm3" or "Headlamp 0.30.0 (linux".
var version = regexp.MustCompile(`^([ /_.-]?v?\d| \(|/)`)

// ClientOf classifies a manager name, past its case, version and suffix.
func ClientOf(manager string) Client {
	name := strings.TrimSuffix(strings.ToLower(manager), ".exe")
	if strings.HasSuffix(name, "operator") {
		return Other // as argocd-operator, which runs sets of its own
	}
	for client, known := range clients {
		for _, candidate := range known {
			stem, anySuffix := strings.CutSuffix(candidate, "-")
			if rest, found := strings.CutPrefix(name, stem); found && (rest == "" || anySuffix && rest[0] == '-' || version.MatchString(rest)) {
				return client
			}
		}
	}
	return Other
}

// IsTool reports whether a manager name is that of a general-purpose client.
func IsTool(manager string) bool { return ClientOf(manager) != Other }

// Inherits reports whether a manager holds fields that someone else wrote: it
// restored them, or the API server no longer knows their writer.
func Inherits(manager string) bool {
	return manager == object.AncientChanges || manager == object.BeforeFirstApply ||
		strings.HasPrefix(strings.ToLower(manager), "velero") && IsTool(manager)
}

// CanBeOperator is false for the names that come to hold an ownerReference
// without having made it, as when an export is applied again.
func CanBeOperator(manager string) bool {
	client := ClientOf(manager)
	return manager != "" && (client == Other || client == Library) && !Inherits(manager)
}
