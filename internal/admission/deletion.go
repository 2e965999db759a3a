package admission

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
)

// ignoresDeletion is also true of kubectl delete --cascade=orphan, which operators' docs prescribe.
func (r *review) ignoresDeletion() bool {
	return r.orphansDependents() || r.config.Deletion == config.IgnoreDeletion
}

// orphansDependents goes by the request's propagation policy. With none given, a finalizer decides.
func (r *review) orphansDependents() bool {
	if r.request.Propagation != "" {
		return r.request.Propagation == metav1.DeletePropagationOrphan
	}
	return slices.Contains(r.old.Finalizers(), metav1.FinalizerOrphanDependents)
}

// onOwnerDeletion never denies. It warns of the volume claims that go with the owner,
// as no person would see a warning on the garbage collector's deletes of the workloads.
func onOwnerDeletion(r *review) (Verdict, error) {
	if r.ignoresDeletion() || r.old.Terminating() {
		return Verdict{}, nil
	}
	of := r.asOwner(r.old.Ref)
	return r.unlessOff(of, func(policy) (Verdict, error) {
		workloads, err := r.lookups.siblings(of)
		return Verdict{Owner: of, Findings: workload.OwnerDeleteLoss(finding.Name(of.String()), workloads)}, err
	})
}

// onDeletion judges the delete of a workload. One that is not guarded only draws a warning of lost volume claims.
func onDeletion(r *review) (Verdict, error) {
	holdings := ownership.Guarded(r.old, r.config.Catalog)
	if r.ignoresDeletion() {
		return Verdict{}, nil
	}
	claimLoss := workload.DeleteLoss(workload.PlanOf(r.old))
	if holdings == nil {
		if claimLoss == nil || r.old.Terminating() {
			return Verdict{}, nil
		}
		return r.unlessOff(nil, func(policy) (Verdict, error) { return Verdict{Findings: claimLoss}, nil })
	}
	rule := func(p policy) (Verdict, error) {
		return deletion{writer: r.workloadWriter(p, holdings, ""), holdings: holdings, claimLoss: claimLoss}.verdict()
	}
	return r.judge(func() (Verdict, error) { return r.unlessOff(holdings.Owner, rule) })
}

// deletion is a delete of a guarded workload with its pods.
type deletion struct {
	writer    writer
	holdings  *ownership.Holdings
	claimLoss []finding.Finding
}

func (d deletion) verdict() (verdict Verdict, err error) {
	w := d.writer
	verdict = w.identify()
	if d.claimLoss != nil && !w.isExempt(nil) {
		verdict = w.reconsiderOverClaims(verdict, func() *ownership.Holdings { return d.holdings }, 0)
	}
	switch {
	case verdict.isFinal():
		return verdict, nil
	case w.isExempt(nil):
	case verdict.Writer.Class == ownership.Unverified:
		verdict.add(w.unverified(verdict))
	default:
		verdict, err = d.byForeigner(verdict)
	}
	return verdict.withConsequences(d.claimLoss), err
}

func (d deletion) byForeigner(verdict Verdict) (Verdict, error) {
	w, r := d.writer, d.writer.review
	limits := r.config.Overrides
	onWorkload := limits.OnWorkload(r.old, d.holdings.IsOperator)
	if r.config.Deletion != config.DenyDeletion {
		return d.warn(verdict, limits.Active(r.now, onWorkload, w.policy.namespace.Override)), nil
	}
	// The overrides and the owner are looked up in any mode, to tell what enforce would do.
	overrides, err := w.allOverrides([]config.Override{onWorkload})
	if err != nil {
		return Verdict{}, err
	}
	if override := limits.Active(r.now, overrides...); override != nil {
		verdict.Tally = w.tally(true, false)
		return d.warn(verdict, override), nil
	}
	read, err := r.lookups.owner(w.owner)
	// An owner that stsguard has no right to read could be on its way out.
	isForbidden := err == nil && read.Presence == owner.Unread
	if read.Gone() || read.Terminating || isForbidden {
		return d.warn(verdict, nil), nil
	}
	verdict.Tally = w.tally(false, read.Paused())
	if w.policy.mode.Action(false, read.Paused()) != config.Deny {
		return d.warn(verdict, nil), nil
	}
	if err != nil {
		return Verdict{}, err // the owner may be gone
	}
	return d.deny(verdict, overrides), nil
}

func (d deletion) pods() string {
	return text.Count(workload.ReadRollout(d.holdings.Object).Plan.Replicas, "pod")
}

func (d deletion) warn(verdict Verdict, override *config.Override) Verdict {
	const format = "%s belongs to %s, and deleting it takes its %s along"
	found := findingf(finding.DeleteWarned, format, d.writer.review.title(), d.writer.ownerName(), d.pods())
	verdict.add(under(found, override))
	return verdict
}

func (d deletion) deny(verdict Verdict, overrides []config.Override) Verdict {
	const (
		headline = "Leave it in place: %s belongs to %s, and deleting it would take its %s along."
		logged   = "denied: deleting a %s of %s, with its %s"
	)
	w, r := d.writer, d.writer.review
	target := r.request.Subject()
	ties, _ := w.ties(d.holdings, []field.Change{{Path: object.Replicas()}}) // without the count, no command is printed
	steps := append([]finding.Step{advice.Orphaning(ties)}, w.wayRound(target, "delete", overrides)...)
	verdict.Denial = denial{
		headline:  fmt.Sprintf(headline, r.title(), w.ownerName(), d.pods()),
		claimLoss: d.claimLoss,
		steps:     append(steps, w.explainStep(target)),
	}.String()
	verdict.add(findingf(finding.DeleteDenied, logged, r.request.kind().Name, w.ownerName(), d.pods()))
	return verdict
}
