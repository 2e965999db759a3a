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
	*review
	scale *object.Scale
}

// verdict reads the whole workload for a foreign writer alone, so that the operator's scale never waits.
func (s scaling) verdict() (Verdict, error) {
	scaled, err := s.scaled(s.scale, s.config.Catalog)
	if err != nil {
		return Verdict{}, err
	}
	if scaled.Owner != nil && !s.config.Catalog.Guards(scaled.Kind.Name, scaled.Owner) {
		scaled = Summary{Workload: &workload.Workload{Rollout: scaled.Rollout}}
	}
	if scaled.Status.Terminating {
		return Verdict{}, nil
	}
	loss := s.loss(scaled)
	if scaled.Owner == nil && loss == nil {
		return Verdict{}, nil
	}
	if isOn, err := s.readMode(scaled.Owner); !isOn {
		return Verdict{}, err
	}
	if scaled.Owner == nil {
		return Verdict{Manager: s.scale.Manager}.withConsequences(loss), nil
	}

	scaler := writer{review: s.review, name: scaled.Managers.Name(s.scale.Manager), owner: scaled.Owner}
	verdict := scaler.identify()
	switch {
	case verdict.Writer.Class == ownership.Operator:
		return verdict, nil
	case verdict.isFinal(), scaler.isExempt(object.Replicas()):
		return verdict.withConsequences(loss), nil
	case verdict.Writer.Class == ownership.Unverified && loss != nil:
		verdict = scaler.identifyOverClaims(s.holdings, s.scale.To)
	}
	if verdict.Writer.Class == ownership.Unverified {
		verdict.Findings = []finding.Finding{about(scaler.unverified(verdict), ownership.Edits{{Change: s.scale.Change()}})}
		return verdict.withConsequences(loss), nil
	}
	if !s.hasScaledObject() {
		// The watch may lag, so all of the above is judged again by the stored object.
		if _, err := s.scaledObject(s.scale); err != nil {
			return Verdict{}, err
		}
		return s.verdict()
	}
	verdict, err = s.byForeigner(verdict, scaler)
	return verdict.withConsequences(loss), err
}

func (s scaling) byForeigner(verdict Verdict, scaler writer) (Verdict, error) {
	set, err := s.scaledObject(s.scale)
	if err != nil {
		return Verdict{}, err
	}
	holdings := ownership.Guarded(set, s.config.Catalog)
	edit := handEdit{
		writer:    scaler,
		holdings:  holdings,
		edits:     holdings.EditsOfScale(s.scale),
		overrides: []config.Override{s.config.Overrides.OnWorkload(set, holdings.IsOperator)},
	}
	verdict, err = edit.decide(verdict)
	return verdict.withConsequences(scaler.reaction(holdings, []field.Change{s.scale.Change()})), err
}

func (s scaling) loss(summary Summary) []finding.Finding {
	before, after := summary.Plan, summary.Plan
	before.Replicas, after.Replicas = int(s.scale.From), int(s.scale.To)
	return workload.ScaleLoss(before, after)
}

// holdings returns nil if the workload cannot be read.
func (s scaling) holdings() *ownership.Holdings {
	set, err := s.scaledObject(s.scale)
	if err != nil {
		return nil
	}
	return ownership.Guarded(set, s.config.Catalog)
}
