package chain

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

// podGroup is pods that belong to no built-in workload, in the shape of a workload. There are three sorts:
//
//   - The pods of a custom set, such as a CloneSet, are compared with its templates and its status.
//   - Pods from a whole template in the owner's spec, such as a RayCluster's, are compared with that template.
//   - Pods that the operator builds in its own way, as CloudNativePG does, are compared with their ties.
type podGroup struct {
	*workload.Workload
	// live is the made-up workload as an object.
	live *object.Object
	// pods has the oldest first.
	pods []*object.Object
	// templates is nil for the third sort.
	templates []owner.Template
	// isTied is true where fields of the owner are tied to the group: the third sort, and a generated custom set.
	isTied      bool
	isCustomSet bool
	// reportsUpdates is true of a custom set whose status counts the pods that are up to date.
	reportsUpdates bool
}

// hasBarePods is true of a group whose pods the operator makes itself. The group is nil for a built-in workload.
func (g *podGroup) hasBarePods() bool { return g != nil && !g.isCustomSet }

// readGeneratedSets splits the resources that an owner generates into custom sets with pods, and the rest.
func (a *Assessor) readGeneratedSets(
	ctx context.Context, f *ownerFacts, generated []*config.OwnerRef,
) (sets []*podGroup, rest []*config.OwnerRef) {
	if f.owner.Presence != owner.Present {
		return nil, generated
	}
	for _, child := range generated {
		read, _ := a.source.Owner(ctx, child) // assessOwner reports the error
		if set := a.readCustomSet(ctx, f, read); set != nil && len(set.pods) > 0 {
			set.isTied = true
			sets = append(sets, set)
		} else {
			rest = append(rest, child)
		}
	}
	return sets, rest
}

// readOwnPods returns the groups of the pods that the owner controls itself.
func (a *Assessor) readOwnPods(ctx context.Context, f *ownerFacts, hasWorkloads, hasCustomSets bool) []*podGroup {
	of := f.owner
	if of.Presence != owner.Present || !f.node.Ref.IsCustom() {
		return nil
	}
	if of.IsPodSet {
		set := a.readCustomSet(ctx, f, of)
		if set == nil {
			return nil
		}
		if len(set.pods) == 0 && hasWorkloads {
			return nil // it only looks like a custom set, and runs its pods through those workloads
		}
		set.Ref = podsNamed(of.Ref, of.Ref.Name) // the owner's node has the custom set's own name
		if of.Parent.Kind == "" {
			set.Operators = nil // people write its spec
		}
		return []*podGroup{set}
	}
	pods := a.readControlledPods(ctx, f, of.Ref)
	if len(pods) == 0 {
		return nil
	}
	live := readAt(ctx, a.source, f.node, of.Ref, of.Generation)
	if live == nil {
		return nil
	}
	return groupPods(of, owner.Templates(live), pods, hasWorkloads || hasCustomSets)
}

func (a *Assessor) readControlledPods(ctx context.Context, f *ownerFacts, of object.Ref) []*object.Object {
	pods, err := a.source.ControlledPods(ctx, of)
	f.node.noteUnread("Pod", err)
	if err != nil {
		f.podsErr = err
	}
	slices.SortStableFunc(pods, func(x, y *object.Object) int { return x.Created().Compare(y.Created()) })
	return pods
}

// readCustomSet returns nil for any other resource, and where the pods were not read.
func (a *Assessor) readCustomSet(ctx context.Context, f *ownerFacts, set owner.Owner) *podGroup {
	if !set.IsPodSet {
		return nil
	}
	pods := a.readControlledPods(ctx, f, set.Ref)
	if f.podsErr != nil {
		return nil
	}
	live := readAt(ctx, a.source, f.node, set.Ref, set.Generation)
	if live == nil {
		return nil
	}
	group := &podGroup{pods: pods, templates: owner.Templates(live), isCustomSet: true}
	var template *field.Node
	if len(group.templates) > 0 {
		template = group.templates[0].Get("spec")
	}
	rollout, reportsUpdates := workload.CustomRollout(live, len(pods))
	labels := live.Get("metadata", "labels")
	group.Workload, group.live = workload.AsWorkload(set.Ref, labels, rollout.Plan.Replicas, template)
	group.Rollout, group.reportsUpdates = rollout, reportsUpdates
	group.Created, group.Operators = set.Created, live.Holders(field.NewPath("spec"))
	group.Written = latest(set.Created, live.LastWrite(field.NewPath("spec"), object.AnyManager))
	group.TemplateWritten = group.Written
	return group
}

// podsNamed is the name under which a group of bare pods is shown, such as Pod/orders-*.
func podsNamed(controller object.Ref, stem string) object.Ref {
	return object.Ref{
		APIVersion: "v1", Kind: "Pod", Namespace: controller.Namespace, Name: stem + "-*", UID: controller.UID,
	}
}

// groupKey is what the pods of one group share: a template, or else the stem of their names and their first container.
type groupKey struct {
	// template is an index into the owner's templates, or -1.
	template        int
	stem, container string
}

