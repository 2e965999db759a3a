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

// podGroup is pods that no built-in workload speaks for, in the shape of a workload. It is one of three:
//
//	a custom set's pods, such as a CloneSet's, which are compared with its templates and its status;
//	pods that an owner makes from a whole template of its spec, such as a RayCluster's, which are compared with that;
//	pods that an owner makes in its own way, such as CloudNativePG's, which are compared with the fields that are tied to them.
type podGroup struct {
	*workload.Workload
	// live is that workload as an object.
	live *object.Object
	// pods has the oldest first.
	pods []*object.Object
	// templates is nil for the third.
	templates []owner.Template
	// isTied is false of a group that is compared with its owner's own templates, as no other field is about it.
	isTied bool
	isSet  bool
	// reportsUpdates is true of a custom set whose status counts the pods that are up to date.
	reportsUpdates bool
}

// readPodGroups returns the groups of an owner's pods, and of the custom sets among the owners that it generates. It returns the rest of those too.
func (a *Assessor) readPodGroups(ctx context.Context, j *judging, generated []*config.OwnerRef, hasWorkloads bool) (groups []*podGroup, rest []*config.OwnerRef) {
	of := j.owner
	if of.Presence != owner.Present {
		return nil, generated
	}
	for _, child := range generated {
		read, _ := a.source.Owner(ctx, child) // its node says why it is unread
		if set := a.readCustomSet(ctx, j, read); set != nil && len(set.pods) > 0 {
			set.isTied = true
			groups = append(groups, set)
		} else {
			rest = append(rest, child)
		}
	}

	if !of.Ref.IsCustom() {
		return groups, rest
	}
	if of.IsPodSet {
		if set := a.readCustomSet(ctx, j, of); set != nil && (len(set.pods) > 0 || !hasWorkloads) {
			set.Ref = podsNamed(of.Ref, of.Ref.Name) // the owner has the set's own name
			if of.Parent.Kind == "" {
				set.Operators = nil // people write its spec
			}
			groups = append(groups, set)
		}
		return groups, rest
	}
	if pods := a.readControlledPods(ctx, j, of.Ref); len(pods) > 0 {
		if live := readAt(ctx, a.source, j.node, of.Ref, of.Generation); live != nil {
			groups = append(groups, groupsOfOwner(of, owner.Templates(live), pods, hasWorkloads || groups != nil)...)
		}
	}
	return groups, rest
}

func (a *Assessor) readControlledPods(ctx context.Context, j *judging, of object.Ref) []*object.Object {
	pods, err := a.source.ControlledPods(ctx, of)
	j.node.missed("Pod", err)
	if err != nil {
		j.podsErr = err
	}
	slices.SortStableFunc(pods, func(x, y *object.Object) int { return x.Created().Compare(y.Created()) })
	return pods
}

// readCustomSet returns nil for any other resource, and where the pods were not read.
func (a *Assessor) readCustomSet(ctx context.Context, j *judging, set owner.Owner) *podGroup {
	if !set.IsPodSet {
		return nil
	}
	pods := a.readControlledPods(ctx, j, set.Ref)
	if j.podsErr != nil {
		return nil
	}
	live := readAt(ctx, a.source, j.node, set.Ref, set.Generation)
	if live == nil {
		return nil
	}
	group := &podGroup{pods: pods, templates: owner.Templates(live), isSet: true}
	var template *field.Node
	if len(group.templates) > 0 {
		template = group.templates[0].Get("spec")
	}
	rollout, reportsUpdates := workload.CustomSetRollout(live, len(pods))
	group.Workload, group.live = workload.AsWorkload(set.Ref, live.Get("metadata", "labels"), rollout.Plan.Replicas, template)
	group.Rollout, group.reportsUpdates = rollout, reportsUpdates
	group.Created, group.Operators = set.Created, live.Holders(field.NewPath("spec"))
	group.Written = latest(set.Created, live.LastWrite(field.NewPath("spec"), object.AnyManager))
	group.TemplateWritten = group.Written
	return group
}

// podsNamed is the name under which a group of bare pods is shown, such as Pod/orders-*.
func podsNamed(controller object.Ref, stem string) object.Ref {
	return object.Ref{APIVersion: "v1", Kind: "Pod", Namespace: controller.Namespace, Name: stem + "-*", UID: controller.UID}
}

