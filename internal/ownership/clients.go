package ownership

import (
	"regexp"
	"slices"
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
var (
	deployers = []string{
		"argocd-", "kustomize-controller", "helm-controller", "fleetagent", "kapp",
		"hashicorp", "terraform", "terraform-provider-", "pulumi-kubernetes-", "pulumi-resource-kubernetes",
	}
	// consoles are what people edit with, besides kubectl.
	consoles = []string{
		"dashboard", "dashboard-api", "kubernetes-dashboard", "headlamp", "headlamp-server",
		"rancher", "lens", "k9s", "ks-apiserver", "mozilla", "postmanruntime", "flux", "flux-client-side-apply",
	}
)

var clients = map[Client][]string{
	Product:     slices.Concat(deployers, consoles, []string{"velero", "velero-server", "reloader"}),
	CommandLine: {"kubectl-", "oc", "helm"},
	Library: {
		"apache-httpclient", "okhttp", "java", "java-http-client",
		"kubernetes java client", "fabric8", "fabric8-kubernetes-client",
		"python-requests", "python-urllib3", "python-httpx", "openapi-generator", "swagger-codegen",
		"node", "node-fetch", "axios", "undici", "kubernetes-client-javascript",
		"go-http-client", "kubernetes-csharp", "curl", "wget", "unknown",
	},
}

// version is what may follow a name, as in "helm3" or "Headlamp 0.30.0 (linux".
var version = regexp.MustCompile(`^([ /_.-]?v?\d| \(|/)`)

// ClientOf classifies a manager name, whatever its case, version and suffix: "Helm3.exe" is a CommandLine.
func ClientOf(manager string) Client {
	name := strings.TrimSuffix(strings.ToLower(manager), ".exe")
	if strings.HasSuffix(name, "operator") {
		return Other // such as argocd-operator, which runs workloads of its own
	}
	for client, known := range clients {
		if isAmong(name, known...) {
			return client
		}
	}
	return Other
}

func isAmong(name string, known ...string) bool {
	return slices.ContainsFunc(known, func(candidate string) bool {
		stem, anySuffix := strings.CutSuffix(candidate, "-")
		rest, found := strings.CutPrefix(name, stem)
		if !found {
			return false
		}
		hasSuffix := anySuffix && strings.HasPrefix(rest, "-")
		return rest == "" || hasSuffix || version.MatchString(rest)
	})
}

// IsDeployer reports whether a manager is Helm, or a GitOps or infrastructure tool.
func IsDeployer(manager string) bool {
	return isToolAmong(manager, "helm") || isToolAmong(manager, deployers...)
}

func isToolAmong(manager string, known ...string) bool {
	return IsTool(manager) && isAmong(strings.ToLower(manager), known...)
}

// IsByHand reports whether a manager is kubectl, oc or a console.
func IsByHand(manager string) bool {
	isKubectl := ClientOf(manager) == CommandLine && !IsDeployer(manager)
	return isKubectl || isToolAmong(manager, consoles...)
}

// IsTool reports whether a manager name is that of a general-purpose client.
func IsTool(manager string) bool { return ClientOf(manager) != Other }

// Inherits reports whether a manager holds fields that someone else wrote: it
// restored them, or the API server no longer knows their writer.
func Inherits(manager string) bool {
	isVelero := strings.HasPrefix(strings.ToLower(manager), "velero") && IsTool(manager)
	return isVelero || manager == object.AncientChanges || manager == object.BeforeFirstApply
}

// CanBeOperator is false for the names that come to hold an ownerReference
// without having made it, as when an export is applied again.
func CanBeOperator(manager string) bool {
	client := ClientOf(manager)
	return manager != "" && client != Product && client != CommandLine && !Inherits(manager)
}
