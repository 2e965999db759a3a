package workload

import (
	"fmt"
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
)

const (
	// LoopRevisions is how many new revisions make a loop.
	LoopRevisions = 4
	// LoopWindow is the time within which they must come.
	LoopWindow = time.Hour
	// loopReverts is how many skipped revision numbers make a loop, on top of one for each change to the owner.
	loopReverts = 6
)

// RestartLoop is an operator that rewrites the template on every pass, and so restarts the pods without end.
type RestartLoop struct {
	// Path is the field that differs each time.
	Path string `json:"path"`
	// OrderOnly is true where nothing but the order of that list differs.
	OrderOnly bool `json:"orderOnly,omitempty"`
	// Alternates is true where two templates take turns.
	Alternates bool `json:"alternates,omitempty"`
	// Values are the two that take turns, where they are images or quantities.
	Values []string `json:"values,omitempty"`
	// Revisions are the first and the last number of those that show it.
	Revisions [2]int64 `json:"revisions"`
}

func (l *RestartLoop) String() string {
	const (
		turns    = "the template goes back and forth between %s (revisions %d and %d), with no change to the owner"
		rewrites = "the template was rewritten again and again (revisions %d to %d) with no change to the owner, and %s"
	)
	first, last := l.Revisions[0], l.Revisions[1]
	switch {
	case l.Values != nil:
		return fmt.Sprintf(turns, l.Values[0]+" and "+l.Values[1]+" in "+l.Path, first, last)
	case l.OrderOnly:
		return fmt.Sprintf(rewrites, first, last, "each time only the order of "+l.Path+" differed")
	case l.Alternates:
		return fmt.Sprintf(turns, "two values of "+l.Path, first, last)
	}
	return fmt.Sprintf(rewrites, first, last, l.Path+" differed each time")
}

// LoopCauses is what may account for new revisions.
type LoopCauses struct {
	Now time.Time
	// OwnerChanged is zero for an owner that was never changed, and OwnerChanges counts all its changes.
	OwnerChanged time.Time
	OwnerChanges int64
}

// isUnexplained reports whether a revision came within the window, and after the last change to the owner.
func (c LoopCauses) isUnexplained(revision Revision) bool {
	return c.Now.Sub(revision.Placed) < LoopWindow && !revision.Placed.Before(c.OwnerChanged)
}

// RestartLoopIn returns the loop that a workload's revisions show, or nil.
func RestartLoopIn(w *Workload, revisions []Revision, causes LoopCauses) *RestartLoop {
	if len(revisions) < 2 {
		return nil
	}
	revisions = byNumber(revisions)
	first := len(revisions)
	for first > 0 && causes.isUnexplained(revisions[first-1]) {
		first--
	}
	if loop := inSuccession(w, revisions[first:], causes); loop != nil {
		return loop
	}
	if loop := inGrowth(w, revisions[max(first-1, 0):]); loop != nil {
		return loop
	}
	return inTurns(w, revisions, causes)
}

// inSuccession finds one field that differs from each revision to the next: four revisions with a new timestamp in
// one annotation are a loop. An upgrade in steps, such as db:1, db:2, db:3, db:4, is none. So for an image, and
// within an hour of a change to the owner, it takes eight revisions.
func inSuccession(w *Workload, recent []Revision, causes LoopCauses) *RestartLoop {
	var steps [][]field.Change
	for i := 1; i < len(recent); i++ {
		if changes := operatorsChanges(w, recent[i-1], recent[i]); len(changes) > 0 {
			steps = append(steps, changes)
		}
	}
	if len(steps) < LoopRevisions-1 {
		return nil
	}

	followsOwner := recent[0].Placed.Sub(causes.OwnerChanged) < LoopWindow
	for _, change := range steps[len(steps)-1] {
		path, run, orderOnly := loopPath(change), 0, true
		for _, step := range slices.Backward(steps) {
			if !slices.ContainsFunc(step, func(other field.Change) bool { return loopPath(other) == path }) {
				break
			}
			run++
			orderOnly = orderOnly && !slices.ContainsFunc(step, func(other field.Change) bool { return !other.Reordered })
		}
		setting, _ := SettingOf(change.Path)
		mayBeUpgrade := setting.Type == Image || followsOwner
		needed := LoopRevisions - 1
		if mayBeUpgrade && !orderOnly {
			needed = 2*LoopRevisions - 1
		}
		if run >= needed {
			return &RestartLoop{Path: path, OrderOnly: orderOnly, Revisions: firstAndLast(recent)}
		}
	}
	return nil
}

