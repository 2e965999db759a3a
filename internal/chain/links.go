package chain

import (
	"cmp"
	"fmt"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/image"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

// Link is a tie as it is shown: the owner's field and value beside the workload's.
type Link struct {
	Path       string `json:"path"`
	Live       string `json:"live"`
	OwnerField string `json:"ownerField"`
	Asked      string `json:"askedByOwner"`
	Differs    bool   `json:"differs,omitempty"`
	// Guess marks a field that only its name ties to the workload's, or whose value the operator may adjust.
	Guess bool `json:"byNameAlone,omitempty"`
	// Note says why the two values need not be the same.
	Note string `json:"note,omitempty"`

	Setting  workload.Setting `json:"-"`
	Workload object.Ref       `json:"-"`
	// Edit is the hand edit that is to blame if the two differ, or nil.
	Edit *workload.Edit `json:"-"`

	// pod names the pod whose value is shown for a group of bare pods.
	pod string
	// value is what Asked shows, at its full length.
	value *field.Node
	// needsClaims marks a storage size whose claims may not be read. The claims may have grown without the template.
	needsClaims bool
}

const unset = "unset"

// String says how the two differ.
func (l Link) String() string {
	name, ownerField := finding.Name(cmp.Or(l.pod, l.Workload.Name)), finding.Name(l.OwnerField)
	var said string
	switch {
	case l.Setting.Type == workload.Env:
		variable := finding.Name(l.Setting.Key)
		said = fmt.Sprintf("%s has %s, and %s does not have it with that value", ownerField, variable, name)
	case !l.Setting.Type.IsShown():
		said = fmt.Sprintf("%s lacks some of what is in %s", name, ownerField)
	case l.Setting.Type == workload.Storage && l.Setting.Key == "":
		said = fmt.Sprintf("%s asks for %s, and %s has no claim template", ownerField, l.Asked, name)
	default:
		said = fmt.Sprintf("%s asks for %s, and %s has %s", ownerField, l.Asked, name, l.Live)
	}

	switch {
	case l.Edit == nil:
		return said
	case l.Edit.Manager == "":
		return said + " after a hand edit"
	}
	return said + " after a hand edit by " + finding.Name(l.Edit.Manager)
}

// linksOf returns a link for each wanted tie that is up to the operator.
func (w *Workload) linksOf(exemptions config.Exemptions, isWanted func(*owner.Tie) bool) []Link {
	var links []Link
	for i := range w.Ties.All {
		if tie := &w.Ties.All[i]; isWanted(tie) && w.isUpToOperator(tie.Setting, exemptions) {
			links = append(links, w.linkOf(tie))
		}
	}
	return links
}

// mayDiffer is true of every storage size, as a claim may be smaller than its template.
func mayDiffer(tie *owner.Tie) bool { return tie.Differs || tie.Setting.Type == workload.Storage }

// AllLinks returns every count, image and quantity, any other setting that differs, and then the limits and requests
// that the operator has added.
func (w *Workload) AllLinks(exemptions config.Exemptions) []Link {
	links := w.linksOf(exemptions, func(tie *owner.Tie) bool { return tie.Differs || tie.Setting.Type.IsShown() })
	if w.Ties.Tree.Owner.Presence != owner.Present {
		return links
	}
	for _, container := range w.Containers {
		for amount := range container.Resources {
			setting := container.Setting(workload.Resources, amount.Name)
			location := w.Ties.Location(setting)
			if location.Basis >= owner.Derived && w.Ties.Of(setting) == nil && w.EditOf(setting) == nil {
				links = append(links, Link{
					Path: setting.Path().String(), Live: shown(amount.Quantity),
					OwnerField: location.Path.String(), Asked: unset,
					Note: "the operator added it", Setting: setting, Workload: w.Ref,
				})
			}
		}
	}
	return links
}

// isUpToOperator is false of a setting that is exempt, or under an autoscaler.
func (w *Workload) isUpToOperator(setting workload.Setting, exemptions config.Exemptions) bool {
	if setting.Type == workload.Replicas && w.Autoscaled {
		return false
	}
	var manager string
	if edit := w.EditOf(setting); edit != nil {
		manager = edit.Manager
	}
	return !exemptions.CoverManager(manager, w.Ties.Tree.Reference.Profile, setting.Path())
}

func (w *Workload) linkOf(tie *owner.Tie) Link {
	setting, of := tie.Setting, w.Ties.Tree.Owner
	link := Link{
		Path: setting.Path().String(), OwnerField: tie.Field(), Differs: tie.Differs, Guess: tie.Guess,
		Live: shown(w.Value(setting)), Asked: shown(tie.Asked), Setting: setting, Workload: w.Ref, value: tie.Value(),
	}
	if w.group.hasBarePods() && setting.Type != workload.Replicas {
		link.pod = w.group.pods[0].Ref.Name
	}
	if w.isChoice(tie) {
		link.Guess, link.Note = true, "the operator's own choice, as that field has never been changed"
	}
	switch {
	case !setting.Type.IsShown():
		link.Live, link.Asked = "not the same", "set"
	case setting.Type == workload.Storage:
		link.needsClaims = w.areClaimsWithheld
		// Some operators delete the StatefulSet while its claim template differs, even if the claims have grown.
		if !link.Differs || of.OnRefusal != config.DeletesPods {
			link.compareClaims(tie.Asked, w.Value(setting), w.claimsOf(setting.Key))
		}
	case tie.BelowMinimum:
		link.Note = "the operator's own choice, as it raises a limit to its minimum"
	case setting.Type == workload.Replicas && of.Stopped && w.Plan.Replicas == 0:
		link.Differs, link.Note = false, "the owner is stopped"
	case tie.SharedBy > 0:
		link.Live = fmt.Sprintf("%s (%d in all %d workloads)", link.Live, tie.Total, tie.SharedBy)
	}

	// A hand edit is blamed unless the owner has changed since: then the operator has yet to apply that change.
	if edit := w.EditOf(setting); edit != nil {
		hasNoTime := edit.Since.IsZero() && setting.Type != workload.Replicas
		if hasNoTime || of.Changed.IsZero() || of.Precedes(edit.Since) {
			link.Edit = edit
		}
	}
	return link
}

// shown hides a value that is no image or quantity.
// The API server takes any text for an image, even a URL with a password.
func shown(value string) string {
	switch {
	case value == "":
		return unset
	case !field.IsAmount(value) && image.Parse(value).Repository == "":
		return finding.Invalid
	}
	return text.Clip(value, finding.MaxValue)
}

// firstDifference returns a link that differs and counts, or nil.
// One that no hand edit made comes first, since hand edits are also reported by themselves.
func firstDifference(workloads []*Workload, counts func(Link) bool) *Link {
	var byHand *Link
	for _, w := range workloads {
		for _, link := range w.Links {
			switch {
			case !link.Differs || !counts(link):
			case link.Edit == nil:
				return &link
			case byHand == nil:
				byHand = &link
			}
		}
	}
	return byHand
}
