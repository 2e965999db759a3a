package advice

import (
	"cmp"

	"github.com/stsguard/stsguard/internal/owner"
)

// fluxFieldManager is the one manager whose fields a Kustomization leaves in place. It removes those of kubectl.
const fluxFieldManager = "--field-manager=flux-client-side-apply"

// suspension returns the commands that keep Flux from putting its own values back, and that let it again.
// Both are "" for Helm, which acts only when someone runs it, and for Argo CD: see stopArgoCD.
func suspension(origin owner.Origin) (suspend, resume string) {
	if origin.Tool != owner.FluxHelmRelease && origin.Tool != owner.FluxKustomization {
		return "", ""
	}
	release := origin.Ref()
	release.Namespace = cmp.Or(release.Namespace, "flux-system")
	return flux("suspend", release), flux("resume", release)
}

// stopArgoCD has no command. An ApplicationSet or a parent application puts a sync policy back, and we cannot see what it was.
const stopArgoCD = "Argo CD undoes that at its next sync, which any commit can start, " +
	"so first switch off automated sync where the application is defined"

// lasting adds what a command needs for a new label or annotation to outlive the next sync of a Kustomization.
func lasting(command string, byKustomization bool) string {
	if byKustomization {
		return command + " " + fluxFieldManager
	}
	return command
}
