package admission

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/owner"
)

// maxRemoved keeps the Event small. One removal that is not followed is enough to hold a gate.
const maxRemoved = 20

// recordOfChange names the paths that a change sets and removes, and no value.
func (w ownerWrite) recordOfChange(after owner.Owner, changes []owner.SpecChange, effects []owner.Effect) *finding.Finding {
	var set, removed []owner.Path
	for _, change := range changes {
		if change.New == nil {
			removed = append(removed, change.Path)
		} else {
			set = append(set, change.Path)
		}
	}

	change := chain.Change{Generation: after.Generation, Written: after.Changed, Made: after.Changed}
	if !after.Changed.After(w.stored.Changed) {
		change.Made = w.now.Truncate(time.Second)
	}
	for _, effect := range effects {
		if removed == nil || len(change.Removed) >= maxRemoved {
			break
		}
		for _, path := range effect.RemovedSettings() {
			if path = finding.Name(path); !slices.Contains(change.Removed, path) && len(change.Removed) < maxRemoved {
				change.Removed = append(change.Removed, path)
			}
		}
	}

	change.WorkloadGenerations = map[string]int64{}
	for _, effect := range effects {
		change.WorkloadGenerations[effect.Ref.UID] = effect.Status.Generation
	}

	var clauses []string
	name := func(path owner.Path) string { return finding.Name(path.String()) }
	if set != nil {
		clauses = append(clauses, "sets "+text.Fold(set, 80, name))
	}
	if removed != nil {
		clauses = append(clauses, "removes "+text.Fold(removed, 80, name))
	}
	return ownerChanged(change, fmt.Sprintf("generation %d %s", after.Generation, strings.Join(clauses, ", and ")))
}

// recordOfOtherWrite notes a write that moves the time of the spec's manager and leaves the spec, so that a new chart label is no change.
func (w ownerWrite) recordOfOtherWrite() *finding.Finding {
	after := owner.Read(w.updated, w.owner.Profile)
	if after.Changed.Equal(w.stored.Changed) {
		return nil
	}
	change := chain.Change{Generation: after.Generation, Written: after.Changed, Made: w.stored.Changed, LeavesSpec: true}
	return ownerChanged(change, fmt.Sprintf("the spec stays at generation %d", after.Generation))
}

func ownerChanged(change chain.Change, message string) *finding.Finding {
	encoded, _ := json.Marshal(change) // times and strings always encode
	found := finding.New(finding.OwnerChanged, message)
	found.Annotations = map[string]string{chain.ChangeAnnotation: string(encoded)}
	return &found
}
