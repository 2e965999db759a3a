// Package admission judges admission requests. Guard.Validate and Guard.Mutate pick the rule for a request.
package admission

import (
	"cmp"
	"context"
	"time"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/ownership"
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
	history *Tracker
	version string
}

// New returns a guard. The version is what it tells doctor.
func New(settings *config.Config, cluster Cluster, version string) *Guard {
	return &Guard{
		Records: noRecords{}, WarnsOnOwners: true,
		config: settings, cluster: cluster, history: NewTracker(settings.Conflicts), version: version,
	}
}

// Outcome is the answer to one request. The zero Outcome admits it silently.
type Outcome struct {
	Verdict
	// Notices are warnings that are no findings.
	Notices []string
}

// Validate judges a write to a workload, its scale, its owner or its namespace, or a deletion. The chart
// sends it scales in the mutating phase, where they show their manager.
func (g *Guard) Validate(ctx context.Context, request *Request) (Outcome, error) {
	switch {
	case request.isProbe():
		return g.answerProbe(ctx)
	case request.IsSelfProbe():
		return Outcome{Notices: []string{finding.SelfProbeValidated}}, nil
	case request.is(admissionv1.Update) && request.isWorkload():
		return g.answer(ctx, request, g.onUpdate)
	case request.is(admissionv1.Create) && request.isWorkload():
		return g.answer(ctx, request, g.onWorkloadCreation)
	case request.is(admissionv1.Update) && request.isScale():
		return g.answer(ctx, request, g.onScale)
	case request.is(admissionv1.Delete) && request.isWorkload():
		return g.answer(ctx, request, g.onDeletion)
	case request.is(admissionv1.Delete) && request.isOwner():
		return g.answer(ctx, request, g.onOwnerDeletion)
	case request.isWrite() && request.isOwner():
		return g.answer(ctx, request, g.onOwner)
	case request.is(admissionv1.Update) && request.isOwnerScale():
		return g.answer(ctx, request, g.onOwnerScale)
	case request.isWrite() && request.isNamespace():
		return g.answer(ctx, request, g.onNamespace)
	}
	return Outcome{}, nil
}

// Mutate explains a write that is stale or bound to be refused, keeps the record of a set in annotate mode, and names whoever accepts a generation.
func (g *Guard) Mutate(ctx context.Context, request *Request) (Outcome, error) {
	switch {
	case request.IsSelfProbe():
		return Outcome{Notices: []string{finding.SelfProbeMutated}}, nil
	case request.is(admissionv1.Update) && request.isWorkload():
		return g.answer(ctx, request, g.onMutation)
	case request.is(admissionv1.Update) && request.isConfiguration():
		return g.answer(ctx, request, g.onConflict)
	case request.is(admissionv1.Update) && request.Resource == rolloutcheck.Resource.GroupResource():
		return g.answer(ctx, request, g.onAcceptance)
	}
	return Outcome{}, nil
}

// answer is the one exit. The objects are read lazily, so only after the
// verdict is it known whether all that it rests on could be read.
func (g *Guard) answer(ctx context.Context, request *Request, rule func(*review) (Verdict, error)) (Outcome, error) {
	if err := ctx.Err(); err != nil {
		return Outcome{}, err // the API server has gone on without us
	}
	r := &review{Request: request, lookups: lookups{ctx: ctx, cluster: g.cluster}, config: g.config, records: g.Records, now: time.Now()}
	if err := r.open(); err != nil {
		return Outcome{}, err
	}
	verdict, err := rule(r)
	return Outcome{Verdict: verdict}, cmp.Or(r.unreadable(), err)
}

func (g *Guard) onUpdate(r *review) (Verdict, error) {
	u := newUpdate(r)
	verdict, err := r.judge(u.verdict)
	if r.DryRun || verdict.Denial != "" || len(u.write.Changes) == 0 {
		return verdict, err
	}
	r.noteAccount(verdict)
	if verdict.Writer.Class == ownership.Operator {
		verdict.Findings = append(verdict.Findings, g.history.TookBack(u.write, u.manager.Name, u.isOperator, r.now)...)
		verdict.Findings = append(verdict.Findings, g.history.RivalInstalls(u.write, r.now)...)
	}
	g.history.Saw(r.old.Ref, SeenWrite(u.write, u.manager.Name))
	return verdict, err
}

func (g *Guard) onScale(r *review) (Verdict, error) {
	s := scaling{review: r, scale: object.NewScale(r.Sender, r.Subject(), r.old, r.updated)}
	if r.isStale() || s.scale.From == s.scale.To {
		return Verdict{}, nil // a conflict must stay a 409
	}
	verdict, err := r.judge(s.verdict)
	if !r.DryRun && verdict.Denial == "" {
		g.history.Saw(s.scale.Workload, SeenScale(s.scale))
	}
	return verdict, err
}

func (*Guard) onDeletion(r *review) (Verdict, error) {
	return r.judge(deletion{r}.verdict)
}

func (g *Guard) onOwner(r *review) (Verdict, error) {
	return r.judge(newOwnerWrite(r, g.WarnsOnOwners).verdict)
}

func (*Guard) onOwnerDeletion(r *review) (Verdict, error) { return r.judge(ownerDeletion{r}.verdict) }

func (g *Guard) onOwnerScale(r *review) (Verdict, error) {
	return r.judge(ownerScale{r, g.WarnsOnOwners}.verdict)
}

func (*Guard) onNamespace(r *review) (Verdict, error) {
	return r.judge(namespaceWrite{r}.verdict)
}

func (g *Guard) onMutation(r *review) (Verdict, error) {
	if r.isStale() {
		return g.onConflict(r)
	}
	if changes := workload.ImmutableChanges(r.old, r.updated); changes != nil {
		return r.judge(refusedUpdate{r, changes}.verdict)
	}
	return r.judge(newUpdate(r).record)
}

// onConflict explains a write that is bound to fail with a 409. It is never denied or altered.
func (g *Guard) onConflict(r *review) (Verdict, error) {
	if !r.isStale() {
		return Verdict{}, nil
	}
	var of *config.OwnerRef
	if r.kind() != nil {
		of = ownership.OwnerOf(r.old, r.config.Catalog)
	}
	if isOn, err := r.readMode(of); !isOn {
		return Verdict{}, err
	}
	write := r.write()
	return Verdict{Owner: of, Mode: r.mode, Manager: write.Manager().Name, Findings: g.history.Explain(write, r.now)}, nil
}
