// Package finding is the vocabulary shared by warnings, audit annotations,
// logs, metrics and Events.
// Reason is a finding's code.
package finding

import (
	"strings"

	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
)

// Reason is the code of a finding, as Events, logs and metrics show it.
type Reason string

// The closed set of reasons. docs/reasons.md describes each.
const (
	EditDenied        Reason = "EditDenied"
	EditRecorded      Reason = "EditRecorded"
	EditWarned        Reason = "EditWarned"
	EditOverridden    Reason = "EditOverridden"
	EditWhilePaused   Reason = "EditWhilePaused"
	OperatorReacts    Reason = "OperatorReacts"
	OverrideMisplaced Reason = "OverrideMisplaced"
	SpecDrift         Reason = "SpecDrift"
	WriterUnverified  Reason = "WriterUnverified"
	OperatorUnlisted  Reason = "OperatorUnlisted"
	OverrideReduced   Reason = "OverrideReduced"
	OverrideEnded     Reason = "OverrideEnded"
	ModeChanged       Reason = "ModeChanged"
	OverrideInvalid   Reason = "OverrideInvalid"
	OverrideSet       Reason = "OverrideSet"
	OverrideDenied    Reason = "OverrideDenied"
	ModeInvalid       Reason = "ModeInvalid"
	QuantityRespelt   Reason = "QuantityRespelt"

	DeleteDenied        Reason = "DeleteDenied"
	DeleteWarned        Reason = "DeleteWarned"
	VolumeClaimsDeleted Reason = "VolumeClaimsDeleted"

	RolloutHeld     Reason = "RolloutHeld"
	RolloutPartial  Reason = "RolloutPartial"
	RolloutOnDelete Reason = "RolloutOnDelete"
	RolloutMayWait  Reason = "RolloutMayWait"
	RolloutStalled  Reason = "RolloutStalled"
	RolloutStuck    Reason = "RolloutStuck"

	RestartLoop    Reason = "RestartLoop"
	FieldImmutable Reason = "FieldImmutable"
	UpdateRefused  Reason = "UpdateRefused"

	OwnerRolloutHeld       Reason = "OwnerRolloutHeld"
	OwnerPartitionFull     Reason = "OwnerPartitionFull"
	OwnerPaused            Reason = "OwnerPaused"
	OwnerNotApplied        Reason = "OwnerNotApplied"
	OwnerPodUnready        Reason = "OwnerPodUnready"
	OwnerHandEdit          Reason = "OwnerHandEdit"
	OwnerStorageChange     Reason = "OwnerStorageChange"
	OwnerChangeUnsupported Reason = "OwnerChangeUnsupported"
	OwnerGenerated         Reason = "OwnerGenerated"

	ConflictStatusOnly  Reason = "ConflictStatusOnly"
	ConflictOtherWriter Reason = "ConflictOtherWriter"
	ConflictOwnWrite    Reason = "ConflictOwnWrite"
	ConflictOtherPod    Reason = "ConflictOtherPod"
	ConflictUnsettled   Reason = "ConflictUnsettled"
	ConflictLoop        Reason = "ConflictLoop"
	TugOfWar            Reason = "TugOfWar"

	FailedOpen Reason = "FailedOpen"
)

// Reasons lists every reason.
func Reasons() []Reason {
	return []Reason{
		EditDenied, EditRecorded, EditWarned, EditOverridden, EditWhilePaused, SpecDrift,
		WriterUnverified, OverrideSet, OverrideDenied, OverrideInvalid, ModeInvalid, QuantityRespelt,
		OperatorUnlisted, OverrideReduced, OverrideEnded, ModeChanged,
		OperatorReacts, OverrideMisplaced, DeleteDenied, DeleteWarned, VolumeClaimsDeleted,
		RolloutHeld, RolloutPartial, RolloutOnDelete, RolloutMayWait, RolloutStalled, RolloutStuck, RestartLoop,
		FieldImmutable, UpdateRefused, OwnerRolloutHeld, OwnerPartitionFull, OwnerPaused, OwnerNotApplied,
		OwnerPodUnready, OwnerHandEdit, OwnerStorageChange, OwnerChangeUnsupported, OwnerGenerated,
		ConflictStatusOnly, ConflictOtherWriter, ConflictOwnWrite, ConflictOtherPod,
		ConflictUnsettled, ConflictLoop, TugOfWar, FailedOpen,
	}
}

// Denies reports whether the reason is that of a refusal.
func (r Reason) Denies() bool { return r == EditDenied || r == DeleteDenied || r == OverrideDenied }

// OwnerChanged is no finding. It is the reason of the Normal Event that tells of a change to an owner.
const OwnerChanged Reason = "OwnerChanged"

// FailedOpenPrefix starts the message of a FailedOpen finding.
const FailedOpenPrefix = "admitted unchecked by stsguard: "

// EventSource is the component that stsguard's Events name.
const EventSource = "stsguard"

// MaxMessage is the length past which the API server may cut a warning.
const MaxMessage = 256

// Finding is one thing worth telling.
type Finding struct {
	Reason Reason
	// Message is one line of at most MaxMessage bytes.
	Message string
	// Fields are the paths concerned, for the audit trail.
	Fields []string
	// Values are those of the changes that may be shown, for the log.
	Values []ValueChange
	// Rules names the protection rules that fired, for the log.
	Rules []string
	// Note adds to the message in the audit trail, where there is room.
	Note string
	// Why is the text of an override's reason annotation.
	Why string
	// WouldDeny marks an override that was set, and that enforce would have refused.
	WouldDeny bool
	// Stack locates an internal error, for the log alone.
	Stack string
	// Annotations go on its Event, for the commands to read.
	Annotations map[string]string
	// NoEvent keeps a routine finding out of the object's Events.
	NoEvent bool
	// Workload is the workload that a finding on an owner is about, if it is about one.
	Workload object.Ref
	// AlsoOnOwner puts its Event on the workload's owner too.
	AlsoOnOwner bool
	// Repeat marks a further webhook call for a request that is already counted.
	Repeat bool
}

// New returns a finding whose message is safe to send as a warning.
func New(reason Reason, message string) Finding {
	return Finding{Reason: reason, Message: text.Clip(message, MaxMessage)}
}

// See adds a command that shows more. One that would be cut short goes in the note.
func (f Finding) See(command string) Finding {
	if message := f.Message + "; see: " + command; len(message) <= MaxMessage {
		f.Message = message
	} else {
		f.Note = "see: " + command
	}
	return f
}

// Detail is the finding in full, for an Event or an audit annotation.
func (f Finding) Detail() string {
	parts := []string{f.Message}
	if len(f.Fields) > 1 {
		parts = append(parts, "fields: "+strings.Join(f.Fields, ", "))
	}
	if f.Note != "" {
		parts = append(parts, f.Note)
	}
	return strings.Join(parts, "; ")
}

// Step is something to do next.
type Step struct {
	Text     string   `json:"text"`
	Commands []string `json:"commands,omitempty"`
}

// With returns the step with its commands.
func (s Step) With(commands ...string) Step {
	s.Commands = commands
	return s
}

// AddFlags gives each command the flags, such as those that select the cluster which the step is about.
func (s *Step) AddFlags(flags []string) {
	commands := make([]string, len(s.Commands))
	for i, command := range s.Commands {
		commands[i] = command
		// argocd talks to its own server, and its --server is that one.
		if !strings.HasPrefix(command, "argocd ") {
			commands[i] = text.WithFlags(command, flags)
		}
	}
	s.Commands = commands
}