// inGrowth finds a list that repeats an item once more in each revision: tolerations [a], [a a], [a a a], [a a a a].
// No upgrade does that, so the first of the four revisions may be of any age.
func inGrowth(w *Workload, revisions []Revision) *RestartLoop {
	if len(revisions) < LoopRevisions {
		return nil
	}
	revisions = revisions[len(revisions)-LoopRevisions:]
	var path string
	for i := 1; i < len(revisions); i++ {
		changes := operatorsChanges(w, revisions[i-1], revisions[i])
		grown := slices.IndexFunc(changes, repeatsAnItem)
		if grown < 0 {
			return nil
		}
		path = loopPath(changes[grown])
	}
	return &RestartLoop{Path: path, Revisions: firstAndLast(revisions)}
}

func repeatsAnItem(change field.Change) bool {
	had := map[Digest]bool{}
	for _, item := range change.Old.Items {
		had[DigestOf(item)] = true
	}
	for _, item := range change.New.Items {
		if !had[DigestOf(item)] {
			return false
		}
	}
	return change.New.IsArray() && change.New.Len() > change.Old.Len()
}

// inTurns finds two templates that take turns. The controller makes no new revision for a template that comes back,
// and only renumbers the old one. So revisions 1, 24 and 25 show 22 reverts, unless those between were pruned.
func inTurns(w *Workload, revisions []Revision, causes LoopCauses) *RestartLoop {
	before, last := revisions[len(revisions)-2], revisions[len(revisions)-1]
	var third int64
	if len(revisions) > 2 {
		third = revisions[len(revisions)-3].Number
	}
	reverts := before.Number - third - 1
	mayBePruned := len(revisions) > w.HistoryLimit
	takeTurns := reverts >= loopReverts+causes.OwnerChanges && !mayBePruned
	// Without managedFields, a revision that came back shows only when it was first made.
	mayBeRecent := !before.HasPlaced || causes.isUnexplained(before)
	if !takeTurns || !mayBeRecent {
		return nil
	}
	changes := operatorsChanges(w, before, last)
	if len(changes) == 0 {
		return nil
	}
	change := changes[0]
	loop := &RestartLoop{
		Path: loopPath(change), OrderOnly: change.Reordered && len(changes) == 1, Alternates: true,
		Revisions: [2]int64{before.Number, last.Number},
	}
	from, isShown := finding.Value(change.Path, change.Old)
	if to, _ := finding.Value(change.Path, change.New); isShown {
		loop.Values = []string{from, to}
	}
	return loop
}

func firstAndLast(revisions []Revision) [2]int64 {
	return [2]int64{revisions[0].Number, revisions[len(revisions)-1].Number}
}

// operatorsChanges compares two revisions, but for hand edits and for stamps such as kubectl rollout restart's.
func operatorsChanges(w *Workload, from, to Revision) []field.Change {
	return slices.DeleteFunc(field.Diff(from.Open().Node, to.Open().Node), func(change field.Change) bool {
		isEdit := w.editAt(change.Path) != nil && !change.Reordered
		return isEdit || config.IsRestartStamp(change.Path)
	})
}

// loopPath names the whole list for an item that comes or goes, as that may be another item in each revision.
func loopPath(change field.Change) string {
	path := change.Path
	if isItem := path.Name(len(path)-1) == ""; isItem {
		path = path[:len(path)-1]
	}
	return finding.Path(path)
}
