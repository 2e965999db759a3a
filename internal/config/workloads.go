package config

import (
	"fmt"
	"slices"
)

// WorkloadKind is StatefulSet, Deployment or DaemonSet.
type WorkloadKind string

const statefulSet WorkloadKind = "StatefulSet"

var workloadKinds = []WorkloadKind{statefulSet, "Deployment", "DaemonSet"}

// UnmarshalText implements encoding.TextUnmarshaler.
func (k *WorkloadKind) UnmarshalText(text []byte) error {
	if *k = WorkloadKind(text); !slices.Contains(workloadKinds, *k) {
		return fmt.Errorf("%q is not one of StatefulSet, Deployment, DaemonSet", text)
	}
	return nil
}

func orDefault(kinds []WorkloadKind) []WorkloadKind {
	if kinds == nil {
		return []WorkloadKind{statefulSet}
	}
	return kinds
}

// noPlaceToEdit are owners of Deployments to which nobody should be sent. They are generated, or have no field for a workload's settings.
var noPlaceToEdit = []string{
	"ClusterServiceVersion.operators.coreos.com", "Revision.serving.knative.dev", "Canary.flagger.app",
	"Gateway.gateway.networking.k8s.io", "GatewayClass.gateway.networking.k8s.io",
}

// Guards reports whether an owner's workloads of a kind are guarded.
func (c *Catalog) Guards(kind string, of *OwnerRef) bool {
	kinds := of.Profile.Workloads
	if kinds == nil {
		kinds = orDefault(c.workloads)
	}
	isPlaceToEdit := of.Ref.IsCustom() && !slices.Contains(noPlaceToEdit, of.Profile.Owner)
	return slices.Contains(kinds, WorkloadKind(kind)) && (WorkloadKind(kind) == statefulSet || isPlaceToEdit || c.Knows(of.Ref.GroupKind()))
}

// Watches reports whether the guard is sent a kind at all. StatefulSets always are, for the warnings on their partitions.
func (c *Catalog) Watches(kind string) bool {
	isAsked := func(profile *Profile) bool { return slices.Contains(profile.Workloads, WorkloadKind(kind)) }
	return WorkloadKind(kind) == statefulSet || slices.Contains(c.workloads, WorkloadKind(kind)) || slices.ContainsFunc(c.profiles, isAsked)
}
