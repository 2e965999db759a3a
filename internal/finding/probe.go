package finding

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
