package admission

import (
	"errors"
	"fmt"
	"strings"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/ownership"
)

// Case is one request. It gets the same answer for the same facts.
type Case interface {
	// Judge stops with a *Needs as its error at the first fact that it lacks.
	Judge(Facts) (Verdict, error)
}

// Decide gives one of three answers: a verdict, the lookups to make before
// asking again, or a failure to judge, which is never a reason to deny.
func Decide(request Case, facts Facts) (Verdict, *Needs, error) {
	verdict, err := request.Judge(facts)
	if needs, lacksFacts := errors.AsType[*Needs](err); lacksFacts {
		return Verdict{}, needs, nil
	}
	return verdict, nil, err
}

// Verdict is the outcome for one request. The zero Verdict admits it silently.
type Verdict struct {
	// Denial is the message of a refusal, or "" for an admitted write.
	Denial   string
	Findings []finding.Finding
	// Annotate, if set, is the one change to make to the object.
	Annotate *Annotation
	Tally    *Tally

	// Owner is nil where the request is about none.
	Owner   *config.OwnerRef
	Mode    config.Mode
	Writer  ownership.Classification
	Manager string
	// RightsUnknown marks a write whose rights check failed.
	RightsUnknown bool
}

// Annotation sets an annotation, or removes it if Value is empty.
type Annotation struct {
	Key, Value string
	// First is true when the object has no annotations yet.
	First bool
}

// inMode has the namespace looked up, and goes on unless the mode is off. The owner is nil for a set that has none.
func inMode(settings config.Settings, of *config.OwnerRef, facts Facts, judge func(config.Mode) (Verdict, error)) (Verdict, error) {
	switch {
	case facts.Namespace == nil:
		return Verdict{}, &Needs{Namespace: true}
	case facts.Namespace.Err != nil:
		return Verdict{}, fmt.Errorf("reading the namespace: %w", facts.Namespace.Err)
	}
	mode, _ := settings.ModeFor(facts.Namespace.Value, of)
	if !mode.Speaks() {
		return Verdict{}, nil
	}
	verdict, err := judge(mode)
	if err != nil {
		return Verdict{}, err
	}
	verdict.Mode = mode
	if err := facts.Namespace.Value.LabelError(); err != nil && len(verdict.Findings) > 0 {
		verdict.Findings = append(verdict.Findings, finding.New(finding.ModeInvalid, fmt.Sprintf("namespace label %s: %v; using %s", config.ModeLabel, err, mode)))
	}
	return verdict, nil
}

// isFinal reports whether knowing the writer leaves nothing to judge: it is the operator, or the set is not guarded after all.
func (v Verdict) isFinal() bool {
	return v.Writer.Class == ownership.Operator || v.Writer.Class == ""
}

// foretelling adds what the request will lead to. After a denial that makes no
// Event, as it never happens, and a loss of data is repeated in the headline.
func (v Verdict) foretelling(consequences []finding.Finding) Verdict {
	for _, consequence := range consequences {
		if v.Denial != "" && consequence.Reason == finding.VolumeClaimsDeleted {
			v.Denial = strings.Replace(v.Denial, "\n", " Take care: "+consequence.Message+".\n", 1)
		}
		consequence.NoEvent = consequence.NoEvent || v.Denial != ""
		v.Findings = append(v.Findings, consequence)
	}
	return v
}
