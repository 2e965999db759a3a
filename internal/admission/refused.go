package admission

import (
	"encoding/json"
	"fmt"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
	"github.com/stsguard/stsguard/internal/workload"
)

// onRefusedUpdate explains a write that is bound to fail with a 422, as it changes immutable fields.
// The API server's own message does not name them. The write is never denied or altered.
func onRefusedUpdate(r *review, changes []workload.ImmutableChange) (Verdict, error) {
	return r.unlessOff(ownership.OwnerOf(r.old, r.config.Catalog), func(p policy) (Verdict, error) {
		u := newUpdate(r)
		verdict := Verdict{Manager: u.manager.Name}
		if u.holdings != nil {
			verdict = r.workloadWriter(p, u.holdings, u.manager.Name).identify()
		}
		found := r.immutableFields(changes)
		byOperator := verdict.Writer.Class == ownership.Operator
		if byOperator {
			found.Reason, found.AlsoOnOwner = finding.UpdateRefused, true
		}
		if byOperator && !r.request.DryRun {
			refusal := rolloutcheck.Refusal{Generation: r.old.Generation(), Time: metav1.NewTime(r.now)}
			r.records.NoteRefusal(verdict.Owner, r.old.Ref.UID, refusal)
		}
		verdict.add(found)
		return verdict, nil
	})
}

func (r *review) immutableFields(immutable []workload.ImmutableChange) finding.Finding {
	fields := text.Fold(immutable, 100, func(change workload.ImmutableChange) string { return change.Description })
	message := fmt.Sprintf("the API server refuses this update of %s, as this cannot change: %s", r.title(), fields)
	var changes []field.Change
	annotations := map[string]string{chain.GenerationAnnotation: strconv.FormatInt(r.old.Generation(), 10)}
	for _, change := range immutable {
		changes = append(changes, change.Change)
		if change.Resize == nil {
			continue
		}
		encoded, _ := json.Marshal(change.Resize) // quantities always encode
		annotations[workload.ResizeAnnotation] = string(encoded)
		if change.Resize.Shrinks() {
			message += "; a volume cannot shrink"
		} else {
			message += "; stsguard explain shows how to grow a volume"
		}
	}
	found := finding.New(finding.FieldImmutable, message).About(changes)
	found.Annotations = annotations
	return found
}
