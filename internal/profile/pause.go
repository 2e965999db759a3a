package profile

import (
	"cmp"
	"strings"

	"github.com/stsguard/stsguard/internal/object"
)

// Paused reports whether one of the profile's switches is on in the owner.
func (p *Profile) Paused(owner *object.Object) bool {
	for _, pause := range p.Pause {
		var actual string
		switch {
		case pause.Label != "":
			actual = owner.Label(pause.Label)
		case pause.Annotation != "":
			actual = owner.Annotation(pause.Annotation)
		default:
			actual = owner.Get(strings.Split(pause.Field, ".")...).Text()
		}
		if actual == pause.value() {
			return true
		}
	}
	return false
}

func (s Switch) value() string { return cmp.Or(s.Value, "true") }

// PauseCommand returns the command that pauses the operator, or "".
func (o *Owner) PauseCommand() string {
	if len(o.Profile.Pause) == 0 {
		return ""
	}
	pause := o.Profile.Pause[0]
	switch {
	case pause.Label != "":
		return o.command("label", "--overwrite", pause.Label+"="+pause.value())
	case pause.Annotation != "":
		return o.command("annotate", "--overwrite", pause.Annotation+"="+pause.value())
	}
	patch := mergePatch{}
	if pause.Value == "" {
		patch.set(strings.Split(pause.Field, "."), true)
	} else {
		patch.set(strings.Split(pause.Field, "."), pause.Value)
	}
	return o.patchCommand(patch)
}
