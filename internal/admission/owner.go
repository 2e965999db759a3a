package admission

import (
	"fmt"
	"slices"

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
	writer
	write  *object.Write
	stored owner.Owner
	warns  bool
}

func newOwnerWrite(r *review, warns bool) ownerWrite {
	write, ref := r.write(), r.updated.Ref
	of := &config.OwnerRef{Ref: ref, Profile: r.config.Catalog.For(ref.GroupKind())}
	manager := write.Manager().Name
	name := ownership.Name{Manager: manager, Client: ownership.ClientOf(manager)}
	return ownerWrite{writer: writer{review: r, name: name, owner: of}, write: write, stored: owner.Read(r.old, of.Profile), warns: warns}
}

// verdict answers a change to the override, records a change to the spec, and warns of what will keep that from the pods.
func (w ownerWrite) verdict() (Verdict, error) {
	if isOn, err := w.readMode(w.owner); !isOn {
		return Verdict{}, err
	}
	verdict := w.onOverride()
	if verdict.Denial != "" || w.updated.Terminating() {
		return verdict, nil
	}
	if w.old.Ref.Name == "" {
		w.noteChange(owner.Read(w.updated, w.owner.Profile), rolloutcheck.Change{})
		return verdict, nil
	}
	workloads, err := w.siblings(w.owner)
	// Nothing is denied here, so a name is evidence enough.
	if w.hasControllersName(workloads) || slices.Contains(w.owner.Profile.Users, w.User.Username) || w.isKeptAccount() {
		return verdict, nil
	}
	// Without a status subresource, a write to status moves the generation too.
	changes, after := owner.ChangesOf(w.old, w.updated), owner.Read(w.updated, w.owner.Profile)
	if changes != nil {
		change := rolloutcheck.Change{}.WithPaths(owner.PathsOf(changes))
		w.noteChange(after, change)
		verdict.OwnerChange = new(finding.New(finding.OwnerChanged, fmt.Sprintf("generation %d %s", after.Generation, change.Paths())))
	}
	// A write that only removes shows no manager, and the operator's account may not be known yet.
	mayBeOperator := w.name.Manager == "" && object.IsServiceAccount(w.User.Username)
	if w.warns && !mayBeOperator && err == nil {
		verdict.Findings = append(verdict.Findings, w.forecast(workloads, after, changes)...)
	}
	return verdict, err
}

func (w ownerWrite) onOverride() Verdict {
	limits := w.config.Overrides
	given := limits.Bound(config.OverrideOn(config.OnOwner, w.updated))
	verdict := Verdict{Manager: w.name.Manager, Owner: w.owner}
	if given.Same(w.stored.Override) {
		return verdict
	}
	override := w.writesOverride(given, limits.Bound(w.stored.Override))
	if override.refusal(ownership.Foreign) != "" && !mayCopyOverrides(w.write, w.config.Catalog) {
		verdict = w.identify()
	}
	refusal := override.refusal(verdict.Writer.Class)
	if refusal != "" && w.mode == config.Enforce {
		verdict = override.deny(verdict, w.ownerName())
	} else {
		verdict.Findings = override.findings(refusal)
	}
	if verdict.Denial == "" && w.owner.Profile.CopiesAnnotationsToPods.IsTrue() && w.old.Ref.Name != "" {
		verdict.Findings = append(verdict.Findings, finding.New(finding.OperatorReacts, fmt.Sprintf(
			"the operator copies the annotations of %s into the pod template, so setting, changing or removing this override restarts every pod; "+
				"put it on the workload or its namespace", w.ownerName())))
	}
	if refusal != "" {
		verdict.Tally = w.tally(w.mode, false, false)
	}
	return verdict
}

// forecast warns of what will keep a change from the pods.
func (w ownerWrite) forecast(workloads []*workload.Workload, after owner.Owner, changes []owner.SpecChange) []finding.Finding {
	if onResume := w.forecastResume(workloads, after); onResume != nil || changes == nil {
		return onResume // the others would repeat it, or draw the eye from it
	}
	known := chain.Known{Time: w.now, Of: w.stored, All: workloads, Unwatched: workload.Unwatched(w.config.Catalog)}
	before := chain.Assess(w.ctx, known, chain.Target{Ref: w.owner.Ref}, chain.Options{Settings: w.config.Settings})
	return advice.Forecast(w.ctx, advice.OwnerUpdate{
		Before: before, Effects: before.Tree.Effects(after, changes), Updated: w.updated, Changes: changes,
		Now: w.now, LongAfter: w.config.Monitor.HeldAfter,
	})
}

func (w ownerWrite) forecastResume(workloads []*workload.Workload, after owner.Owner) []finding.Finding {
	if !w.stored.Paused() || after.Paused() {
		return nil
	}
	return advice.ForecastResume(chain.TieFields(w.owner, after, workloads, workload.Unwatched(w.config.Catalog)))
}

// hasControllersName is true of the operator's manager names, and of that of whatever generates the owner.
func (w ownerWrite) hasControllersName(sets []*workload.Workload) bool {
	names := slices.Concat(w.owner.Profile.Managers, w.stored.StatusWriters)
	for _, set := range sets {
		names = append(names, set.Operators...)
	}
	if parent := w.updated.Controller(); parent.Kind != "" && ownership.CanBeOperator(w.name.Manager) {
		names = append(names, w.updated.Holders(object.Reference{Ref: parent}.Path())...)
	}
	return slices.Contains(names, w.name.Manager)
}