// groupsOfOwner puts together the pods that are made from one template, or else have one name but for its end and one first container.
func groupsOfOwner(of owner.Owner, templates []owner.Template, pods []*object.Object, hasOthers bool) []*podGroup {
	type key struct {
		template        int
		stem, container string
	}
	var keys []key
	members := map[key][]*object.Object{}
	hasRestarted := slices.ContainsFunc(pods, isRestarted)
	for _, pod := range pods {
		found := key{template: templateOf(pod, templates)}
		if found.template < 0 {
			found.stem, found.container = workload.Stem(pod.Ref.Name), firstContainer(pod.Get("spec"))
		}
		// A pod that is not restarted runs to its end, as a backup does, unless it is all that the owner's count can be about.
		isCounted := of.HasPodCount() && (found.template >= 0 || !hasOthers && !hasRestarted)
		if !isRestarted(pod) && !isCounted {
			continue
		}
		if members[found] == nil {
			keys = append(keys, found)
		}
		members[found] = append(members[found], pod)
	}

	var groups []*podGroup
	isTaken := map[string]bool{}
	for _, each := range keys {
		stem := workload.Stem(members[each][0].Ref.Name)
		if isTaken[stem] {
			stem += "/" + firstContainer(members[each][0].Get("spec"))
		}
		isTaken[stem] = true
		group := newPodGroup(podsNamed(of.Ref, stem), members[each])
		if group.isTied = each.template < 0; !group.isTied {
			group.useTemplate(templates[each.template])
		} else if list := listOfTemplatesWith(each.container, templates); list != nil {
			// Its entry was removed from that list, so no pod of it is asked for.
			group.isTied = false
			group.useTemplate(owner.Template{Path: list})
		}
		groups = append(groups, group)
	}

	// Where pods are made from templates, one that has a count and no pod lacks them all.
	isByTemplate := !hasOthers && slices.ContainsFunc(keys, func(each key) bool { return each.template >= 0 })
	for i, template := range templates {
		if isByTemplate && template.Replicas > 0 && members[key{template: i}] == nil {
			group := &podGroup{}
			group.Workload, group.live = workload.AsWorkload(podsNamed(of.Ref, strings.TrimSuffix(of.Ref.Name+"-"+template.Name, "-")), nil, 0, template.Get("spec"))
			group.useTemplate(template)
			groups = append(groups, group)
		}
	}
	return groups
}

// listOfTemplatesWith returns the list whose templates start with this container, such as spec.workerGroupSpecs, or nil.
func listOfTemplatesWith(container string, templates []owner.Template) owner.Path {
	for _, template := range templates {
		if template.List != nil && firstContainer(template.Get("spec")) == container {
			return template.List
		}
	}
	return nil
}

func isRestarted(pod *object.Object) bool {
	return !slices.Contains([]string{"Never", "OnFailure"}, pod.Get("spec", "restartPolicy").Text())
}

func firstContainer(spec *field.Node) string {
	for _, container := range spec.Get("containers").Items {
		return container.Get("name").Text()
	}
	return ""
}

// newPodGroup takes the oldest pod for the template, and its creation for the operator's write.
// So the group counts as written for a change only once all its pods are newer than that.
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
	// The record needs a number that changes with the pods.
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
	if group.isSet && !group.isTied {
		w.Evidence.OwnerKind = tree.Owner.Parent.Kind
	}
	for _, pod := range group.pods {
		w.Evidence.Pods = append(w.Evidence.Pods, workload.ReadPod(pod))
	}
	node := &Node{Ref: group.Ref, Workload: w}
	if count := w.Ties.Of(workload.Setting{Type: workload.Replicas}); group.isSet && count != nil && count.Differs {
		var err error
		w.Autoscaled, err = a.source.IsAutoscaled(ctx, group.Ref)
		node.missed("HorizontalPodAutoscaler", err)
	}
	w.Links = w.doubts(a.Exemptions)
	return node
}

func (a *Assessor) judgePodGroup(ctx context.Context, node *Node, j *judging) {
	w, group := node.Workload, node.Workload.group
	switch {
	case group.isSet:
		group.compareWithSet(w.Evidence.Pods)
	case group.isTied:
		w.compareWithTies()
	default:
		group.compareWithTemplate(w.Evidence.Pods, j)
	}
	if !group.reportsUpdates {
		w.Status.Updated = len(group.pods)
	}
	if !group.isSet {
		w.Status.Available = w.Plan.Replicas
	}
	a.judgePods(ctx, node)
	w.State, w.Status.Updated = w.Assessment.State, w.Assessment.Updated
}
