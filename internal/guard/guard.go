// Package guard gathers the facts about a request and has them judged.
package guard

import (
	"context"
	"fmt"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/conflict"
	"github.com/stsguard/stsguard/internal/object"
	"github.com/stsguard/stsguard/internal/policy"
	"github.com/stsguard/stsguard/internal/profile"
	"github.com/stsguard/stsguard/internal/record"
	"github.com/stsguard/stsguard/internal/verdict"
	"github.com/stsguard/stsguard/internal/writer"
)

// Cluster is what the guard needs to know beyond the request.
type Cluster interface {
	Namespace(ctx context.Context, name string) (policy.Namespace, error)
	Rights(ctx context.Context, user authenticationv1.UserInfo, owner object.Ref, live bool) (writer.Rights, error)
	Paused(ctx context.Context, owner *profile.Owner) (bool, error)
	SetMetadata(ctx context.Context, namespace, name string, version uint64) ([]byte, error)
	MissingRights(ctx context.Context, needed []authorizationv1.ResourceAttributes) ([]string, error)
}

// Guard answers admission requests. An error from it is a failure to
// evaluate, never a reason to deny.
type Guard struct {
	config    *config.Config
	cluster   Cluster
	conflicts *conflict.Tracker
}

// New returns a guard.
func New(settings *config.Config, cluster Cluster) *Guard {
	return &Guard{config: settings, cluster: cluster, conflicts: conflict.NewTracker(settings.Conflicts)}
}

// Outcome is the answer to one request. The zero Outcome admits it silently.
type Outcome struct {
	verdict.Verdict
	Mode    policy.Mode
	Writer  writer.Class
	Manager string
	// RightsUnknown marks a write whose rights check failed.
	RightsUnknown bool
	// Annotate, if set, is the one change to make to the object.
	Annotate *Annotation
	// Notices are warnings that are no findings.
	Notices []string
}

// Annotation sets an annotation, or removes it if Value is empty.
type Annotation struct {
	Key, Value string
	// First is true when the object has no annotations yet.
	First bool
}

// Validate judges a write to a set or its scale.
func (g *Guard) Validate(ctx context.Context, request *Request) (Outcome, error) {
	if request.isProbe() {
		return g.answerProbe(ctx)
	}
	if !request.isUpdate() || (!request.isSet() && !request.isScale()) {
		return Outcome{}, nil
	}
	write, err := request.write()
	if err == nil && request.isScale() {
		err = g.resolveScale(ctx, write)
	}
	if err != nil {
		return Outcome{}, err
	}
	facts, err := g.gather(ctx, write, policy.Enforce, policy.Annotate, policy.Warn)
	if err != nil {
		return Outcome{}, err
	}
	if facts == nil {
		g.conflicts.Saw(write, write.Manager().Name)
		return Outcome{}, nil
	}
	if facts.Denies() {
		if facts.Paused, err = g.cluster.Paused(ctx, facts.Holdings.Owner); err != nil {
			return Outcome{}, fmt.Errorf("reading the owner: %w", err)
		}
	}
	if facts.Denies() {
		g.recheck(ctx, facts)
	}

	outcome := outcomeOf(facts)
	outcome.Verdict = verdict.Decide(facts)
	if facts.Writer == writer.Operator {
		outcome.Findings = append(outcome.Findings, g.conflicts.TookBack(write, facts.Manager.Name, facts.Holdings.IsOperator, facts.Now)...)
	}
	if outcome.Denial == "" {
		g.conflicts.Saw(write, facts.Manager.Name)
	}
	return outcome, write.Err()
}

// Mutate explains a stale write, and keeps the record of a set in annotate mode.
func (g *Guard) Mutate(ctx context.Context, request *Request) (Outcome, error) {
	if !request.isUpdate() || (!request.isSet() && !request.isConfiguration()) {
		return Outcome{}, nil
	}
	write, err := request.write()
	switch {
	case err != nil:
		return Outcome{}, err
	case conflict.IsStale(write.Old, write.New):
		return g.explainConflict(ctx, write)
	case !request.isSet():
		return Outcome{}, nil
	}
	facts, err := g.gather(ctx, write, policy.Annotate)
	if err != nil || facts == nil || facts.Writer != writer.Foreign {
		return Outcome{}, err
	}
	outcome := outcomeOf(facts)
	value := facts.Record()
	if value == write.New.Annotation(record.Annotation) {
		return outcome, write.Err()
	}
	if g.recheck(ctx, facts); facts.Writer == writer.Foreign {
		outcome.Annotate = &Annotation{Key: record.Annotation, Value: value, First: write.New.Get("metadata", "annotations") == nil}
	}
	return outcome, write.Err()
}

func (g *Guard) explainConflict(ctx context.Context, write *object.Write) (Outcome, error) {
	namespace, err := g.namespace(ctx, write)
	mode, _ := namespace.Mode(g.config.Mode)
	if err != nil || mode == policy.Off {
		return Outcome{}, err
	}
	outcome := Outcome{Mode: mode, Manager: write.Manager().Name}
	outcome.Findings = g.conflicts.Explain(write, time.Now())
	return outcome, write.Err()
}

func outcomeOf(facts *verdict.Facts) Outcome {
	return Outcome{
		Mode: facts.Mode, Writer: facts.Writer,
		Manager: facts.Manager.Name, RightsUnknown: facts.RightsError != nil,
	}
}
