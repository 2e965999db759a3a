package workload

import "github.com/stsguard/stsguard/internal/kube/object"

// Status is what a workload's controller last reported, and whether that report is of the present spec.
type Status struct {
	Pods, Ready, Available          int
	Current, Updated                int
	CurrentRevision, UpdateRevision string
	Generation, ObservedGeneration  int64
	Terminating                     bool
}

// StatusOf reads a workload's status by the names that a StatefulSet has for the fields.
func StatusOf(live *object.Object) Status {
	status := live.Get("status")
	count := func(name string, fallback int) int { return int(status.Get(name).Int(int64(fallback))) }
	return Status{
		Pods:  count("replicas", 0),
		Ready: count("readyReplicas", 0),
		// A live set always has this count. One saved before Kubernetes 1.22 does not.
		Available:          count("availableReplicas", count("readyReplicas", 0)),
		Current:            count("currentReplicas", 0),
		Updated:            count("updatedReplicas", 0),
		CurrentRevision:    status.Get("currentRevision").Text(),
		UpdateRevision:     status.Get("updateRevision").Text(),
		Generation:         live.Generation(),
		ObservedGeneration: status.Get("observedGeneration").Int(0),
		Terminating:        live.Terminating(),
	}
}

// Lags reports whether the controller has yet to see the latest spec.
func (s Status) Lags() bool { return s.ObservedGeneration < s.Generation }

// Describes reports whether a StatefulSet's status is about the template as it is now.
func (s Status) Describes() bool { return s.UpdateRevision != "" && !s.Lags() }

// Withdrawn reports whether the template is the one that last rolled out whole, as it is again after a revert.
func (s Status) Withdrawn() bool { return s.CurrentRevision == s.UpdateRevision }
