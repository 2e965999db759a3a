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

// RecordAfter returns the value that the annotation must have after a foreign write,
// "" for none. It is derived from the stored one, so a writer can neither forge
// nor erase it.
func RecordAfter(write *object.Write, holdings *Holdings, manager string, protected []field.Change, now time.Time) string {
	stored := write.Old.Annotation(RecordAnnotation)
	next, err := ParseRecord(stored)
	changesMore := slices.ContainsFunc(write.Changes, func(c field.Change) bool { return !c.Path.IsAnnotation(RecordAnnotation) })
	if errors.Is(err, ErrNewerVersion) || !holdings.Owner.Profile.ToleratesAnnotations() || !changesMore && len(protected) == 0 {
		return stored
	}
	next.Prune(holdings)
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
func hasRoom(set *object.Object, value string) bool {
	size := len(RecordAnnotation) + len(value)
	for key, annotation := range set.Get("metadata", "annotations").Members {
		if key != RecordAnnotation {
			size += len(key) + len(annotation.Text())
		}
	}
	return size <= validation.TotalAnnotationSizeLimitB
}

// bothPhases is more than lies between the mutating and the validating call of one write.
const bothPhases = time.Minute

// RecordLists reports whether the new object's record has this very edit, as it does once the mutating phase has run.
func RecordLists(write *object.Write, protected []field.Change, now time.Time) bool {
	written, _ := ParseRecord(write.New.Annotation(RecordAnnotation)) // one that cannot be read lists nothing
	return slices.ContainsFunc(written.Edits, func(edit RecordedEdit) bool {
		isMissing := func(c field.Change) bool { return !slices.Contains(edit.Fields, text.Clip(c.Path.String(), maxText)) }
		return edit.User == text.Clip(write.User.Username, maxText) && now.Sub(edit.Time) < bothPhases &&
			(edit.Truncated || !slices.ContainsFunc(protected, isMissing))
	})
}

// RecordCanList reports whether the set has a place for this edit in its record.
func RecordCanList(write *object.Write, holdings *Holdings, manager string, protected []field.Change, now time.Time) bool {
	return RecordAfter(write, holdings, manager, protected, now) != write.Old.Annotation(RecordAnnotation)
}
