package advice

import (
	"cmp"
	"strings"

	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/owner"
)

// fluxFieldManager is the one manager whose fields a Kustomization leaves in place. It removes those of kubectl.
const fluxFieldManager = "--field-manager=flux-client-side-apply"

// suspension returns the commands that keep a tool from putting its own values back, and that let it again.
// Both are "" for Helm, which acts only when someone runs it.
func suspension(origin owner.Origin) (suspend, resume string) {
	flux := func(verb string) string {
		return text.Command("flux", verb, strings.ToLower(origin.Ref().Kind), origin.Name, "-n", cmp.Or(origin.Namespace, "flux-system"))
	}
	argo := func(heals string) string {
		return text.Command("argocd", "app", "set", strings.TrimPrefix(origin.Namespace+"/"+origin.Name, "/"), "--self-heal="+heals)
	}
	switch origin.Tool {
	case owner.FluxHelmRelease, owner.FluxKustomization:
		return flux("suspend"), flux("resume")
	case owner.ArgoCD:
		return argo("false"), argo("true")
	default:
		return "", ""
	}
}

// lasting adds what a command needs for a new label or annotation to outlive the next sync.
func lasting(command string, origin owner.Origin) string {
	if origin.Tool == owner.FluxKustomization {
		return command + " " + fluxFieldManager
	}
	return command
}
