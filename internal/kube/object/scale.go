package object

import "github.com/stsguard/stsguard/internal/kube/field"

// Replicas is the path of the count, in a set and in its Scale.
func Replicas() field.Path { return field.NewPath("spec", "replicas") }

// Scale is one write through a workload's /scale. It shows none of the workload's
// labels, owners or annotations.
type Scale struct {
	Sender
	// Workload has the set's name and UID, and Version its stored resourceVersion.
	Workload Ref
	Version  uint64
	From, To int64
	// Manager shows in the mutating phase alone, and neither in a scale to zero nor in those that follow it.
	Manager string
}

// NewScale compares two versions of a Scale, which omits a count of zero.
func NewScale(sender Sender, of Ref, old, updated *Object) *Scale {
	scale := &Scale{
		Sender: sender, Workload: of, Version: old.Version(),
		From: old.At(Replicas()).Int(0), To: updated.At(Replicas()).Int(0), Manager: sender.FieldManager,
	}
	if holders := updated.Holders(Replicas()); len(holders) == 1 && scale.Manager == "" {
		scale.Manager = holders[0]
	}
	return scale
}

// Change returns what the scale does to the set.
func (s *Scale) Change() field.Change {
	return field.Change{Path: Replicas(), Old: field.Number(s.From), New: field.Number(s.To)}
}

// Template is the path of a set's pod template.
func Template() field.Path { return field.NewPath("spec", "template") }
