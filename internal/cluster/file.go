package cluster

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
	"github.com/stsguard/stsguard/internal/workload"
)

// File is a saved file as a source. It is taken as quiet, and its clock stands at the newest time in it.
type File struct {
	now time.Time
	// kinds has those of which the file holds an object. Of any other it says nothing.
	kinds map[string]bool

	objects     map[string]*object.Object
	generations *generations
	// barePods are filed by the custom resource that controls them.
	barePods       map[string][]*object.Object
	podControllers []*config.OwnerRef
	budgets        map[string][]chain.Budget
	releases       map[string][]*chain.Release
	workloads      map[string][]*workload.Workload
	pods           map[string][]workload.Pod
	revisions      map[string][]*object.Object
	events         map[string][]chain.Event
	claims         map[string]chain.Claim
	autoscaled     map[string]bool
	dependents     map[string][]chain.Write
}

// NewFile files a manifest's objects by what they belong to.
func NewFile(contents Manifest, catalog *config.Catalog) *File {
	f := &File{
		kinds: map[string]bool{}, objects: map[string]*object.Object{}, workloads: map[string][]*workload.Workload{},
		pods: map[string][]workload.Pod{}, revisions: map[string][]*object.Object{}, events: map[string][]chain.Event{},
		claims: map[string]chain.Claim{}, autoscaled: map[string]bool{}, dependents: map[string][]chain.Write{},
		releases: map[string][]*chain.Release{}, barePods: map[string][]*object.Object{},
		budgets: map[string][]chain.Budget{},
	}
	// An object of any kind may be an owner, as a leader's pod is of its workers.
	around := slices.Concat(slices.Collect(maps.Values(contents.Around))...)
	for _, saved := range slices.Concat(contents.CustomResources, contents.Workloads, around) {
		f.date(saved.Scratch())
		f.objects[saved.Ref.Key()] = saved
		if owner.ToolOf(saved.Ref) != "" {
			f.releases[saved.Ref.Name] = append(f.releases[saved.Ref.Name], chain.ReadRelease(saved.Scratch()))
		}
	}
	var owned []*workload.Workload
	for _, live := range contents.Workloads {
		if w := ownership.ReadWorkload(live.Scratch(), catalog); w.Owner != nil {
			key := f.keyOfOwner(w.Owner)
			f.workloads[key], owned = append(f.workloads[key], w), append(owned, w)
		}
	}
	f.addBarePods(contents.Around["Pod"], catalog)
	f.findGenerations(owned, contents.CustomResources, catalog)
	for kind, objects := range contents.Around {
		for _, saved := range objects {
			f.add(kind, saved.Scratch())
		}
	}
	return f
}

func (f *File) addBarePods(pods []*object.Object, catalog *config.Catalog) {
	controllerOf := func(ref object.Ref) object.Ref {
		if saved := f.saved(ref); saved != nil {
			return controlledOf(saved.Scratch()).controller
		}
		return object.Ref{}
	}
	for _, saved := range pods {
		pod := saved.Scratch()
		controller := customController(controlledOf(pod).controller, controllerOf)
		if controller.Kind == "" || isEnded(pod) {
			continue
		}
		of := catalog.Reference(controller)
		key := f.keyOfOwner(of)
		if f.barePods[key] == nil {
			f.podControllers = append(f.podControllers, of)
		}
		f.barePods[key] = append(f.barePods[key], saved)
	}
}

func (f *File) findGenerations(owned []*workload.Workload, resources []*object.Object, catalog *config.Catalog) {
	f.generations = newGenerations(catalog, f.keyOfOwner, func(of *config.OwnerRef) (object.Ref, error) {
		if saved := f.saved(of.Ref); saved != nil {
			return owner.ParentOf(saved.Scratch(), of.Profile), nil
		}
		return object.Ref{}, nil
	})
	f.generations.addAboveWorkloads(owned)
	f.generations.addAbovePods(f.podControllers)
	for _, saved := range resources {
		if part := catalog.Reference(saved.Ref); part.Profile.BelongsTo != nil {
			f.generations.addAbove(part, false)
		}
	}
}

func (f *File) date(saved *object.Object) {
	f.kinds[saved.Ref.Kind] = true
	f.saw(saved.Created())
	for _, entry := range saved.Managed {
		f.saw(entry.Time)
	}
}

