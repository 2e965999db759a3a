package chain

import (
	"context"
	"slices"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/workload"
)

// compareWithManifest holds a node whose live object is not what its manifest declares, as after a failed upgrade.
// The message names paths and never values, which may be secret.
func (a *Assessor) compareWithManifest(ctx context.Context, node *Node, declared *object.Object) {
	live, absent := a.read(ctx, node.Ref)
	if absent != nil {
		if HasFailed(absent.Err) {
			node.Verdict = absent.Verdict
		}
		return
	}
	differing, rewritten := Manifest{Declared: declared, Live: live, Operators: operatorsOf(node)}.Differences()
	differing = slices.DeleteFunc(differing, func(path field.Path) bool {
		if live.Ref.IsCustom() && live.At(path) == nil && a.source.IsPruned(ctx, live.Ref, path) {
			node.addCaveat("it has no field " + finding.Path(path) + " in its schema, so the API server has dropped it")
			return true
		}
		if !path.Under("spec", "replicas") {
			return false
		}
		// After a scale to zero no manager holds the replicas, so managedFields do not show the autoscaler.
		isAutoscaled, _ := a.source.IsAutoscaled(ctx, node.Ref)
		return isAutoscaled
	})

	held := "the operator holds " + text.Fold(rewritten, 200, finding.Path) + " at another value than the manifest's"
	switch {
	case len(differing) > 0:
		message := "the object in the cluster is not the manifest's in " + text.Fold(differing, 200, finding.Path)
		node.outdated = manifestDiffers(message, "The upgrade may have failed and left the old object in place, "+
			"or the object was edited since. Check the release's status, and apply it again.")
	case len(rewritten) > 0 && a.AcceptsUnconfirmed:
		node.addCaveat(held)
	case len(rewritten) > 0:
		node.outdated = manifestDiffers(held, "Either the manifest never landed, or the operator rewrites that value. "+
			"Check the release's status. If it is deployed, give the manifest the operator's value.")
	}
}

func manifestDiffers(message, next string) *workload.Blocker {
	return &workload.Blocker{Reason: ManifestDiffers, Message: message, Next: finding.Step{Text: next}}
}

// operatorsOf returns the manager names of an owner's operator, and none for any other node.
func operatorsOf(node *Node) []string {
	if node.Tree == nil || node.Workload != nil {
		return nil
	}
	operators := slices.Concat(node.Tree.Owner.StatusWriters, node.Tree.Reference.Profile.Managers)
	for _, w := range node.Tree.All() {
		operators = append(operators, w.Operators...)
	}
	return operators
}
