package admission

import (
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/ownership"
)

// writer is the sender of a request to a guarded workload, or to its owner.
type writer struct {
	review *review
	policy policy
	owner  *config.OwnerRef
	// name is the request's field manager, and whether the operator writes under that name.
	name ownership.Name
}

// workloadWriter returns the sender of a request to a guarded workload.
func (r *review) workloadWriter(p policy, holdings *ownership.Holdings, manager string) writer {
	return writer{review: r, policy: p, owner: holdings.Owner, name: holdings.Name(manager)}
}

// identify starts a verdict with who writes. The writer has no class where the workload turns out not to be guarded.
func (w writer) identify() Verdict { return w.classify(false) }

func (w writer) classify(deletesWantedClaims bool) Verdict {
	evidence := ownership.Writer{User: w.review.username(), Name: w.name, Listed: w.owner.Profile.Users}
	evidence.IsKept = !w.name.IsOperators && w.isKeptAccount()
	asked := evidence.DecidingRights()
	if asked != 0 && w.name.IsOperators && object.IsServiceAccount(evidence.User) {
		asked = ownership.AllRights // the operator's next write may show no manager, and must find the answer cached
	}
	var err error
	if asked != 0 {
		evidence.Rights, err = w.review.lookups.rights(w.review.request.User, w.owner, asked)
	}
	evidence.RightsUnknown, evidence.DeletesWantedClaims = err != nil, deletesWantedClaims
	result := ownership.Classify(evidence)

	// A chart may copy an operator's labels into a cluster that has no such operator.
	if w.owner.ByLabelsAlone && result.Class != ownership.Operator && w.ownerOrUnread().Presence == owner.NoSuchKind {
		return Verdict{Manager: w.name.Manager}
	}
	return Verdict{Owner: w.owner, Manager: w.name.Manager, Writer: result, RightsError: err}
}

// reconsiderOverClaims is for a write that leaves so many pods, and deletes the volume claims of the others.
// An unverified account turns foreign if another account is the operator, and the owner still asks for those pods.
// For example, a cluster-admin pipeline scales to 0 while the owner says replicas: 3. No operator would do that.
func (w writer) reconsiderOverClaims(verdict Verdict, stored func() *ownership.Holdings, remaining int64) Verdict {
	if verdict.Writer.Class != ownership.Unverified {
		return verdict
	}
	ifWanted := w.classify(true)
	if ifWanted.Writer.Class != ownership.Foreign || !w.isAnotherTheOperator() {
		return verdict
	}
	if !w.ownerAsksForMore(stored(), remaining) {
		return verdict
	}
	// An operator may act on a change to the owner that our watch has yet to see.
	if w.review.lookups.refreshOwner(w.review.now) && !w.ownerAsksForMore(stored(), remaining) {
		return verdict
	}
	return ifWanted
}

// ownerAsksForMore takes nil for a workload that could not be read.
func (w writer) ownerAsksForMore(holdings *ownership.Holdings, remaining int64) bool {
	read := w.ownerOrUnread()
	if holdings == nil || read.Presence != owner.Present || read.Stopped || read.Terminating {
		return false
	}
	ties, err := w.ties(holdings, []field.Change{{Path: object.Replicas()}})
	count := ties.At(object.Replicas())
	return err == nil && count.IsSure() && count.Value().Int(0) > remaining
}

// isKeptAccount reports whether the owner's RolloutCheck lists the writer as its operator.
func (w writer) isKeptAccount() bool {
	user := w.review.username()
	return object.IsServiceAccount(user) && slices.Contains(w.review.records.Accounts(w.owner.Ref), user)
}

// isAnotherTheOperator reports whether an account that the RolloutCheck lists may still write the owner.
// If none may, the operator may have moved to a new account.
func (w writer) isAnotherTheOperator() bool {
	const writes = ownership.WriteOwner | ownership.WriteStatus
	r := w.review
	return slices.ContainsFunc(r.records.Accounts(w.owner.Ref), func(account string) bool {
		user := authenticationv1.UserInfo{Username: account, Groups: object.GroupsOfServiceAccount(account)}
		rights, err := r.lookups.cluster.Rights(r.ctx, user, w.owner.Ref, writes, r.now)
		return err == nil && rights.HasAny(writes)
	})
}

// ownerOrUnread is for advice and warnings, which can do without the owner.
func (w writer) ownerOrUnread() owner.Owner {
	found, _ := w.review.lookups.owner(w.owner)
	return found
}

func (w writer) ownerName() string { return finding.Name(w.owner.String()) }

func (w writer) mayOverride() bool {
	return w.review.config.Overrides.Allow(w.review.request.User) || w.isExempt(nil)
}

// isExempt reports whether the config lets the writer change a field. A nil path stands for every field.
func (w writer) isExempt(path field.Path) bool {
	return w.review.config.Exemptions.Cover(w.review.request.User, w.owner.Profile, path)
}

// unverified says why a write was admitted whose sender may or may not be the operator.
func (w writer) unverified(verdict Verdict) finding.Finding {
	user := finding.Name(w.review.username())
	if verdict.RightsError != nil {
		const format = "admitted unchecked: the rights of %s on %s could not be looked up"
		failed := findingf(finding.WriterUnverified, format, user, w.ownerName())
		failed.Note = text.Clip(verdict.RightsError.Error(), finding.MaxMessage)
		return failed
	}
	if verdict.Writer.Rule == ownership.UnlistedOperator {
		const format = "admitted: %s looks like the operator of %s, but is not among its users in stsguard's config; " +
			"check that list for a typo"
		return findingf(finding.OperatorUnlisted, format, user, w.ownerName())
	}
	const format = "admitted: cannot tell whether %s is the operator of %s; " +
		"listing the operator under users in stsguard's config settles it"
	return findingf(finding.WriterUnverified, format, user, w.ownerName())
}
