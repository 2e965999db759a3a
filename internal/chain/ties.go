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

// An operator may add to a setting, so a toleration that was removed from the owner and is still in the set
// looks like the operator's own. Only the record's tie from before the removal tells them apart.

// followTies brings the record's ties up to the owner and the workloads as they are now.
func (j *judging) followTies(ctx context.Context, source Source) {
	r := j.record
	if r == nil {
		return
	}
	kept := map[object.Ref]rolloutcheck.Workload{}
	for _, w := range r.stored.Status.Workloads {
		kept[object.Ref{Kind: w.Kind, Name: w.Name}] = w
	}
	values := sync.OnceValue(func() map[string]*field.Node { return owner.ValuesIn(r.resource) })
	for _, w := range j.workloads {
		earlier := kept[object.Ref{Kind: w.Ref.Kind, Name: w.Ref.Name}]
		if earlier.UID == "" && (!j.KeepsRecord || r.stored.Status.Truncated) {
			r.isTruncated = r.stored.Status.Truncated
			continue
		}
		w.recorded = j.advance(earlier, w)
		isCurrent := r.stored.Status.Owner.Generation == j.owner.Generation && earlier.UID == w.Ref.UID && earlier.Generation == w.Status.Generation
		switch {
		case r.resource == nil:
		case w.group != nil && w.group.isTied:
			tying{judging: j, w: w, values: values(), live: w.group.live}.follow()
		case w.group != nil && !w.group.isSet:
			tying{judging: j, w: w}.followTemplate()
		case w.group == nil && (!isCurrent || j.isAccepted()):
			if live := readAt(ctx, source, j.node, w.Ref, w.Status.Generation); live != nil {
				tying{judging: j, w: w, values: values(), live: live}.follow()
			}
		}
		w.applyChoices()
		r.workloads = append(r.workloads, w.recorded)
	}
}

// advance returns what is kept of a workload, at its present generation and with its earlier ties.
func (j *judging) advance(earlier rolloutcheck.Workload, w *Workload) rolloutcheck.Workload {
	next := earlier
	next.Ref, next.Generation = object.Ref{Kind: w.Ref.Kind, Name: w.Ref.Name, UID: w.Ref.UID}, w.Status.Generation
	switch change := j.record.lastChange(); {
	case earlier.UID != w.Ref.UID:
		next.GenerationBefore = 0
	case change != nil && change.Generation > j.record.stored.Status.Owner.Generation:
		next.GenerationBefore = earlier.Generation
	}
	return next
}

// tying compares one workload's ties with its owner's values.
type tying struct {
	*judging
	w      *Workload
	values map[string]*field.Node
	live   *object.Object
}

// follow keeps the ties that still say something, and adds those of all other settings that are met.
func (t tying) follow() {
	var ties []rolloutcheck.Tie
	isKept := map[workload.Setting]bool{}
	for _, tie := range t.w.recorded.Ties {
		if next, keeps := t.carry(tie); keeps {
			ties, isKept[settingOf(tie)] = append(ties, next), true
		}
	}
	for i := range t.w.Ties.All {
		binding := &t.w.Ties.All[i]
		if (isWorthKeeping(binding) || binding.IsChoice) && !isKept[binding.Setting] {
			ties = append(ties, t.tieOf(binding))
		}
	}
	slices.SortFunc(ties, func(a, b rolloutcheck.Tie) int { return cmp.Compare(settingOf(a).Title(), settingOf(b).Title()) })
	t.w.recorded.Ties = ties
}

// isWorthKeeping leaves out a storage size, for which the claims decide.
func isWorthKeeping(binding *owner.Tie) bool {
	return binding.IsSure() && !binding.Differs && binding.Setting.Type != workload.Storage
}

// carry returns a tie as it stands now. It is false for one that is closed, or that the present binding replaces.
func (t tying) carry(tie rolloutcheck.Tie) (rolloutcheck.Tie, bool) {
	setting := settingOf(tie)
	binding, isByHand := t.w.Ties.Of(setting), t.w.EditOf(setting) != nil
	if slices.Equal(t.asked(tie.Fields), tie.Asked) {
		tie.OpenAt = 0
		if !isByHand {
			tie.Given = t.given(setting)
		}
		return tie, !isWorthKeeping(binding)
	}
	if t.given(setting) != tie.Given && !isByHand {
		if t.answersLatestChange(tie) && setting.Type != workload.Replicas {
			t.w.recorded.FollowedGeneration = t.record.lastChange().Generation
		}
		return tie, false
	}
	tie.OpenAt = t.owner.Generation
	return tie, !tie.Choice && !t.isMet(tie, binding) && !t.isLeftAlone(tie) && !t.isAccepted()
}

// answersLatestChange is false where several changes have passed unseen, as the operator may have stopped after the first.
func (t tying) answersLatestChange(tie rolloutcheck.Tie) bool {
	latest := t.record.lastChange().Generation
	return tie.OpenAt >= latest || !tie.IsOpen() && t.record.stored.Status.Owner.Generation == latest-1
}

// isMet reports whether the setting has the field's new value, and the field has lost nothing that the setting could still have.
func (t tying) isMet(tie rolloutcheck.Tie, binding *owner.Tie) bool {
	if binding == nil || binding.Differs && !binding.BelowMinimum {
		return false
	}
	isEditedToIt := t.given(binding.Setting) != tie.Given
	return binding.Setting.Type.IsShown() || isEditedToIt || t.asked(binding.FieldPaths()).Includes(tie.Asked)
}

