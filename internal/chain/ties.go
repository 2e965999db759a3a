package chain

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
	"github.com/stsguard/stsguard/internal/workload"
)

// An operator may add to a setting. So a toleration that was removed from the owner, and is still in the workload,
// looks like the operator's own. Only the tie that the record kept from before the removal tells the two apart.
// A recorded tie is open from when the owner's field changes until the workload's setting follows.

// followTies brings the record's ties up to the owner and the workloads as they are now.
func (f *ownerFacts) followTies(ctx context.Context, source Source) {
	r := f.record
	if r == nil {
		return
	}
	stored := r.stored.Status
	kept := map[object.Ref]rolloutcheck.Workload{}
	for _, w := range stored.Workloads {
		kept[object.Ref{Kind: w.Kind, Name: w.Name}] = w
	}
	ownerValues := sync.OnceValue(func() map[string]*field.Node { return owner.ValuesIn(r.resource) })
	for _, w := range f.workloads {
		earlier := kept[object.Ref{Kind: w.Ref.Kind, Name: w.Ref.Name}]
		// Only the controller adds a workload to the record. For a command that would be a whole read in vain.
		mayAddWorkload := f.options.KeepsRecord && !stored.Truncated
		if earlier.UID == "" && !mayAddWorkload {
			r.isTruncated = stored.Truncated
			continue
		}
		w.recorded = f.atPresentGeneration(earlier, w)
		isSameWorkload := earlier.UID == w.Ref.UID && earlier.Generation == w.Status.Generation
		isUnchanged := isSameWorkload && stored.Owner.Generation == f.owner.Generation

		var live *object.Object
		switch {
		case r.resource == nil:
		case w.group == nil:
			if !isUnchanged || f.isAccepted() {
				live = readAt(ctx, source, f.node, w.Ref, w.Status.Generation)
			}
		case w.group.isTied:
			live = w.group.live
		case w.group.hasBarePods():
			f.followTemplate(w)
		}
		if live != nil {
			tieUpdate{facts: f, w: w, ownerValues: ownerValues(), live: live}.run()
		}
		r.workloads = append(r.workloads, w.recorded)
	}
}

// atPresentGeneration returns a workload's entry in the record at its present generation, with the earlier ties.
func (f *ownerFacts) atPresentGeneration(earlier rolloutcheck.Workload, w *Workload) rolloutcheck.Workload {
	next := earlier
	next.Ref = object.Ref{Kind: w.Ref.Kind, Name: w.Ref.Name, UID: w.Ref.UID}
	next.Generation = w.Status.Generation
	switch {
	case earlier.UID != w.Ref.UID:
		next.GenerationBefore = 0 // a workload that was made anew counts from 1 again
	case f.record.lastChange().Generation > f.record.stored.Status.Owner.Generation:
		next.GenerationBefore = earlier.Generation
	}
	return next
}

// followTemplate keeps one tie for the whole template of a group of bare pods. A pod that has more than its template
// looks like one that the operator has added to. So a removal stays open until every pod is newer than the removal.
func (f *ownerFacts) followTemplate(w *Workload) {
	template := w.group.templates[0]
	next := rolloutcheck.Tie{
		Setting: rolloutcheck.Setting{Type: workload.PodField.String(), Key: "spec"},
		Fields:  []string{template.Path.String()},
		Asked:   rolloutcheck.ScalarsOf(f.owner.Ref.UID, template.Node),
	}
	for _, earlier := range w.recorded.Ties {
		earlier.OpenAt = cmp.Or(earlier.OpenAt, f.owner.Generation)
		opened := f.lastChange.at
		isOpening := func(change rolloutcheck.Change) bool { return change.Generation <= earlier.OpenAt }
		if i := slices.IndexFunc(f.record.changes, isOpening); i >= 0 {
			opened = f.record.changes[i].Time.Time
		}
		hasOlderPod := w.Created.Before(opened)
		if hasOlderPod && !next.Asked.Includes(earlier.Asked) && !f.isAccepted() {
			next = earlier
		}
	}
	w.recorded.Ties = []rolloutcheck.Tie{next}
}

// tieUpdate compares one workload's recorded ties with the owner and the workload as they are now.
type tieUpdate struct {
	facts *ownerFacts
	w     *Workload
	// ownerValues has the owner's fields by their paths, and live is the whole workload.
	ownerValues map[string]*field.Node
	live        *object.Object
}

// run keeps the recorded ties that still say something, and records those of all other settings that are met.
func (u tieUpdate) run() {
	var ties []rolloutcheck.Tie
	isKept := map[workload.Setting]bool{}
	for _, recorded := range u.w.recorded.Ties {
		if next, keeps := u.carryOver(recorded); keeps {
			ties = append(ties, next)
			isKept[settingOf(recorded)] = true
		}
	}
	for i := range u.w.Ties.All {
		tie := &u.w.Ties.All[i]
		isRecordable := isSureAndMet(tie) || tie.IsChoice
		if isRecordable && !isKept[tie.Setting] {
			ties = append(ties, u.toRecord(tie))
		}
	}
	u.w.recorded.Ties = ties
}

// isSureAndMet is false of every storage size, since there the claims decide and not the workload.
func isSureAndMet(tie *owner.Tie) bool {
	return tie.IsSure() && !tie.Differs && tie.Setting.Type != workload.Storage
}

