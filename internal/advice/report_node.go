package advice

import (
	"context"
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

func reportOn(ref object.Ref) *Report {
	return &Report{apiVersion: ref.APIVersion, Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name}
}

// Add adds the state of a workload's rollout, and of the owners above the workload.
func (r *Report) Add(node *chain.Node) {
	w := node.Workload
	r.Rollout = rolloutOf(w)
	r.Done = node.Holder() == nil
	r.RunsTwoBuilds = w.MixedBuilds != ""
	r.Notes = resizeNotes(w)
	for _, caveat := range node.Caveats {
		r.Notes = append(r.Notes, strings.ToUpper(caveat[:1])+caveat[1:]+".")
	}
	if w.Ties == nil {
		return
	}
	verdict := verdictFor(node)
	r.ForeignFields, r.RestartLoop = foreignFields(w), w.RestartLoop
	r.OwnerStatus = StatusOf(w.Ties.Tree.Owner, verdict)
	if verdict.Workload.Name != "" && !workload.IsSame(w.Ref, verdict.Workload) {
		r.LaggingSibling = &verdict.Workload
	}
	if above := generatorOf(node); above != nil {
		r.Generator = &Generator{Object: above.Ref, State: above.State, Message: above.Summary}
	}
}

// AddScanned is Add for scan, with the release. Finding out why a rollout is held takes more reads,
// so that is done only for a workload with hand edits.
func (r *Report) AddScanned(ctx context.Context, source chain.Source, node *chain.Node, catalog *config.Catalog) {
	r.Add(node)
	r.addRelease(ctx, source, node)
	if node.Workload.Edits != nil {
		r.sayWhyHeld(ctx, source, node.Workload, catalog)
	}
}

func (r *Report) addAcceptance(verdict chain.Verdict) {
	if accept := Acceptance(verdict); accept != nil {
		r.Next = append(r.Next, *accept)
	}
}

// generatorOf returns the nearest owner of the workload's owner that is not applied, or nil.
func generatorOf(node *chain.Node) *chain.Node {
	if node.Parent == nil {
		return nil
	}
	if above := node.Parent.Parent.Holder(); above != nil && !above.IsRelease() {
		return above
	}
	return nil
}

func generatorSteps(node *chain.Node) []finding.Step {
	if above := generatorOf(node); above != nil {
		return []finding.Step{ownerStep(above.Tree, above.Verdict)}
	}
	return nil
}

// verdictFor returns the owner's verdict for the report on one workload. If both db and proxy lack a change,
// the owner's verdict names only one of them, and the report on the other still says what that one lacks.
func verdictFor(node *chain.Node) chain.Verdict {
	if node.Parent == nil || node.Parent.IsRelease() {
		return node.Verdict // the workload was assessed without its siblings
	}
	whole := node.Parent.Verdict
	if whole.Workload.Name == "" || workload.IsSame(node.Ref, whole.Workload) {
		return whole
	}
	if own := node.OwnersVerdict(); own.Workload.Name != "" && own.State != chain.Settling && own.State != chain.Applied {
		return own
	}
	return whole
}

// Alone reports on a release, or on an owner of which no workload was found.
func Alone(node *chain.Node, isFromFile bool) *Report {
	ref := node.Ref
	report := reportOn(ref)
	report.isAlone, report.NotGuarded = true, "it is no workload"
	report.Done, report.HandPatches = node.Done, node.HandPatches()
	if node.IsRelease() {
		report.Release = releaseStatusOf(node)
	} else {
		report.Owner, report.OwnerStatus = &ref, &OwnerStatus{State: node.State, Message: node.Summary}
	}
	if node.Tree != nil && node.Tree.Owner.Presence != owner.Unread {
		report.OwnerStatus = StatusOf(node.Tree.Owner, node.Verdict)
	}
	isFileIncomplete := isFromFile && node.Verdict.Cause == chain.ByUnread
	if !node.Passes && !isFileIncomplete {
		report.Next = []finding.Step{stepFor(node)}
	}
	report.addAcceptance(node.Verdict)

	report.Rollout = Rollout{State: workload.Unknown, Summary: "no workload of it was found"}
	switch {
	case node.Done:
		report.Rollout = Rollout{State: workload.Complete, Summary: "it has no workload"}
	case node.IsRelease():
		report.Rollout.Summary = "what it deploys has its own report"
	case isFromFile:
		report.Rollout.Summary = "its workloads are not in the file"
		kinds := typeOf(ref) + ",statefulsets,deployments,daemonsets,controllerrevisions,replicasets,pods,events"
		save := text.Command("kubectl", "get", kinds, "-n", namespaceOf(ref), "-o", "yaml", "--show-managed-fields")
		report.Next = append(report.Next, say("To follow a change down to the pods, save the rest too:").With(save))
	}
	return report
}

// OfPodGroup reports on pods that have no StatefulSet, Deployment or DaemonSet, such as an operator's bare pods.
func OfPodGroup(ctx context.Context, source chain.Source, node *chain.Node, exemptions config.Exemptions) *Report {
	w, verdict := node.Workload, verdictFor(node)
	report := reportOn(node.Ref)
	report.Owner = &w.Owner.Ref
	report.NotGuarded = "its pods have no StatefulSet, Deployment or DaemonSet of apps/v1"
	report.Chain = w.AllLinks(exemptions)
	report.Add(node)
	report.Rollout.Pods = w.Strip(w.Evidence)
	report.Notes = append(report.Notes, configNotes(ctx, source, w)...)

	steps := slices.Concat(report.addRelease(ctx, source, node), generatorSteps(node))
	onlyWaitsForPods := verdict.State == chain.Settling && w.Assessment.Blockers != nil
	if verdict.State != chain.Applied && !onlyWaitsForPods {
		steps = append(steps, ownerStep(w.Ties.Tree, verdict))
	}
	report.Next = slices.Concat(steps, report.Rollout.blockerSteps(), mixedBuildSteps(w))
	report.addAcceptance(verdict)
	return report
}
