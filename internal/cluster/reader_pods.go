package cluster

import (
	"cmp"
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
)

const (
	notEnded = "status.phase!=Succeeded,status.phase!=Failed"
	// maxBetween is how many ReplicaSets and pods may lie between a pod and its custom resource.
	maxBetween = 2
)

// controlled is an object with its controller.
type controlled struct {
	ref, controller object.Ref
	isTerminating   bool
}

func controlledOf(item *object.Object) controlled {
	ref := object.Ref{Namespace: item.Ref.Namespace, Name: item.Ref.Name}
	found := controlled{ref, item.Controller(), item.Terminating()}
	for _, reference := range item.References() {
		if found.controller.Kind == "" && reference.IsCustom() {
			found.controller = reference.Ref // the Java SDK marks no reference as the controller
		}
	}
	return found
}

// liesBetween is true of a built-in kind between a custom resource and its pods, such as an Argo Rollout's ReplicaSet.
func liesBetween(controller object.Ref) bool {
	kinds := []string{"ReplicaSet", "ReplicationController", "Pod"}
	return !controller.IsCustom() && slices.Contains(kinds, controller.Kind)
}

// mayLeadToCustom is false of the pods of built-in workloads and of Jobs, which are most of a cluster's.
func mayLeadToCustom(pod *object.Object, controller object.Ref) bool {
	isDeployments := controller.Kind == "ReplicaSet" && pod.Label(appsv1.DefaultDeploymentUniqueLabelKey) != ""
	return controller.IsCustom() || liesBetween(controller) && !isDeployments
}

// customController goes up from a pod's controller. It returns the zero Ref where that leads to no custom resource.
func customController(controller object.Ref, controllerOf func(object.Ref) object.Ref) object.Ref {
	for range maxBetween {
		if liesBetween(controller) {
			controller = controllerOf(controller)
		}
	}
	if !controller.IsCustom() {
		return object.Ref{}
	}
	return controller
}

func isEnded(pod *object.Object) bool {
	phase := corev1.PodPhase(pod.Get("status", "phase").Text())
	return phase == corev1.PodSucceeded || phase == corev1.PodFailed
}

// podReads has the reads of pods that no built-in workload speaks for, and of what bears on any pod.
type podReads struct {
	// census is the metadata of a namespace's pods that terminate, or that may be a custom resource's.
	census  *lister[controlled]
	between map[string]*lister[controlled]
	whole   *lister[[]byte]
	configs map[string]*lister[[]chain.DataWrite]
	budgets *lister[chain.Budget]
}

func newPodReads(r *Reader) podReads {
	reads := podReads{
		census: metadataOf(r, podsResource, func(pod *object.Object) (controlled, string) {
			if found := controlledOf(pod); found.isTerminating || mayLeadToCustom(pod, found.controller) {
				return found, pod.Ref.Namespace
			}
			return controlled{}, ""
		}),
		between: map[string]*lister[controlled]{
			"ReplicaSet":            metadataOf(r, appsResource("replicasets"), byName(controlledOf)),
			"ReplicationController": metadataOf(r, coreResource("replicationcontrollers"), byName(controlledOf)),
			"Pod":                   metadataOf(r, podsResource, byName(controlledOf)),
		},
		whole: whole(r, podsResource, func(pod *object.Object) ([]byte, string) {
			if isEnded(pod) || !mayLeadToCustom(pod, controlledOf(pod).controller) {
				return nil, ""
			}
			raw, _ := pod.MarshalJSON() // it came from JSON
			return slices.Clone(raw), pod.Ref.Namespace + "/" + pod.Ref.Name
		}),
		configs: map[string]*lister[[]chain.DataWrite]{
			"ConfigMap": metadataOf(r, coreResource("configmaps"), byName(chain.DataWritesTo)),
			"Secret":    metadataOf(r, coreResource("secrets"), byName(chain.DataWritesTo)),
		},
		budgets: whole(r, budgetsResource, func(stored *object.Object) (chain.Budget, string) {
			if budget, allowsNone := chain.ReadBudget(stored); allowsNone {
				return budget, stored.Ref.Namespace
			}
			return chain.Budget{}, ""
		}),
	}
	reads.census.ofAll.fields = notEnded
	return reads
}

