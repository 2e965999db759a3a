package admission

import (
	"time"

	"github.com/stsguard/stsguard/internal/ownership"
)

// retrySpan is how long a recheck serves. A recorded write goes on, and the API
// server starts it over if the set changed while it waited.
const retrySpan = 2 * time.Second

// record is the verdict of the mutating phase, which says what to make of the record annotation. It finds nothing: the validating phase does.
func (u *update) record() (Verdict, error) {
	if u.holdings == nil || u.changesNothing() {
		return Verdict{}, nil
	}
	if _, err := u.readMode(u.owner); !u.mode.Records() {
		return Verdict{}, err
	}
	verdict := u.identify()
	if verdict.Writer.Class != ownership.Foreign {
		return verdict, nil
	}
	protected := u.handEdit().withoutUndos().edits.Protected()
	value := ownership.RecordAfter(u.write, u.holdings, u.manager.Name, protected.Changes(), u.now)
	if value == u.updated.Annotation(ownership.RecordAnnotation) {
		return verdict, nil
	}
	// An operator's write must not be altered, even if its rights have only just arrived.
	if u.refreshRights(u.now.Add(-retrySpan)) {
		verdict = u.identify()
	}
	if verdict.Writer.Class == ownership.Foreign {
		verdict.Annotate = &Annotation{Key: ownership.RecordAnnotation, Value: value, First: u.updated.Get("metadata", "annotations") == nil}
	}
	return verdict, nil
}
