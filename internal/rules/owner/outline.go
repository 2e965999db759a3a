package owner

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/rules/ownership"
	"github.com/stsguard/stsguard/internal/rules/rollout"
)

// Outline is a set cut down to its names and settings. It is small enough to keep for every set, and safe to share.
type Outline struct {
	Ref object.Ref
	// Written is the operator's last write, or else the set's creation. TemplateWritten is anyone's last write to the template.
	Created, Written, TemplateWritten time.Time
	// Selector finds its pods.
	Selector string
	Plan     rollout.Plan
	Status   rollout.Status
	// Operators are the operator's manager names.
	Operators []string
	// Edits are the fields of its spec that others hold, or have removed.
	Edits []Trace

	content []byte
}

// IsRolling is true until the set's rollout is complete.
func (o Outline) IsRolling() bool { return rollout.StateOf(o.Plan, o.Status) != rollout.Complete }

// Trace is a field of a set that someone other than the operator has written.
type Trace struct {
	Path    field.Path
	Manager string
	Since   time.Time
	// ByHand is false where the writer may be the operator or an autoscaler, and where the field has the declared value.
	ByHand bool
}

// maxEdits bounds an outline.
const maxEdits = 50

// OutlineOf returns the outline of a set with the given traces of other writers.
func OutlineOf(holdings *ownership.Holdings, traces []ownership.PastEdit) Outline {
	set := holdings.Set
	outline := Outline{
		Ref: set.Ref.AsSet(), Selector: set.Selector(), Plan: rollout.PlanOf(set), Status: rollout.StatusOf(set),
		Created: set.Created(), Written: LastWritten(holdings), TemplateWritten: set.LastWrite(object.Template(), object.AnyManager),
		Operators: holdings.Managers().Operators(),
	}
	for _, trace := range traces[:min(len(traces), maxEdits)] {
		outline.Edits = append(outline.Edits, Trace{trace.Path, trace.Manager, trace.Since, holdings.IsByHand(trace)})
	}
	outline.content, _ = json.Marshal(map[string]any{ // all of it came from JSON
		"metadata": pick(set.Get("metadata"), "name", "labels"),
		"spec": map[string]any{
			"replicas": set.At(object.Replicas()).Int(1), "ordinals": set.Get("spec", "ordinals"),
			"volumeClaimTemplates": claimsOf(set), "template": map[string]any{"spec": podOf(set)},
		},
	})
	return outline
}

// LastWritten returns the time of the operator's last write to a set. Creating the set counts, whoever did that.
func LastWritten(holdings *ownership.Holdings) time.Time {
	return slices.MaxFunc([]time.Time{holdings.Set.Created(), holdings.Set.LastWrite(field.NewPath("spec"), holdings.IsOperator)}, time.Time.Compare)
}

func pick(from *field.Node, keys ...string) map[string]any {
	picked := map[string]any{}
	for _, key := range keys {
		if value := from.Get(key); value != nil {
			picked[key] = value
		}
	}
	return picked
}

type named struct {
	Name string `json:"name"`
}

func podOf(set *object.Object) map[string]any {
	pod := set.Get("spec", "template", "spec")
	outlined := pick(pod, "nodeSelector")
	for _, list := range []string{"containers", "initContainers"} {
		var containers []any
		for _, container := range pod.Get(list).Items {
			kept := pick(container, "name", "image", "resources")
			var env []named
			for _, entry := range container.Get("env").Items {
				env = append(env, named{entry.Get("name").Text()})
			}
			kept["env"] = env
			containers = append(containers, kept)
		}
		outlined[list] = containers
	}
	return outlined
}

func claimsOf(set *object.Object) []any {
	var claims []any
	for _, claim := range set.Get(Storage.place...).Items {
		claims = append(claims, map[string]any{"metadata": pick(claim.Get("metadata"), "name"), "spec": pick(claim.Get("spec"), "resources", "storageClassName")})
	}
	return claims
}

// EditOf returns the edit that covers a field or lies in it, or nil.
func (o Outline) EditOf(path field.Path) *Trace {
	for i, edit := range o.Edits {
		if edit.Path.Covers(path) || path.Covers(edit.Path) {
			return &o.Edits[i]
		}
	}
	return nil
}

func (o Outline) open() *object.Object {
	return &object.Object{Node: field.NewNode(o.content), Ref: o.Ref}
}