// listedByName selects one object with the right to list, which is the one that a gate is given.
func listedByName(ref object.Ref) selection {
	return selection{namespace: ref.Namespace, fields: fields.OneTermEqualSelector("metadata.name", ref.Name).String()}
}

// barePods is the pods of one namespace, or of all, by the custom resource that controls them.
type barePods struct {
	controllers  []*config.OwnerRef
	byController map[string][]controlled
	err          error
}

func (r *Reader) barePodsIn(ctx context.Context, namespace string) *barePods {
	return r.barePods.Get(namespace, func() *barePods {
		listed := r.podReads.census.filed(ctx, r.podReads.census.allIn(namespace))
		found := &barePods{byController: map[string][]controlled{}, err: classified(listed.err)}
		controllerOf := func(ref object.Ref) object.Ref {
			read, err := r.podReads.between[ref.Kind].selected(ctx, listedByName(ref), ref.Namespace+"/"+ref.Name)
			if chain.HasFailed(classified(err)) {
				found.err = err
			}
			return cmp.Or(read...).controller
		}
		isListed := map[object.Ref]bool{}
		for _, pod := range listed.in(namespace) {
			if _, isWorkloads := workload.OfPod(pod.ref, pod.controller); isWorkloads && pod.isTerminating {
				continue
			}
			if pod.controller = customController(pod.controller, controllerOf); pod.controller.Kind == "" {
				continue
			}
			if !isListed[pod.controller] {
				isListed[pod.controller] = true
				found.controllers = append(found.controllers, r.Catalog.Reference(pod.controller))
			}
			// A reference does not say whether its owner is cluster-scoped, so the pod is filed for both cases.
			clusterScoped := pod.controller
			clusterScoped.Namespace = ""
			for _, key := range []string{pod.controller.Key(), clusterScoped.Key()} {
				found.byController[key] = append(found.byController[key], pod)
			}
		}
		return found
	})
}

// PodControllers returns the custom resources that control pods in a namespace, or with "" in any.
func (r *Reader) PodControllers(ctx context.Context, namespace string) ([]*config.OwnerRef, error) {
	found := r.barePodsIn(ctx, namespace)
	return found.controllers, r.Missed(podsUnread, found.err)
}

const podsUnread = "pods, so their revisions are inferred, " +
	"and those that have no StatefulSet, Deployment or DaemonSet are unknown"

// ControlledPods implements chain.Source.
func (r *Reader) ControlledPods(ctx context.Context, of object.Ref) ([]*object.Object, error) {
	found := r.barePodsIn(ctx, cmp.Or(r.scope, of.Namespace))
	if found.err != nil {
		return nil, r.Missed(podsUnread, found.err)
	}
	var pods []*object.Object
	for _, listed := range found.byController[of.Key()] {
		if !of.MayHaveUIDOf(listed.controller) {
			continue
		}
		read, err := r.podReads.whole.selected(ctx, listedByName(listed.ref), listed.ref.Namespace+"/"+listed.ref.Name)
		if err != nil {
			return nil, r.Missed(podsUnread, err)
		}
		for _, raw := range read {
			pod, err := object.Parse(raw)
			if err != nil {
				return nil, err
			}
			pod.Ref.APIVersion, pod.Ref.Kind = "v1", "Pod"
			pods = append(pods, pod)
		}
	}
	return pods, nil
}

// Config implements chain.Source.
func (r *Reader) Config(ctx context.Context, ref object.Ref) ([]chain.DataWrite, error) {
	configs := r.podReads.configs[ref.Kind]
	if configs == nil || len(content.IsDNS1123Subdomain(ref.Name)) > 0 {
		return nil, nil
	}
	read, err := configs.selected(ctx, selection{namespace: ref.Namespace, name: ref.Name}, ref.Namespace+"/"+ref.Name)
	const consequence = "so a change to one that is read only at the start does not show"
	return slices.Concat(read...), r.Missed(ref.Kind+"s, "+consequence, err)
}

// Budgets implements chain.Source.
func (r *Reader) Budgets(ctx context.Context, namespace string) ([]chain.Budget, error) {
	budgets, err := r.podReads.budgets.in(ctx, namespace, namespace)
	return budgets, classified(err)
}
