package workload

import "github.com/stsguard/stsguard/internal/kube/object"

// Status is what the StatefulSet controller last reported, and whether that still counts.
type Status struct {
	Pods, Ready, Available          int
	Current, Updated                int
	CurrentRevision, UpdateRevision string
	Generation, ObservedGeneration  int64
	Terminating                     bool
}

// StatusOf reads a set's status.
func StatusOf(set *object.Object) Status {
	status := set.Get("status")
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
		Generation:         set.Generation(),
		ObservedGeneration: status.Get("observedGeneration").Int(0),
		Terminating:        set.Terminating(),
	}
}

// Lags reports whether the controller has yet to see the latest spec.
func (s Status) Lags() bool { return s.ObservedGeneration < s.Generation }

// Describes reports whether the status speaks of the template as it is now.
func (s Status) Describes() bool { return s.UpdateRevision != "" && !s.Lags() }

// Withdrawn reports whether the template is back at the revision that last rolled out whole.
func (s Status) Withdrawn() bool { return s.CurrentRevision == s.UpdateRevision }
