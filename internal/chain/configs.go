package chain

import (
	"context"
	"fmt"
	"slices"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/workload"
)

// DataWrite is the latest write by a manager that holds some of the data of a ConfigMap or a Secret.
type DataWrite struct {
	Write
	Keys []string
	// HoldsMore is true if the manager also holds a label or the like, whose change moves the time too.
	HoldsMore bool
	// Controller is the object's own.
	Controller object.Ref
}

// DataWritesTo needs only an object's metadata.
func DataWritesTo(stored *object.Object) []DataWrite {
	var writes []DataWrite
	for _, entry := range stored.Managed {
		write := DataWrite{Write: Write{entry.Manager, entry.Time}, Controller: stored.Controller()}
		for _, path := range entry.Fields().Leaves() {
			switch path.Name(0) {
			case "data", "binaryData", "stringData":
				write.Keys = append(write.Keys, path.Name(1))
			case "type": // it cannot change
			default:
				write.HoldsMore = true
			}
		}
		if write.Keys != nil {
			writes = append(writes, write)
		}
	}
	return writes
}

// LateWrite is a write to a ConfigMap or a Secret after containers that use it had started.
type LateWrite struct {
	Config object.Ref
	DataWrite
	Pods []string
	// IsReadAtStart is false where the pods only mount it, and so get the new files.
	IsReadAtStart bool
	// isAllUsed is true if the pods read at their start every key that the write may have changed.
	isAllUsed bool
}

func (l LateWrite) String() string {
	return fmt.Sprintf("%s %s changed after %s started", l.Config.Kind, finding.Name(l.Config.Name), text.Fold(l.Pods, 60, finding.Name))
}

// LateWrites looks at the uses that isWanted picks. It returns the error of the last read that gave one.
func LateWrites(ctx context.Context, source Source, w *Workload, isWanted func(workload.ConfigUse) bool) (late []LateWrite, err error) {
	var configs []object.Ref
	for _, pod := range w.Evidence.Pods {
		for _, use := range pod.Configs {
			ref := object.Ref{APIVersion: "v1", Kind: use.Kind, Namespace: w.Ref.Namespace, Name: use.Name}
			if isWanted(use) && !slices.Contains(configs, ref) {
				configs = append(configs, ref)
			}
		}
	}
	for _, ref := range configs {
		writes, readErr := source.Config(ctx, ref)
		if readErr != nil && !HasFailed(err) {
			err = readErr
		}
		for _, write := range writes {
			found := LateWrite{Config: ref, DataWrite: write}
			for _, pod := range w.Evidence.Pods {
				found.addPod(pod, isWanted)
			}
			if found.Pods != nil {
				late = append(late, found)
			}
		}
	}
	return late, err
}

func (l *LateWrite) addPod(pod workload.Pod, isWanted func(workload.ConfigUse) bool) {
	isLate, unread := false, slices.Clone(l.Keys)
	for _, use := range pod.Configs {
		isUsed := use.Kind == l.Config.Kind && use.Name == l.Config.Name && (use.Key == "" || slices.Contains(l.Keys, use.Key))
		if !isUsed || !isWanted(use) || !l.Time.After(use.Started) || pod.Terminating {
			continue
		}
		isLate = true
		if use.IsReadAtStart {
			l.IsReadAtStart = true
			unread = slices.DeleteFunc(unread, func(key string) bool { return use.Key == "" || use.Key == key })
		}
	}
	if isLate {
		l.Pods, l.isAllUsed = append(l.Pods, pod.Name), l.isAllUsed || len(unread) == 0
	}
}

// IsOperators is true of a write by the workload's own operator, which restarts the pods itself where they need it.
func (w *Workload) IsOperators(write DataWrite) bool {
	if w.Ties == nil {
		return false
	}
	of := w.Ties.Tree
	isOwners := write.Controller.Kind == of.Reference.Ref.Kind && write.Controller.Name == of.Reference.Ref.Name
	return isOwners || slices.Contains(slices.Concat(w.Operators, of.Owner.StatusWriters, of.Reference.Profile.Managers), write.Manager)
}

// checkConfigs holds a workload whose pods have surely missed a change to their env. Where the write may have been about something else, that is a caveat.
func (a *Assessor) checkConfigs(ctx context.Context, node *Node) {
	w := node.Workload
	late, err := LateWrites(ctx, a.source, w, func(use workload.ConfigUse) bool { return use.IsReadAtStart })
	node.missed("ConfigMap or Secret", err)
	for _, write := range late {
		switch {
		case w.IsOperators(write.DataWrite):
		case write.HoldsMore, !write.isAllUsed:
			const unsure = "; if what changed is something that they read at their start, they have the old value until they are restarted"
			node.Caveats = append(node.Caveats, write.String()+unsure)
		default:
			message := write.String() + ", and it is read only at the start"
			w.Assessment.Hold(workload.Blocker{Reason: workload.ConfigNotLoaded, Pods: write.Pods, Message: message, Next: w.RestartStep()})
		}
	}
}

// RestartStep prints no command for an operator's workload, as some operators take a restart back and others roll in an order of their own.
func (w *Workload) RestartStep() finding.Step {
	if w.Ties != nil || !w.Plan.Rolls() && w.Kind.HasOrdinals {
		return finding.Step{Text: "Restart the pods one at a time, in the way that their operator or their docs prescribe."}
	}
	return finding.Step{Text: "When they can be restarted:"}.With(object.Kubectl("rollout restart", w.Kind.Singular(), w.Ref))
}
