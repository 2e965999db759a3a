package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

// File is the sets that a file holds, and the objects around them.
type File struct {
	contents cluster.Manifest
	setting  advice.Environment
	cases    []*advice.StoredSet
	events   []advice.Event
	// assessed has the evidence on each owner, by its key.
	assessed map[string]advice.Evidence
}

// OpenFile prepares the reports on a file.
func OpenFile(contents cluster.Manifest, settings config.Settings) *File {
	f := &File{contents: contents, setting: advice.Environment{Now: time.Now(), Policy: settings}, assessed: map[string]advice.Evidence{}}
	for _, set := range contents.Sets {
		f.cases = append(f.cases, advice.Open(set, f.setting))
	}
	for _, event := range contents.Around["Event"] {
		f.events = append(f.events, advice.ReadEvent(event))
	}
	return f
}

// Report describes the sets that the query and the argument select.
func (f *File) Report(query cluster.Query, arg string, describe func(*advice.StoredSet, advice.Evidence) *advice.Report) (Result, error) {
	var result Result
	selector, err := labels.Parse(query.Selector)
	if err != nil {
		return result, fmt.Errorf("--selector: %w", err)
	}
	for _, saved := range f.cases {
		set := saved.Set()
		inNamespace := query.Namespace == "" || set.Ref.Namespace == "" || set.Ref.Namespace == query.Namespace
		if inNamespace && isNamed(saved, arg) && selector.Matches(set.Labels()) {
			result.Items = append(result.Items, describe(saved, f.evidence(saved)))
		}
		if err := set.Err(); err != nil {
			return result, fmt.Errorf("StatefulSet %s: %w", finding.Name(set.Ref.Name), err)
		}
	}
	return result, nil
}

// isNamed knows no plurals or short names, as those come from a cluster.
func isNamed(saved *advice.StoredSet, arg string) bool {
	kind, name := cluster.Split(arg)
	if kind == "" {
		return name == "" || name == saved.Set().Ref.Name
	}
	of := saved.Owner()
	return of != nil && of.Ref.Name == name && (strings.EqualFold(kind, of.Ref.Kind) || strings.EqualFold(kind, of.Profile.Owner))
}

func (f *File) evidence(of *advice.StoredSet) advice.Evidence {
	var evidence advice.Evidence
	if of.Owner() != nil {
		evidence = f.ownerEvidence(of.Owner())
	}
	set := of.Set().Ref.AsSet()
	evidence.Surroundings, evidence.ConfigMaps = f.around(set), map[string]time.Time{}
	// People often save only the pod that they wonder about.
	evidence.HasAllPods = len(evidence.Pods) > 0 && len(advice.OwnPods(set, evidence.Pods)) >= workload.StatusOf(of.Set()).Pods
	for _, event := range f.events {
		if event.About.Namespace == set.Namespace && advice.Controls(set, event.About) {
			evidence.Events = append(evidence.Events, event)
		} else if cmp.Or(event.About.Namespace, set.Namespace) == set.Namespace {
			evidence.Warnings = append(evidence.Warnings, event)
		}
	}
	for _, stored := range f.beside(set, "ControllerRevision") {
		if advice.Controls(set, stored.Controller()) {
			evidence.Revisions = append(evidence.Revisions, workload.ReadRevision(stored))
		}
	}
	evidence.Expandable = map[string]bool{}
	for _, class := range f.contents.Around["StorageClass"] {
		evidence.Expandable[class.Ref.Name] = advice.IsExpandable(class)
	}
	for _, configMap := range f.beside(set, "ConfigMap") {
		if slices.Contains(of.ConfigMaps(), configMap.Ref.Name) {
			evidence.ConfigMaps[configMap.Ref.Name] = advice.DataChanged(configMap)
		}
	}
	return evidence
}

// beside returns the objects of a kind in a set's namespace.
func (f *File) beside(set object.Ref, kind string) []*object.Object {
	return slices.DeleteFunc(slices.Clone(f.contents.Around[kind]), func(other *object.Object) bool { return other.Ref.Namespace != set.Namespace })
}

func (f *File) around(set object.Ref) chain.Surroundings {
	var around chain.Surroundings
	for _, pod := range f.beside(set, "Pod") {
		if advice.SetOfPod(pod.Ref.Name) == set.Name && pod.Controller().Kind != "" {
			around.Pods = append(around.Pods, workload.ReadPod(pod))
		}
	}
	for _, claim := range f.beside(set, "PersistentVolumeClaim") {
		around.Claims = append(around.Claims, chain.ReadClaim(claim))
	}
	around.Autoscaled = slices.ContainsFunc(f.beside(set, "HorizontalPodAutoscaler"), func(autoscaler *object.Object) bool {
		return advice.Controls(set, advice.ScaleTarget(autoscaler))
	})
	return around
}

// ownerEvidence has only the owner, its family and its state.
func (f *File) ownerEvidence(of *config.OwnerRef) advice.Evidence {
	evidence, known := f.assessed[of.Key()]
	i := slices.IndexFunc(f.contents.CustomResources, func(resource *object.Object) bool {
		ref := resource.Ref
		return ref.GroupKind() == of.Ref.GroupKind() && ref.Name == of.Ref.Name && cmp.Or(ref.Namespace, of.Ref.Namespace) == of.Ref.Namespace
	})
	if known || i < 0 {
		return evidence
	}
	asked := chain.Inputs{
		Exemptions: f.setting.Policy.Exemptions, Around: map[object.Ref]chain.Surroundings{},
		Clock: chain.Clock{Now: f.setting.Now, Settle: chain.DefaultSettle},
	}
	var outlines []owner.Outline
	for _, saved := range f.cases {
		if saved.Owner() != nil && saved.Owner().Key() == of.Key() {
			outline := saved.Outline()
			outlines, asked.Around[outline.Ref] = append(outlines, outline), f.around(outline.Ref)
		}
	}
	evidence.Owner = owner.Read(f.contents.CustomResources[i], of.Profile)
	asked.Family = owner.NewFamily(of, evidence.Owner.For(of.Ref), outlines)
	evidence.Family, evidence.State = asked.Family, new(chain.Assess(asked))
	f.assessed[of.Key()] = evidence
	return evidence
}
