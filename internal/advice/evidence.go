package advice

import (
	"context"
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

// evidence is the objects around a workload that only the advice needs. Any of it may be absent.
type evidence struct {
	*chain.Workload
	Owner owner.Owner
	Guard GuardRights
	// State is nil for a workload that has no owner.
	State *chain.Verdict

	// Refusal is also there for a workload that has no owner, whose state does not depend on it.
	Refusal *chain.Event
	// Events are those on the workload.
	Events    []chain.Event
	Revisions []workload.Revision
	// Claims has those of a refused update too.
	Claims []chain.Claim
	// Expandable says of each StorageClass that was read whether it lets a claim grow.
	Expandable map[string]bool
}

// readAll leaves out what cannot be read. The source keeps a note of that.
func (c *Stored) readAll(ctx context.Context, source chain.Source, node *chain.Node) evidence {
	w := node.Workload
	found := evidence{Workload: w, Expandable: map[string]bool{}}
	found.Events, _ = source.Events(ctx, w.Ref)
	found.Refusal = w.Refusal
	if w.Ties == nil {
		found.Refusal = chain.StandingRefusal(w.Workload, found.Events, time.Time{})
	}
	if w.Edits != nil || w.Kind.HasOrdinals && (w.Status.Updated < w.Status.Pods || w.Status.Lags()) {
		found.Revisions, _ = source.Revisions(ctx, w.Workload)
	}
	if w.Ties != nil {
		found.Owner, found.State = w.Ties.Tree.Owner, new(verdictFor(node))
		found.Guard = c.setting.guardRights(w.Owner.Ref, w.Edits != nil || found.Owner.Override.Given())
	}

	refused, _ := source.Claims(ctx, w.Ref.Namespace, c.refusedClaims(found))
	found.Claims = slices.Concat(w.Claims, refused)
	for _, claim := range found.Claims {
		if class, _ := source.Object(ctx, object.Ref{APIVersion: "storage.k8s.io/v1", Kind: "StorageClass", Name: claim.Class}); class != nil {
			found.Expandable[claim.Class] = class.Get("allowVolumeExpansion").Text() == "true"
		}
	}
	return found
}

// GuardRights is what the guard may read around a set. Unless that is Known, it may or may not read the owner.
type GuardRights struct {
	Known, Owner bool
	// MissesOverrides is true where no webhook entry judges the overrides on the owner's kind.
	MissesOverrides bool
}

// HonoursOwnerOverride is true unless something is known to keep an override on the owner from counting.
func (g GuardRights) HonoursOwnerOverride() bool { return !g.MissesOverrides && (g.Owner || !g.Known) }
