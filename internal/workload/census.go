package workload

import (
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/text"
)

// group is some of a workload's pods. It has a count and no members where only the status was read.
type group struct {
	count   int
	members []Pod
}

func (g *group) add(pod Pod) { g.count, g.members = g.count+1, append(g.members, pod) }

func (g group) names() []string {
	var names []string
	for _, pod := range g.members {
		names = append(names, pod.Name)
	}
	return names
}

// String names the pods, or counts them.
func (g group) String() string {
	if len(g.members) == 0 {
		return text.Count(g.count, "pod")
	}
	return text.Fold(g.names(), 60, finding.Name)
}

// census sorts a workload's pods by what keeps each pod from being done.
type census struct {
	updated int
	// missing pods should exist, extra pods should not, and leaving pods are being deleted.
	missing, extra, leaving group
	// held and released pods run an earlier template. Held ones are below the partition, and released ones are not.
	held, released group
	// stuck pods are unready on a template that their replacements would not get. unready has the other unready pods.
	stuck, unready group
	// edited pods have the label of status.updateRevision, and an image that was set by hand.
	edited group
}

func (c census) old() int { return c.held.count + c.released.count }

// countPods goes by a StatefulSet's pods where all were read, and by its status otherwise.
func (s situation) countPods() census {
	if !s.HasAllPods {
		return s.inferWithEdits()
	}
	var c census
	present := map[int]bool{}
	for _, pod := range s.Pods {
		position, belongs := s.Plan.position(pod.Name)
		if !belongs {
			c.extra.add(pod)
			continue
		}
		present[position] = true
		held, successor := position < s.Plan.Held(), s.Status.UpdateRevision
		if held {
			successor = s.Status.CurrentRevision
		}
		switch {
		case pod.Terminating:
			c.leaving.add(pod)
			continue
		case pod.Edit != nil:
			c.edited.add(pod)
		case pod.Revision == s.Status.UpdateRevision:
			c.updated++
		case held:
			c.held.add(pod)
		default:
			c.released.add(pod)
		}
		switch {
		case pod.Ready:
		case pod.Revision != successor && pod.Revision != s.Status.UpdateRevision:
			c.stuck.add(pod)
		default:
			c.unready.add(pod)
		}
	}
	c.missing.count = s.Plan.Replicas - len(present)
	for position := 0; len(c.missing.members) < min(c.missing.count, maxNamed); position++ {
		if !present[position] {
			c.missing.members = append(c.missing.members, Pod{Name: s.Plan.Pod(position)})
		}
	}
	return c
}

// inferWithEdits adds to the status what the few pods that were read show: images that were set by hand.
func (s situation) inferWithEdits() census {
	c := infer(s.Plan, s.Status)
	for _, pod := range s.Pods {
		if pod.Edit != nil {
			c.edited.add(pod)
		}
	}
	c.updated = max(c.updated-c.edited.count, 0)
	return c
}

// infer counts from the status alone. It relies on the order of a rolling update, highest ordinal first.
func infer(plan Plan, status Status) census {
	c := census{updated: min(status.Updated, plan.Replicas)}
	c.missing.count, c.extra.count = max(plan.Replicas-status.Pods, 0), max(status.Pods-plan.Replicas, 0)
	old, unready := max(min(status.Pods, plan.Replicas)-status.Updated, 0), max(status.Pods-status.Ready, 0)

	c.held.count = min(old, plan.Held())
	if status.Withdrawn() && unready > 0 {
		// After a revert the highest pods still run the reverted change: the controller does not replace unready ones.
		c.held.count = max(old-(plan.Replicas-plan.Held()), 0)
	}
	c.released.count = old - c.held.count

	if status.Updated == 0 || status.Withdrawn() || old > status.Current {
		c.stuck.count = min(unready, c.released.count)
	}
	c.unready.count = unready - c.stuck.count
	return c
}