// groupPods sorts an owner's bare pods into groups: orders-1 and orders-2 become Pod/orders-*.
// hasOthers says that the owner has workloads or custom sets too.
func groupPods(of owner.Owner, templates []owner.Template, pods []*object.Object, hasOthers bool) []*podGroup {
	var keys []groupKey
	members := map[groupKey][]*object.Object{}
	hasOnlyBatchPods := !hasOthers && !slices.ContainsFunc(pods, restartsAlways)
	for _, pod := range pods {
		key := groupKey{template: templateOf(pod, templates)}
		if key.template < 0 {
			key.stem, key.container = workload.Stem(pod.Ref.Name), firstContainer(pod.Get("spec"))
		}
		// A pod that runs to its end is a backup or the like, unless the owner's count must be about that pod.
		mayBeCounted := key.template >= 0 || hasOnlyBatchPods
		isCounted := mayBeCounted && of.HasPodCount()
		if !restartsAlways(pod) && !isCounted {
			continue
		}
		if members[key] == nil {
			keys = append(keys, key)
		}
		members[key] = append(members[key], pod)
	}

	var groups []*podGroup
	isTaken := map[string]bool{}
	for _, key := range keys {
		oldest := members[key][0]
		stem := workload.Stem(oldest.Ref.Name)
		if isTaken[stem] {
			stem += "/" + firstContainer(oldest.Get("spec"))
		}
		isTaken[stem] = true
		group := newPodGroup(podsNamed(of.Ref, stem), members[key])
		if key.template >= 0 {
			group.useTemplate(templates[key.template])
		} else if list := listOfTemplatesWith(key.container, templates); list != nil {
			// The pods' template was removed from that list, so none of them is asked for.
			group.useTemplate(owner.Template{Path: list})
		} else {
			group.isTied = true
		}
		groups = append(groups, group)
	}

	// Where the pods come from templates, a template with a count and no pod gets an empty group, which lacks them all.
	usesTemplates := !hasOthers && slices.ContainsFunc(keys, func(key groupKey) bool { return key.template >= 0 })
	for i, template := range templates {
		if usesTemplates && template.Replicas > 0 && members[groupKey{template: i}] == nil {
			ref := podsNamed(of.Ref, strings.TrimSuffix(of.Ref.Name+"-"+template.Name, "-"))
			group := &podGroup{}
			group.Workload, group.live = workload.AsWorkload(ref, nil, 0, template.Get("spec"))
			group.useTemplate(template)
			groups = append(groups, group)
		}
	}
	return groups
}

// listOfTemplatesWith returns a list, such as spec.workerGroupSpecs, whose templates start with the container, or nil.
func listOfTemplatesWith(container string, templates []owner.Template) owner.Path {
	for _, template := range templates {
		if firstContainer(template.Get("spec")) == container {
			return template.List
		}
	}
	return nil
}

func restartsAlways(pod *object.Object) bool {
	return !slices.Contains([]string{"Never", "OnFailure"}, pod.Get("spec", "restartPolicy").Text())
}

func firstContainer(spec *field.Node) string {
	for _, container := range spec.Get("containers").Items {
		return container.Get("name").Text()
	}
	return ""
}

// newPodGroup takes the oldest pod for the template, and that pod's creation for the operator's last write.
// So the group counts as written for a change only once all its pods are newer than the change.
func newPodGroup(ref object.Ref, pods []*object.Object) *podGroup {
	oldest, newest := pods[0], pods[len(pods)-1]
	ref.Namespace = oldest.Ref.Namespace
	shared := maps.Collect(oldest.Get("metadata", "labels").Members)
	existing := 0
	for _, pod := range pods {
		maps.DeleteFunc(shared, func(name string, value *field.Node) bool { return pod.Label(name) != value.Text() })
		if !pod.Terminating() {
			existing++
		}
	}

	group := &podGroup{pods: pods}
	group.Workload, group.live = workload.AsWorkload(ref, field.Object(shared), existing, oldest.Get("spec"))
	group.Created, group.Written = oldest.Created(), oldest.Created()
	group.Operators = oldest.Holders(field.NewPath("metadata", "ownerReferences"))
	// The record needs a generation that changes whenever a pod comes or goes, and that is above 1.
	generation := max(newest.Created().Unix(), 0)*1000 + int64(existing) + 2
	group.Status = workload.Status{Generation: generation, ObservedGeneration: generation}
	return group
}

func (g *podGroup) useTemplate(template owner.Template) {
	g.templates = []owner.Template{template}
	if template.Replicas >= 0 {
		g.Plan.Replicas = template.Replicas
	}
}

// openPodGroup returns a group's node, which judgePodGroup completes once the record's ties are known.
func (a *Assessor) openPodGroup(ctx context.Context, group *podGroup, tree *owner.Tree) *Node {
	w := &Workload{Workload: group.Workload, group: group, Ties: tree.Of(group.Ref)}
	if w.Ties == nil {
		w.Ties = &owner.Ties{Workload: group.Workload, Tree: tree}
	}
	w.Owner = tree.Reference
	w.Evidence = workload.Evidence{HasAllPods: true, OwnerKind: tree.Reference.Ref.Kind}
	if group.isCustomSet && !group.isTied {
		w.Evidence.OwnerKind = tree.Owner.Parent.Kind
	}
	for _, pod := range group.pods {
		w.Evidence.Pods = append(w.Evidence.Pods, workload.ReadPod(pod))
	}
	node := &Node{Ref: group.Ref, Workload: w}
	count := w.Ties.Of(workload.Setting{Type: workload.Replicas})
	if group.isCustomSet && count != nil && count.Differs {
		w.Autoscaled = a.isAutoscaled(ctx, node)
	}
	return node
}

func (a *Assessor) judgePodGroup(ctx context.Context, node *Node, f *ownerFacts) {
	w, group := node.Workload, node.Workload.group
	switch {
	case group.isCustomSet:
		group.compareWithCustomSet(w.Evidence.Pods)
	case group.isTied:
		w.compareWithTies()
	default:
		group.compareWithTemplate(w.Evidence.Pods, f)
	}
	if !group.reportsUpdates {
		w.Status.Updated = len(group.pods)
	}
	if !group.isCustomSet {
		w.Status.Available = w.Plan.Replicas
	}
	a.judgePods(ctx, node)
	w.State, w.Status.Updated = w.Assessment.State, w.Assessment.Updated
}
