// Package verdict turns the facts about one write into findings. It is pure.
package verdict

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/stsguard/stsguard/internal/field"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/object"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/policy"
	"github.com/stsguard/stsguard/internal/record"
	"github.com/stsguard/stsguard/internal/rollout"
	"github.com/stsguard/stsguard/internal/text"
	"github.com/stsguard/stsguard/internal/writer"
)

// Facts is everything a verdict rests on.
type Facts struct {
	Now       time.Time
	Write     *object.Write
	Namespace policy.Namespace
	Mode      policy.Mode

	// The rest is set for a guarded set only.
	Holdings *ownership.Holdings
	Manager  object.Manager
	Writer   writer.Class
	// RightsError is why the rights check failed, if it did.
	RightsError error
	Edits       ownership.Edits
	Paused      bool
}

// Verdict is the outcome for one write.
type Verdict struct {
	// Denial is the message of a refusal, or "" for an admitted write.
	Denial   string
	Findings []finding.Finding
}

// SortEdits divides the write's changes, leaving out the exempt ones.
func (f *Facts) SortEdits(exemptions policy.Exemptions) {
	exempt := func(path field.Path) bool { return exemptions.Cover(f.Write.User, f.Holdings.Owner.Profile, path) }
	f.Edits = f.Holdings.Sort(f.Write, f.Manager, func(path field.Path) bool {
		return isAnnotation(path, record.Annotation, policy.OverrideUntil, policy.OverrideReason) || exempt(path)
	})
	if f.Mode == policy.Annotate {
		return // the mutating webhook has put the record right
	}
	for _, change := range f.Write.Changes {
		if isAnnotation(change.Path, record.Annotation) && !exempt(change.Path) {
			f.Edits.Protected = append(f.Edits.Protected, change)
		}
	}
}

func isAnnotation(path field.Path, keys ...string) bool {
	return path.Under("metadata", "annotations") && slices.Contains(keys, path.Name(2))
}

func (f *Facts) overrides() []policy.Override {
	return []policy.Override{
		policy.OverrideOf("statefulset", f.Write.New.Annotation),
		policy.OverrideOf("statefulset", f.Write.Old.Annotation),
		f.Namespace.Override,
	}
}

// Denies reports whether the write is refused on these facts.
func (f *Facts) Denies() bool {
	return f.Writer == writer.Foreign && f.Mode == policy.Enforce && len(f.Edits.Protected) > 0 &&
		!f.Paused && policy.ActiveOverride(f.Now, f.overrides()...) == nil
}

// Decide returns the verdict.
func Decide(f *Facts) Verdict {
	var verdict Verdict
	if f.Holdings != nil && f.Writer != writer.Operator {
		verdict.Findings = f.editFindings()
	}
	rolling := rollout.Warnings(f.Write, rollout.Audience{Operator: f.Writer == writer.Operator, Guarded: f.Holdings != nil})
	if f.Denies() {
		verdict.Denial = f.denial()
		for i := range rolling {
			rolling[i].NoEvent = true // the change never lands
		}
	}
	verdict.Findings = append(verdict.Findings, rolling...)
	if _, err := f.Namespace.Mode(f.Mode); err != nil && len(verdict.Findings) > 0 {
		verdict.Findings = append(verdict.Findings, finding.New(finding.ModeInvalid,
			fmt.Sprintf("namespace label %s: %v; using %s", policy.ModeLabel, err, f.Mode)))
	}
	return verdict
}

