package ownership

import (
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/text"
)

const (
	recordVersion = 1
	maxBytes      = 8 << 10
	maxEdits      = 10
	maxFields     = 12
	maxText       = 200
)

// ErrNewerVersion marks a record that a later release wrote, to be kept as it is.
var ErrNewerVersion = errors.New("the record has a newer format")

// Record is the annotation's content, oldest edit first.
type Record struct {
	Version int            `json:"version"`
	Edits   []RecordedEdit `json:"edits"`
}

// RecordedEdit is the protected fields that one user changed under one manager name.
type RecordedEdit struct {
	User    string    `json:"user"`
	Manager string    `json:"manager,omitempty"`
	Time    time.Time `json:"time"`
	Fields  []string  `json:"fields"`
	// Removed is those of Fields that the edit left absent.
	Removed []string `json:"removed,omitempty"`
	// Truncated marks an edit with more fields than are listed.
	Truncated bool `json:"truncated,omitempty"`
}

// ParseRecord reads the annotation. An absent one is an empty record.
func ParseRecord(annotation string) (Record, error) {
	if annotation == "" {
		return Record{}, nil
	}
	var record Record
	err := json.Unmarshal([]byte(annotation), &record)
	switch {
	case record.Version > recordVersion:
		return Record{}, ErrNewerVersion
	case err != nil || record.Version != recordVersion:
		return Record{}, errors.New("the record is not valid JSON of version 1")
	}
	// Only a hand-made record is past the bounds.
	record.Edits = record.Edits[max(len(record.Edits)-maxEdits, 0):]
	for i := range record.Edits {
		edit := &record.Edits[i]
		edit.Fields = edit.Fields[:min(len(edit.Fields), maxFields)]
	}
	return record, nil
}

// Add notes an edit, merging it with the same writer's earlier one.
func (r *Record) Add(user, manager string, now time.Time, changes []field.Change) {
	edit := RecordedEdit{User: text.Clip(user, maxText), Manager: text.Clip(manager, maxText)}
	edit.Time = now.UTC().Truncate(time.Second)
	for _, change := range changes[:min(len(changes), maxFields+1)] {
		edit.add(text.Clip(change.Path.String(), maxText), change.Removed())
	}
	r.Edits = slices.DeleteFunc(r.Edits, func(earlier RecordedEdit) bool {
		if earlier.User != edit.User || earlier.Manager != edit.Manager {
			return false
		}
		for _, path := range earlier.Fields {
			edit.add(path, slices.Contains(earlier.Removed, path))
		}
		edit.Truncated = edit.Truncated || earlier.Truncated
		return true
	})
	r.Edits = append(r.Edits, edit)
}

func (e *RecordedEdit) add(path string, removed bool) {
	switch {
	case slices.Contains(e.Fields, path):
	case len(e.Fields) == maxFields:
		e.Truncated = true
	default:
		e.Fields = append(e.Fields, path)
		if removed {
			e.Removed = append(e.Removed, path)
		}
	}
}

// Prune drops the fields that the operator has taken back, and emptied edits.
func (r *Record) Prune(holdings *Holdings) {
	r.forget(func(edit *RecordedEdit, path string) bool { return edit.takenBack(path, holdings) })
}

func (r *Record) forget(stale func(edit *RecordedEdit, path string) bool) {
	for i := range r.Edits {
		edit := &r.Edits[i]
		edit.Fields = slices.DeleteFunc(edit.Fields, func(path string) bool { return stale(edit, path) })
		edit.forgetUnlisted()
	}
	r.Edits = slices.DeleteFunc(r.Edits, func(edit RecordedEdit) bool { return len(edit.Fields) == 0 })
}

func (e *RecordedEdit) forgetUnlisted() {
	isUnlisted := func(path string) bool { return !slices.Contains(e.Fields, path) }
	e.Removed = slices.DeleteFunc(slices.Clone(e.Removed), isUnlisted)
}

// recordedPath is nil for a path that is invalid, or so long that the record may have clipped it.
func recordedPath(printed string) field.Path {
	path, err := field.ParsePath(printed)
	if err != nil || len(printed) >= maxText {
		return nil
	}
	return path
}

// takenBack reports whether the operator has undone the edit of one field.
func (e *RecordedEdit) takenBack(printed string, holdings *Holdings) bool {
	path, wasRemoved := recordedPath(printed), slices.Contains(e.Removed, printed)
	switch {
	case path == nil:
		return false
	case holdings.Object.At(path) == nil:
		return !wasRemoved
	case wasRemoved:
		return holdings.OperatorHolds(path)
	}
	// An edit under the operator's manager name looks like the operator's from the start.
	isStillWriters := holdings.IsOperator(e.Manager) || holdings.Object.HeldBy(path, named(e.Manager))
	return !isStillWriters && holdings.OperatorHolds(path)
}

// String returns the annotation's value, or "" for an empty record. To stay in
// bounds it evicts from the user with the most edits, so nobody can push
// another's entry out by writing under many names.
func (r Record) String() string {
	r.Version, r.Edits = recordVersion, slices.Clone(r.Edits)
	for len(r.Edits) > 0 {
		if len(r.Edits) <= maxEdits {
			if encoded, err := json.Marshal(r); err == nil && len(encoded) <= maxBytes {
				return string(encoded)
			}
		}
		if last := &r.Edits[0]; len(r.Edits) == 1 && len(last.Fields) > 1 {
			last.Fields, last.Truncated = last.Fields[:len(last.Fields)-1], true
			last.forgetUnlisted()
			continue
		}
		counts, evict := map[string]int{}, 0
		for _, edit := range r.Edits {
			counts[edit.User]++
		}
		for i, edit := range r.Edits {
			if counts[edit.User] > counts[r.Edits[evict].User] {
				evict = i
			}
		}
		r.Edits = slices.Delete(r.Edits, evict, evict+1)
	}
	return ""
}

// Count returns how many fields the record lists.
func (r Record) Count() int {
	count := 0
	for _, edit := range r.Edits {
		count += len(edit.Fields)
	}
	return count
}
