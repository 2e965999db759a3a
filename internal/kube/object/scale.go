package object

import "github.com/stsguard/stsguard/internal/kube/field"

// Replicas is the path of the count, in a workload and in its Scale.
func Replicas() field.Path { return field.NewPath("spec", "replicas") }

// Scale is one write through a workload's /scale. It shows none of the workload's
// labels, owners or annotations.
type Scale struct {
	Sender
	// Workload has the workload's name and UID, and Version its stored resourceVersion.
	Workload Ref
	Version  uint64
	From, To int64
	// Manager is known only to a mutating webhook. It is empty in a scale to zero, and in the scales that follow one.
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

// Change returns what the scale does to the workload.
func (s *Scale) Change() field.Change {
	return field.Change{Path: Replicas(), Old: field.Number(s.From), New: field.Number(s.To)}
}

// Template is the path of a workload's pod template.
func Template() field.Path { return field.NewPath("spec", "template") }
