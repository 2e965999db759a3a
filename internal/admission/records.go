package admission

import (
	"context"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
)

// Records is the guard's way to the owners' RolloutChecks. No failure of it fails a request.
type Records interface {
	// NoteChange marks an owner's checks not ready. It returns once that is stored, or gives up soon.
	NoteChange(ctx context.Context, of *config.OwnerRef, key string, change rolloutcheck.Admitted)
	// NoteAccount and NoteRefusal do not wait.
	NoteAccount(of *config.OwnerRef, user string)
	NoteRefusal(of *config.OwnerRef, workloadUID string, refusal rolloutcheck.Refusal)
	// Accounts returns the ServiceAccounts that have written an owner's workloads as its operator.
	Accounts(of object.Ref) []string
}

// noRecords stands in where RolloutChecks are switched off.
type noRecords struct{}

func (noRecords) NoteChange(context.Context, *config.OwnerRef, string, rolloutcheck.Admitted) {}
func (noRecords) NoteAccount(*config.OwnerRef, string)                                        {}
func (noRecords) NoteRefusal(*config.OwnerRef, string, rolloutcheck.Refusal)                  {}
func (noRecords) Accounts(object.Ref) []string                                                { return nil }

// noteOperatorAccount lists the request's ServiceAccount as the operator in the owner's RolloutCheck.
func (r *review) noteOperatorAccount(of *config.OwnerRef) {
	if object.IsServiceAccount(r.username()) {
		r.records.NoteAccount(of, r.username())
	}
}

// onCreation only learns the operator's account, as some operators never write a workload again once they have made it.
func onCreation(r *review) (Verdict, error) {
	holdings := ownership.Guarded(r.updated, r.config.Catalog)
	if holdings == nil || r.request.DryRun {
		return Verdict{}, nil
	}
	if p, _ := r.readPolicy(holdings.Owner); p.mode.Speaks() {
		creator := r.workloadWriter(p, holdings, r.write().Manager().Name)
		if creator.identify().Writer.Class == ownership.Operator {
			r.noteOperatorAccount(holdings.Owner)
		}
	}
	return Verdict{}, nil
}

// onAcceptance names whoever accepts a generation on a RolloutCheck, in the same write.
func onAcceptance(r *review) (Verdict, error) {
	accepted, by := r.updated.Annotation(rolloutcheck.AcceptedGeneration), r.old.Annotation(rolloutcheck.AcceptedBy)
	switch {
	case accepted == "":
		by = ""
	case accepted != r.old.Annotation(rolloutcheck.AcceptedGeneration):
		by = finding.Name(r.username())
	}
	if by == r.updated.Annotation(rolloutcheck.AcceptedBy) {
		return Verdict{}, nil
	}
	return Verdict{Annotate: &Annotation{Key: rolloutcheck.AcceptedBy, Value: by}}, nil
}
