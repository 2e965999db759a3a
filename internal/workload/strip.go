package workload

import (
	"cmp"
	"slices"
)

// PodRevision is which template a pod runs.
type PodRevision string

// The revisions. New is the workload's template as it stands.
const (
	Old     PodRevision = "old"
	New     PodRevision = "new"
	Edited  PodRevision = "edited"
	Missing PodRevision = "missing"
	Unseen  PodRevision = "unknown"
)

// Slot is one pod of a StatefulSet or a PodGroup, or an ordinal that has no pod.
type Slot struct {
	Name     string      `json:"name"`
	Revision PodRevision `json:"revision"`
	// Inferred means the pod was not read, and its revision follows from the StatefulSet's status.
	Inferred bool `json:"inferred,omitempty"`
	// Unready is known only of a pod that was read.
	Unready bool `json:"unready,omitempty"`
}

// Strip lists a workload's pods in order. It is nil for a Deployment and a DaemonSet, whose pods have no order.
func (w *Workload) Strip(evidence Evidence) []Slot {
	if w.Kind == PodGroup {
		return slotsOfGroup(evidence.Pods)
	}
	if !w.Kind.HasOrdinals {
		return nil
	}
	read := map[string]Pod{}
	for _, pod := range evidence.Pods {
		read[pod.Name] = pod
	}
	strip := make([]Slot, min(w.Plan.Replicas, maxNamed))
	for position := range strip {
		slot := Slot{Name: w.Plan.Pod(position), Revision: Old}
		pod, found := read[slot.Name]
		slot.Unready = found && !pod.isServing()
		switch {
		case !found && evidence.HasAllPods:
			slot.Revision = Missing
		case !found:
			slot.Revision, slot.Inferred = inferRevision(position, w.Plan, w.Status), true
		case !w.Status.Describes():
			slot.Revision = Unseen
		case pod.Edit != nil:
			slot.Revision = Edited
		case pod.Revision == w.Status.UpdateRevision:
			slot.Revision = New
		}
		strip[position] = slot
	}
	return strip
}

// inferRevision says Unseen wherever the counts leave open which pods have changed.
func inferRevision(position int, plan Plan, status Status) PodRevision {
	settledCanary := !status.Withdrawn() && status.Updated == plan.Replicas-plan.Held() && status.Ready == status.Pods
	switch {
	case status.Describes() && status.Pods == 0:
		return Missing
	case !status.Describes(), status.Pods != plan.Replicas:
		return Unseen
	case status.Updated == plan.Replicas, settledCanary && position >= plan.Held():
		return New
	case status.Updated == 0, settledCanary:
		return Old
	}
	return Unseen
}

func slotsOfGroup(pods []Pod) []Slot {
	var strip []Slot
	for _, pod := range pods[:min(len(pods), maxNamed)] {
		slot := Slot{Name: pod.Name, Revision: New, Unready: !pod.isServing()}
		if pod.Lacks != "" {
			slot.Revision = Old
		}
		strip = append(strip, slot)
	}
	slices.SortFunc(strip, func(a, b Slot) int { return cmp.Compare(a.Name, b.Name) })
	return strip
}

func (p Pod) isServing() bool { return p.Ready && !p.Terminating }
