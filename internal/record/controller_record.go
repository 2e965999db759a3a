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

// keepRecord makes, mends, updates or deletes the owner's record, and returns its verdict.
func (r *reconciling) keepRecord(ctx context.Context) (look, error) {
	if !mayBeOwner(r.key.ref()) {
		refused := verdict{reason: chain.NotRead, message: "spec.owner must be an operator's custom resource"}
		return look{verdict: refused, now: r.source.Now()}, nil
	}
	ref := r.key.ref()
	if r.record != nil && KeyOf(r.record.Owner()) == r.key {
		ref = r.record.Owner()
	}
	live, _ := r.source.Object(ctx, ref) // the verdict says why it is unread
	if live != nil {
		if err := r.adoptRecord(ctx, live); err != nil {
			return look{}, err
		}
	} else if r.record != nil && KeyOf(r.record.Owner()) != r.key {
		r.record = nil // a check has the kind in another case, which leads to the same name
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
		status.Admitted = r.record.Status.Admitted // they have yet to be recorded
	} else {
		status.Record = own.node.NextRecord(r.record.Status.Record)
	}
	earlier := r.record.Status.Changes
	if err := r.write(ctx, r.record, status, own); err != nil {
		return look{}, err
	}
	r.Journal.note(own.node, r.key.Namespace, earlier, status.Changes)
	own.isAwaiting = len(own.awaitedIn(r.record)) > 0
	return own, nil
}

// isAbandoned is true of a record that the webhook made for an owner that was never stored. The garbage collector deletes all others.
func (r *reconciling) isAbandoned(own look) bool {
	isOld := own.now.Sub(r.record.CreationTimestamp.Time).Abs() >= rolloutcheck.StoredWithin
	return isOld && len(r.record.OwnerReferences) == 0 && len(own.awaitedIn(r.record)) == 0
}

// adoptRecord gives the record the spec and the ownerReference that the server makes, and starts it afresh for a new owner of the same name.
func (r *reconciling) adoptRecord(ctx context.Context, live *object.Object) (err error) {
	ref := live.Ref
	ref.Namespace = r.key.Namespace
	made := rolloutcheck.NewRecord(ref)
	made.OwnerReferences = []metav1.OwnerReference{{APIVersion: ref.APIVersion, Kind: ref.Kind, Name: ref.Name, UID: types.UID(ref.UID)}}
	if r.record == nil {
		if isDue, err := r.isRecordDue(ctx, r.key); !isDue {
			return err
		}
		if r.record, err = r.Store.create(ctx, made); err != nil {
			return err
		}
	}
	if !live.Terminating() {
		if err := r.mendRecord(ctx, made, live); err != nil {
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
		status.Owner.APIVersion, status.Workloads, status.LastDone = ref.APIVersion, nil, rolloutcheck.LastDone{} // the old version is no longer served
	}
	return nil
}

func (r *reconciling) mendRecord(ctx context.Context, made *rolloutcheck.Check, live *object.Object) (err error) {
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
	// One empty entry makes the API server drop managedFields, and keep none from then on. Every write of an owner waits for a patch of this object.
	record.ManagedFields = []metav1.ManagedFieldsEntry{{}}
	r.record, err = r.Store.update(ctx, record)
	return err
}
