package admission

import (
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
)

// scaling is a write through a workload's /scale.
type scaling struct {
	review *review
	scale  *object.Scale
}

func (g *Guard) onScale(r *review) (Verdict, error) {
	scale := object.NewScale(r.request.Sender, r.request.Subject(), r.old, r.updated)
	if isStale(r.old, r.updated) || scale.From == scale.To {
		return Verdict{}, nil // a conflict must stay a 409
	}
	verdict, err := r.judge(scaling{r, scale}.verdict)
	if !r.request.DryRun && verdict.Denial == "" {
		g.history.remember(scale.Workload, pastScale(scale))
	}
	return verdict, err
}

// verdict reads the stored workload for a foreign writer alone, so that the operator's scale never waits.
func (s scaling) verdict() (Verdict, error) {
	screened, err := s.screen()
	if screened.isHandEdit && !s.review.lookups.knownScaled.wasAsked() {
		// The watch may lag, so the scale is screened again by the stored workload.
		if _, err := s.review.lookups.scaled(s.scale); err != nil {
			return Verdict{}, err
		}
		screened, err = s.screen()
	}
	verdict := screened.verdict
	if screened.isHandEdit {
		verdict, err = s.onHandEdit(screened)
	}
	return verdict.withConsequences(screened.claimLoss).withMode(screened.writer.policy), err
}

// screening is what a workload's summary shows about a scale. The zero screening admits the scale silently.
type screening struct {
	writer    writer
	verdict   Verdict
	claimLoss []finding.Finding
	// isHandEdit marks a foreign writer without an exemption. Every other verdict is complete.
	isHandEdit bool
}

func (s scaling) screen() (screening, error) {
	r := s.review
	summary, err := r.lookups.summary(s.scale, r.config.Catalog)
	if err != nil || summary.Status.Terminating {
		return screening{}, err
	}
	of := summary.Owner
	if of != nil && !r.config.Catalog.Guards(summary.Kind.Name, of) {
		of = nil
	}
	before, after := summary.Plan, summary.Plan
	before.Replicas, after.Replicas = int(s.scale.From), int(s.scale.To)
	claimLoss := workload.ScaleLoss(before, after)
	if of == nil && claimLoss == nil {
		return screening{}, nil
	}
	p, err := r.readPolicy(of)
	if !p.mode.Speaks() {
		return screening{}, err
	}
	w := writer{review: r, policy: p, owner: of, name: summary.Managers.Name(s.scale.Manager)}
	if of == nil {
		return screening{writer: w, verdict: Verdict{Manager: s.scale.Manager}, claimLoss: claimLoss}, nil
	}

	verdict := w.identify()
	switch {
	case verdict.Writer.Class == ownership.Operator:
		return screening{writer: w, verdict: verdict}, nil
	case verdict.isFinal(), w.isExempt(object.Replicas()):
		return screening{writer: w, verdict: verdict, claimLoss: claimLoss}, nil
	case claimLoss != nil:
		verdict = w.reconsiderOverClaims(verdict, s.holdings, s.scale.To)
	}
	isUnverified := verdict.Writer.Class == ownership.Unverified
	if isUnverified {
		verdict.add(about(w.unverified(verdict), ownership.Edits{{Change: s.scale.Change()}}))
	}
	return screening{writer: w, verdict: verdict, claimLoss: claimLoss, isHandEdit: !isUnverified}, nil
}

// onHandEdit is reached only once the stored workload has been read, and found to be guarded.
func (s scaling) onHandEdit(screened screening) (Verdict, error) {
	holdings := s.holdings()
	edit := handEdit{
		writer:    screened.writer,
		holdings:  holdings,
		edits:     holdings.EditsOfScale(s.scale),
		claimLoss: screened.claimLoss,
		overrides: []config.Override{s.review.config.Overrides.OnWorkload(holdings.Object, holdings.IsOperator)},
	}
	verdict, err := edit.decide(screened.verdict)
	return verdict.withConsequences(screened.writer.reaction(holdings, []field.Change{s.scale.Change()})), err
}

// holdings returns nil if the stored workload cannot be read, or is not guarded.
func (s scaling) holdings() *ownership.Holdings {
	stored, err := s.review.lookups.scaled(s.scale)
	if err != nil {
		return nil
	}
	return ownership.Guarded(stored, s.review.config.Catalog)
}
