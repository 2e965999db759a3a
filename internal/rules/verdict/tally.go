package verdict

import "github.com/stsguard/stsguard/internal/rules/policy"

// The results.
const (
	Denied     = "denied"
	Recorded   = "recorded"
	Warned     = "warned"
	Overridden = "overridden"
	Paused     = "paused"
)

// Tally is how a foreign write that enforce stops, or would stop, is counted.
type Tally struct {
	OwnerKind string
	Result    string
}

// tally goes by what enforce would do, so that in any mode "recorded" and
// "warned" are just the writes that it would deny.
func (w writer) tally(mode policy.Mode, overridden, paused bool) *Tally {
	action := policy.Enforce.Action(overridden, paused)
	if action == policy.Deny {
		action = mode.Action(overridden, paused)
	}
	return &Tally{OwnerKind: w.owner.Ref.Kind, Result: results[action]}
}

var results = map[policy.Action]string{
	policy.Deny: Denied, policy.Record: Recorded, policy.WarnOnly: Warned, policy.AdmitOverridden: Overridden, policy.AdmitPaused: Paused,
}
