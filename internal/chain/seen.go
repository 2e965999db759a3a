package chain

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
)

// deletedWithin is how long after a change the pods of a workload that it has deleted are looked for, by a caller that looks once.
const deletedWithin = time.Hour

// readSigns finds out what the operator has done since the change.
func (j *judging) readSigns(ctx context.Context, source Source) {
	j.quietSince = cmp.Or(j.change.at, j.owner.Created)
	for _, w := range j.all() {
		j.quietSince = latest(j.quietSince, w.Written)
		for _, pod := range w.Evidence.Pods {
			j.quietSince = latest(j.quietSince, pod.ReadySince)
		}
	}
	for _, generated := range j.generated {
		j.quietSince = latest(j.quietSince, generated.Tree.Owner.Changed)
	}
	j.past = j.remember()
	j.seen = j.isSeen(ctx, source)
	if j.owner.Generation > 1 && (j.past.hasLostAWorkload || j.now.Sub(j.change.at) < deletedWithin) {
		j.deleted = j.findDeleted(ctx, source)
	}
}

// isSeen reports whether the operator has reported the generation, or has itself written something since the change.
// A paused operator goes on writing the status. It reads the owner's other objects only if nothing else shows it.
func (j *judging) isSeen(ctx context.Context, source Source) bool {
	isPaused := j.isPaused()
	switch {
	case j.isUnobserved():
		return false
	case j.record.hasLanded(), j.isAsLastDone():
		return true
	case j.reportsGeneration() && (!isPaused || j.owner.SeemsPausedBy == "" && !j.isPausedInSpec()):
		return true
	case slices.ContainsFunc(j.workloads, j.isWrittenSinceChange), slices.ContainsFunc(j.generated, j.isChangedSinceChange):
		return true
	case slices.ContainsFunc(j.workloads, j.hasNewBarePod):
		return true
	case isPaused, j.node.Children == nil:
		return false
	}
	operators := j.operators()
	isSince := func(write Write) bool {
		return slices.Contains(operators, write.Manager) && j.change.precedes(write.Time)
	}
	for i, manager := range j.owner.StatusWriters {
		if isSince(Write{manager, j.owner.StatusWritten[i]}) {
			return true
		}
	}
	for _, namespace := range j.namespaces() {
		writes, err := source.Dependents(ctx, j.owner.Ref, namespace)
		j.node.missed("dependent object", err)
		if slices.ContainsFunc(writes, isSince) {
			return true
		}
	}
	return false
}

// hasNewBarePod is true if the operator has itself made a pod since the change.
func (j *judging) hasNewBarePod(w *Workload) bool {
	return w.group != nil && !w.group.isSet && slices.ContainsFunc(w.Evidence.Pods, func(pod workload.Pod) bool { return j.change.precedes(pod.Created) })
}

func (j *judging) isPausedInSpec() bool {
	return slices.ContainsFunc(j.owner.PausedBy, func(pause config.Switch) bool { return pause.Field != "" })
}

// operators returns the operator's manager names. Another controller may write the status too, so
// the status writers count only where none of them writes the workloads: the operator then has two names.
func (j *judging) operators() []string {
	names := slices.Clone(j.Reference.Profile.Managers)
	for _, w := range j.workloads {
		names = append(names, w.Operators...)
	}
	if !slices.ContainsFunc(j.owner.StatusWriters, func(writer string) bool { return slices.Contains(names, writer) }) {
		names = append(names, j.owner.StatusWriters...)
	}
	return names
}

func (j *judging) namespaces() []string {
	namespaces := map[string]bool{}
	for _, child := range j.node.Children {
		namespaces[child.Ref.Namespace] = true
	}
	if j.owner.Ref.Namespace != "" {
		namespaces[j.owner.Ref.Namespace] = true
	}
	return slices.Sorted(maps.Keys(namespaces))
}

// isAsLastDone is true of a change that was reverted before any workload got it. The operator then has nothing to write.
func (j *judging) isAsLastDone() bool {
	return j.record.isAtLastDoneSpec() && j.record.stored.Status.LastDone.Workloads == j.node.WorkloadsDigest()
}

// isWrittenSinceChange counts the same second. An operator that only takes a field out of a
// workload leaves no time, so it also counts a setting that the record has seen follow its field.
func (j *judging) isWrittenSinceChange(w *Workload) bool {
	if change := j.record.lastChange(); change != nil && w.recorded.FollowedGeneration == change.Generation {
		return true
	}
	return j.change.precedes(w.Written) && !w.hasOnlyStepped
}

// isWrittenForChange leaves out a workload whose spec the record shows to be older than the change.
func (j *judging) isWrittenForChange(w *Workload) bool {
	return j.isWrittenSinceChange(w) && (w.recorded.GenerationBefore == 0 || w.Status.Generation > w.recorded.GenerationBefore)
}

func (j *judging) isChangedSinceChange(generated *Node) bool {
	return j.change.precedes(generated.Tree.Owner.Changed)
}

// mayHaveOnlyStepped reports whether a set was rolling after the change. A rollout ends with the first pod, where a scale-up ends with the last.
func (w *Workload) mayHaveOnlyStepped(changed time.Time) bool {
	if !w.Kind.HasOrdinals || w.Written.Before(changed) {
		return false
	}
	if w.Status.Describes() && w.Status.Updated < w.Status.Pods {
		return true
	}
	var first time.Time
	for _, pod := range w.Evidence.Pods {
		if pod.Name == w.Plan.Pod(0) {
			first = pod.Created
		}
	}
	isOlder := func(pod workload.Pod) bool { return pod.Created.Before(first) }
	followsWrite := !first.Before(w.Written) && first.Sub(w.Written) < advancesFor
	return followsWrite && slices.ContainsFunc(w.Evidence.Pods, isOlder)
}

// isTemplateOlder reports whether a set had its present template before the change.
func (w *Workload) isTemplateOlder(changed time.Time, revisions func() []workload.Revision) bool {
	for _, revision := range revisions() {
		if revision.Name == w.Status.UpdateRevision && revision.HasPlaced {
			return revision.Placed.Before(changed)
		}
	}
	return !w.Status.Withdrawn() && slices.ContainsFunc(w.Evidence.Pods, func(pod workload.Pod) bool {
		return w.IsOnTemplate(pod) && pod.Created.Before(changed)
	})
}

// findDeleted returns a workload that the owner had, and whose pods still terminate. Only its name is left to go by.
func (j *judging) findDeleted(ctx context.Context, source Source) *object.Ref {
	for _, namespace := range j.namespaces() {
		deleted, err := source.Deleted(ctx, namespace)
		j.node.missed("Pod", err)
		for _, ref := range deleted {
			if j.past.workloads[nameOnly(ref)] || strings.Contains("-"+ref.Name+"-", "-"+j.owner.Ref.Name+"-") {
				return &ref
			}
		}
	}
	return nil
}