func (f *File) saw(at time.Time) {
	if at.After(f.now) {
		f.now = at
	}
}

// nameOf leaves out the API group, which a tidied file may lack.
func nameOf(kind, namespace, name string) string { return kind + "/" + namespace + "/" + name }

func (f *File) add(kind string, saved *object.Object) {
	namespace, name := saved.Ref.Namespace, saved.Ref.Name
	controller := saved.Controller()
	if slices.Contains(dependentKinds, kind) {
		f.dependents[controller.Key()] = append(f.dependents[controller.Key()], chain.WritesTo(saved)...)
	}
	switch kind {
	case "Pod":
		for _, of := range workload.Kinds {
			if key := nameOf(of.Name, namespace, of.NameFor(name, controller)); controller.Kind != "" {
				f.pods[key] = append(f.pods[key], workload.ReadPod(saved))
			}
		}
	case workload.ControllerRevision.Name, workload.ReplicaSet.Name:
		key := nameOf(controller.Kind, namespace, controller.Name)
		f.revisions[key] = append(f.revisions[key], saved)
	case "Event":
		event := chain.ReadEvent(saved)
		key := nameOf(event.About.Kind, event.About.Namespace, event.About.Name)
		f.events[key] = append(f.events[key], event)
		f.saw(event.Time)
	case "PersistentVolumeClaim":
		f.claims[namespace+"/"+name] = chain.ReadClaim(saved)
	case "PodDisruptionBudget":
		if budget, allowsNone := chain.ReadBudget(saved); allowsNone {
			f.budgets[namespace] = append(f.budgets[namespace], budget)
		}
	case "HorizontalPodAutoscaler":
		f.autoscaled[scaleTarget(saved).Key()] = true
	}
}

// Now implements chain.Source.
func (f *File) Now() time.Time { return f.now }

// Object implements chain.Source. A file cannot show that something does not exist.
func (f *File) Object(_ context.Context, ref object.Ref) (*object.Object, error) {
	saved := f.saved(ref)
	if saved == nil {
		return nil, chain.ErrNotSaved
	}
	return saved.Scratch(), nil
}

// Owner implements chain.Source.
func (f *File) Owner(ctx context.Context, of *config.OwnerRef) (owner.Owner, error) {
	live, err := f.Object(ctx, of.Ref)
	if err != nil {
		return owner.Owner{}, err
	}
	return owner.Read(live, of.Profile), nil
}

func (f *File) saved(of object.Ref) *object.Object {
	clusterScoped := of
	clusterScoped.Namespace = ""
	return cmp.Or(f.objects[of.Key()], f.objects[clusterScoped.Key()])
}

// keyOfOwner is the same for all the workloads of a cluster-scoped owner, in whatever namespace they are.
func (f *File) keyOfOwner(of *config.OwnerRef) string {
	if resource := f.saved(of.Ref); resource != nil {
		return resource.Ref.Key()
	}
	return of.Ref.Key()
}

// OwnsAny reports whether a workload or a pod in the file lies below an owner.
func (f *File) OwnsAny(of object.Ref) bool {
	return f.workloads[of.Key()] != nil || f.barePods[of.Key()] != nil || f.generations.generated[of.Key()] != nil
}

func (f *File) has(kind string) error {
	if !f.kinds[kind] {
		return chain.ErrNotSaved
	}
	return nil
}

// Workloads implements chain.Source.
func (f *File) Workloads(_ context.Context, of *config.OwnerRef, kind *workload.Kind) ([]*workload.Workload, error) {
	return ownedBy(of, kind, f.workloads[f.keyOfOwner(of)]), f.has(kind.Name)
}

// Record implements chain.Source.
func (f *File) Record(_ context.Context, of object.Ref) (*rolloutcheck.Check, error) {
	saved := f.objects[rolloutcheck.NewRecord(of).Ref().Key()]
	if saved == nil {
		return nil, chain.ErrNotSaved
	}
	return rolloutcheck.Read(saved)
}

// Generated implements chain.Source.
func (f *File) Generated(_ context.Context, of *config.OwnerRef) ([]*config.OwnerRef, error) {
	return f.generations.generated[f.keyOfOwner(of)], nil
}