func (f *Facts) editFindings() []finding.Finding {
	var findings []finding.Finding
	owner := finding.Name(f.Holdings.Owner.String())
	edits := slices.Concat(f.Edits.Protected, f.Edits.Drift)
	switch {
	case f.Writer == writer.Unverified && len(edits) > 0:
		findings = append(findings, f.unverified(owner).About(edits))
	case f.Writer == writer.Foreign:
		if len(f.Edits.Protected) > 0 {
			findings = append(findings, f.protectedEdit(owner).About(f.Edits.Protected))
		}
		if len(f.Edits.Drift) > 0 {
			drift := finding.New(finding.SpecDrift, fmt.Sprintf("drift from %s, which its operator may undo: %s", owner, finding.List(f.Edits.Drift)))
			drift.NoEvent = f.Denies()
			findings = append(findings, drift.About(f.Edits.Drift))
		}
	}
	if f.Denies() {
		return findings // the denial itself says the rest
	}
	if i := slices.IndexFunc(edits, respells); i >= 0 {
		findings = append(findings, finding.New(finding.QuantityRespelt, describe(edits[i])).About(edits[i:i+1]))
	}
	given := f.overrides()[0]
	if err := given.Check(f.Now); err != nil && given.Until != "" && given != f.overrides()[1] {
		findings = append(findings, finding.New(finding.OverrideInvalid, "the override does not hold: "+err.Error()))
	}
	return findings
}

func (f *Facts) unverified(owner string) finding.Finding {
	user := finding.Name(f.Write.User.Username)
	if f.RightsError != nil {
		failed := finding.New(finding.WriterUnverified, fmt.Sprintf("admitted unchecked: the rights of %s on %s could not be looked up", user, owner))
		failed.Note = text.Clip(f.RightsError.Error(), finding.MaxMessage)
		return failed
	}
	return finding.New(finding.WriterUnverified, fmt.Sprintf("admitted: cannot tell whether %s is the operator of %s", user, owner))
}

func (f *Facts) protectedEdit(owner string) finding.Finding {
	fields := finding.List(f.Edits.Protected)
	override := policy.ActiveOverride(f.Now, f.overrides()...)
	var found finding.Finding
	switch {
	case f.Mode == policy.Annotate:
		found = finding.New(finding.EditRecorded, fmt.Sprintf("edit recorded; change %s instead, whose operator owns %s", owner, fields))
	case f.Mode == policy.Warn:
		found = finding.New(finding.EditWarned, fmt.Sprintf("change %s instead, whose operator owns %s", owner, fields))
	case override != nil:
		found = finding.New(finding.EditOverridden, fmt.Sprintf("admitted under override; the operator of %s owns %s", owner, fields))
	case f.Paused:
		found = finding.New(finding.EditWhilePaused, fmt.Sprintf("admitted while %s is paused; its operator owns %s", owner, fields))
	default:
		found = finding.New(finding.EditDenied, fmt.Sprintf("denied: the operator of %s owns %s", owner, fields))
	}
	if override != nil {
		found.Note = text.Clip(fmt.Sprintf("override on the %s until %s: %s", override.On, override.Until, override.Reason), finding.MaxMessage)
	}
	return found
}

// Record returns the value that the record annotation must have after the
// write, "" for none. It is derived from the stored one, so a writer can
// neither forge nor erase it.
func (f *Facts) Record() string {
	stored := f.Write.Old.Annotation(record.Annotation)
	next, err := record.Parse(stored)
	changesMore := slices.ContainsFunc(f.Write.Changes, func(c field.Change) bool { return !isAnnotation(c.Path, record.Annotation) })
	if errors.Is(err, record.ErrNewerVersion) || !f.Holdings.Owner.Profile.ToleratesAnnotations() ||
		!changesMore && len(f.Edits.Protected) == 0 {
		return stored
	}
	next.Prune(f.Holdings)
	if len(f.Edits.Protected) > 0 {
		next.Add(f.Write.User.Username, f.Manager.Name, f.Now, f.Edits.Protected)
	}
	if value := next.String(); f.hasRoomFor(value) {
		return value
	}
	return stored
}

// hasRoomFor keeps our annotation from being why the API server refuses a write.
func (f *Facts) hasRoomFor(value string) bool {
	size := len(record.Annotation) + len(value)
	for key, annotation := range f.Write.New.Get("metadata", "annotations").Members {
		if key != record.Annotation {
			size += len(key) + len(annotation.Text())
		}
	}
	return size <= validation.TotalAnnotationSizeLimitB
}
