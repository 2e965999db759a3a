package advice

import (
	"slices"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
	"github.com/stsguard/stsguard/internal/workload"
)

// Report describes one workload, for explain and scan.
type Report struct {
	apiVersion        string
	isAlone           bool
	isOfUnguardedKind bool
	// RunsTwoBuilds is true where the pods have different digests of one tag. A note says which.
	RunsTwoBuilds bool `json:"-"`

	Kind      string      `json:"kind"`
	Namespace string      `json:"namespace"`
	Name      string      `json:"name"`
	Owner     *object.Ref `json:"owner,omitempty"`
	// Mode is empty where it could not be read, or the guard is not installed.
	Mode       config.Mode       `json:"mode,omitempty"`
	ModeSource config.ModeSource `json:"modeSource,omitempty"`
	Guarded    bool              `json:"guarded"`
	// NotGuarded is the reason when Guarded is false.
	NotGuarded string `json:"notGuarded,omitempty"`
	// PartlyCovered says why the owner of a guarded workload gets no warnings and is not monitored.
	PartlyCovered string `json:"partlyCovered,omitempty"`
	// ManagedBy is the tool that deploys a workload with no owner.
	ManagedBy owner.Origin `json:"managedBy,omitzero"`
	// Installation is "absent", or "unknown" where it could not be read. If unknown, Guarded assumes an installation.
	Installation     Installation     `json:"installation,omitempty"`
	HasManagedFields bool             `json:"hasManagedFields"`
	ForeignFields    []ForeignField   `json:"foreignFields,omitempty"`
	Rollout          Rollout          `json:"rollout"`
	Override         *config.Override `json:"override,omitempty"`

	// RecreatedBy names the tool, such as kubectl, that created the workload in its operator's place.
	RecreatedBy string                   `json:"recreatedBy,omitempty"`
	Recorded    []ownership.RecordedEdit `json:"recordedEdits,omitempty"`

	// OwnerStatus is absent where the owner was not read.
	OwnerStatus *OwnerStatus `json:"ownerStatus,omitempty"`
	// Generator is the nearest of the owner's own owners that is not applied.
	Generator *Generator `json:"generator,omitempty"`
	// Release deploys the topmost owner, or the workload itself. HandPatches are people's changes to that owner.
	Release     *ReleaseStatus    `json:"release,omitempty"`
	HandPatches []owner.HandPatch `json:"ownerPatchedByHand,omitempty"`
	// Done is true if the workload's rollout is complete, and each owner above it is applied.
	Done bool `json:"done"`
	// LaggingSibling is another workload of the same owner, if the owner waits on that one.
	LaggingSibling *object.Ref           `json:"laggingSibling,omitempty"`
	RestartLoop    *workload.RestartLoop `json:"restartLoop,omitempty"`
	// Notes are worth knowing, and no fault.
	Notes []string `json:"notes,omitempty"`

	// Only explain fills in the rest.
	Chain    []chain.Link   `json:"chain,omitempty"`
	Managers []Manager      `json:"managers,omitempty"`
	Findings []chain.Event  `json:"recentFindings,omitempty"`
	Next     []finding.Step `json:"next,omitempty"`
	// ByHand has the steps of an urgent hand edit.
	ByHand []finding.Step `json:"editByHand,omitempty"`
}

// Generator is an owner that generates another owner.
type Generator struct {
	Object  object.Ref  `json:"object"`
	State   chain.State `json:"state"`
	Message string      `json:"message"`
}

// OwnerStatus is the owner's state, with the parts of its status that bear on that.
type OwnerStatus struct {
	// State is absent where the owner's other workloads could not be read.
	State   chain.State `json:"state,omitempty"`
	Message string      `json:"message,omitempty"`

	// Caveats say what the state Applied does not prove.
	Caveats     []string `json:"caveats,omitempty"`
	Missing     bool     `json:"missing,omitempty"`
	Terminating bool     `json:"terminating,omitempty"`
	Paused      bool     `json:"paused,omitempty"`
	Generation  int64    `json:"generation,omitempty"`
	// ObservedGeneration is absent where the operator does not report it.
	ObservedGeneration int64             `json:"observedGeneration,omitempty"`
	Phase              string            `json:"phase,omitempty"`
	Failing            []owner.Condition `json:"failingConditions,omitempty"`
	Warnings           []chain.Event     `json:"warningEvents,omitempty"`
	GeneratedBy        *object.Ref       `json:"generatedBy,omitempty"`
	ManagedBy          owner.Origin      `json:"managedBy,omitzero"`
	// LastChange comes from the owner's RolloutCheck. It is absent until the owner's first update.
	LastChange *rolloutcheck.Change `json:"lastChange,omitempty"`
}

// StatusOf returns nil for an owner that was not read.
func StatusOf(read owner.Owner, verdict chain.Verdict) *OwnerStatus {
	if read.Presence == owner.Unread {
		return nil
	}
	status := &OwnerStatus{
		State: verdict.State, Message: verdict.Message, Caveats: verdict.Caveats,
		Missing: read.Gone(), Terminating: read.Terminating, Paused: read.Paused(),
		Generation: read.Generation, ObservedGeneration: read.Observed, Phase: read.Phase, Failing: read.Failing,
		ManagedBy: read.ManagedBy,
	}
	if change := verdict.LastChange; change != nil && change.Generation > 1 {
		status.LastChange = change
	}
	if read.GeneratedBy.Kind != "" {
		status.GeneratedBy = &read.GeneratedBy
	}
	return status
}

// Ref names what the report is about: a workload, or an owner or a release in a report from Alone.
func (r *Report) Ref() object.Ref {
	return object.Ref{APIVersion: r.apiVersion, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}
}

// KindTitle tells a custom kind from the built-in kind of the same name, as in StatefulSet.apps.kruise.io.
func (r *Report) KindTitle() string {
	hasSameName := func(kind *workload.Kind) bool { return kind.Name == r.Kind }
	if r.Ref().IsCustom() && slices.ContainsFunc(workload.Kinds, hasSameName) {
		return r.Ref().GroupKind().String()
	}
	return r.Kind
}

// AddFlags adds flags, such as --context, to every command in the report.
func (r *Report) AddFlags(flags []string) {
	for _, steps := range [][]finding.Step{r.Next, r.ByHand} {
		for i := range steps {
			steps[i].AddFlags(flags)
		}
	}
	for i := range r.Rollout.Blockers {
		r.Rollout.Blockers[i].Next.AddFlags(flags)
	}
}

// IsAlone is true of a report from Alone.
func (r *Report) IsAlone() bool { return r.isAlone }

// NeedsAttention decides --exit-code. A workload of a kind that the config does not guard never counts.
func (r *Report) NeedsAttention() bool { return r.hasFault() && !r.isOfUnguardedKind }

// IsClean decides --strict: all is done from the source down to the pods, and nothing was edited by hand.
func (r *Report) IsClean() bool {
	return r.Done && !r.hasFault() && !r.Release.Holds() && !r.IsPatchedByHand()
}

func (r *Report) hasFault() bool {
	return r.Rollout.State == workload.Held || r.RecreatedBy != "" || r.RestartLoop != nil || r.hasProtectedEdit()
}

func (r *Report) hasProtectedEdit() bool {
	return slices.ContainsFunc(r.ForeignFields, func(foreign ForeignField) bool { return foreign.Protected })
}
