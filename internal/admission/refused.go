package admission

import (
	"fmt"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
)

// Refused is a write that is bound to fail with a 422, as it changes what cannot change. It is never denied or altered.
type Refused struct {
	Write    *object.Write
	Changes  []workload.ImmutableChange
	Settings config.Settings
}

// Judge names the fields, which the API server's own message does not.
func (r Refused) Judge(facts Facts) (Verdict, error) {
	return inMode(r.Settings, ownership.OwnerOf(r.Write.Old, r.Settings.Catalog), facts, func(config.Mode) (Verdict, error) {
		verdict, err := r.identify(facts)
		if err != nil {
			return Verdict{}, err
		}
		found := r.finding()
		if verdict.Writer.Class == ownership.Operator {
			found.Reason, found.AlsoOnOwner = finding.UpdateRefused, true
		}
		verdict.Findings = []finding.Finding{found}
		return verdict, nil
	})
}

func (r Refused) identify(facts Facts) (Verdict, error) {
	manager, holdings := r.Write.Manager().Name, ownership.Guarded(r.Write.Old, r.Settings.Catalog)
	if holdings == nil {
		return Verdict{Manager: manager}, nil
	}
	return newWriter(r.Write.Sender, holdings.Name(manager), holdings.Owner, r.Settings).identify(facts)
}

func (r Refused) finding() finding.Finding {
	fields := text.Fold(r.Changes, 100, func(change workload.ImmutableChange) string { return change.Description })
	message := fmt.Sprintf("the API server refuses this update of StatefulSet %s, as this cannot change: %s", finding.Name(r.Write.Old.Ref.Name), fields)
	resize, resizes := workload.ResizeIn(fields)
	switch {
	case resizes && resize.Shrinks():
		message += "; a volume cannot shrink"
	case resizes:
		message += "; stsguard explain shows how to grow a volume"
	}
	var changes []field.Change
	for _, change := range r.Changes {
		changes = append(changes, change.Change)
	}
	return finding.New(finding.FieldImmutable, message).About(changes)
}
