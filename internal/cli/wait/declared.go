package wait

import (
	"context"
	"slices"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/workload"
)

// compare returns the blocker for a live object that is not what its manifest declares, or nil. It names paths, and never values.
func (s *scope) compare(ctx context.Context, manifest chain.Manifest) *workload.Blocker {
	if manifest.Declared == nil {
		return nil
	}
	ref := manifest.Live.Ref
	differing, rewritten := manifest.Differences()
	differing = slices.DeleteFunc(differing, func(path field.Path) bool {
		if ref.IsCustom() && manifest.Live.At(path) == nil && s.reader.IsPruned(ctx, ref, path) {
			s.note(nameOf(ref) + " has no field " + finding.Path(path) + " in its schema, so the API server has dropped it")
			return true
		}
		// Nobody holds the replicas after a scale to zero.
		return path.Under("spec", "replicas") && s.reader.IsAutoscaled(ctx, ref)
	})

	const checkRelease = "The upgrade may have failed and left the old object in place, or the object was edited since. Check the release's status, and apply it again."
	switch {
	case len(differing) > 0:
		message := "the object in the cluster is not the manifest's in " + text.Fold(differing, 200, finding.Path)
		return &workload.Blocker{Reason: manifestDiffers, Message: message, Next: finding.Step{Text: checkRelease}}
	case len(rewritten) == 0:
		return nil
	}
	message := "the operator holds " + text.Fold(rewritten, 200, finding.Path) + " at another value than the manifest's"
	if !s.Strict {
		s.note(nameOf(ref) + ": " + message)
		return nil
	}
	return &workload.Blocker{Reason: manifestDiffers, Message: message, Next: finding.Step{
		Text: "Either the manifest never landed, or the operator rewrites that value. Check the release's status. If it is deployed, give the manifest the operator's value.",
	}}
}

// block keeps an item from being done, whatever else holds of it.
func (i *item) block(blocker *workload.Blocker) {
	if blocker != nil {
		i.Done, i.State, i.Summary = false, "Outdated", blocker.Message
		i.Blockers = slices.Insert(i.Blockers, 0, *blocker)
	}
}
