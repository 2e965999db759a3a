package admission

import (
	"time"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/ownership"
)

// retrySpan is how long a recheck serves. A recorded write goes on, and the API
// server starts it over if the set changed while it waited.
const retrySpan = 2 * time.Second

// Recording is an update in the mutating phase, where the record is kept.
type Recording struct{ update *Update }

// NewRecording returns the case of a write.
func NewRecording(write *object.Write, settings config.Settings) Recording {
	return Recording{NewUpdate(write, settings)}
}

// Judge says what to make of the record annotation. It finds nothing: the validating phase does.
func (r Recording) Judge(facts Facts) (Verdict, error) {
	u := r.update
	if u.holdings == nil || u.changesNothing() {
		return Verdict{}, nil
	}
	return inMode(u.settings, u.holdings.Owner, facts, func(mode config.Mode) (Verdict, error) {
		if !mode.Records() {
			return Verdict{}, nil
		}
		verdict, err := u.writer.identify(facts)
		if err != nil || verdict.Writer.Class != ownership.Foreign {
			return verdict, err
		}
		remaining, err := u.handEdit(mode).withoutUndos(facts)
		if err != nil {
			return Verdict{}, err
		}
		switch value := ownership.RecordAfter(u.write, u.holdings, u.manager.Name, remaining.edits.Protected().Changes(), facts.Now); {
		case value == u.write.New.Annotation(ownership.RecordAnnotation):
		case u.writer.toRecheck(facts) != 0:
			return Verdict{}, &Needs{Rights: u.writer.toRecheck(facts), Since: facts.Now.Add(-retrySpan), Of: u.holdings.Owner}
		default:
			verdict.Annotate = &Annotation{Key: ownership.RecordAnnotation, Value: value, First: u.write.New.Get("metadata", "annotations") == nil}
		}
		return verdict, nil
	})
}
