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

// onOwnerScale notes a write through an owner's /scale, and warns of what it will lead to. It never denies.
func (g *Guard) onOwnerScale(r *review) (Verdict, error) {
	scale := object.NewScale(r.request.Sender, r.old.Ref, r.old, r.updated)
	if scale.From == scale.To {
		return Verdict{}, nil
	}
	// A Scale has only the owner's name and UID, so the kind comes from the owner's workloads.
	workloads, err := r.lookups.siblings(&config.OwnerRef{Ref: r.old.Ref, Profile: &config.Profile{}})
	if len(workloads) == 0 {
		return Verdict{}, err
	}
	of := workloads[0].Owner
	return r.unlessOff(of, func(policy) (Verdict, error) {
		read, err := r.lookups.owner(of)
		if err != nil {
			return Verdict{}, err
		}
		if !r.request.DryRun && read.Presence == owner.Present {
			r.noteOwnerScale(of.Profile, read)
		}
		isAutoscaler := object.IsServiceAccount(r.username()) && !ownership.IsTool(scale.Manager)
		if !g.WarnsOnOwners || isAutoscaler {
			return Verdict{}, nil // an autoscaler reads no warnings
		}
		tree := chain.TieFields(of, read, workloads, workload.Unwatched(r.config.Catalog))
		findings := advice.ForecastScale(tree, scale.From, scale.To)
		for i := range findings {
			findings[i].NoEvent = true // nobody runs kubectl describe on a Scale
		}
		return Verdict{Manager: scale.Manager, Owner: of, Findings: findings}, nil
	})
}

// noteOwnerScale names no field, as only the CRD says which field a Scale stands for.
func (r *review) noteOwnerScale(profile *config.Profile, read owner.Owner) {
	change := rolloutcheck.Change{
		Generation: read.Generation + 1,
		Time:       metav1.NewTime(r.now.Truncate(time.Second)),
		User:       finding.Name(r.username()),
	}
	of, key := &config.OwnerRef{Ref: read.Ref, Profile: profile}, rolloutcheck.AdmittedKey(change.Generation, "scale")
	r.records.NoteChange(r.ctx, of, key, rolloutcheck.Admitted{Change: change, OwnerUID: read.Ref.UID})
}
