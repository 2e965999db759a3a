package workload

import (
	"cmp"
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// controllerLag is how much later than a write its revision may be dated. Both times are in whole seconds.
const controllerLag = time.Second

// History tells which of a workload's templates were the operator's. A revision names no writer, so History compares
// times: with revisions of 09:00, 10:00 and 11:00, and the operator's last write at 10:00, the second is the
// operator's and the third is a hand edit. It is not safe for concurrent use.
type History struct {
	// Templates are in the order of their numbers.
	Templates []*Template

	// written is the operator's last write to the template.
	written time.Time
	// placements is in the order of time, and placements[first:last] have the time of the operator's write.
	placements  []placement
	first, last int
	// hasGaps means that revision numbers are missing, so some template was in place at a time that nothing shows.
	hasGaps bool
	// mayBePruned means that revisionHistoryLimit may be why they are missing.
	mayBePruned bool
}

// placement is a moment at which a template was put in place. Its number is 0 if the revision was renumbered since.
type placement struct {
	*Template
	at     time.Time
	number int64
}

// NewHistory takes the revisionHistoryLimit, and the time of the operator's last write to the template.
func NewHistory(limit int, revisions []Revision, written time.Time) *History {
	h := &History{written: written}
	var highest, returns int64
	for _, revision := range byNumber(revisions) {
		h.Templates = append(h.Templates, revision.Open())
		highest = max(highest, revision.Number)
		if revision.Placed.After(revision.Created) {
			returns++
		}
	}
	count := int64(len(revisions))
	h.hasGaps = highest != count+returns
	h.mayBePruned = h.hasGaps && count > int64(limit)
	byPlaced := func(a, b *Template) int { return a.Placed.Compare(b.Placed) }
	if written.IsZero() || !h.dateByPredecessors() || !slices.IsSortedFunc(h.Templates, byPlaced) {
		return h // the times say nothing, or contradict the numbers
	}

	for _, template := range h.Templates {
		h.placements = append(h.placements, placement{template, template.Placed, template.Number})
		if h.hasGaps || template.Placed.After(template.Created) {
			h.placements = append(h.placements, placement{template, template.Created, 0})
		}
	}
	slices.SortStableFunc(h.placements, func(a, b placement) int {
		return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.number, b.number))
	})
	for _, placed := range h.placements {
		if placed.at.Before(written) {
			h.first++
		}
		if !h.isAfterWrite(placed.at) {
			h.last++
		}
	}
	return h
}

// dateByPredecessors gives a ReplicaSet that came back the earliest time that it can have: that of the revision before.
// It is false if the ReplicaSet may have come back either before or after the operator's write.
func (h *History) dateByPredecessors() bool {
	var predecessor time.Time
	for _, template := range h.Templates {
		if template.MayBeEarlier {
			earliest := slices.MaxFunc([]time.Time{template.Created, predecessor}, time.Time.Compare)
			isBeforeWrite := template.HasPlaced && template.Placed.Before(h.written)
			if !isBeforeWrite && !h.isAfterWrite(earliest) {
				return false
			}
			template.Placed = earliest
		}
		predecessor = template.Placed
	}
	return true
}

func (h *History) isAfterWrite(at time.Time) bool { return at.After(h.written.Add(controllerLag)) }

// Before returns the value that a field had before the hand edit that gave it the live value, or nil if it had none.
// It is false unless the times single out one value.
func (h *History) Before(path field.Path, live Digest) (*field.Node, bool) {
	possible, from := h.leftByOperator(path, live)
	if len(possible) == 0 {
		return nil, false
	}
	value := possible[0].At(path)
	disagree := slices.ContainsFunc(possible, func(other *Template) bool { return !field.Equal(other.At(path), value) })
	// A removal moves no manager's time, so it may have been the operator's.
	lacksField := func(later placement) bool { return later.At(path) == nil }
	removedSince := value != nil && slices.ContainsFunc(h.placements[from:], lacksField)
	return value, !disagree && !removedSince
}

// MayBeOperators reports whether the live value is among those that the operator may have left.
func (h *History) MayBeOperators(path field.Path, live Digest) bool {
	possible, _ := h.leftByOperator(path, live)
	return slices.ContainsFunc(possible, func(template *Template) bool { return DigestOf(template.At(path)) == live })
}

// leftByOperator returns the templates that may have the operator's value for a field.
// From the index from on, the placements are no older than the operator's write.
func (h *History) leftByOperator(path field.Path, live Digest) (possible []*Template, from int) {
	// In placements[edited:] the field has the live value.
	edited := len(h.placements)
	for edited > 0 && DigestOf(h.placements[edited-1].At(path)) == live {
		edited--
	}
	switch {
	case h.first < min(h.last, edited):
		return templatesOf(h.placements[h.first:min(h.last, edited)]), h.first
	case edited >= h.first && h.first > 0:
		return h.inPlaceAtWrite(), h.first
	case h.mayBePruned, len(h.placements) == 0:
		return nil, 0
	}
	// The operator has written since the edit, so any earlier value may be the operator's or an earlier edit's.
	return templatesOf(h.placements[:max(edited, 1)]), 0
}

// inPlaceAtWrite returns the templates that may have been live during a write of the operator that made no revision.
func (h *History) inPlaceAtWrite() []*Template {
	if h.mayBePruned && !h.Templates[0].Placed.Before(h.written) {
		return nil
	}
	possible := []*Template{h.placements[h.first-1].Template}
	for _, template := range h.Templates {
		if h.hasGaps && template.Created.Before(h.written) && !template.Placed.Before(h.written) {
			possible = append(possible, template)
		}
	}
	return possible
}

func templatesOf(placements []placement) []*Template {
	templates := make([]*Template, len(placements))
	for i, placed := range placements {
		templates[i] = placed.Template
	}
	return templates
}

// IsOperatorsPast reports whether a workload's template is one that existed when the operator last wrote.
// To save time, only the templates that have the given field are compared in full.
func (h *History) IsOperatorsPast(live *object.Object, having field.Path) bool {
	return slices.ContainsFunc(h.Templates, func(template *Template) bool {
		return !h.isAfterWrite(template.Created) && template.At(having) != nil && len(template.ChangesTo(live)) == 0
	})
}
