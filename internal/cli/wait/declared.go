package wait

import (
	"context"
	"slices"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/workload"
)

// compare returns the blocker for a live object that is not what its manifest declares, or nil.
// It names paths, and never values. operators are the managers whose rewrites are no difference.
func (s *scope) compare(ctx context.Context, declared, live *object.Object, operators []string) *workload.Blocker {
	if declared == nil {
		return nil
	}
	paths := chain.ManifestDifferences(declared, live, func(manager string) bool {
		return config.IsAutoscaler(manager) || slices.Contains(operators, manager)
	})
	// Nobody holds the replicas after a scale to zero.
	paths = slices.DeleteFunc(paths, func(path field.Path) bool {
		return path.Under("spec", "replicas") && s.reader.IsAutoscaled(ctx, live.Ref)
	})
	if len(paths) == 0 {
		return nil
	}
	return &workload.Blocker{
		Reason: manifestDiffers, Message: "the object in the cluster is not the manifest's in " + text.Fold(paths, 200, finding.Path),
		Next: finding.Step{Text: "The upgrade may have failed and left the old object in place, or the object was edited since. Check the release's status, and apply it again."},
	}
}

// block keeps an item from being done, whatever else holds of it.
func (i *item) block(blocker *workload.Blocker) {
	if blocker != nil {
		i.Done, i.State, i.Summary = false, "Outdated", blocker.Message
		i.Blockers = slices.Insert(i.Blockers, 0, *blocker)
	}
}
