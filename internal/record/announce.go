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

// waitsOnAPod are the reasons of a healthy rollout, however slow. The monitor reports a rollout that lasts too long.
var waitsOnAPod = []workload.Reason{
	workload.UnderWay, workload.NotReady, workload.PodNotReady, workload.PodNotAvailable, workload.PodTerminating,
	workload.MaxUnavailable,
}

// announce says why a check is not ready, in an Event on the release that deploys it. Flux shows only "InProgress".
// The Event comes at once if a person has to act, and otherwise once nothing has moved for the settle time.
func (r *reconciling) announce(ctx context.Context, check *rolloutcheck.Check, found assessment) {
	if found.isReady || found.isAwaiting || len(check.Status.Admitted) > 0 || found.hasFailed() {
		return
	}
	hasStoodStill := found.now.Sub(check.Status.LastProgressTime.Time) >= r.Options.Settle
	isStuck := hasStoodStill && !slices.Contains(waitsOnAPod, found.reason)
	if !found.needsAPerson && !isStuck {
		return
	}
	deployed, origin := deployedWith(check, found.node)
	period := found.now.Truncate(telemetry.RenewEventsAfter).Unix()
	occasion := fmt.Sprint(r.key, origin, found.stored.Generation, found.reason, period)
	if r.state.announced[origin] == occasion {
		return
	}
	if release, isKnown := r.Cluster.ReleaseOf(ctx, deployed, origin); isKnown {
		ready := meta.FindStatusCondition(check.Status.Conditions, rolloutcheck.Ready)
		message := finding.Name(r.key.Kind+"/"+r.key.Name) + " is not ready: " + ready.Message
		event := finding.Finding{Reason: finding.Reason(found.reason), Message: message}
		if r.WriteEvent(ctx, release, event, occasion) != nil {
			return // the next poll tries again
		}
	}
	r.state.announced[origin] = occasion
}

// deployedWith returns the object whose labels and annotations name the release, and what they say.
// For a record that object is the owner. A declared check has its own, even while its owner does not exist.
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
