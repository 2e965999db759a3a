package admission

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
)

// Cluster is what the guard can look up. An answer that was read before since does not count.
type Cluster interface {
	Namespace(ctx context.Context, name string) (config.Namespace, error)
	Summary(ctx context.Context, scale *object.Scale) (Summary, error)
	Set(ctx context.Context, scale *object.Scale, since time.Time) (*object.Object, error)
	Rights(ctx context.Context, user authenticationv1.UserInfo, of object.Ref, asked ownership.Rights, since time.Time) (ownership.Rights, error)
	Owner(ctx context.Context, of *config.OwnerRef, since time.Time) (owner.Snapshot, error)
	JudgesOverridesOn(ctx context.Context, of *config.OwnerRef) (bool, error)
	Siblings(ctx context.Context, of *config.OwnerRef) ([]owner.Outline, error)
	Revisions(ctx context.Context, set *object.Object) ([]workload.Revision, error)
	MissingRights(ctx context.Context, needed []authorizationv1.ResourceAttributes) ([]string, error)
}

// inquiry is one case, and what its lookups are about.
type inquiry struct {
	Case
	user      authenticationv1.UserInfo
	namespace string
	// scale is nil for any other case.
	scale *object.Scale
}

// maxRounds is more than any verdict needs. Past it, a fault in the rules would otherwise never end.
const maxRounds = 12

// decide asks for a verdict until it needs nothing more.
func (g *Guard) decide(ctx context.Context, in inquiry) (Verdict, error) {
	facts := Facts{Now: time.Now()}
	for range maxRounds {
		decided, needs, err := Decide(in.Case, facts)
		if needs != nil {
			facts = g.fetch(ctx, in, facts, *needs)
			continue
		}
		if set := cmp.Or(facts.FreshSet, facts.Set); set != nil && set.Err == nil {
			err = cmp.Or(err, set.Value.Err()) // it is opened lazily too
		}
		return decided, err
	}
	return Verdict{}, fmt.Errorf("no verdict after %d rounds of lookups", maxRounds)
}

// fetch returns the facts with what is needed added.
func (g *Guard) fetch(ctx context.Context, in inquiry, facts Facts, needs Needs) Facts {
	set, rights := &facts.FreshSet, &facts.FreshRights
	if needs.Since.IsZero() {
		set, rights = &facts.Set, &facts.Rights
	}
	var lookups []func()
	if needs.Namespace {
		lookups = append(lookups, func() { facts.Namespace = Looked(g.cluster.Namespace(ctx, in.namespace)) })
	}
	if needs.Summary {
		lookups = append(lookups, func() { facts.Summary = Looked(g.cluster.Summary(ctx, in.scale)) })
	}
	if needs.Set {
		lookups = append(lookups, func() { *set = Looked(g.cluster.Set(ctx, in.scale, needs.Since)) })
	}
	if needs.Rights != 0 {
		facts.CheckedRights, facts.FreshRights = needs.Rights, nil
		lookups = append(lookups, func() {
			*rights = Looked(g.cluster.Rights(ctx, in.user, needs.Of.Ref, needs.Rights, needs.Since))
		})
	}
	if needs.Owner {
		var since time.Time
		if needs.FreshOwner {
			since, facts.OwnerIsFresh = needs.Since, true
		}
		lookups = append(lookups, func() { facts.Owner = Looked(g.cluster.Owner(ctx, needs.Of, since)) })
	}
	if needs.OwnerJudged {
		lookups = append(lookups, func() { facts.OwnerJudged = Looked(g.cluster.JudgesOverridesOn(ctx, needs.Of)) })
	}
	if needs.Siblings {
		lookups = append(lookups, func() { facts.Siblings = Looked(g.cluster.Siblings(ctx, needs.Of)) })
	}
	if needs.RevisionsOf != nil {
		lookups = append(lookups, func() { facts.Revisions = Looked(g.cluster.Revisions(ctx, needs.RevisionsOf)) })
	}
	together(lookups)
	return facts
}

// together runs the tasks at once. A panic in any is passed on to the caller, whose handler fails open.
func together(tasks []func()) {
	var others sync.WaitGroup
	panics := make(chan any, len(tasks))
	for _, task := range tasks[1:] {
		others.Go(func() {
			defer func() { panics <- recover() }()
			task()
		})
	}
	tasks[0]()
	others.Wait()
	for range tasks[1:] {
		if value := <-panics; value != nil {
			panic(value)
		}
	}
}
