package admission

import "github.com/stsguard/stsguard/internal/config"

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
func (w writer) tally(mode config.Mode, overridden, paused bool) *Tally {
	action := config.Enforce.Action(overridden, paused)
	if action == config.Deny {
		action = mode.Action(overridden, paused)
	}
	return &Tally{OwnerKind: w.owner.Ref.Kind, Result: results[action]}
}

var results = map[config.Action]string{
	config.Deny: Denied, config.Record: Recorded, config.WarnOnly: Warned, config.AdmitOverridden: Overridden, config.AdmitPaused: Paused,
}
