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

// deletedWithin is how long after a change the namespace is searched for the pods of a deleted workload.
const deletedWithin = time.Hour

// readOperatorActivity finds out what the operator has done since the last change.
func (f *ownerFacts) readOperatorActivity(ctx context.Context, source Source) {
	f.quietSince = cmp.Or(f.lastChange.at, f.owner.Created)
	for _, w := range f.allWorkloads() {
		f.quietSince = latest(f.quietSince, w.Written)
		for _, pod := range w.Evidence.Pods {
			f.quietSince = latest(f.quietSince, pod.ReadySince)
		}
	}
	for _, generated := range f.generated {
		f.quietSince = latest(f.quietSince, generated.Tree.Owner.Changed)
	}
	f.remembered = f.remember()
	f.isChangeSeen = f.hasOperatorSeenChange(ctx, source)
	isChangedLately := f.owner.Generation > 1 && f.now.Sub(f.lastChange.at) < deletedWithin
	if isChangedLately || f.remembered.hasLostAWorkload {
		f.deletedWorkload = f.findDeleted(ctx, source)
	}
}

// hasOperatorSeenChange looks for an observedGeneration, or for a write by the operator since the change.
// An observedGeneration that is behind holds the owner in an earlier row, so here any number will do.
func (f *ownerFacts) hasOperatorSeenChange(ctx context.Context, source Source) bool {
	isChangedSince := func(generated *Node) bool { return f.owner.Precedes(generated.Tree.Owner.Changed) }
	switch {
	case !f.hasChildren(): // the operator of a KafkaTopic has no workload to write
		return true
	case f.record.hasLanded(), f.isBackAtLastDone():
		return true
	case f.reportsGeneration() && !f.isPausedInSpec():
		return true
	case slices.ContainsFunc(f.workloads, f.isWrittenSinceChange), slices.ContainsFunc(f.workloads, f.hasNewBarePod):
		return true
	case slices.ContainsFunc(f.generated, isChangedSince):
		return true
	case f.isPaused(): // a paused operator goes on writing the status
		return false
	}
	operators := f.operatorNames()
	isAnswer := func(write Write) bool {
		return slices.Contains(operators, write.Manager) && f.owner.Precedes(write.Time)
	}
	for i, manager := range f.owner.StatusWriters {
		if isAnswer(Write{manager, f.owner.StatusWritten[i]}) {
			return true
		}
	}
	// The owner's ConfigMaps, Services and the like come last, as they cost a list for each kind.
	for _, namespace := range f.namespaces() {
		writes, err := source.Dependents(ctx, f.owner.Ref, namespace)
		f.node.noteUnread("dependent object", err)
		if slices.ContainsFunc(writes, isAnswer) {
			return true
		}
	}
	return false
}

// hasNewBarePod is true if the operator has itself made a pod since the change, as for a scale-up.
func (f *ownerFacts) hasNewBarePod(w *Workload) bool {
	return w.group.hasBarePods() && slices.ContainsFunc(w.Evidence.Pods, f.isPodNew)
}

func (f *ownerFacts) isPodNew(pod workload.Pod) bool { return f.owner.Precedes(pod.Created) }

// isPausedInSpec is false of a pause by an annotation or a label. A pause in the spec is itself a new generation,
// which the operator reports as observed without applying anything.
func (f *ownerFacts) isPausedInSpec() bool {
	isField := func(pause config.Switch) bool { return pause.Field != "" }
	isInSpec := f.owner.SeemsPausedBy != "" || slices.ContainsFunc(f.owner.PausedBy, isField)
	return isInSpec && f.isPaused()
}

// operatorNames returns the operator's manager names. If "operator" writes the workloads and the status, a second
// writer of the status is another controller. If only "store-controller" writes the status, the operator has two names.
func (f *ownerFacts) operatorNames() []string {
	names := slices.Clone(f.node.Tree.Reference.Profile.Managers)
	for _, w := range f.workloads {
		names = append(names, w.Operators...)
	}
	if slices.ContainsFunc(f.owner.StatusWriters, func(writer string) bool { return slices.Contains(names, writer) }) {
		return names
	}
	return append(names, f.owner.StatusWriters...)
}

// namespaces returns those of the owner and of its children.
func (f *ownerFacts) namespaces() []string {
	namespaces := map[string]bool{}
	for _, child := range f.node.Children {
		namespaces[child.Ref.Namespace] = true
	}
	if f.owner.Ref.Namespace != "" {
		namespaces[f.owner.Ref.Namespace] = true
	}
	return slices.Sorted(maps.Keys(namespaces))
}

// isBackAtLastDone is true of a change that was reverted before any workload got it. The operator has nothing to write.
func (f *ownerFacts) isBackAtLastDone() bool {
	return f.record.isAtLastDoneSpec() && f.record.stored.Status.LastDone.Workloads == f.node.WorkloadsDigest()
}

// isWrittenSinceChange reports whether the operator has written a workload in or after the second of the change.
// A write that only removes a field moves no time, so a setting that the record has seen follow its field counts too.
func (f *ownerFacts) isWrittenSinceChange(w *Workload) bool {
	if change := f.record.lastChange(); change != nil && w.recorded.FollowedGeneration == change.Generation {
		return true
	}
	return f.owner.Precedes(w.Written) && !w.mayHaveOnlyStepped
}

// wasRollingAfter reports whether a StatefulSet that was written after the change was replacing pods at that time.
// A rollout that has ended leaves db-0 newer than db-1. A scale-up leaves it older.
func (w *Workload) wasRollingAfter(changed time.Time) bool {
	if !w.Kind.HasOrdinals || w.Written.Before(changed) {
		return false
	}
	if w.Status.Updated < w.Status.Pods {
		return true
	}
	var first time.Time
	for _, pod := range w.Evidence.Pods {
		if pod.Name == w.Plan.Pod(0) {
			first = pod.Created
		}
	}
	isOlder := func(pod workload.Pod) bool { return pod.Created.Before(first) }
	followsWrite := !first.Before(w.Written) && first.Sub(w.Written) < maxStepTime
	return followsWrite && slices.ContainsFunc(w.Evidence.Pods, isOlder)
}

// hadTemplateBefore reports whether a StatefulSet had its present template before the change. Where no revision tells,
// an older pod on that template does. After a rollback such a pod shows nothing, as the template has come back.
func (w *Workload) hadTemplateBefore(changed time.Time, revisions func() []workload.Revision) bool {
	for _, revision := range revisions() {
		if revision.Name == w.Status.UpdateRevision && revision.HasPlaced {
			return revision.Placed.Before(changed)
		}
	}
	return !w.Status.Withdrawn() && slices.ContainsFunc(w.Evidence.Pods, func(pod workload.Pod) bool {
		return w.IsOnTemplate(pod) && pod.Created.Before(changed)
	})
}

// findDeleted returns a deleted workload of the owner whose pods still terminate, or nil. Its ownerReferences are gone,
// so unless an earlier assessment saw the workload, its name decides: db-cold is the owner db's, and dbx is not.
func (f *ownerFacts) findDeleted(ctx context.Context, source Source) *object.Ref {
	for _, namespace := range f.namespaces() {
		deleted, err := source.Deleted(ctx, namespace)
		f.node.noteUnread("Pod", err)
		for _, ref := range deleted {
			if f.remembered.workloads[ref.Key()] || strings.Contains("-"+ref.Name+"-", "-"+f.owner.Ref.Name+"-") {
				return &ref
			}
		}
	}
	return nil
}
