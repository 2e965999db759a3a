// Package rolloutcheck is the custom resource RolloutCheck. It is a stored format, and its schema is in the chart.
package rolloutcheck

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stsguard/stsguard/internal/kube/object"
)

// The names of the resource.
const (
	Group      = "stsguard.io"
	APIVersion = Group + "/v1alpha1"
	Kind       = "RolloutCheck"
)

// Resource is how the API server serves the kind.
var Resource = schema.GroupVersionResource{Group: Group, Version: "v1alpha1", Resource: "rolloutchecks"}

// The annotations of a record. A person sets the first, and the webhook then sets the second.
const (
	AcceptedGeneration = "stsguard.io/accepted-generation"
	AcceptedBy         = "stsguard.io/accepted-by"
)

// The conditions, as kstatus reads them.
const (
	Ready       = "Ready"
	Reconciling = "Reconciling"
	Stalled     = "Stalled"
)

// Check says whether an owner's changes have reached its pods.
// Teams declare checks. stsguard also makes one for each owner, which keeps its history and is called its record.
type Check struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              Spec   `json:"spec"`
	Status            Status `json:"status,omitzero"`
}

// Spec is what a check waits for.
type Spec struct {
	// Owner has no namespace, as it is in the check's own.
	Owner object.Ref `json:"owner"`
	// Revision is any text. A new one gives the check a new generation, and so makes the old verdict stale.
	Revision string `json:"revision,omitempty"`
	// Expect is a part of the owner's spec that must be live.
	Expect json.RawMessage `json:"expect,omitempty"`
	// Strict is false where an Unconfirmed owner is to pass.
	Strict       bool            `json:"strict"`
	StalledAfter metav1.Duration `json:"stalledAfter,omitzero"`
}

// Status is the server's verdict.
type Status struct {
	ObservedGeneration int64              `json:"observedGeneration"`
	Conditions         []metav1.Condition `json:"conditions,omitempty"`
	// UpdatedPods reads 2/3 where two of three pods are on their templates.
	UpdatedPods      string      `json:"updatedPods,omitempty"`
	LastChangeTime   metav1.Time `json:"lastChangeTime,omitzero"`
	LastProgressTime metav1.Time `json:"lastProgressTime,omitzero"`
	// Admitted has the changes that the webhook has let through, until the controller finds them stored.
	Admitted map[string]Admitted `json:"admitted,omitempty"`

	Record `json:",inline"`
}

// Record is the part of the status that only an owner's record has.
type Record struct {
	// Owner is the version of the owner that the rest is about.
	Owner Version `json:"owner,omitzero"`
	// Changes has the newest first.
	Changes   []Change   `json:"changes,omitempty"`
	Workloads []Workload `json:"workloads,omitempty"`
	// Refusals has the operator's updates that the API server has refused, by the workload's uid.
	Refusals map[string]Refusal `json:"refusals,omitempty"`
	LastDone LastDone           `json:"lastDone,omitzero"`
	// Acceptance is set while the record has the annotation AcceptedGeneration.
	Acceptance Acceptance `json:"acceptance,omitzero"`
	// OperatorAccounts are the ServiceAccounts that have written the workloads as the operator.
	OperatorAccounts []string `json:"operatorAccounts,omitempty"`
	Alarm            Alarm    `json:"alarm,omitzero"`
	// Truncated is true if the ties of some workloads had no room.
	Truncated bool `json:"truncated,omitempty"`
}

// Version is an object at one generation.
type Version struct {
	object.Ref `json:",inline"`
	Generation int64 `json:"generation"`
}

// Change is one new generation of an owner's spec.
type Change struct {
	Generation int64       `json:"generation"`
	Time       metav1.Time `json:"time"`
	// User is empty for a change that the webhook did not see. So are the manager and the paths.
	User    string   `json:"user,omitempty"`
	Manager string   `json:"manager,omitempty"`
	Set     []string `json:"set,omitempty"`
	Removed []string `json:"removed,omitempty"`
	// MorePaths counts those that are not listed.
	MorePaths int  `json:"morePaths,omitempty"`
	Landed    bool `json:"landed,omitempty"`
	// LandedTime is absent for a change that is older than the record.
	LandedTime metav1.Time `json:"landedTime,omitzero"`
	// SupersededBy is the generation that changed one of its fields again before it had landed.
	SupersededBy int64  `json:"supersededBy,omitempty"`
	AcceptedBy   string `json:"acceptedBy,omitempty"`
}

// Admitted is a change that may yet be denied by another webhook, or lose a race.
type Admitted struct {
	Change   `json:",inline"`
	OwnerUID string `json:"ownerUID"`
}

// Workload is what a record keeps of one of the owner's workloads.
type Workload struct {
	Version `json:",inline"`
	// GenerationBefore is the one that it had before the owner's latest change.
	GenerationBefore int64 `json:"generationBefore,omitempty"`
	// FollowedGeneration is the owner's generation at which the operator last changed a setting whose tie was open.
	FollowedGeneration int64 `json:"followedGeneration,omitempty"`
	Ties               []Tie `json:"ties,omitempty"`
}

// Tie says which fields of the owner give a workload's setting, as of the last time that the two agreed.
type Tie struct {
	Setting Setting  `json:"setting"`
	Fields  []string `json:"fields"`
	// Asked has a short digest of each scalar in the owner's fields. Given is the digest of the workload's setting.
	Asked Scalars `json:"asked,omitempty"`
	Given string  `json:"given,omitempty"`
	// OpenAt is the owner's generation while the fields have changed, and the setting has not.
	OpenAt int64 `json:"openAt,omitempty"`
	// Choice marks a setting that the operator gave another value when it made the workload.
	Choice bool `json:"choice,omitempty"`
}

// Setting is a field of a workload, such as {Env, db, ROLE} or {PodField, tolerations}.
type Setting struct {
	Type      string `json:"type"`
	Container string `json:"container,omitempty"`
	Init      bool   `json:"init,omitempty"`
	Key       string `json:"key,omitempty"`
}

// Refusal is an update that stands refused while the workload stays at this generation.
type Refusal struct {
	Generation int64       `json:"generation"`
	Time       metav1.Time `json:"time"`
}

// LastDone has the digests of the owner's spec and of its workloads' generations when all was last done.
type LastDone struct {
	// Generation is the first that was done with this spec. A later one with the same spec is a revert.
	Generation int64  `json:"generation"`
	Spec       string `json:"spec"`
	Workloads  string `json:"workloads"`
	// Settle is the settle time that was in force then.
	Settle metav1.Duration `json:"settle"`
}

// Acceptance has the faults that the owner had when a generation was accepted. It covers no later ones.
type Acceptance struct {
	Generation int64 `json:"generation"`
	WasMissing bool  `json:"wasMissing,omitempty"`
	WasFailing bool  `json:"wasFailing,omitempty"`
}

// Alarm is what the monitor reports if it lasts.
type Alarm struct {
	State    string     `json:"state"`
	Message  string     `json:"message"`
	Workload object.Ref `json:"workload,omitzero"`
}
