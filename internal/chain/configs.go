package chain

import (
	"context"
	"fmt"
	"slices"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
)

// DataWrite is the latest write by a manager that holds some of the data of a ConfigMap or a Secret.
type DataWrite struct {
	Write
	Keys []string
	// HoldsMore is true if the manager also holds a label or the like, whose change moves the time too.
	HoldsMore bool
	// Controller is the controller of the ConfigMap or the Secret.
	Controller object.Ref
}

// DataWritesTo reads the writes from managedFields, so the data itself is never needed.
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
	return fmt.Sprintf("%s %s changed after %s started", l.Config.Kind, finding.Name(l.Config.Name), podNames(l.Pods))
}

// LateWrites returns the late writes for the uses that isWanted picks.
// Of several errors it returns that of a failed read, if there is one.
func LateWrites(
	ctx context.Context, source Source, w *Workload, isWanted func(workload.ConfigUse) bool,
) (late []LateWrite, err error) {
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
		usesConfig := use.Kind == l.Config.Kind && use.Name == l.Config.Name
		usesKey := use.Key == "" || slices.Contains(l.Keys, use.Key)
		if !usesConfig || !usesKey || !isWanted(use) || !l.Time.After(use.Started) || pod.Terminating {
			continue
		}
		isLate = true
		if use.IsReadAtStart {
			l.IsReadAtStart = true
			unread = slices.DeleteFunc(unread, func(key string) bool { return use.Key == "" || use.Key == key })
		}
	}
	if isLate {
		l.Pods = append(l.Pods, pod.Name)
		l.isAllUsed = l.isAllUsed || len(unread) == 0
	}
}

// IsOperators is true of a write by the workload's own operator, which restarts the pods itself where they need it.
func (w *Workload) IsOperators(write DataWrite) bool {
	if w.Ties == nil {
		return false
	}
	of := w.Ties.Tree
	isOwners := write.Controller.Kind == of.Reference.Ref.Kind && write.Controller.Name == of.Reference.Ref.Name
	operators := slices.Concat(w.Operators, of.Owner.StatusWriters, of.Reference.Profile.Managers)
	return isOwners || slices.Contains(operators, write.Manager)
}

// checkConfigs holds a workload whose pods have surely missed a change to their env. managedFields do not say
// which key was written, so a write that may have been to a label or to an unused key gives only a caveat.
func (a *Assessor) checkConfigs(ctx context.Context, node *Node) {
	w := node.Workload
	late, err := LateWrites(ctx, a.source, w, func(use workload.ConfigUse) bool { return use.IsReadAtStart })
	node.noteUnread("ConfigMap or Secret", err)
	for _, write := range late {
		switch {
		case w.IsOperators(write.DataWrite):
		case write.HoldsMore, !write.isAllUsed:
			node.addCaveat(write.String() + "; if what changed is something that they read at their start, " +
				"they have the old value until they are restarted")
		default:
			w.Assessment.Hold(workload.Blocker{
				Reason: workload.ConfigNotLoaded, Pods: write.Pods, Next: w.RestartStep(),
				Message: write.String() + ", and it is read only at the start",
			})
		}
	}
}

// RestartStep says how to restart the pods. An operator's workload gets no command,
// as some operators take a restart back and others roll in an order of their own.
func (w *Workload) RestartStep() finding.Step {
	ignoresRestart := w.Kind.HasOrdinals && !w.Plan.Rolls()
	if w.Ties != nil || ignoresRestart {
		return finding.Step{Text: "Restart the pods one at a time, in the way that their operator or their docs prescribe."}
	}
	restart := object.Kubectl("rollout restart", w.Kind.Singular(), w.Ref)
	return finding.Step{Text: "When they can be restarted:"}.With(restart)
}
