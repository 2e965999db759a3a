package wait

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

// singleReads is how many workloads of a kind are read one by one, which needs no right to list them.
const singleReads = 20

// workload is a set, a Deployment or a DaemonSet that is waited for.
type waited struct {
	item
	// line is its owner, and those that generate that one as far as a target. It is nil if none is a target.
	line []object.Ref
	// outline is for a set, and written for the other kinds.
	outline owner.Outline
	written time.Time
}

// workloads reads those of one kind that are targets, or belong to one.
func (s *scope) workloads(ctx context.Context, kind string) ([]*waited, error) {
	resource := strings.ToLower(kind) + "s"
	named, queries := map[string]Target{}, []cluster.Query{}
	for _, target := range s.targets {
		if target.Kind == kind && !isOwner(target.Ref) {
			named[target.Name] = target
			queries = append(queries, cluster.Query{Namespace: s.namespace, Name: target.Name, Selector: target.Selector})
		}
	}
	if !s.owners.IsEmpty() || len(named) > singleReads {
		queries = []cluster.Query{{Namespace: s.namespace}}
	}
	var found []*waited
	for _, query := range queries {
		described, err := cluster.MapWorkloads(ctx, s.reader, resource, query, func(live *object.Object) (*waited, error) {
			live.Ref.APIVersion, live.Ref.Kind = "apps/v1", kind // the items of a list have neither
			target, isNamed := named[live.Ref.Name]
			return s.describe(ctx, live, target.Declared, isNamed || query.Selector != "")
		})
		switch {
		case apierrors.IsForbidden(err) && s.mayGoUnread(kind):
			s.reader.Missed(strings.TrimSuffix(resource+" in namespace "+s.namespace, " in namespace "), err)
			return nil, nil
		case err != nil && !apierrors.IsNotFound(err):
			return nil, err
		}
		found = append(found, described...)
	}
	for _, one := range found {
		delete(named, one.Object.Name)
		delete(named, "") // a selector is content with one set
	}
	return found, s.lacking(resource, named)
}

// mayGoUnread is true of what a pipeline's rights need not cover: all that it did not ask for by name, but for its own namespace's sets.
func (s *scope) mayGoUnread(kind string) bool {
	fromManifest := s.targets[0].Declared != nil
	if kind == "StatefulSet" {
		return fromManifest && s.namespace == ""
	}
	return fromManifest || !slices.ContainsFunc(s.targets, func(target Target) bool { return target.Kind == kind })
}

// lacking deals with the targets that were not found.
func (s *scope) lacking(resource string, targets map[string]Target) error {
	for _, target := range targets {
		switch {
		case !s.first:
			target.Name = cmp.Or(target.Name, target.Selector)
			s.items = append(s.items, absent(target.Ref))
		case target.Selector != "":
			return fmt.Errorf("no StatefulSet in namespace %s matches %s", target.Namespace, target.Selector)
		default:
			return apierrors.NewNotFound(schema.GroupResource{Group: "apps", Resource: resource}, target.Name)
		}
	}
	return nil
}

// describe returns nil for a workload that is no target, and belongs to none.
func (s *scope) describe(ctx context.Context, live, declared *object.Object, isTarget bool) (*waited, error) {
	found, controller := &waited{}, live.Controller()
	var set *advice.StoredSet
	if live.Ref.IsSet() {
		set = advice.Open(live, advice.Environment{Now: time.Now(), Policy: s.Settings})
	}
	if set != nil && set.Owner() != nil {
		controller = set.Owner().Ref
	}
	if controller.Kind != "" && !s.owners.IsEmpty() {
		var err error
		found.line, err = s.reader.Ancestry(ctx, controller, &s.owners)
		if err != nil {
			return nil, errors.New(err.Error()) // unwrapped, a 403 would pass for one on the workloads
		}
	}
	switch {
	case !isTarget && found.line == nil:
		return nil, nil
	case set == nil:
		found.item, found.written = otherItem(live), live.LastWrite(field.NewPath("spec"), object.AnyManager)
	case found.line == nil:
		found.item = s.setItem(ctx, set)
	default:
		found.item, found.outline = s.setItem(ctx, set), set.Outline()
	}
	found.block(s.compare(ctx, declared, live, nil))
	return found, nil
}

func (s *scope) setItem(ctx context.Context, set *advice.StoredSet) item {
	state := set.Rollout(s.reader.Evidence(ctx, set, set.RolloutWants()), true)
	found := newItem(set.Set().Ref, string(state.State), state.Summary)
	found.Blockers, found.pods = state.Blockers, state.Pods
	switch {
	case state.State == workload.Complete:
		found.Done, found.Summary = true, fmt.Sprintf("%d of %d pods are on the template and available", state.Updated, state.Replicas)
	case state.Canary && s.AllowPartition:
		found.Done, found.Summary = true, state.Summary+" (accepted as a canary)"
	}
	return found
}

// otherItem leaves a Deployment or a DaemonSet to kstatus.
func otherItem(live *object.Object) item {
	ref := live.Ref
	result, err := kstatusOf(live)
	if err != nil {
		result = &status.Result{Status: status.UnknownStatus, Message: err.Error()}
	}
	if result.Status == status.CurrentStatus {
		found := newItem(ref, string(workload.Complete), result.Message)
		found.Done = true
		return found
	}
	found := newItem(ref, result.Status.String(), result.Message)
	found.Blockers = []workload.Blocker{{Reason: workloadNotReady, Message: result.Message, Next: finding.Step{
		Text: "See what it waits for:", Commands: []string{object.Kubectl("describe", strings.ToLower(ref.Kind), ref)},
	}}}
	return found
}

func kstatusOf(live *object.Object) (*status.Result, error) {
	raw, _ := live.MarshalJSON() // it came from JSON
	decoded := &unstructured.Unstructured{}
	if err := utiljson.Unmarshal(raw, &decoded.Object); err != nil {
		return nil, err
	}
	decoded.SetAPIVersion(live.Ref.APIVersion)
	decoded.SetKind(live.Ref.Kind)
	return status.Compute(decoded)
}
