package admission

import (
	"slices"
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

// ownerWrite is a create or an update of an owner.
type ownerWrite struct {
	writer writer
	write  *object.Write
	stored owner.Owner
	warns  bool
}

func (r *review) asOwner(ref object.Ref) *config.OwnerRef {
	return &config.OwnerRef{Ref: ref, Profile: r.config.Catalog.For(ref.GroupKind())}
}

func (g *Guard) onOwner(r *review) (Verdict, error) {
	of, write := r.asOwner(r.updated.Ref), r.write()
	stored, manager := owner.Read(r.old, of.Profile), write.Manager().Name
	name := ownership.Name{Manager: manager, Client: ownership.ClientOf(manager)}
	rule := func(p policy) (Verdict, error) {
		w := writer{review: r, policy: p, owner: of, name: name}
		return ownerWrite{writer: w, write: write, stored: stored, warns: g.WarnsOnOwners}.verdict()
	}
	return r.judge(func() (Verdict, error) { return r.unlessOff(of, rule) })
}

func (o ownerWrite) isCreation() bool { return o.write.Old.Ref.Name == "" }

// verdict judges a change to the override. It notes a change to the spec, and warns if that will not reach the pods.
func (o ownerWrite) verdict() (Verdict, error) {
	w, r := o.writer, o.writer.review
	verdict := o.onOverride()
	if verdict.Denial != "" || r.updated.Terminating() {
		return verdict, nil
	}
	if o.isCreation() {
		o.noteChange(owner.Read(r.updated, w.owner.Profile), rolloutcheck.Change{})
		return verdict, nil
	}
	workloads, err := r.lookups.siblings(w.owner)
	// Nothing is denied from here on, so a field manager's name is evidence enough of a controller.
	if o.hasControllersName(workloads) || slices.Contains(w.owner.Profile.Users, r.username()) || w.isKeptAccount() {
		return verdict, nil
	}
	// The specs are compared: without a status subresource, a write to status moves the generation too.
	changes, after := owner.ChangesOf(r.old, r.updated), owner.Read(r.updated, w.owner.Profile)
	if changes != nil {
		change := rolloutcheck.Change{}.WithPaths(owner.PathsOf(changes))
		o.noteChange(after, change)
		verdict.OwnerChange = new(findingf(finding.OwnerChanged, "generation %d %s", after.Generation, change.Paths()))
	}
	// A write that only removes shows no manager, and the operator's account may not be known yet.
	mayBeOperator := w.name.Manager == "" && object.IsServiceAccount(r.username())
	if o.warns && !mayBeOperator && err == nil {
		verdict.add(o.forecast(workloads, after, changes)...)
	}
	return verdict, err
}

func (o ownerWrite) onOverride() Verdict {
	w, cfg := o.writer, o.writer.review.config
	given := cfg.Overrides.Bound(config.OverrideOn(config.OnOwner, o.write.New))
	verdict := Verdict{Manager: w.name.Manager, Owner: w.owner}
	if given.Same(o.stored.Override) {
		return verdict
	}
	override := w.writesOverride(given, cfg.Overrides.Bound(o.stored.Override))
	if override.refusal(ownership.Foreign) != "" && !mayCopyOverrides(o.write, cfg.Catalog) {
		verdict = w.identify()
	}
	refusal := override.refusal(verdict.Writer.Class)
	if refusal != "" {
		verdict.Tally = w.tally(false, false)
	}
	if refusal != "" && w.policy.mode == config.Enforce {
		return override.deny(verdict, w.ownerName(), denial{})
	}
	verdict.add(override.findings(refusal)...)
	if w.owner.Profile.CopiesAnnotationsToPods.IsTrue() && !o.isCreation() {
		const format = "the operator copies the annotations of %s into the pod template, " +
			"so setting, changing or removing this override restarts every pod; put it on the workload or its namespace"
		verdict.add(findingf(finding.OperatorReacts, format, w.ownerName()))
	}
	return verdict
}

// forecast warns of what will keep a change from the pods.
func (o ownerWrite) forecast(
	workloads []*workload.Workload, after owner.Owner, changes []owner.SpecChange,
) []finding.Finding {
	of, r := o.writer.owner, o.writer.review
	unwatched := workload.Unwatched(r.config.Catalog)
	if o.stored.Paused() && !after.Paused() {
		if onResume := advice.ForecastResume(chain.TieFields(of, after, workloads, unwatched)); onResume != nil {
			return onResume // other warnings would repeat this one, or draw the eye from it
		}
	}
	if changes == nil {
		return nil
	}
	known := chain.Known{Time: r.now, Of: o.stored, All: workloads, Unwatched: unwatched}
	before := chain.Assess(r.ctx, known, chain.Target{Ref: of.Ref}, chain.Options{Settings: r.config.Settings})
	return advice.Forecast(r.ctx, advice.OwnerUpdate{
		Before: before, Effects: before.Tree.Effects(after, changes), Updated: r.updated, Changes: changes,
		Now: r.now, LongAfter: r.config.Monitor.HeldAfter,
	})
}

// hasControllersName reports whether the field manager is the operator's, or that of whatever generates the owner.
func (o ownerWrite) hasControllersName(workloads []*workload.Workload) bool {
	manager, updated := o.writer.name.Manager, o.write.New
	names := slices.Concat(o.writer.owner.Profile.Managers, o.stored.StatusWriters)
	for _, owned := range workloads {
		names = append(names, owned.Operators...)
	}
	if parent := updated.Controller(); parent.Kind != "" && ownership.CanBeOperator(manager) {
		names = append(names, updated.Holders(object.Reference{Ref: parent}.Path())...)
	}
	return slices.Contains(names, manager)
}

// noteChange marks the owner's RolloutChecks not ready before the write is admitted.
// Helm and Flux read the checks right after the write, and must not find the old Ready.
func (o ownerWrite) noteChange(after owner.Owner, change rolloutcheck.Change) {
	w, r := o.writer, o.writer.review
	if r.request.DryRun {
		return
	}
	// The change will be compared with times from the API server's clock, so take that of managedFields.
	// A removal leaves no time there.
	at := after.Changed
	if !at.After(o.stored.Changed) {
		at = r.now.Truncate(time.Second)
	}
	change.Generation, change.Time = max(after.Generation, 1), metav1.NewTime(at)
	change.User, change.Manager = finding.Name(r.username()), finding.Name(w.name.Manager)
	uid := r.updated.Ref.UID
	key := rolloutcheck.AdmittedKey(change.Generation, rolloutcheck.Digest(uid, r.updated.Get("spec")))
	r.records.NoteChange(r.ctx, w.owner, key, rolloutcheck.Admitted{Change: change, OwnerUID: uid})
}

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
