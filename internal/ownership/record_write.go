package ownership

import (
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
)

// RecordAfter returns the value that the annotation must have after a foreign write, or "" for none.
// The value is derived from the stored one, so a writer can neither forge nor erase the record.
func RecordAfter(write *object.Write, h *Holdings, manager string, protected []field.Change, now time.Time) string {
	stored := write.Old.Annotation(RecordAnnotation)
	next, err := ParseRecord(stored)
	isOtherField := func(c field.Change) bool { return !c.Path.IsAnnotation(RecordAnnotation) }
	changesOnlyRecord := len(protected) == 0 && !slices.ContainsFunc(write.Changes, isOtherField)
	if errors.Is(err, ErrNewerVersion) || !h.Owner.Profile.ToleratesAnnotations() || changesOnlyRecord {
		return stored
	}
	next.Prune(h)
	// A recorded field that is changed again without being a protected edit has been undone.
	next.forget(func(_ *RecordedEdit, path string) bool {
		isIt := func(c field.Change) bool { return c.Path.String() == path }
		return slices.ContainsFunc(write.Changes, isIt) && !slices.ContainsFunc(protected, isIt)
	})
	if len(protected) > 0 {
		next.Add(write.User.Username, manager, now, protected)
	}
	if value := next.String(); hasRoom(write.New, value) {
		return value
	}
	return stored
}

// hasRoom keeps our annotation from being why the API server refuses a write.
func hasRoom(updated *object.Object, value string) bool {
	size := len(RecordAnnotation) + len(value)
	for key, annotation := range updated.Get("metadata", "annotations").Members {
		if key != RecordAnnotation {
			size += len(key) + len(annotation.Text())
		}
	}
	return size <= validation.TotalAnnotationSizeLimitB
}

// bothPhases is longer than the time between the mutating and the validating call for one write.
const bothPhases = time.Minute

// RecordLists reports whether the new object's record has this very edit, as it does after the mutating webhook.
func RecordLists(write *object.Write, protected []field.Change, now time.Time) bool {
	written, _ := ParseRecord(write.New.Annotation(RecordAnnotation)) // one that cannot be read lists nothing
	return slices.ContainsFunc(written.Edits, func(edit RecordedEdit) bool {
		isMissing := func(c field.Change) bool { return !slices.Contains(edit.Fields, text.Clip(c.Path.String(), maxText)) }
		isThisWrite := edit.User == text.Clip(write.User.Username, maxText) && now.Sub(edit.Time) < bothPhases
		hasFields := edit.Truncated || !slices.ContainsFunc(protected, isMissing)
		return isThisWrite && hasFields
	})
}

// RecordCanList reports whether the workload has a place for this edit in its record.
func RecordCanList(write *object.Write, h *Holdings, manager string, protected []field.Change, now time.Time) bool {
	return RecordAfter(write, h, manager, protected, now) != write.Old.Annotation(RecordAnnotation)
}
