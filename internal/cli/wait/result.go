package wait

import (
	"fmt"
	"slices"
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
	// Proven says in one line what a done result rests on.
	Proven string `json:"proven,omitempty"`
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
	pods  []workload.Slot
	proof proof
	// isOwned is true of a workload that an operator may yet move on.
	isOwned bool
	// verdict and atTimeout are there where an owner has a say.
	verdict   chain.Verdict
	atTimeout func() item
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

// String leaves out the blockers. In a healthy rollout those come and go, and read like faults.
func (i Item) String() string {
	return text.Line(fmt.Sprintf("%s: %s: %s", i.Name, i.State, i.Summary))
}

// lastingReasons do not mend themselves.
var lastingReasons = []workload.Reason{
	manifestDiffers, ownerPaused, ownerFailing,
	workload.Terminating, workload.ImagePull, workload.CrashLoop, workload.VolumeFault, workload.PodEdited, workload.PodNameTaken,
	workload.DeploymentPaused, workload.ProgressDeadlineExceeded,
}

// needsAPerson is also true of a partition and of OnDelete, unless an operator may see to those.
func (i item) needsAPerson(blocker workload.Blocker) bool {
	isByHand := !i.isOwned && (blocker.Reason == workload.PartitionHolds || blocker.Reason == workload.WaitsForDeletion)
	return isByHand || i.verdict.Cause == chain.ByUnread || slices.Contains(lastingReasons, blocker.Reason) || i.verdict.Difference != nil && i.verdict.Difference.Edit != nil
}

// sight is what one look shows.
type sight struct {
	items     []item
	unchecked []string
	// at is when the look ended.
	at   time.Time
	took time.Duration
}

func (s sight) isDone() bool {
	return !slices.ContainsFunc(s.items, func(one item) bool { return !one.Done })
}

// nextLook is soon after the first owner has settled.
func (s sight) nextLook(now time.Time) time.Duration {
	next := lookAtLeast
	for _, one := range s.items {
		if one.verdict.State == chain.Settling {
			next = min(next, max(one.verdict.SettlesAt.Sub(now), 0)+gather)
		}
	}
	return next
}
