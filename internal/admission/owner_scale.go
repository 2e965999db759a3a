package admission

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
	"github.com/stsguard/stsguard/internal/workload"
)

// ownerScale is a write through an owner's /scale. It is never denied.
type ownerScale struct {
	*review
	warns bool
}

// verdict finds the owner's kind by its workloads, as a Scale has only its name and UID.
func (s ownerScale) verdict() (Verdict, error) {
	scale := object.NewScale(s.Sender, s.old.Ref, s.old, s.updated)
	if scale.From == scale.To {
		return Verdict{}, nil
	}
	workloads, err := s.siblings(&config.OwnerRef{Ref: s.old.Ref, Profile: &config.Profile{}})
	if len(workloads) == 0 {
		return Verdict{}, err
	}
	of := workloads[0].Owner
	if isOn, err := s.readMode(of); !isOn {
		return Verdict{}, err
	}
	read, err := s.readOwner(of)
	if err != nil {
		return Verdict{}, err
	}
	if !s.DryRun && read.Presence == owner.Present {
		s.noteChange(of, read)
	}
	if !s.warns || object.IsServiceAccount(s.User.Username) && !ownership.IsTool(scale.Manager) {
		return Verdict{}, nil // an autoscaler reads no warnings
	}
	tree := chain.TieFields(of, read, workloads, workload.Unwatched(s.config.Catalog))
	findings := advice.ForecastScale(tree, scale.From, scale.To)
	for i := range findings {
		findings[i].NoEvent = true // a Scale is no object that people describe
	}
	return Verdict{Manager: scale.Manager, Owner: of, Findings: findings}, nil
}

// noteChange names no path, as only the CRD says which field a Scale stands for.
func (s ownerScale) noteChange(of *config.OwnerRef, read owner.Owner) {
	change := rolloutcheck.Change{Generation: read.Generation + 1, Time: metav1.NewTime(s.now.Truncate(time.Second)), User: finding.Name(s.User.Username)}
	noted := &config.OwnerRef{Ref: read.Ref, Profile: of.Profile}
	s.records.NoteChange(s.ctx, noted, rolloutcheck.AdmittedKey(change.Generation, "scale"), rolloutcheck.Admitted{Change: change, OwnerUID: read.Ref.UID})
}
