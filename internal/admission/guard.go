// Package admission judges admission requests. Guard.Validate and Guard.Mutate pick the rule for a request.
package admission

import (
	"cmp"
	"context"
	"time"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
	"github.com/stsguard/stsguard/internal/workload"
)

// Guard answers admission requests. An error from it is a failure to
// evaluate, never a reason to deny.
type Guard struct {
	// Records and WarnsOnOwners may be set before the first request.
	Records       Records
	WarnsOnOwners bool

	config  *config.Config
	cluster Cluster
	history *tracker
	version string
}

// New returns a guard. The version is what it tells doctor.
func New(settings *config.Config, cluster Cluster, version string) *Guard {
	return &Guard{
		Records: noRecords{}, WarnsOnOwners: true,
		config: settings, cluster: cluster, history: newTracker(settings.Conflicts), version: version,
	}
}

// Outcome is the answer to one request. The zero Outcome admits it silently.
type Outcome struct {
	Verdict
	// Notices are warnings without a reason code. They answer the probes.
	Notices []string
}

// Validate judges a write to a workload, its scale, its owner or its namespace, or a deletion. The chart
// sends it scales in the mutating phase, because only there does a Scale show its field manager.
func (g *Guard) Validate(ctx context.Context, request *Request) (Outcome, error) {
	switch {
	case request.isProbe():
		return g.answerProbe(ctx)
	case request.IsSelfProbe():
		return Outcome{Notices: []string{finding.SelfProbeValidated}}, nil
	case request.is(admissionv1.Update) && request.isWorkload():
		return g.answer(ctx, request, g.onUpdate)
	case request.is(admissionv1.Create) && request.isWorkload():
		return g.answer(ctx, request, onCreation)
	case request.is(admissionv1.Update) && request.isScale():
		return g.answer(ctx, request, g.onScale)
	case request.is(admissionv1.Delete) && request.isWorkload():
		return g.answer(ctx, request, onDeletion)
	case request.is(admissionv1.Delete) && request.isOwner():
		return g.answer(ctx, request, onOwnerDeletion)
	case request.isWrite() && request.isOwner():
		return g.answer(ctx, request, g.onOwner)
	case request.is(admissionv1.Update) && request.isOwnerScale():
		return g.answer(ctx, request, g.onOwnerScale)
	case request.isWrite() && request.isNamespace():
		return g.answer(ctx, request, onNamespace)
	}
	return Outcome{}, nil
}

// Mutate explains a write that will fail with a 409 or a 422, as validating webhooks never see those.
// It also lists hand edits on the workload in annotate mode, and names whoever accepts a generation.
func (g *Guard) Mutate(ctx context.Context, request *Request) (Outcome, error) {
	switch {
	case request.IsSelfProbe():
		return Outcome{Notices: []string{finding.SelfProbeMutated}}, nil
	case request.is(admissionv1.Update) && request.isWorkload():
		return g.answer(ctx, request, g.onMutation)
	case request.is(admissionv1.Update) && request.isSecretOrConfigMap():
		return g.answer(ctx, request, g.onConflict)
	case request.is(admissionv1.Update) && request.Resource == rolloutcheck.Resource.GroupResource():
		return g.answer(ctx, request, onAcceptance)
	}
	return Outcome{}, nil
}

// answer applies a rule. The objects are parsed lazily, so only after the
// verdict is it known whether all that it rests on could be parsed.
func (g *Guard) answer(ctx context.Context, request *Request, rule func(*review) (Verdict, error)) (Outcome, error) {
	if err := ctx.Err(); err != nil {
		return Outcome{}, err // the API server has gone on without us
	}
	r := &review{
		ctx: ctx, request: request, now: time.Now(),
		config: g.config, records: g.Records, lookups: lookups{ctx: ctx, cluster: g.cluster},
	}
	if err := r.open(); err != nil {
		return Outcome{}, err
	}
	verdict, err := rule(r)
	return Outcome{Verdict: verdict}, cmp.Or(r.parseError(), err)
}

func (g *Guard) onMutation(r *review) (Verdict, error) {
	if isStale(r.old, r.updated) {
		return g.onConflict(r)
	}
	if changes := workload.ImmutableChanges(r.old, r.updated); changes != nil {
		return onRefusedUpdate(r, changes)
	}
	return newUpdate(r).annotate()
}