// carryOver returns a recorded tie as it stands now. It is false for one that has closed, or that a new one replaces.
func (u tieUpdate) carryOver(recorded rolloutcheck.Tie) (rolloutcheck.Tie, bool) {
	setting := settingOf(recorded)
	present, isByHand := u.w.Ties.Of(setting), u.w.EditOf(setting) != nil
	switch {
	case slices.Equal(u.asked(recorded.Fields), recorded.Asked): // the field is unchanged, or was reverted
		recorded.OpenAt = 0
		if !isByHand {
			recorded.Given = u.given(setting)
		}
		return recorded, !isSureAndMet(present)
	case u.given(setting) != recorded.Given && !isByHand: // the operator has changed the setting
		// A new count shows nothing of the operator, as an autoscaler may have set it.
		if u.isOpenedByLastChange(recorded) && setting.Type != workload.Replicas {
			u.w.recorded.FollowedGeneration = u.facts.record.lastChange().Generation
		}
		return recorded, false
	}
	recorded.OpenAt = u.facts.owner.Generation
	isClosed := recorded.Choice || u.isMet(recorded, present) || u.needNotFollow(recorded) || u.facts.isAccepted()
	return recorded, !isClosed
}

// isOpenedByLastChange is false where the record has missed several changes.
// The operator may have followed the first of those, and then have stopped.
func (u tieUpdate) isOpenedByLastChange(recorded rolloutcheck.Tie) bool {
	last := u.facts.record.lastChange().Generation
	if recorded.IsOpen() {
		return recorded.OpenAt >= last
	}
	return u.facts.record.stored.Status.Owner.Generation == last-1
}

// isMet reports whether the setting has the field's new value, and nothing that the field has lost.
// Tolerations [a, b] in the workload meet a change from [a] to [a, b], but not one from [a, b] to [a].
func (u tieUpdate) isMet(recorded rolloutcheck.Tie, present *owner.Tie) bool {
	if present == nil {
		return false
	}
	hasValue := !present.Differs || present.BelowMinimum
	isSingleValue := present.Setting.Type.IsShown()
	isEditedToIt := u.given(present.Setting) != recorded.Given
	hasLostNothing := isSingleValue || isEditedToIt || u.asked(present.FieldPaths()).Includes(recorded.Asked)
	return hasValue && hasLostNothing
}

// needNotFollow is true of a setting that is exempt or autoscaled, and of the template of a workload with no pods.
// It is also true of a count that was removed, since most operators then leave the pods as they are.
func (u tieUpdate) needNotFollow(recorded rolloutcheck.Tie) bool {
	setting, hasNoPods := settingOf(recorded), u.w.Plan.Replicas == 0
	switch {
	case !u.w.isUpToOperator(setting, u.facts.options.Exemptions):
		return true
	case setting.Type != workload.Replicas:
		return hasNoPods
	case u.ownerValues[recorded.Fields[0]] == nil:
		return true
	}
	return hasNoPods && u.facts.owner.Stopped
}

func (u tieUpdate) toRecord(tie *owner.Tie) rolloutcheck.Tie {
	s, fields := tie.Setting, tie.FieldPaths()
	return rolloutcheck.Tie{
		Setting: rolloutcheck.Setting{Type: s.Type.String(), Container: s.Container, Init: s.Init, Key: s.Key},
		Fields:  fields, Asked: u.asked(fields), Given: u.given(s), Choice: tie.IsChoice,
	}
}

func settingOf(recorded rolloutcheck.Tie) workload.Setting {
	s := recorded.Setting
	return workload.Setting{Type: workload.SettingTypeNamed(s.Type), Container: s.Container, Init: s.Init, Key: s.Key}
}

// asked returns the digests of the values in the owner's fields. The record stores no value, as one may be secret.
func (u tieUpdate) asked(fields []string) rolloutcheck.Scalars {
	values := make([]*field.Node, len(fields))
	for i, path := range fields {
		values[i] = u.ownerValues[path]
	}
	return rolloutcheck.ScalarsOf(u.facts.owner.Ref.UID, values...)
}

// given returns the digest of a setting's value in the workload.
func (u tieUpdate) given(setting workload.Setting) string {
	return rolloutcheck.Digest(u.facts.owner.Ref.UID, u.live.At(setting.Path()))
}

// isChoice is true of a value that the operator has chosen, for as long as the field is unchanged. If the owner has
// always asked for IfNotPresent and the operator has always set Always, a change to another field makes that no fault.
func (w *Workload) isChoice(tie *owner.Tie) bool {
	isItsChoice := func(recorded rolloutcheck.Tie) bool { return recorded.Choice && settingOf(recorded) == tie.Setting }
	isRecorded := slices.ContainsFunc(w.recorded.Ties, isItsChoice) && w.EditOf(tie.Setting) == nil
	return tie.IsChoice || isRecorded
}

// openTie returns the first tie that a workload has yet to follow, or nil.
// It is nil while a group of pods rolls, as the blockers of that rollout say more.
func (w *Workload) openTie() *rolloutcheck.Tie {
	if w.group != nil && w.IsRolling() {
		return nil
	}
	if i := slices.IndexFunc(w.recorded.Ties, rolloutcheck.Tie.IsOpen); i >= 0 {
		return &w.recorded.Ties[i]
	}
	return nil
}

// tiesOf returns the ties that would show a change to a field: for spec.resources.limits.cpu, those of spec.resources.
func (f *ownerFacts) tiesOf(path string) []*owner.Tie {
	var ties []*owner.Tie
	for _, w := range f.workloads {
		for i := range w.Ties.All {
			tie := &w.Ties.All[i]
			// A list of containers is compared by their names alone, so a change inside one would not show.
			isContainerList := strings.HasSuffix(strings.ToLower(tie.Setting.Key), "containers")
			if !isContainerList && liesIn(path, tie.FieldPaths()) {
				ties = append(ties, tie)
			}
		}
	}
	return ties
}

// liesIn reports whether a path is one of the fields, or lies below one.
func liesIn(path string, fields []string) bool {
	for ; path != ""; path = path[:max(strings.LastIndexAny(path, ".["), 0)] {
		if slices.Contains(fields, path) {
			return true
		}
	}
	return false
}
