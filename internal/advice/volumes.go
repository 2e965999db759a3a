package advice

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/workload"
)

// readClaims reads the claims that a refused update would have resized, and the StorageClass of every claim.
func (e *explainer) readClaims(ctx context.Context, source chain.Source) {
	var names []string
	if e.refusal != nil && e.refusal.Resize != nil {
		names = chain.ClaimNames(e.workload.Plan, e.refusal.Resize.Template)
	}
	refused, _ := source.Claims(ctx, e.workload.Ref.Namespace, names)
	e.claims = slices.Concat(e.assessed.Claims, refused)
	e.expandable = map[string]bool{}
	for _, claim := range e.claims {
		ref := object.Ref{APIVersion: "storage.k8s.io/v1", Kind: "StorageClass", Name: claim.Class}
		if class, _ := source.Object(ctx, ref); class != nil {
			e.expandable[claim.Class] = class.Get("allowVolumeExpansion").Text() == "true"
		}
	}
}

// refusalSteps covers what cannot change in a StatefulSet: a storage size that the owner asks for,
// and an update that the API server has refused.
func (e *explainer) refusalSteps() []finding.Step {
	var steps []finding.Step
	refusal := e.refusal
	for _, link := range e.report.Chain {
		template := link.Setting.Key
		if link.Setting.Type != workload.Storage || link.Guess || !isTemplateName(template) {
			continue
		}
		wasRefused := refusal != nil && isRefusalOf(refusal, link)
		if wasRefused {
			refusal = nil // the size that the owner asks for now replaces the one that the operator tried
		}
		resize := workload.Resize{Template: template, From: e.templateSize(template), To: quantityOf(link.Asked)}
		isStillRefused := wasRefused && !resize.From.Equal(resize.To)
		if link.Differs || isStillRefused {
			cause := fmt.Sprintf("The %s asks for %s in %s", e.ownerKind(), link.Asked, finding.Name(link.OwnerField))
			steps = append(steps, e.resizeSteps(cause, resize, wasRefused)...)
		}
	}
	if refusal == nil {
		return steps
	}
	resize := refusal.Resize
	if resize != nil && isTemplateName(resize.Template) && resize.From.Equal(e.templateSize(resize.Template)) {
		return append(steps, e.resizeSteps("An update to "+resize.To.String()+" was refused", *resize, true)...)
	}
	return append(steps, say("An update was refused, and nothing else in it was applied either. "+
		"Take that part of the change back. The Event says: %s", refusal))
}

// isRefusalOf takes an Event that names no claim template to be about any size that differs.
func isRefusalOf(refusal *chain.Event, size chain.Link) bool {
	if refusal.Resize == nil {
		return size.Differs
	}
	return refusal.Resize.Template == size.Setting.Key
}

// isTemplateName keeps other text out of the commands, as anyone may write an Event.
func isTemplateName(name string) bool { return len(content.IsDNS1123Label(name)) == 0 }

func (e *explainer) templateSize(name string) resource.Quantity {
	return quantityOf(e.workload.Value(workload.Setting{Type: workload.Storage, Key: name}))
}

// quantityOf is zero for text that is no quantity.
func quantityOf(written string) resource.Quantity {
	quantity, _ := field.Quantity(written)
	return quantity
}

// resizeSteps prints commands only if the claims may grow, and the operator is not going to grow them.
func (e *explainer) resizeSteps(cause string, resize workload.Resize, wasRefused bool) []finding.Step {
	cause += fmt.Sprintf(", and the claim template %s has %s. ", finding.Name(resize.Template), resize.From.String())
	small, classes := e.claimsBelow(resize)
	fixed := slices.IndexFunc(classes, func(class string) bool {
		expandable, wasRead := e.expandable[class]
		isKnown := wasRead || class == ""
		return isKnown && !expandable
	})
	deletesPods := e.owner.OnRefusal == config.DeletesPods
	switch {
	case resize.Shrinks():
		return []finding.Step{{Text: cause + "A volume cannot shrink, so put the size back. " +
			"Smaller volumes need a new set, and a copy of the data."}}
	case e.owner.GrowsClaims && !wasRefused && !deletesPods:
		return []finding.Step{{Text: cause + "The operator grows the claims itself, if their class allows it. " +
			"If they stay as they are, read its log."}}
	case fixed >= 0:
		const format = "%sThe claims cannot grow, as their StorageClass %s does not allow expansion. " +
			"Put the size back, or have that allowed."
		return []finding.Step{say(format, cause, cmp.Or(finding.Name(classes[fixed]), "(none)"))}
	}

	cause += "A claim template cannot be changed in place"
	if e.holdings != nil {
		cause += ", so waiting will not help unless the operator grows the claims itself"
	}
	steps := append([]finding.Step{{Text: cause + "."}}, e.growSteps(small, classes, resize)...)
	if resize.From.Equal(resize.To) {
		return steps
	}
	steps = append(steps, e.remakeStep())
	if !deletesPods || e.owner.Paused() {
		return steps
	}
	bypass := e.bypass("")
	if !bypass.canPause() {
		return append(steps, e.unlessPodsAtRisk()...)
	}
	steps = slices.Insert(steps, 1, bypass.pause("Pause the operator now, or it deletes the set with all its pods"))
	return append(steps, e.unlessPodsAtRisk(bypass.resume())...)
}

// claimsBelow lists the claims that are not known to have the new size, and the classes of those that were read.
func (e *explainer) claimsBelow(resize workload.Resize) (names, classes []string) {
	for _, name := range chain.ClaimNames(e.workload.Plan, resize.Template) {
		i := slices.IndexFunc(e.claims, func(claim chain.Claim) bool { return claim.Name == name })
		if i < 0 {
			names = append(names, name)
		} else if size := quantityOf(e.claims[i].Size); size.Cmp(resize.To) < 0 {
			names, classes = append(names, name), append(classes, e.claims[i].Class)
		}
	}
	return names, classes
}

// growSteps patches the claims that are too small. A claim whose volume has grown already needs a pod restart instead,
// and only the first such restart is printed, so that the pods never go down together.
func (e *explainer) growSteps(names, classes []string, resize workload.Resize) []finding.Step {
	var steps []finding.Step
	ref := e.workload.Ref
	for _, claim := range e.claims {
		i := slices.Index(names, claim.Name)
		if !claim.AwaitsRestart || i < 0 {
			continue
		}
		names = slices.Delete(names, i, i+1)
		if pod := strings.TrimPrefix(claim.Name, resize.Template+"-"); steps == nil {
			const format = "The volume of %s has grown, and its file system follows when the pod restarts:"
			steps = append(steps, say(format, finding.Name(pod)).With(deletePod(ref.Namespace, pod)))
		}
	}
	if len(names) == 0 {
		return steps
	}
	grow := say("First grow the claims:")
	if len(classes) < len(names) || slices.ContainsFunc(classes, func(class string) bool { return !e.expandable[class] }) {
		grow = say("First grow the claims. Go on only if that works, as their StorageClass must allow it:")
	}
	body := fmt.Sprintf(`{"spec":{"resources":{"requests":{"storage":%q}}}}`, resize.To.String())
	words := slices.Concat([]string{"kubectl", "patch", "pvc"}, names, []string{"-n", namespaceOf(ref), "-p", body})
	return append(steps, grow.With(text.Command(words...)))
}
