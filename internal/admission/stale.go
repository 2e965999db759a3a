package admission

import (
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/ownership"
)

// Stale is a write that is bound to fail with a 409. It is never denied or
// altered: the verdict only has the mode, in which the conflict is explained or not.
type Stale struct {
	Stored   *object.Object
	Settings config.Settings
}

// Judge gives the verdict.
func (s Stale) Judge(facts Facts) (Verdict, error) {
	var of *config.OwnerRef
	if s.Stored.Ref.IsSet() {
		of = ownership.OwnerOf(s.Stored, s.Settings.Catalog)
	}
	return inMode(s.Settings, of, facts, func(config.Mode) (Verdict, error) { return Verdict{Owner: of}, nil })
}
