package owner

import (
	"slices"
	"time"

	"github.com/klauspost/compress/s2"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
)

// Outline is a set cut down to its names and settings. It is small enough to keep for every set, and safe to share.
type Outline struct {
	Ref object.Ref
	// Written is the operator's last write, or else the set's creation. TemplateWritten is anyone's last write to the template.
	Created, Written, TemplateWritten time.Time
	// Selector finds its pods.
	Selector string
	Plan     workload.Plan
	Status   workload.Status
	// Operators are the operator's manager names.
	Operators []string
	// Edits are the fields of its spec that others hold, or have removed.
	Edits []Trace

	content []byte
}

// IsRolling is true until the set's rollout is complete.
func (o Outline) IsRolling() bool { return workload.StateOf(o.Plan, o.Status) != workload.Complete }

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
		Ref: set.Ref.AsSet(), Selector: set.Selector(), Plan: workload.PlanOf(set), Status: workload.StatusOf(set),
		Created: set.Created(), Written: LastWritten(holdings), TemplateWritten: set.LastWrite(object.Template(), object.AnyManager),
		Operators: holdings.Managers().Operators(),
	}
	for _, trace := range traces[:min(len(traces), maxEdits)] {
		outline.Edits = append(outline.Edits, Trace{trace.Path, trace.Manager, trace.Since, holdings.IsByHand(trace)})
	}
	outline.content = contentOf(set)
	return outline
}

// LastWritten returns the time of the operator's last write to a set. Creating the set counts, whoever did that.
func LastWritten(holdings *ownership.Holdings) time.Time {
	return slices.MaxFunc([]time.Time{holdings.Set.Created(), holdings.Set.LastWrite(field.NewPath("spec"), holdings.IsOperator)}, time.Time.Compare)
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
	content, _ := s2.Decode(nil, o.content) // packed by contentOf
	return &object.Object{Node: field.Open(content), Ref: o.Ref}
}
