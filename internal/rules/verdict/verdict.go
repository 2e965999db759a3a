// Package verdict judges one request. A Case is the request, Facts are what has
// been looked up so far, and deciding gives a verdict or says what else it needs.
package verdict

import (
	"fmt"
	"strings"
	"time"

	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/rules/finding"
	"github.com/stsguard/stsguard/internal/rules/identity"
	"github.com/stsguard/stsguard/internal/rules/owner"
	"github.com/stsguard/stsguard/internal/rules/policy"
	"github.com/stsguard/stsguard/internal/rules/profile"
	"github.com/stsguard/stsguard/internal/rules/revision"
)

// Case is one request. Decide gives the same verdict for the same facts.
type Case interface{ Decide(Facts) Verdict }

// Facts is what is known beyond the request. A nil lookup has not been made.
type Facts struct {
	Now       time.Time
	Namespace *Lookup[policy.Namespace]
	// Summary and Set are the set behind a scale: in short from the watch, and whole.
	Summary       *Lookup[Summary]
	Set, FreshSet *Lookup[*object.Object]
	// Rights has those of CheckedRights that the writer has.
	Rights, FreshRights *Lookup[identity.Rights]
	CheckedRights       identity.Rights
	Owner               *Lookup[owner.Snapshot]
	OwnerIsFresh        bool
	// OwnerJudged is true if a webhook entry judges the overrides on the owner's kind.
	OwnerJudged *Lookup[bool]
	// Siblings is all of the owner's sets, or nil without the right to list them.
	Siblings  *Lookup[[]owner.Outline]
	Revisions *Lookup[[]revision.Revision]
}

// Lookup is an answer from the cluster, or why there is none.
type Lookup[T any] struct {
	Value T
	Err   error
}

// Looked returns the result of a lookup as a fact.
func Looked[T any](value T, err error) *Lookup[T] { return &Lookup[T]{value, err} }

// Needs names the lookups without which there is no verdict. They can be made together.
type Needs struct {
	Namespace, Summary, Set, Owner, OwnerJudged, Siblings bool
	Rights                                                identity.Rights
	// RevisionsOf is the set whose ControllerRevisions are needed.
	RevisionsOf *object.Object
	// Since, if set, asks for a fresh set and rights, and with FreshOwner a fresh owner: read at that time or later.
	Since      time.Time
	FreshOwner bool
	// Of is whom the rights and the owner are about.
	Of *profile.Owner
}

// Verdict is the outcome for one request. The zero Verdict admits it silently.
type Verdict struct {
	// Needs, if set, is all that there is yet: look that up, and ask again.
	Needs *Needs
	// Err is a failure to judge, and never a reason to deny.
	Err error

	// Denial is the message of a refusal, or "" for an admitted write.
	Denial   string
	Findings []finding.Finding
	// Annotate, if set, is the one change to make to the object.
	Annotate *Annotation
	Tally    *Tally

	// Owner is nil where the request is about none.
	Owner   *profile.Owner
	Mode    policy.Mode
	Writer  identity.Result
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
func inMode(settings policy.Settings, of *profile.Owner, facts Facts, decide func(policy.Mode) Verdict) Verdict {
	switch {
	case facts.Namespace == nil:
		return Verdict{Needs: &Needs{Namespace: true}}
	case facts.Namespace.Err != nil:
		return Verdict{Err: fmt.Errorf("reading the namespace: %w", facts.Namespace.Err)}
	}
	mode, _ := settings.ModeFor(facts.Namespace.Value, of)
	if !mode.Speaks() {
		return Verdict{}
	}
	verdict := decide(mode)
	verdict.Mode = mode
	if err := facts.Namespace.Value.LabelError(); err != nil && len(verdict.Findings) > 0 {
		verdict.Findings = append(verdict.Findings, finding.New(finding.ModeInvalid, fmt.Sprintf("namespace label %s: %v; using %s", policy.ModeLabel, err, mode)))
	}
	return verdict
}

// isOpen reports whether the verdict lacks a fact, or has failed.
func (v Verdict) isOpen() bool { return v.Needs != nil || v.Err != nil }

// isFinal reports whether knowing the writer leaves nothing to judge: it is the operator, or the set is not guarded after all.
func (v Verdict) isFinal() bool {
	return v.isOpen() || v.Writer.Class == identity.Operator || v.Writer.Class == ""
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
