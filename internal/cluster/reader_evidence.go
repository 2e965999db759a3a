package cluster

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

// Evidence reads what is wanted around a set. What cannot be read is noted and left out.
func (r *Reader) Evidence(ctx context.Context, of *advice.StoredSet, wants advice.Wants) advice.Evidence {
	var evidence advice.Evidence
	var err error
	set := of.Set().Ref.AsSet()
	evidence.Pods, evidence.HasAllPods = r.podsOf(ctx, set, of.Set().Selector())
	for _, pod := range evidence.Pods {
		if !pod.Ready {
			evidence.Warnings = append(evidence.Warnings, r.Warnings(ctx, object.Ref{Namespace: set.Namespace, UID: pod.UID})...)
		}
	}
	if wants.Events {
		about := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("involvedObject.uid", set.UID).String()}
		evidence.Events, err = r.events.selected(ctx, set.Namespace, about, set.UID)
		if err != nil {
			r.Missed("Events, so recent findings are missing", err)
		}
	}
	if wants.Revisions {
		evidence.Revisions, err = r.revisions.selected(ctx, set.Namespace, metav1.ListOptions{LabelSelector: of.Set().Selector()}, set.UID)
		if err != nil {
			r.Missed("ControllerRevisions, so earlier templates are unknown", err)
		}
	}
	if wants.Owner {
		evidence.Owner, err = r.Owner(ctx, of.Owner().Ref)
		if err != nil {
			r.Missed(of.Owner().Profile.Owner+", so what the owner asks for is unknown", err)
		}
	}
	if wants.Family {
		evidence.Family = r.sharedFamily(ctx, of.Owner(), evidence.Owner)
	}
	if wants.Autoscalers {
		evidence.Autoscaled = r.IsAutoscaled(ctx, set)
	}
	if wants.InFull {
		evidence.ConfigMaps = r.configMapsOf(ctx, of)
	}
	return evidence
}

func (r *Reader) podsOf(ctx context.Context, set object.Ref, selector string) ([]workload.Pod, bool) {
	pods, err := r.pods.selected(ctx, set.Namespace, metav1.ListOptions{LabelSelector: selector}, set.Namespace+"/"+set.Name)
	if err != nil {
		r.Missed("pods, so their revisions are inferred", err)
	}
	return pods, err == nil
}

// Warnings returns the Warning Events on an object. Those on a cluster-scoped one are in the default namespace.
func (r *Reader) Warnings(ctx context.Context, about object.Ref) []advice.Event {
	if about.UID == "" {
		return nil
	}
	events, err := r.warnings.in(ctx, cmp.Or(about.Namespace, metav1.NamespaceDefault), about.UID)
	if err != nil {
		r.Missed("Events, so recent findings are missing", err)
	}
	return events
}

// IsAutoscaled is false where autoscalers cannot be read, as there is then no sign of one.
func (r *Reader) IsAutoscaled(ctx context.Context, workload object.Ref) bool {
	aiming, _ := r.autoscalers.in(ctx, workload.Namespace, workloadKey(workload))
	return len(aiming) > 0
}

func (r *Reader) configMapsOf(ctx context.Context, of *advice.StoredSet) map[string]time.Time {
	changed, namespace := map[string]time.Time{}, of.Set().Ref.Namespace
	for _, name := range of.ConfigMaps() {
		times, err := r.configMaps.in(ctx, namespace, namespace+"/"+name)
		if err != nil {
			r.Missed("ConfigMaps, so it is unknown whether they changed after the pods started", err)
		}
		for _, at := range times {
			changed[name] = at
		}
	}
	return changed
}

// KnowSets spares a second list to a caller that has seen every set in the reader's scope. The key is the owner's.
func (r *Reader) KnowSets(outlines map[string][]owner.Outline) { r.outlines.know(outlines) }

// OpenFamily returns an owner with its sets, for one caller alone. It is nil if either could not be read.
func (r *Reader) OpenFamily(ctx context.Context, of *config.OwnerRef, snapshot owner.Snapshot) *owner.Family {
	if snapshot.Presence == owner.Unread {
		return nil
	}
	outlines, err := r.outlines.in(ctx, of.Ref.Namespace, of.Key())
	if err != nil {
		r.Missed("the owner's other StatefulSets, so its state is unknown", err)
		return nil
	}
	return owner.OpenFamily(of, snapshot.For(of.Ref), outlines)
}

// sharedFamily is OpenFamily, worked out once for all of an owner's sets.
func (r *Reader) sharedFamily(ctx context.Context, of *config.OwnerRef, snapshot owner.Snapshot) *owner.Family {
	r.mu.Lock()
	if r.families[of.Key()] == nil {
		r.families[of.Key()] = sync.OnceValue(func() *owner.Family { return r.OpenFamily(ctx, of, snapshot).Closed() })
	}
	read := r.families[of.Key()]
	r.mu.Unlock()
	return read()
}

// Assess returns an owner's state, and what was read around its sets for that. Claims and
// autoscalers are read only where the first result shows that they could change it.
func (r *Reader) Assess(ctx context.Context, asked chain.Inputs) (chain.Standing, map[object.Ref]chain.Surroundings) {
	asked.Around = map[object.Ref]chain.Surroundings{}
	for _, set := range asked.Family.Sets {
		pods, _ := r.podsOf(ctx, set.Ref, set.Selector)
		asked.Around[set.Ref] = chain.Surroundings{Pods: advice.OwnPods(set.Ref, pods)}
	}
	result := chain.Assess(asked)
	learnt := false
	for _, link := range result.Links {
		around := asked.Around[link.Set]
		if link.Kind == owner.Count && link.Differs {
			around.Autoscaled = r.IsAutoscaled(ctx, link.Set)
		}
		around.Claims = append(around.Claims, r.claimsNamed(ctx, link.Set.Namespace, link.Claims)...)
		asked.Around[link.Set], learnt = around, learnt || around.Autoscaled || around.Claims != nil
	}
	if learnt {
		result = chain.Assess(asked)
	}
	return result, asked.Around
}

func (r *Reader) claimsNamed(ctx context.Context, namespace string, names []string) []chain.Claim {
	var claims []chain.Claim
	for _, name := range names {
		found, err := r.claims.in(ctx, namespace, namespace+"/"+name)
		if err != nil {
			r.Missed("PersistentVolumeClaims, so their sizes are unknown", err)
			return nil
		}
		claims = append(claims, found...)
	}
	return claims
}

// AddVolumes adds the claims that a refused update is about, and the classes of all claims.
func (r *Reader) AddVolumes(ctx context.Context, of *advice.StoredSet, evidence *advice.Evidence) {
	evidence.Claims = slices.Concat(evidence.Claims, r.claimsNamed(ctx, of.Set().Ref.Namespace, of.RefusedClaims(evidence.Events)))
	evidence.Expandable = map[string]bool{}
	for _, claim := range evidence.Claims {
		// Few may read classes, and the advice says what it does not know.
		classes, _ := r.classes.in(ctx, "", "/"+claim.Class)
		for _, expandable := range classes {
			evidence.Expandable[claim.Class] = expandable
		}
	}
}
