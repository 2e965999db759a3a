package advice

import (
	"cmp"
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

// refusedClaims names the claims that a refused update would have resized.
func (c *Stored) refusedClaims(around evidence) []string {
	refusal := around.Refusal
	if refusal == nil || refusal.Resize == nil {
		return nil
	}
	return chain.ClaimNames(c.workload.Plan, refusal.Resize.Template)
}

// refusalSteps covers what cannot change in a set: an update that was refused, and a storage size that the owner asks for.
func (c *Stored) refusalSteps(report *Report, around evidence) []finding.Step {
	var steps []finding.Step
	refusal := around.Refusal
	wasRefused := refusal != nil
	var refused *workload.Resize
	if wasRefused {
		refused = refusal.Resize
	}
	resizes := refused != nil && len(content.IsDNS1123Label(refused.Template)) == 0
	for _, link := range report.Chain {
		if link.Setting.Type != workload.Storage || link.Guess || len(content.IsDNS1123Label(link.Setting.Key)) > 0 {
			continue
		}
		// What the owner asks for now counts for more than what its operator once tried.
		isRefused := resizes && link.Setting.Key == refused.Template || wasRefused && refused == nil && link.Differs
		resizes, wasRefused = resizes && !isRefused, wasRefused && !isRefused
		resize := workload.Resize{Template: link.Setting.Key, From: c.templateSize(link.Setting.Key), To: quantityOf(link.Asked)}
		if link.Differs || isRefused && !resize.From.Equal(resize.To) {
			cause := fmt.Sprintf("The %s asks for %s in %s", finding.Name(c.holdings.Owner.Ref.Kind), link.Asked, finding.Name(link.OwnerField))
			steps = append(steps, c.resizeSteps(cause, resize, isRefused, around)...)
		}
	}
	switch {
	case resizes && refused.From.Equal(c.templateSize(refused.Template)):
		steps = append(steps, c.resizeSteps("An update to "+refused.To.String()+" was refused", *refused, true, around)...)
	case wasRefused:
		steps = append(steps, say("An update was refused, and nothing else in it was applied either. Take that part of the change back. The Event says: %s", refusal))
	}
	return steps
}

func (c *Stored) templateSize(name string) resource.Quantity {
	return quantityOf(c.workload.Value(workload.Setting{Type: workload.Storage, Key: name}))
}

// quantityOf is zero for what is no quantity.
func quantityOf(written string) resource.Quantity {
	quantity, _ := field.Quantity(written)
	return quantity
}

// resizeSteps prints commands only while the claims may grow, and nothing else is going to grow them.
func (c *Stored) resizeSteps(cause string, resize workload.Resize, wasRefused bool, around evidence) []finding.Step {
	cause += fmt.Sprintf(", and the claim template %s has %s.", finding.Name(resize.Template), resize.From.String())
	short, classes := c.claimsBelow(resize, around)
	fixed := slices.IndexFunc(classes, func(class string) bool {
		expandable, known := around.Expandable[class]
		return class == "" || known && !expandable
	})
	switch {
	case resize.Shrinks():
		return []finding.Step{say("%s A volume cannot shrink, so put the size back. Smaller volumes need a new set, and a copy of the data.", cause)}
	case around.Owner.GrowsClaims && !wasRefused && around.Owner.OnRefusal != config.DeletesPods:
		return []finding.Step{say("%s The operator grows the claims itself, if their class allows it. If they stay as they are, read its log.", cause)}
	case fixed >= 0:
		return []finding.Step{say("%s The claims cannot grow, as their StorageClass %s does not allow expansion. Put the size back, or have that allowed.",
			cause, cmp.Or(finding.Name(classes[fixed]), "(none)"))}
	}
	steps := []finding.Step{say("%s A claim template cannot be changed in place, so waiting will not help unless the operator grows the claims itself.", cause)}
	if c.holdings == nil {
		steps[0] = say("%s A claim template cannot be changed in place.", cause)
	}
	mustPause := around.Owner.OnRefusal == config.DeletesPods && !around.Owner.Paused() && !resize.From.Equal(resize.To)
	if mustPause {
		steps = append(steps, c.detour("", around).PauseToKeepPods()...)
	}
	if waiting := slices.IndexFunc(around.Claims, func(claim chain.Claim) bool { return claim.AwaitsRestart && slices.Contains(short, claim.Name) }); waiting >= 0 {
		pod := object.Ref{Namespace: c.workload.Ref.Namespace, Name: strings.TrimPrefix(around.Claims[waiting].Name, resize.Template+"-")}
		steps = append(steps, say("The volume of %s has grown, and its file system follows when the pod restarts:", finding.Name(pod.Name)).With(object.Kubectl("delete", "pod", pod)))
		short = slices.DeleteFunc(short, func(name string) bool {
			return slices.ContainsFunc(around.Claims, func(claim chain.Claim) bool { return claim.Name == name && claim.AwaitsRestart })
		})
	}
	if len(short) > 0 {
		steps = append(steps, growStep(c.set.Ref.Namespace, short, resize.To, classes, around))
	}
	if !resize.From.Equal(resize.To) {
		steps = append(steps, c.remakeStep(around))
	}
	if mustPause {
		steps = append(steps, c.unlessPodsAtRisk(around, c.detour("", around).Resumption()...)...)
	}
	return steps
}

// claimsBelow lists the claims that are not known to have the new size, and the classes of those that were read.
func (c *Stored) claimsBelow(resize workload.Resize, around evidence) (names, classes []string) {
	for _, name := range chain.ClaimNames(c.workload.Plan, resize.Template) {
		i := slices.IndexFunc(around.Claims, func(claim chain.Claim) bool { return claim.Name == name })
		if i < 0 {
			names = append(names, name)
			continue
		}
		if size := quantityOf(around.Claims[i].Size); size.Cmp(resize.To) < 0 {
			names, classes = append(names, name), append(classes, around.Claims[i].Class)
		}
	}
	return names, classes
}

func growStep(namespace string, claims []string, size resource.Quantity, classes []string, around evidence) finding.Step {
	label := "First grow the claims:"
	if len(classes) < len(claims) || slices.ContainsFunc(classes, func(class string) bool { return !around.Expandable[class] }) {
		label = "First grow the claims. Go on only if that works, as their StorageClass must allow it:"
	}
	patch := fmt.Sprintf(`{"spec":{"resources":{"requests":{"storage":%q}}}}`, size.String())
	words := slices.Concat([]string{"kubectl", "patch", "pvc"}, claims, []string{"-n", cmp.Or(namespace, "default"), "-p", patch})
	return say("%s", label).With(text.Command(words...))
}
