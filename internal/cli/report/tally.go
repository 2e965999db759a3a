package report

import (
	"cmp"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/stsguard/stsguard/internal/admission"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/ownership"
)

const (
	// maxKept bounds the kinds, and each kind's writers and overrides.
	maxKept = 1000
	// maxDetails bounds each writer's fields, managers and namespaces.
	maxDetails = 20
)

// tally is what the lines say of one owner kind.
type tally struct {
	period Period
	// mildest is the mildest mode that a line had.
	mildest                       config.Mode
	operators, denied, unverified writers
	overrides                     overrides
}

func (t *tally) add(l line) {
	t.period.add(l.time)
	isMilder := t.mildest == "" || l.mode.IsMilderThan(t.mildest)
	if l.mode != "" && isMilder {
		t.mildest = l.mode
	}
	switch reason := finding.Reason(l.reason); {
	case l.writer == string(ownership.Operator) && reason != finding.OverrideSet:
		t.operators.add(l)
	case reason == finding.WriterUnverified, reason == finding.OperatorUnlisted:
		t.unverified.add(l)
	case reason == finding.OverrideSet, reason == finding.OverrideDenied:
		t.overrides.add(l, cmp.Or(l.owner, l.name))
	case !slices.Contains(verdictReasons, reason):
	case l.result == admission.Overridden:
		t.overrides.add(l, cmp.Or(l.owner, l.name))
	case slices.Contains([]string{admission.Denied, admission.Warned, admission.Recorded}, l.result):
		t.denied.add(l)
	}
}

// verdictReasons has one reason for each write. The other findings of that write carry its result too.
var verdictReasons = []finding.Reason{
	finding.EditDenied, finding.EditWarned, finding.EditRecorded, finding.EditOverridden,
	finding.DeleteDenied, finding.DeleteWarned,
}

type writers map[string]*Writer

func (w writers) add(l line) {
	seen := Writer{
		User: l.user, Count: 1, Last: l.time, WorkloadKinds: []string{l.kind}, Fields: l.fields,
		Managers: []string{l.manager}, Rules: []string{l.rule}, Namespaces: []string{l.namespace},
	}
	if l.operation == string(admissionv1.Delete) {
		seen.Deletes = 1
	}
	w.include(seen)
}

func (w writers) include(seen Writer) {
	if w[seen.User] == nil && len(w) >= maxKept {
		seen.User = others
	}
	if w[seen.User] == nil {
		w[seen.User] = &Writer{User: seen.User}
	}
	writer := w[seen.User]
	writer.Count, writer.Deletes = writer.Count+seen.Count, writer.Deletes+seen.Deletes
	writer.Last = latest(writer.Last, seen.Last)
	writer.WorkloadKinds = union(writer.WorkloadKinds, seen.WorkloadKinds)
	writer.Fields, writer.Managers = union(writer.Fields, seen.Fields), union(writer.Managers, seen.Managers)
	writer.Rules, writer.Namespaces = union(writer.Rules, seen.Rules), union(writer.Namespaces, seen.Namespaces)
}

// others stands for the writers past maxKept. No user has that name.
const others = "(others)"

func (w writers) sorted() []Writer {
	var sorted []Writer
	for _, writer := range w {
		sorted = append(sorted, *writer)
	}
	slices.SortFunc(sorted, func(a, b Writer) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.User, b.User)) })
	return sorted
}

// overrides is keyed by an Override without its counts and its time.
type overrides map[Override]*Override

func (o overrides) add(l line, on string) {
	key := Override{User: l.user, Namespace: l.namespace, On: on, Reason: text.Mask(l.why)}
	if o[key] == nil && len(o) >= maxKept {
		key = Override{User: others}
	}
	if o[key] == nil {
		o[key] = new(key)
	}
	override := o[key]
	override.Last = latest(override.Last, l.time)
	switch reason := finding.Reason(l.reason); {
	case reason == finding.OverrideDenied, l.wouldDeny:
		override.Refused++
	case reason == finding.OverrideSet:
		override.Set++
	default:
		override.Edits++
	}
}

func (o overrides) sorted() []Override {
	var sorted []Override
	for _, override := range o {
		sorted = append(sorted, *override)
	}
	slices.SortFunc(sorted, func(a, b Override) int {
		return cmp.Or(b.Last.Compare(a.Last), cmp.Compare(a.User+a.On+a.Reason, b.User+b.On+b.Reason))
	})
	return sorted
}

func union(known, seen []string) []string {
	for _, one := range seen {
		if one != "" && len(known) < maxDetails && !slices.Contains(known, one) {
			known = append(known, one)
		}
	}
	return known
}