// isLeftAlone is true of what no pod can lack, or is not the operator's to write. Without a count, most operators leave the pods as they are.
func (t tying) isLeftAlone(tie rolloutcheck.Tie) bool {
	setting := settingOf(tie)
	isCountGone := setting.Type == workload.Replicas && t.values[tie.Fields[0]] == nil
	hasNoPods := t.w.Plan.Replicas == 0 && (setting.Type != workload.Replicas || t.owner.Stopped)
	return isCountGone || hasNoPods || !t.w.isOperators(&owner.Tie{Setting: setting}, t.Exemptions)
}

func (t tying) tieOf(binding *owner.Tie) rolloutcheck.Tie {
	setting, fields := binding.Setting, binding.FieldPaths()
	return rolloutcheck.Tie{
		Setting: rolloutcheck.Setting{Type: setting.Type.String(), Container: setting.Container, Init: setting.Init, Key: setting.Key},
		Fields:  fields, Asked: t.asked(fields), Given: t.given(setting), Choice: binding.IsChoice,
	}
}

func settingOf(tie rolloutcheck.Tie) workload.Setting {
	kept := tie.Setting
	return workload.Setting{Type: workload.SettingTypeNamed(kept.Type), Container: kept.Container, Init: kept.Init, Key: kept.Key}
}

func (t tying) asked(fields []string) rolloutcheck.Scalars {
	values := make([]*field.Node, len(fields))
	for i, path := range fields {
		values[i] = t.values[path]
	}
	return rolloutcheck.ScalarsOf(t.owner.Ref.UID, values...)
}

func (t tying) given(setting workload.Setting) string {
	return rolloutcheck.Digest(t.owner.Ref.UID, t.live.At(setting.Path()))
}

// applyChoices lets a setting stay the operator's choice for as long as its field is unchanged.
func (w *Workload) applyChoices() {
	for _, tie := range w.recorded.Ties {
		for i := range w.Links {
			if link := &w.Links[i]; tie.Choice && link.Setting == settingOf(tie) && link.Edit == nil && !link.Guess {
				link.Guess, link.Note = true, "the operator's own choice, as that field has never been changed"
			}
		}
	}
}

// openTie returns the first tie that a workload has yet to follow, or nil. While a group of pods rolls, its own blockers say more.
func (w *Workload) openTie() *rolloutcheck.Tie {
	if w.group != nil && w.IsRolling() {
		return nil
	}
	if i := slices.IndexFunc(w.recorded.Ties, rolloutcheck.Tie.IsOpen); i >= 0 {
		return &w.recorded.Ties[i]
	}
	return nil
}

// areChangedFieldsMet reports whether all that has changed since the owner was last done is tied to settings that have it.
// The operator then has nothing left to write.
func (j *judging) areChangedFieldsMet() bool {
	if j.record.lastChange() == nil || j.record.hasLanded() {
		return false
	}
	met := map[string]bool{}
	for _, w := range j.workloads {
		if w.group != nil && !w.group.isTied && !w.group.isSet {
			met[w.group.templates[0].Path.String()] = !w.IsRolling()
		}
		for i := range w.Ties.All {
			binding := &w.Ties.All[i]
			// A list of containers is tied by their names alone.
			isWhole := !strings.HasSuffix(strings.ToLower(binding.Setting.Key), "containers")
			for _, path := range binding.FieldPaths() {
				earlier, isShared := met[path]
				met[path] = isWorthKeeping(binding) && isWhole && (earlier || !isShared)
			}
		}
	}
	expected := j.owner.Generation
	for _, change := range j.record.changes {
		isWhollyKnown := change.Generation == expected && change.Set != nil && change.Removed == nil && change.MorePaths == 0
		switch {
		case change.Landed:
			return change.Generation == expected
		case !isWhollyKnown, slices.ContainsFunc(change.Set, func(path string) bool { return !liesIn(path, met) }):
			return false
		}
		expected--
	}
	return false
}

// changedInVain returns an image or a quantity that the latest change has set, and that is tied to no workload, or "".
// An entry of the owner's spec.containers may win over its spec.image.
func (j *judging) changedInVain() string {
	change := j.record.lastChange()
	if change == nil || j.isOfOne || len(j.workloads) == 0 || j.isByTemplates() {
		return ""
	}
	tied := map[string]bool{}
	for _, w := range j.workloads {
		for i := range w.Ties.All {
			binding := &w.Ties.All[i]
			for _, path := range binding.FieldPaths() {
				tied[path] = tied[path] || binding.Setting.Type.IsShown()
			}
		}
	}
	for _, path := range change.Set {
		if !liesIn(path, tied) && j.owner.IsImageOrQuantity(path) {
			return path
		}
	}
	return ""
}

// liesIn reports whether a path, such as spec.resources.limits.cpu, is one of the fields or lies below one.
func liesIn(path string, fields map[string]bool) bool {
	for ; path != ""; path = path[:max(strings.LastIndexAny(path, ".["), 0)] {
		if fields[path] {
			return true
		}
	}
	return false
}
