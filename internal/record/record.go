package record

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
)

// keepRecord creates, repairs, updates or deletes the owner's record, and returns the owner's assessment.
func (r *reconciling) keepRecord(ctx context.Context) (assessment, error) {
	if !mayBeOwner(r.key.ref()) {
		refused := verdict{reason: chain.NotRead, message: "spec.owner must be an operator's custom resource"}
		return assessment{verdict: refused, now: r.source.Now()}, nil
	}
	ref := r.key.ref()
	if r.record != nil && KeyOf(r.record.Owner()) == r.key {
		ref = r.record.Owner()
	}
	live, _ := r.source.Object(ctx, ref) // the verdict says why it is unread
	if live != nil {
		if err := r.adoptRecord(ctx, live); err != nil {
			return assessment{}, err
		}
	} else if r.record != nil && KeyOf(r.record.Owner()) != r.key {
		r.record = nil // a check spells the kind in another case, which gives the same record name
	}
	own := r.assess(ctx, chain.Target{Ref: ref}, true)
	r.wakeGenerator(own.node, r.key)
	switch {
	case r.record == nil:
		return own, nil
	case live == nil && !own.hasFailed() && r.isAbandoned(own):
		return own, client.IgnoreNotFound(r.Store.delete(ctx, r.record))
	}

	status := own.statusOf(r.record)
	if own.hasFailed() {
		status.Admitted = r.record.Status.Admitted // these changes are not in the history yet
	} else {
		status.Record = own.node.NextRecord(r.record.Status.Record)
	}
	earlier := r.record.Status.Changes
	if err := r.write(ctx, r.record, status, own); err != nil {
		return assessment{}, err
	}
	r.Journal.note(own.node, r.key.Namespace, earlier, status.Changes)
	own.isAwaiting = len(own.awaitedIn(r.record)) > 0
	return own, nil
}

// isAbandoned is true of a record that the webhook made for an owner that was then never stored.
// Such a record has no ownerReference. The garbage collector deletes all other records.
func (r *reconciling) isAbandoned(own assessment) bool {
	isOld := own.now.Sub(r.record.CreationTimestamp.Time).Abs() >= rolloutcheck.StoredWithin
	return isOld && len(r.record.OwnerReferences) == 0 && len(own.awaitedIn(r.record)) == 0
}

// adoptRecord creates the record if one is due, and gives it the right spec and ownerReference.
// If the owner was deleted and created again under the same name, the history starts afresh.
func (r *reconciling) adoptRecord(ctx context.Context, live *object.Object) (err error) {
	ref := live.Ref
	ref.Namespace = r.key.Namespace
	made := rolloutcheck.NewRecord(ref)
	made.OwnerReferences = []metav1.OwnerReference{
		{APIVersion: ref.APIVersion, Kind: ref.Kind, Name: ref.Name, UID: types.UID(ref.UID)},
	}
	if r.record == nil {
		if isDue, err := r.isRecordDue(ctx, r.key); !isDue {
			return err
		}
		if r.record, err = r.Store.create(ctx, made); err != nil {
			return err
		}
	}
	if !live.Terminating() {
		if err := r.repairRecord(ctx, made, live); err != nil {
			return err
		}
	}
	r.asAssessed = *r.record
	status := &r.asAssessed.Status
	if status.Owner.UID != ref.UID {
		status.Record = rolloutcheck.Record{OperatorAccounts: status.OperatorAccounts, Refusals: status.Refusals}
		status.Owner.Ref = live.Ref
	}
	if status.Owner.APIVersion != ref.APIVersion {
		// The ties and digests are of an API version that is no longer served, whose fields may differ.
		status.Owner.APIVersion, status.Workloads, status.LastDone = ref.APIVersion, nil, rolloutcheck.LastDone{}
	}
	return nil
}

func (r *reconciling) repairRecord(ctx context.Context, made *rolloutcheck.Check, live *object.Object) (err error) {
	record := r.record
	isOfEarlierOwner := record.Status.Owner.UID != "" && record.Status.Owner.UID != live.Ref.UID
	isAcceptedInAdvance := record.Accepted() > live.Generation()
	isAsMade := isSame(record.Spec, made.Spec) && isSame(record.OwnerReferences, made.OwnerReferences)
	if isAsMade && !isAcceptedInAdvance && record.ManagedFields == nil {
		return nil
	}
	// Nobody can have checked a generation that is yet to come, or that of a later owner.
	if isOfEarlierOwner || isAcceptedInAdvance {
		delete(record.Annotations, rolloutcheck.AcceptedGeneration)
	}
	record.Spec, record.OwnerReferences = made.Spec, made.OwnerReferences
	// One empty entry makes the API server drop managedFields, and keep none from then on.
	// That makes a patch of the record faster, and every write of the owner waits for such a patch.
	record.ManagedFields = []metav1.ManagedFieldsEntry{{}}
	r.record, err = r.Store.update(ctx, record)
	return err
}
