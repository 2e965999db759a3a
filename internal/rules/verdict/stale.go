package verdict

import (
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/rules/ownership"
	"github.com/stsguard/stsguard/internal/rules/policy"
	"github.com/stsguard/stsguard/internal/rules/profile"
)

// Stale is a write that is bound to fail with a 409. It is never denied or
// altered: the verdict only has the mode, in which the conflict is explained or not.
type Stale struct {
	Stored   *object.Object
	Settings policy.Settings
}

// Judge gives the verdict.
func (s Stale) Judge(facts Facts) (Verdict, error) {
	var of *profile.Owner
	if s.Stored.Ref.IsSet() {
		of = ownership.OwnerOf(s.Stored, s.Settings.Catalog)
	}
	return inMode(s.Settings, of, facts, func(policy.Mode) (Verdict, error) { return Verdict{Owner: of}, nil })
}
