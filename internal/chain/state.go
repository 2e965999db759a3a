package chain

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/workload"
)

// State is where an owner stands. docs/wait.md describes each.
type State string

// The states, in the order in which they are tried.
const (
	Missing     State = "Missing"
	Paused      State = "Paused"
	Failing     State = "Failing"
	Pending     State = "Pending"
	Settling    State = "Settling"
	Unconfirmed State = "Unconfirmed"
	Applied     State = "Applied"
)

const (
	// DefaultSettle is how long things must be quiet before an operator counts as finished.
	DefaultSettle = 30 * time.Second
	// advancesFor is how long after its last step a rollout still counts as advancing.
	advancesFor = 10 * time.Minute
)

// Verdict is an owner's state, and the evidence for it.
type Verdict struct {
	State State
	// Message says why, with the owner as "it".
	Message string
	// Difference is the link that decided the state, or nil.
	Difference *Link
	// SettlesAt is when Settling ends, if nothing else happens.
	SettlesAt time.Time
	// QuietSince is the latest change to the owner or, by its operator, to what it controls.
	QuietSince time.Time
}

// judging is a chain on its way to a verdict.
type judging struct {
	*Chain
	Options
	owner       owner.Owner
	now         time.Time
	unreadKinds []*workload.Kind
	// proven and guessed are the first differences of each kind, or nil.
	proven, guessed *Link
}

// judge is the one rule for an owner's state: the first row that fits decides.
func judge(c *Chain, now time.Time, unreadKinds []*workload.Kind, options Options) Verdict {
	j := judging{
		Chain: c, Options: options, owner: c.Tree.Owner, now: now, unreadKinds: unreadKinds,
		proven: c.firstDifference(false), guessed: c.firstDifference(true),
	}
	verdict := Verdict{State: Applied, Message: "its workloads have what it asks for, as far as that can be compared"}
	for _, row := range []func() *Verdict{j.missing, j.paused, j.failing, j.pending, j.settling, j.unconfirmed} {
		if found := row(); found != nil {
			verdict = *found
			break
		}
	}
	verdict.QuietSince = j.quietSince(cmp.Or(j.owner.Changed, j.owner.Created))
	return verdict
}

func (j judging) missing() *Verdict {
	switch {
	case j.owner.Gone():
		return because(Missing, nil, "it is gone")
	case j.owner.Terminating:
		return because(Missing, nil, "it is being deleted")
	case j.InGuard:
		return nil
	case len(j.Workloads) == 0 && len(j.Generated) == 0 && !j.owner.AsksForNoPods():
		return because(Missing, nil, "it has no workload yet")
	case len(j.Workloads) == 0, j.owner.Stopped:
		return nil
	}
	if count := j.Tree.Lost(j.unreadKinds); count != nil {
		return because(Missing, nil, "no workload was found for its %s", finding.Name(count.String()))
	}
	return nil
}

// all returns the owner's workloads, and those of the owners that it generates.
func (j judging) all() []*Workload {
	all := slices.Clip(j.Workloads)
	for _, generated := range j.Generated {
		all = append(all, generated.Workloads...)
	}
	return all
}

// advances is true while a rollout is under way, has moved lately, and has no pod that fails.
func (j judging) advances() bool {
	isRolling := false
	for _, w := range j.all() {
		if slices.ContainsFunc(w.Pods, workload.Pod.Fails) {
			return false
		}
		isRolling = isRolling || w.Workload.IsRolling()
	}
	return isRolling && j.now.Sub(j.quietSince(j.owner.Changed)) < advancesFor
}

// writes lists when the operator last wrote each thing that the owner controls.
func (j judging) writes() []time.Time {
	var times []time.Time
	for _, w := range j.Workloads {
		times = append(times, w.Workload.Written)
	}
	for _, generated := range j.Generated {
		times = append(times, generated.Tree.Owner.Changed)
	}
	return times
}

func (j judging) quietSince(changed time.Time) time.Time {
	times := append(j.writes(), changed)
	for _, w := range j.all() {
		for _, pod := range w.Pods {
			times = append(times, pod.ReadySince)
		}
	}
	return slices.MaxFunc(times, time.Time.Compare)
}

func because(state State, difference *Link, format string, args ...any) *Verdict {
	return &Verdict{State: state, Difference: difference, Message: fmt.Sprintf(format, args...)}
}

func (j judging) paused() *Verdict {
	difference := cmp.Or(j.proven, j.guessed)
	switch {
	case !j.owner.Paused():
		return nil
	case difference != nil:
		return because(Paused, difference, "%s", difference)
	case j.owner.Unobserved():
		return because(Paused, nil, "%s", j.unobserved())
	}
	return nil
}

func (j judging) unobserved() string {
	return fmt.Sprintf("it is at generation %d, and its operator has seen generation %d", j.owner.Generation, j.owner.Observed)
}

func (j judging) failing() *Verdict {
	if j.IgnoresHealth {
		return nil
	}
	hasPods := slices.ContainsFunc(j.all(), func(w *Workload) bool { return w.Workload.Plan.Replicas > 0 })
	mayBeUnready := j.advances() || !hasPods && j.owner.AsksForNoPods()
	for _, complaint := range j.owner.Failing {
		if !complaint.IsAboutReadiness() || !mayBeUnready {
			if j.InGuard {
				return because(Failing, j.proven, "it reports %s", complaint.Brief())
			}
			return because(Failing, j.proven, "it reports %s", complaint)
		}
	}
	return nil
}

func (j judging) pending() *Verdict {
	switch {
	case j.owner.Unobserved():
		return because(Pending, nil, "%s", j.unobserved())
	case j.proven != nil:
		return because(Pending, j.proven, "%s", j.proven)
	case j.guessed != nil && j.owner.Busy && !j.IgnoresHealth:
		return because(Pending, j.guessed, "%s, while its operator says that it is at work", j.guessed)
	}
	return nil
}

func (j judging) settling() *Verdict {
	// A removal from the owner moves no time, so without a generation the change may be as new as wait itself.
	changed := j.owner.Changed
	if start := j.WaitingSince.Truncate(time.Second); j.owner.Generation > 1 && j.owner.Observed == 0 && start.After(changed) {
		changed = start
	}
	var result *Verdict
	switch {
	case j.guessed != nil:
		result = because(Settling, j.guessed, "%s", j.guessed)
	case slices.ContainsFunc(j.writes(), changed.After):
		result = because(Settling, nil, "its operator may still write a workload for the latest change")
	default:
		return nil
	}
	// A time that lies ahead by more than the settle time is that of a wrong clock, and must not hold a gate.
	quiet := j.quietSince(changed)
	result.SettlesAt = quiet.Add(j.Settle)
	if j.now.Sub(quiet).Abs() >= j.Settle {
		return nil
	}
	return result
}

func (j judging) unconfirmed() *Verdict {
	seen := j.owner.Observed > 0 || slices.ContainsFunc(j.writes(), j.owner.Precedes)
	switch {
	case j.guessed != nil:
		return because(Unconfirmed, j.guessed, "%s; %s", j.guessed, cmp.Or(j.guessed.Note, "that field may be about something else, or the operator may adjust it"))
	case !seen:
		return because(Unconfirmed, nil, "nothing shows that its operator has seen the latest change")
	}
	return nil
}

// AtTimeout is the result when there is no time left to settle. A guess that differs then stays as it is, and fails.
func (r Verdict) AtTimeout() Verdict {
	if r.State == Settling && r.Difference == nil {
		r.State, r.Message = Unconfirmed, "there was no time to see whether its operator writes anything more"
	}
	return r
}
