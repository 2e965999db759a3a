package owner

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/ownership"
)

// Tool is a program that deploys owners, and puts its own values back.
type Tool string

// The tools, by what each calls its unit of deployment.
const (
	Helm              Tool = "Helm release"
	ArgoCD            Tool = "Argo CD application"
	FluxHelmRelease   Tool = "Flux HelmRelease"
	FluxKustomization Tool = "Flux Kustomization"
)

// Origin is where an owner is deployed from. The zero Origin stands for one that nothing manages.
type Origin struct {
	Tool      Tool   `json:"tool"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// AppliesServerSide is false of a Helm release that Helm 3 installed, which never conflicts.
	AppliesServerSide bool `json:"-"`
}

func (o Origin) String() string {
	return string(o.Tool) + " " + finding.Name(strings.TrimPrefix(o.Namespace+"/"+o.Name, "/"))
}

// OriginOf tries Helm last, as Flux leaves Helm's marks too, and so does a release that was moved to GitOps.
func OriginOf(resource *object.Object) Origin {
	for _, origin := range []Origin{
		{Tool: FluxHelmRelease, Namespace: resource.Label("helm.toolkit.fluxcd.io/namespace"), Name: resource.Label("helm.toolkit.fluxcd.io/name")},
		{Tool: FluxKustomization, Namespace: resource.Label("kustomize.toolkit.fluxcd.io/namespace"), Name: resource.Label("kustomize.toolkit.fluxcd.io/name")},
		argoOrigin(resource),
		{Tool: Helm, Namespace: resource.Annotation("meta.helm.sh/release-namespace"), Name: resource.Annotation("meta.helm.sh/release-name")},
	} {
		if origin.Name != "" {
			origin.Namespace, origin.Name = finding.Name(origin.Namespace), finding.Name(origin.Name)
			origin.AppliesServerSide = slices.ContainsFunc(resource.Managed, func(entry *object.Entry) bool {
				return entry.Manager == "helm" && entry.Operation == string(metav1.ManagedFieldsOperationApply)
			})
			return origin
		}
	}
	return Origin{}
}

// argoOrigin knows that an application outside Argo CD's own namespace is tracked as NAMESPACE_NAME.
func argoOrigin(resource *object.Object) Origin {
	application := argoApplication(resource)
	if namespace, name, isElsewhere := strings.Cut(application, "_"); isElsewhere {
		return Origin{Tool: ArgoCD, Namespace: namespace, Name: name}
	}
	return Origin{Tool: ArgoCD, Name: application}
}

// argoApplication reads each of Argo CD's ways to track an object.
func argoApplication(resource *object.Object) string {
	// The id is application:group/kind:namespace/name. One that names another object was copied from there.
	application, tracked, _ := strings.Cut(resource.Annotation("argocd.argoproj.io/tracking-id"), ":")
	if strings.Contains(tracked, "/"+resource.Ref.Kind+":") && strings.HasSuffix(tracked, resource.Ref.Namespace+"/"+resource.Ref.Name) {
		return application
	}
	if application := resource.Label("argocd.argoproj.io/instance"); application != "" {
		return application
	}
	// Most charts set this label, so it counts only beside a write by Argo CD.
	isArgo := func(entry *object.Entry) bool {
		return strings.HasPrefix(entry.Manager, "argocd-") && ownership.IsTool(entry.Manager)
	}
	if slices.ContainsFunc(resource.Managed, isArgo) {
		return resource.Label("app.kubernetes.io/instance")
	}
	return ""
}
