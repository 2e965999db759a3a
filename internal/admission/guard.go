// Package admission answers admission requests: it picks the case that a
// request is, and fetches the facts that its verdict asks for.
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
	"github.com/stsguard/stsguard/internal/workload"
)

// Guard answers admission requests. An error from it is a failure to
// evaluate, never a reason to deny.
type Guard struct {
	config  *config.Config
	cluster Cluster
	history *Tracker
	version string
}

// New returns a guard. The version is what it tells doctor.
func New(settings *config.Config, cluster Cluster, version string) *Guard {
	return &Guard{config: settings, cluster: cluster, history: NewTracker(settings.Conflicts), version: version}
}

// Outcome is the answer to one request. The zero Outcome admits it silently.
type Outcome struct {
	Verdict
	// Notices are warnings that are no findings.
	Notices []string
}

// Validate judges a write to a set, its scale, its owner or its namespace, or its deletion. The chart
// sends it scales in the mutating phase, where they show their manager.
func (g *Guard) Validate(ctx context.Context, request *Request) (Outcome, error) {
	switch {
	case request.isProbe():
		return g.answerProbe(ctx)
	case request.IsSelfProbe():
		return Outcome{Notices: []string{finding.SelfProbeValidated}}, nil
	case request.is(admissionv1.Update) && request.isSet():
		return answer(ctx, request, g.onUpdate)
	case request.is(admissionv1.Update) && request.isScale():
		return answer(ctx, request, g.onScale)
	case request.is(admissionv1.Delete) && request.isSet():
		return answer(ctx, request, g.onDeletion)
	case request.isWrite() && request.isOwner():
		return answer(ctx, request, g.onOwner)
	case request.isWrite() && request.isNamespace():
		return answer(ctx, request, g.onNamespace)
	}
	return Outcome{}, nil
}

// Mutate explains a write that is stale or bound to be refused, and keeps the record of a set in annotate mode.
func (g *Guard) Mutate(ctx context.Context, request *Request) (Outcome, error) {
	switch {
	case request.IsSelfProbe():
		return Outcome{Notices: []string{finding.SelfProbeMutated}}, nil
	case request.is(admissionv1.Update) && request.isSet():
		return answer(ctx, request, g.onMutation)
	case request.is(admissionv1.Update) && request.isConfiguration():
		return answer(ctx, request, g.onConflict)
	}
	return Outcome{}, nil
}

// answer is the one exit. The objects are opened lazily, so only after the
// verdict is it known whether all that it rests on could be read.
func answer(ctx context.Context, request *Request, judge func(context.Context, opened) (Verdict, error)) (Outcome, error) {
	objects, err := request.open()
	if err != nil {
		return Outcome{}, err
	}
	decided, err := judge(ctx, objects)
	return Outcome{Verdict: decided}, cmp.Or(objects.err(), err)
}

func (g *Guard) onUpdate(ctx context.Context, request opened) (Verdict, error) {
	write := request.write()
	update := NewUpdate(write, g.config.Settings)
	decided, err := g.decide(ctx, request.inquiry(update))
	if write.DryRun || decided.Denial != "" || len(write.Changes) == 0 {
		return decided, err
	}
	if decided.Writer.Class == ownership.Operator {
		decided.Findings = append(decided.Findings, g.history.TookBack(write, update.Manager(), update.IsOperator, time.Now())...)
	}
	g.history.Saw(write.Old.Ref, SeenWrite(write, update.Manager()))
	return decided, err
}

func (g *Guard) onScale(ctx context.Context, request opened) (Verdict, error) {
	if request.isStale() {
		return Verdict{}, nil // a conflict must stay a 409
	}
	scale := object.NewScale(request.Sender, request.old, request.updated)
	in := request.inquiry(Scale{Scale: scale, Settings: g.config.Settings})
	in.scale = scale
	decided, err := g.decide(ctx, in)
	if !scale.DryRun && decided.Denial == "" && scale.From != scale.To {
		g.history.Saw(scale.Set, SeenScale(scale))
	}
	return decided, err
}

func (g *Guard) onDeletion(ctx context.Context, request opened) (Verdict, error) {
	deletion := &object.Deletion{Sender: request.Sender, Stored: request.old, Propagation: request.Propagation}
	return g.decide(ctx, request.inquiry(Deletion{Deletion: deletion, Settings: g.config.Settings}))
}

func (g *Guard) onOwner(ctx context.Context, request opened) (Verdict, error) {
	return g.decide(ctx, request.inquiry(OwnerUpdate{Write: request.write(), Settings: g.config.Settings, LongAfter: g.config.Monitor.HeldAfter}))
}

func (g *Guard) onNamespace(ctx context.Context, request opened) (Verdict, error) {
	return g.decide(ctx, request.inquiry(NamespaceUpdate{Write: request.write(), Settings: g.config.Settings}))
}

func (g *Guard) onMutation(ctx context.Context, request opened) (Verdict, error) {
	if request.isStale() {
		return g.onConflict(ctx, request)
	}
	if changes := workload.ImmutableChanges(request.old, request.updated); changes != nil {
		return g.decide(ctx, request.inquiry(Refused{Write: request.write(), Changes: changes, Settings: g.config.Settings}))
	}
	return g.decide(ctx, request.inquiry(NewRecording(request.write(), g.config.Settings)))
}

func (g *Guard) onConflict(ctx context.Context, request opened) (Verdict, error) {
	if !request.isStale() {
		return Verdict{}, nil
	}
	decided, err := g.decide(ctx, request.inquiry(Stale{Stored: request.old, Settings: g.config.Settings}))
	if decided.Mode != "" {
		write := request.write()
		decided.Manager, decided.Findings = write.Manager().Name, g.history.Explain(write, time.Now())
	}
	return decided, err
}
