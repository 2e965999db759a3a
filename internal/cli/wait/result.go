package wait

import (
	"fmt"
	"time"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/workload"
)

// Result is the document that -o json prints.
type Result struct {
	Done  bool   `json:"done"`
	Items []Item `json:"items"`
	// NotChecked is what the answer does not vouch for.
	NotChecked []string `json:"notChecked,omitempty"`
}

// Item is one thing that was waited for.
type Item struct {
	Name   string     `json:"name"`
	Object object.Ref `json:"object"`
	Done   bool       `json:"done"`
	// State is a rollout's or an owner's.
	State       string              `json:"state"`
	Summary     string              `json:"summary"`
	Blockers    []workload.Blocker  `json:"blockers,omitempty"`
	OwnerStatus *advice.OwnerStatus `json:"ownerStatus,omitempty"`
}

// The reasons that wait adds to those of a rollout.
const (
	ownerNotApplied  workload.Reason = "OwnerNotApplied"
	ownerPaused      workload.Reason = "OwnerPaused"
	ownerFailing     workload.Reason = "OwnerFailing"
	ownerUnconfirmed workload.Reason = "OwnerUnconfirmed"
	manifestDiffers  workload.Reason = "ManifestDiffers"
)

type item struct {
	Item
	pods []workload.Slot
	// owner is nil for a workload.
	owner *waitedOwner
}

func nameOf(ref object.Ref) string {
	name := ref.Name
	if !ref.IsSet() {
		name = ref.Kind + "/" + name
	}
	if ref.Namespace != "" {
		name = ref.Namespace + "/" + name
	}
	return name
}

func newItem(ref object.Ref, state, summary string) item {
	return item{Item: Item{Name: nameOf(ref), Object: ref, State: state, Summary: summary}}
}

func absent(ref object.Ref) item {
	return newItem(ref, string(workload.Unknown), "the "+ref.Kind+" is gone, and has not been made anew")
}

// mayYetPass is false of an owner that fails for being Unconfirmed, as a guess holds no gate for long.
func (i item) mayYetPass() bool {
	return !i.Done && (len(i.Blockers) != 1 || i.Blockers[0].Reason != ownerUnconfirmed)
}

func (i Item) String() string {
	line := fmt.Sprintf("%s: %s: %s", i.Name, i.State, i.Summary)
	if !i.Done && len(i.Blockers) > 0 {
		line += " (" + string(i.Blockers[0].Reason) + ")"
	}
	return text.Line(line)
}

// sight is what one look shows.
type sight struct {
	items     []item
	unchecked []string
}

// nextLook is soon after the first owner has settled.
func (s sight) nextLook(now time.Time) time.Duration {
	next := lookAtLeast
	for _, one := range s.items {
		if one.owner != nil && one.owner.verdict.State == chain.Settling {
			next = min(next, max(one.owner.verdict.SettlesAt.Sub(now), 0)+gather)
		}
	}
	return next
}
