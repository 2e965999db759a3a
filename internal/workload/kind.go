package workload

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// Kind is all that sets one kind of workload apart from the others. No other code asks which kind a workload is.
type Kind struct {
	Name, ShortName string
	schema.GroupVersionResource
	// IsDefault is true of the kind that a bare name means. Its workloads are listed and monitored even with no owner.
	IsDefault bool
	// Scales is true of the kinds that have spec.replicas and the /scale subresource.
	Scales bool
	// HasOrdinals is true where each pod keeps its name and its volume claims, and a partition can hold pods back.
	HasOrdinals bool
	// Revisions is where its controller keeps the earlier templates.
	Revisions *RevisionKind
	// Shape names the fields of spec that decide which pods exist, how they roll and what becomes of their volumes.
	Shape []string
	// ControllersAnnotation counts the templates. It is written by the kind's controller, or by
	// the API server inside the writer's own request, and is nobody's edit.
	ControllersAnnotation string
	// New returns an empty object of the kind's Go type.
	New func() runtime.Object

	// PodLabel is a label that the kind's controller puts on all its pods.
	PodLabel string
	// PodController is the kind in those pods' ownerReferences.
	PodController string
	// nameIn returns the workload's name, given those of a pod and of the pod's controller.
	nameIn func(pod, controller string) string

	rolloutRule
}

// rolloutRule is how a kind's rollout is read and assessed.
type rolloutRule struct {
	read        func(*object.Object) Rollout
	assess      func(*Workload, Evidence) Assessment
	waitsOnAPod func(w *Workload, lastComplete string) bool
	warnings    func(*object.Write, Audience) []finding.Finding
}

func inApps(resource string) schema.GroupVersionResource {
	return appsv1.SchemeGroupVersion.WithResource(resource)
}

// The kinds.
var (
	StatefulSet = &Kind{
		Name: "StatefulSet", ShortName: "sts", GroupVersionResource: inApps("statefulsets"),
		IsDefault: true, Scales: true, HasOrdinals: true, Revisions: ControllerRevision,
		Shape: []string{"replicas", "ordinals", "updateStrategy", "persistentVolumeClaimRetentionPolicy"},
		New:   func() runtime.Object { return &appsv1.StatefulSet{} },

		PodLabel: appsv1.StatefulSetPodNameLabel, PodController: "StatefulSet",
		nameIn:      func(pod, _ string) string { return withoutSuffix(pod) }, // NAME-ORDINAL
		rolloutRule: rolloutRule{statefulSetRollout, assessByOrdinal, setWaitsOnAPod, setWarnings},
	}
	Deployment = &Kind{
		Name: "Deployment", ShortName: "deploy", GroupVersionResource: inApps("deployments"),
		Scales: true, Revisions: ReplicaSet, ControllersAnnotation: deploymentRevision,
		Shape: []string{"replicas", "strategy", "paused"},
		New:   func() runtime.Object { return &appsv1.Deployment{} },

		PodLabel: appsv1.DefaultDeploymentUniqueLabelKey, PodController: ReplicaSet.Name,
		nameIn:      func(_, replicaSet string) string { return withoutSuffix(replicaSet) }, // NAME-HASH
		rolloutRule: rolloutRule{deploymentRollout, assessByKstatus, countsWaitOnAPod, strategyWarnings},
	}
	DaemonSet = &Kind{
		Name: "DaemonSet", ShortName: "ds", GroupVersionResource: inApps("daemonsets"),
		Revisions: ControllerRevision, ControllersAnnotation: appsv1.DeprecatedTemplateGeneration,
		Shape: []string{"updateStrategy"},
		New:   func() runtime.Object { return &appsv1.DaemonSet{} },

		PodLabel: "pod-template-generation", PodController: "DaemonSet",
		nameIn:      func(_, daemonSet string) string { return daemonSet },
		rolloutRule: rolloutRule{daemonSetRollout, assessByKstatus, countsWaitOnAPod, strategyWarnings},
	}

	Kinds = []*Kind{StatefulSet, Deployment, DaemonSet}
)

// KindOf returns nil for anything but a workload, and so for OpenKruise's StatefulSet.
func KindOf(ref object.Ref) *Kind {
	for _, kind := range Kinds {
		if ref.Kind == kind.Name && kind.hasGroupOf(ref) {
			return kind
		}
	}
	return nil
}

// hasGroupOf accepts a reference without apiVersion, which a hand-written file may leave out.
func (k *Kind) hasGroupOf(ref object.Ref) bool {
	return ref.APIVersion == "" || ref.GroupKind().Group == k.Group
}

// KindOfResource returns nil for any resource but a workload's.
func KindOfResource(resource schema.GroupResource) *Kind {
	for _, kind := range Kinds {
		if resource == kind.GroupResource() {
			return kind
		}
	}
	return nil
}

// Ref returns the reference with this kind, which neither a Scale nor an item of a list carries.
func (k *Kind) Ref(ref object.Ref) object.Ref {
	ref.APIVersion, ref.Kind = k.GroupVersion().String(), k.Name
	return ref
}

// Singular is the kind as kubectl takes it.
func (k *Kind) Singular() string { return strings.ToLower(k.Name) }

// ShortName is the name as the commands take it: alone for a StatefulSet, and else as deployment/web.
func ShortName(ref object.Ref) string {
	if kind := KindOf(ref); kind != nil && !kind.IsDefault {
		return kind.Singular() + "/" + ref.Name
	}
	return ref.Name
}

// Unwatched returns the kinds that the guard does not read. By default those are all but StatefulSets.
func Unwatched(catalog *config.Catalog) []*Kind {
	return slices.DeleteFunc(slices.Clone(Kinds), func(kind *Kind) bool { return catalog.Watches(kind.Name) })
}
