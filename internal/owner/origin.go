package owner

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/ownership"
)

// Tool is a program that deploys owners, and so overwrites a patch that was made by hand.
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
	// SkippedBy is the annotation or the label that has a Kustomization leave the object as it is.
	SkippedBy string `json:"-"`
}

func (o Origin) String() string {
	return string(o.Tool) + " " + finding.Name(strings.TrimPrefix(o.Namespace+"/"+o.Name, "/"))
}

// releaseKinds has the objects that Flux and Argo CD deploy from.
var releaseKinds = map[Tool]object.Ref{
	FluxHelmRelease:   {APIVersion: "helm.toolkit.fluxcd.io/v2", Kind: "HelmRelease"},
	FluxKustomization: {APIVersion: "kustomize.toolkit.fluxcd.io/v1", Kind: "Kustomization"},
	ArgoCD:            {APIVersion: "argoproj.io/v1alpha1", Kind: "Application"},
}

// ToolOf returns the tool whose unit of deployment an object is, or "".
func ToolOf(ref object.Ref) Tool {
	for tool, kind := range releaseKinds {
		if kind.GroupKind() == ref.GroupKind() {
			return tool
		}
	}
	return ""
}

// Ref names the release's own object. The kind is empty for Helm, which keeps no such object.
// Argo CD names no namespace for an Application in its own, which is taken to be argocd.
func (o Origin) Ref() object.Ref {
	ref := releaseKinds[o.Tool]
	ref.Namespace, ref.Name = o.Namespace, o.Name
	if o.Tool == ArgoCD {
		ref.Namespace = cmp.Or(o.Namespace, "argocd")
	}
	return ref
}

// Is reports whether the origin is this HelmRelease, Kustomization or Application.
func (o Origin) Is(release object.Ref) bool {
	isInNamespace := o.Namespace == "" || o.Namespace == release.Namespace
	return o.Tool != "" && o.Tool == ToolOf(release) && o.Name == release.Name && isInNamespace
}

// KustomizationLabel names the Flux Kustomization that deploys an object.
const KustomizationLabel = "kustomize.toolkit.fluxcd.io/name"

const helmReleaseLabel = "helm.toolkit.fluxcd.io/name"

// SelectorFor returns a label selector for all that a release has deployed.
// It is "" for Argo CD, which may track its objects by an annotation.
func SelectorFor(release object.Ref) string {
	return map[Tool]string{FluxHelmRelease: helmReleaseLabel, FluxKustomization: KustomizationLabel}[ToolOf(release)]
}

// OriginOf reads from an object's labels and annotations which release deploys the object.
// Helm comes last, as Flux leaves Helm's annotations too, and so does a release that was moved to GitOps.
func OriginOf(resource *object.Object) Origin {
	origin := cmp.Or(
		originIn(resource.Label, FluxHelmRelease, helmReleaseLabel, "helm.toolkit.fluxcd.io/namespace"),
		originIn(resource.Label, FluxKustomization, KustomizationLabel, "kustomize.toolkit.fluxcd.io/namespace"),
		argoOrigin(resource),
		originIn(resource.Annotation, Helm, "meta.helm.sh/release-name", "meta.helm.sh/release-namespace"),
	)
	origin.AppliesServerSide = origin.Tool != "" && slices.ContainsFunc(resource.Managed, func(entry *object.Entry) bool {
		return entry.Manager == "helm" && entry.Operation == string(metav1.ManagedFieldsOperationApply)
	})
	if origin.Tool == FluxKustomization {
		origin.SkippedBy = skippedBy(resource)
	}
	return origin
}

func originIn(get func(key string) string, tool Tool, nameKey, namespaceKey string) Origin {
	return newOrigin(tool, get(namespaceKey), get(nameKey))
}

// newOrigin returns the zero Origin for an empty name.
func newOrigin(tool Tool, namespace, name string) Origin {
	if name == "" {
		return Origin{}
	}
	return Origin{Tool: tool, Namespace: finding.Name(namespace), Name: finding.Name(name)}
}

func skippedBy(resource *object.Object) string {
	for _, mark := range []string{"reconcile=disabled", "ssa=Ignore", "ssa=IfNotPresent"} {
		key, value, _ := strings.Cut("kustomize.toolkit.fluxcd.io/"+mark, "=")
		if strings.EqualFold(cmp.Or(resource.Annotation(key), resource.Label(key)), value) {
			return key + "=" + value
		}
	}
	return ""
}

// argoOrigin knows that an application outside Argo CD's own namespace is tracked as NAMESPACE_NAME.
func argoOrigin(resource *object.Object) Origin {
	application := argoApplication(resource)
	if namespace, name, isElsewhere := strings.Cut(application, "_"); isElsewhere {
		return newOrigin(ArgoCD, namespace, name)
	}
	return newOrigin(ArgoCD, "", application)
}

// argoApplication reads each of Argo CD's ways to track an object.
func argoApplication(resource *object.Object) string {
	// The id is application:group/kind:namespace/name. An id that names another object was copied from there.
	application, tracked, _ := strings.Cut(resource.Annotation("argocd.argoproj.io/tracking-id"), ":")
	ref := resource.Ref
	if strings.Contains(tracked, "/"+ref.Kind+":") && strings.HasSuffix(tracked, ref.Namespace+"/"+ref.Name) {
		return application
	}
	if application := resource.Label("argocd.argoproj.io/instance"); application != "" {
		return application
	}
	// Most charts set app.kubernetes.io/instance, so that label counts only beside a write by Argo CD.
	isArgo := func(entry *object.Entry) bool {
		return strings.HasPrefix(entry.Manager, "argocd-") && ownership.IsTool(entry.Manager)
	}
	if slices.ContainsFunc(resource.Managed, isArgo) {
		return resource.Label("app.kubernetes.io/instance")
	}
	return ""
}
