package advice

import (
	"cmp"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/owner"
)

// fluxFieldManager makes a new label or annotation outlive the next sync of a Kustomization,
// which removes the fields of kubectl's own managers.
const fluxFieldManager = " --field-manager=flux-client-side-apply"

// stopArgoCD comes without a command. An ApplicationSet or a parent application would put the sync policy back,
// and stsguard cannot see which policy to restore afterwards.
const stopArgoCD = "Argo CD undoes that at its next sync, which any commit can start, " +
	"so first switch off automated sync where the application is defined"

// suspendFlux returns the commands that suspend and resume the Flux object which deploys an owner.
// Both are "" for any other tool.
func suspendFlux(origin owner.Origin) (suspend, resume string) {
	if origin.Tool != owner.FluxHelmRelease && origin.Tool != owner.FluxKustomization {
		return "", ""
	}
	release := origin.Ref()
	release.Namespace = cmp.Or(release.Namespace, "flux-system")
	return flux("suspend", release), flux("resume", release)
}

// Instead says where to make the change, as in "Change spec.replicas of the DB instead".
// It is "" where a change to the owner would not help either.
func (a Advice) Instead() string {
	switch parent, origin := a.owner.GeneratedBy, a.owner.ManagedBy; {
	case parent.Kind != "":
		return "Change " + kindAndName(parent) + " instead"
	case a.Commands == nil:
		return ""
	case origin.Tool != "":
		return origin.String() + " sets " + a.place() + ", so change it there instead"
	}
	return "Change " + a.place() + " instead"
}

func (a Advice) place() string {
	if len(a.Fields) == 0 {
		return "the " + a.kind
	}
	return text.Fold(a.Fields, 120, finding.Name) + " of the " + a.kind
}

// Patch returns the commands as steps. Where Helm, Flux or Argo CD deploys the owner, the steps say
// what that tool does to a direct change.
func (a Advice) Patch() []finding.Step {
	label, origin := "To change the "+a.kind, a.owner.ManagedBy
	directly := "Or change the " + a.kind + " directly. "
	switch suspend, resume := suspendFlux(origin); {
	case suspend != "":
		undoing := "The next sync undoes that"
		if origin.Tool == owner.FluxHelmRelease {
			undoing = "That lasts until the next upgrade, or with drift detection the next sync"
		}
		return []finding.Step{
			{Text: directly + undoing + ", so first stop Flux:", Commands: append([]string{suspend}, a.Commands...)},
			say("Once the source has the same value, go back to syncing:").With(resume),
		}
	case origin.Tool == owner.ArgoCD:
		label = directly + stopArgoCD
	case origin.Tool == owner.Helm && !origin.AppliesServerSide:
		label = directly + "The release keeps its own value, and a later upgrade or rollback may put that back"
	case origin.Tool == owner.Helm:
		label = directly + "Under Helm 4, upgrades and rollbacks then conflict until one helm upgrade --force-conflicts"
	case a.owner.Presence == owner.Unread:
		label += ", unless a deployment tool manages it"
	}
	return []finding.Step{{Text: label + ":", Commands: a.Commands}}
}
