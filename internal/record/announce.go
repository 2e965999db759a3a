package record

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
	"github.com/stsguard/stsguard/internal/telemetry"
	"github.com/stsguard/stsguard/internal/workload"
)

// waitsOnAPod are the reasons of a healthy rollout, however slow. The monitor reports one that lasts.
var waitsOnAPod = []workload.Reason{
	workload.UnderWay, workload.NotReady, workload.PodNotReady, workload.PodNotAvailable, workload.PodTerminating, workload.MaxUnavailable,
}

// announce puts a check's reason on the release that deploys it, as Flux shows no more than "InProgress".
// That is at once where only a person can mend it, and else once nothing has moved for the settle time.
func (r *reconciling) announce(ctx context.Context, check *rolloutcheck.Check, found look) {
	ready := meta.FindStatusCondition(check.Status.Conditions, rolloutcheck.Ready)
	if found.isReady || found.isAwaiting || len(check.Status.Admitted) > 0 || found.hasFailed() {
		return
	}
	hasStoodStill := found.now.Sub(check.Status.LastProgressTime.Time) >= r.Options.Settle && !slices.Contains(waitsOnAPod, found.reason)
	if !found.needsAPerson && !hasStoodStill {
		return
	}
	deployed, origin := deployedWith(check, found.node)
	occasion := fmt.Sprint(r.key, origin, found.stored.Generation, found.reason, found.now.Truncate(telemetry.RenewEventsAfter).Unix())
	if r.state.announced[origin] == occasion {
		return
	}
	if release, isKnown := r.Cluster.ReleaseOf(ctx, deployed, origin); isKnown {
		event := finding.Finding{Reason: finding.Reason(found.reason), Message: finding.Name(r.key.Kind+"/"+r.key.Name) + " is not ready: " + ready.Message}
		if r.WriteEvent(ctx, release, event, occasion) != nil {
			return // the next poll tries again
		}
	}
	r.state.announced[origin] = occasion
}

// deployedWith returns a declared check's own marks, which are there even if its owner is not. A record has its owner's.
func deployedWith(check *rolloutcheck.Check, node *chain.Node) (object.Ref, owner.Origin) {
	if check.IsRecord() && node != nil {
		return node.Tree.Owner.Ref, node.Tree.Owner.ManagedBy
	}
	raw, _ := json.Marshal(check) // these types always encode
	stored, err := object.Parse(raw)
	if err != nil {
		return check.Ref(), owner.Origin{}
	}
	return check.Ref(), owner.OriginOf(stored)
}
