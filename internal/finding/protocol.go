package finding

// This file has the names and messages by which doctor and report recognise the server.

// The names of the webhook entries.
const (
	SetsWebhook            = "statefulsets.stsguard.io"
	ScaleWebhook           = "scale.stsguard.io"
	DeletionWebhook        = "deletion.stsguard.io"
	RecordWebhook          = "record.stsguard.io"
	ConflictsWebhook       = "conflicts.stsguard.io"
	SecretConflictsWebhook = "secret-conflicts.stsguard.io"
	OwnersWebhook          = "owners.stsguard.io"
	OverridesWebhook       = "overrides.stsguard.io"
	AccountsWebhook        = "accounts.stsguard.io"
	AcceptanceWebhook      = "acceptance.stsguard.io"
	ProbeWebhook           = "probe.stsguard.io"
)

// OperatorSeen is the message of the log line that says who a kind's operator is.
const OperatorSeen = "the operator was recognised"

// Serving is the message of a replica's log line at its start, and Heartbeat that of its line on each full hour.
const (
	Serving   = "serving"
	Heartbeat = "still serving"
)

// The exchange by which doctor proves that the guard is called: a dry-run
// create under ProbeName, answered by warnings with these prefixes.
const (
	ProbeName          = "stsguard-doctor-probe"
	ProbeAnswer        = "stsguard answered: "
	ProbeMode          = ", default mode "
	ProbeMissingRights = "stsguard lacks rights: "
)

// The exchange by which the server proves the same to itself: a dry-run update of
// a ConfigMap with SelfProbeLabel, answered by one warning in each phase.
const (
	SelfProbeLabel     = "stsguard.io/probe"
	SelfProbeValidated = "stsguard was called to validate"
	SelfProbeMutated   = "stsguard was called to mutate"
)
