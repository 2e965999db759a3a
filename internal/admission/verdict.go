package admission

import (
	"fmt"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/ownership"
)

// Verdict is the outcome for one request. The zero Verdict admits it silently.
type Verdict struct {
	// Denial is the message of a refusal, or "" for an admitted write.
	Denial   string
	Findings []finding.Finding
	// OwnerChange tells people of a change to an owner. It becomes an Event, and nothing else.
	OwnerChange *finding.Finding
	// Annotate, if set, is the one change to make to the object.
	Annotate *Annotation
	Tally    *Tally

	// Owner is nil where the request is about none.
	Owner   *config.OwnerRef
	Mode    config.Mode
	Writer  ownership.Classification
	Manager string
	// RightsError is why the writer's rights could not be looked up, or nil.
	RightsError error
}

// Annotation sets an annotation, or removes it if Value is empty.
type Annotation struct {
	Key, Value string
	// First is true when the object has no annotations yet.
	First bool
}

// Tally is how a foreign write that enforce stops, or would stop, is counted.
type Tally struct {
	OwnerKind string
	Result    string
}

// The results of a Tally.
const (
	Denied     = "denied"
	Recorded   = "recorded"
	Warned     = "warned"
	Overridden = "overridden"
	Paused     = "paused"
)

var results = map[config.Action]string{
	config.Deny: Denied, config.Record: Recorded, config.WarnOnly: Warned,
	config.AdmitOverridden: Overridden, config.AdmitPaused: Paused,
}

// tally goes by what enforce would do, so that in any mode "recorded" and
// "warned" are just the writes that enforce would deny.
func (w writer) tally(overridden, paused bool) *Tally {
	action := config.Enforce.Action(overridden, paused)
	if action == config.Deny {
		action = w.policy.mode.Action(overridden, paused)
	}
	return &Tally{OwnerKind: w.owner.Ref.Kind, Result: results[action]}
}

// isFinal reports whether nothing is left to judge: the writer is the operator, or the workload is not guarded.
func (v Verdict) isFinal() bool {
	return v.Writer.Class == ownership.Operator || v.Writer.Class == ""
}

// withConsequences adds what the request will lead to. After a denial that never happens, and so makes no Event.
func (v Verdict) withConsequences(consequences []finding.Finding) Verdict {
	for _, consequence := range consequences {
		consequence.NoEvent = consequence.NoEvent || v.Denial != ""
		v.Findings = append(v.Findings, consequence)
	}
	return v
}

// withMode names the mode. A misspelt mode label draws a warning only beside another, or every write would have one.
func (v Verdict) withMode(p policy) Verdict {
	v.Mode = p.mode
	if invalid := p.namespace.LabelError(); invalid != nil && len(v.Findings) > 0 {
		v.add(findingf(finding.ModeInvalid, "namespace label %s: %v; using %s", config.ModeLabel, invalid, p.mode))
	}
	return v
}

func (v *Verdict) add(findings ...finding.Finding) { v.Findings = append(v.Findings, findings...) }

func findingf(reason finding.Reason, format string, args ...any) finding.Finding {
	return finding.New(reason, fmt.Sprintf(format, args...))
}