// Release implements chain.Source.
func (f *File) Release(_ context.Context, origin owner.Origin, deployed object.Ref) (*chain.Release, error) {
	return deployerAmong(f.releases[origin.Name], origin, deployed), nil
}

// Marked implements chain.Source.
func (f *File) Marked(_ context.Context, release *chain.Release) ([]object.Ref, error) {
	var marked []object.Ref
	for _, key := range slices.Sorted(maps.Keys(f.objects)) {
		if saved := f.objects[key]; saved.Controller().Kind == "" && owner.OriginOf(saved).Is(release.Ref) {
			marked = append(marked, saved.Ref)
		}
	}
	return marked, nil
}

// Pods implements chain.Source. People often save only the pod that they wonder about.
func (f *File) Pods(_ context.Context, w *workload.Workload) ([]workload.Pod, error) {
	pods := f.pods[nameOf(w.Kind.Name, w.Ref.Namespace, w.Ref.Name)]
	if len(pods) == 0 || len(w.OwnPods(pods)) < w.Status.Pods {
		return pods, chain.ErrNotSaved
	}
	return pods, nil
}

// PodControllers returns the custom resources that control pods in the file.
func (f *File) PodControllers() []*config.OwnerRef { return f.podControllers }

// ControlledPods implements chain.Source.
func (f *File) ControlledPods(_ context.Context, of object.Ref) ([]*object.Object, error) {
	var pods []*object.Object
	for _, saved := range f.barePods[of.Key()] {
		pods = append(pods, saved.Scratch())
	}
	return pods, f.has("Pod")
}

// Config implements chain.Source.
func (f *File) Config(_ context.Context, ref object.Ref) ([]chain.DataWrite, error) {
	saved := f.objects[ref.Key()]
	if saved == nil {
		return nil, chain.ErrNotSaved
	}
	return chain.DataWritesTo(saved.Scratch()), nil
}

// Budgets implements chain.Source.
func (f *File) Budgets(_ context.Context, namespace string) ([]chain.Budget, error) {
	return f.budgets[namespace], nil
}

// Deleted implements chain.Source. A workload that is not in a file may exist all the same.
func (*File) Deleted(context.Context, string) ([]object.Ref, error) { return nil, chain.ErrNotSaved }

// Revisions implements chain.Source.
func (f *File) Revisions(_ context.Context, w *workload.Workload) ([]workload.Revision, error) {
	var revisions []workload.Revision
	for _, stored := range f.revisions[nameOf(w.Kind.Name, w.Ref.Namespace, w.Ref.Name)] {
		if workload.IsSame(w.Ref, stored.Controller()) {
			revisions = append(revisions, w.Kind.Revisions.Read(stored))
		}
	}
	return revisions, f.has(w.Kind.Revisions.Name)
}

// Events implements chain.Source. It leaves out those on an earlier object of the same name.
func (f *File) Events(_ context.Context, about object.Ref) ([]chain.Event, error) {
	events := slices.Clone(f.events[nameOf(about.Kind, about.Namespace, about.Name)])
	isOfAnother := func(event chain.Event) bool { return !event.About.MayHaveUIDOf(about) }
	return slices.DeleteFunc(events, isOfAnother), f.has("Event")
}

// Claims implements chain.Source.
func (f *File) Claims(_ context.Context, namespace string, names []string) ([]chain.Claim, error) {
	var claims []chain.Claim
	for _, name := range names {
		if claim, isSaved := f.claims[namespace+"/"+name]; isSaved {
			claims = append(claims, claim)
		}
	}
	return claims, f.has("PersistentVolumeClaim")
}

// Dependents implements chain.Source.
func (f *File) Dependents(_ context.Context, of object.Ref, namespace string) ([]chain.Write, error) {
	of.Namespace = namespace
	return f.dependents[of.Key()], nil
}

// IsAutoscaled implements chain.Source.
func (f *File) IsAutoscaled(_ context.Context, ref object.Ref) (bool, error) {
	return f.autoscaled[ref.Key()], nil
}

// IsPruned implements chain.Source. A file has no schemas.
func (*File) IsPruned(context.Context, object.Ref, field.Path) bool { return false }
