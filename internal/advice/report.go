package advice

import (
	"slices"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
)

// Report describes one workload.
type Report struct {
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
	// Installation is "absent", or "unknown" where it could not be read. Guarded then goes by the rules alone.
	Installation     Installation     `json:"installation,omitempty"`
	HasManagedFields bool             `json:"hasManagedFields"`
	ForeignFields    []ForeignField   `json:"foreignFields,omitempty"`
	Rollout          Rollout          `json:"rollout"`
	Override         *config.Override `json:"override,omitempty"`

	// RecreatedBy names the tool that made the set anew in its operator's place.
	RecreatedBy string                   `json:"recreatedBy,omitempty"`
	Recorded    []ownership.RecordedEdit `json:"recordedEdits,omitempty"`

	// OwnerStatus is absent where the owner was not read, and OwnerUnread true if that was tried.
	OwnerStatus *OwnerStatus `json:"ownerStatus,omitempty"`
	OwnerUnread bool         `json:"-"`
	// Notes are worth knowing, and no fault.
	Notes []string `json:"notes,omitempty"`

	// The rest is filled in by explain alone.
	Chain    []chain.Link   `json:"chain,omitempty"`
	Managers []Manager      `json:"managers,omitempty"`
	Findings []chain.Event  `json:"recentFindings,omitempty"`
	Next     []finding.Step `json:"next,omitempty"`
	// ByHand is the ways to edit the set all the same.
	ByHand []finding.Step `json:"editByHand,omitempty"`
}

// Ref names the workload.
func (r *Report) Ref() object.Ref {
	return object.Ref{APIVersion: "apps/v1", Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}
}

// AddChain adds the hand edits and the owner's state, which need all of the owner's workloads.
func (r *Report) AddChain(whole *chain.Chain) {
	if r.Owner == nil {
		return
	}
	r.ForeignFields = foreignFields(whole.Of(r.Ref()))
	r.OwnerStatus = StatusOf(whole.Tree.Owner, whole.Verdict)
}

// NeedsAttention is what --exit-code goes by.
func (r *Report) NeedsAttention() bool {
	return r.Rollout.State == workload.Held || r.RecreatedBy != "" || slices.ContainsFunc(r.ForeignFields, func(f ForeignField) bool { return f.Protected })
}

// IsClean is what --strict goes by: the whole chain holds, from the owner to the pods.
func (r *Report) IsClean() bool {
	applied := !r.OwnerUnread && (r.OwnerStatus == nil || r.OwnerStatus.State == chain.Applied)
	return applied && r.Rollout.State == workload.Complete && !r.NeedsAttention()
}
