package config

import (
	"slices"
)

// WorkloadKind is StatefulSet, Deployment or DaemonSet.
type WorkloadKind string

const statefulSet WorkloadKind = "StatefulSet"

var workloadKinds = []WorkloadKind{statefulSet, "Deployment", "DaemonSet"}

// UnmarshalText implements encoding.TextUnmarshaler.
func (k *WorkloadKind) UnmarshalText(text []byte) error { return setOneOf(k, text, workloadKinds...) }

func orDefault(kinds []WorkloadKind) []WorkloadKind {
	if kinds == nil {
		return []WorkloadKind{statefulSet}
	}
	return kinds
}

// noPlaceToEdit are owners of Deployments that a denial must not tell anyone to edit instead.
// They are generated, or have no field for a workload's settings.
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
	isGuardable := WorkloadKind(kind) == statefulSet || isPlaceToEdit || c.Knows(of.Ref.GroupKind())
	return isGuardable && slices.Contains(kinds, WorkloadKind(kind))
}

// Watches reports whether the guard is called for a kind at all.
// It always is for StatefulSets, to warn about their partitions.
func (c *Catalog) Watches(name string) bool {
	kind := WorkloadKind(name)
	namesKind := func(profile *Profile) bool { return slices.Contains(profile.Workloads, kind) }
	return kind == statefulSet || slices.Contains(c.workloads, kind) || slices.ContainsFunc(c.profiles, namesKind)
}
