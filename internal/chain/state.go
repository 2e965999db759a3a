// Package chain follows a change from the release to the owner, from the owner
// to its workloads, and from those to the pods, and says where it has stopped.
package chain

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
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

// Inputs is an owner, its sets and the time.
type Inputs struct {
	Family     *owner.Family
	Exemptions config.Exemptions
	Around     map[object.Ref]Surroundings
	// Others is what else the owner controls: Deployments, DaemonSets and further owners.
	Others []Dependent
	Clock
	// IgnoresHealth leaves out the owner's own conditions and phase.
	IgnoresHealth bool
	// SetsAlone is for the guard, which reads no claims and no other workloads. A lacking set
	// may then be a Deployment, and a storage size that differs may have reached the claims.
	// What the guard says is stored and shown widely, so it quotes no status.
	SetsAlone bool
}

// Dependent is something other than a set that an owner controls.
type Dependent struct {
	Written time.Time
	Rolling bool
}

// Clock is the time, as far as the state depends on it.
type Clock struct {
	Now    time.Time
	Settle time.Duration
	// WaitingSince is when wait started, or zero.
	WaitingSince time.Time
}

// Standing is an owner's state, and the evidence for it.
type Standing struct {
	State State
	// Message says why, with the owner as "it".
	Message string
	// Links are those that differ, and those of storage sizes.
	Links []Link
	// Difference is the link that decided the state, or nil.
	Difference *Link
	// SettlesAt is when Settling ends, if nothing else happens.
	SettlesAt time.Time
	// QuietSince is the latest change to the owner or, by its operator, to what it controls.
	QuietSince time.Time
}

// judging is the inputs with their comparison made.
type judging struct {
	Inputs
	snapshot owner.Snapshot
	// proven and guessed are the first differences of each kind, or nil.
	proven, guessed *Link
}

// Assess is the one rule for an owner's state. It compares the sets with the owner's fields, and with nothing else.
func Assess(c Inputs) Standing {
	var links []Link
	for member, pair := range c.Family.Maps {
		links = comparison{pair, member.Outline, c.Exemptions, c.Around[member.Ref]}.appendDoubts(links)
	}
	for i, link := range links {
		links[i].Guess = link.Guess || c.SetsAlone && link.Kind == owner.Storage
	}
	j := judging{Inputs: c, snapshot: c.Family.Snapshot, proven: firstDifference(links, false), guessed: firstDifference(links, true)}
	result := Standing{State: Applied, Message: "its StatefulSets have what it asks for, as far as that can be compared"}
	for _, rule := range []func() *Standing{j.missing, j.paused, j.failing, j.pending, j.settling, j.unconfirmed} {
		if found := rule(); found != nil {
			result = *found
			break
		}
	}
	result.Links, result.QuietSince = links, j.quietSince(cmp.Or(j.snapshot.Changed, j.snapshot.Created))
	return result
}

func because(state State, difference *Link, format string, args ...any) *Standing {
	return &Standing{State: state, Difference: difference, Message: fmt.Sprintf(format, args...)}
}

func (j judging) missing() *Standing {
	switch {
	case j.snapshot.Gone():
		return because(Missing, nil, "it is gone")
	case j.snapshot.Terminating:
		return because(Missing, nil, "it is being deleted")
	case j.SetsAlone:
		return nil
	case len(j.Family.Sets) == 0 && len(j.Others) == 0 && !j.snapshot.AsksForNoPods():
		return because(Missing, nil, "it has no StatefulSet yet")
	case len(j.Family.Sets) == 0, j.snapshot.Stopped:
		return nil
	}
	if count := j.Family.Lost(); count != nil {
		return because(Missing, nil, "no StatefulSet was found for its %s", finding.Name(count.String()))
	}
	return nil
}

func (j judging) paused() *Standing {
	difference := cmp.Or(j.proven, j.guessed)
	switch {
	case !j.snapshot.Paused():
		return nil
	case difference != nil:
		return because(Paused, difference, "%s", difference)
	case j.snapshot.Unobserved():
		return because(Paused, nil, "%s", j.unobserved())
	}
	return nil
}

func (j judging) unobserved() string {
	return fmt.Sprintf("it is at generation %d, and its operator has seen generation %d", j.snapshot.Generation, j.snapshot.Observed)
}

func (j judging) failing() *Standing {
	if j.IgnoresHealth {
		return nil
	}
	hasPods := slices.ContainsFunc(j.Family.Sets, func(set owner.Member) bool { return set.Replicas > 0 })
	mayBeUnready := j.advances() || !hasPods && j.snapshot.AsksForNoPods()
	for _, complaint := range j.snapshot.Failing {
		if !complaint.IsAboutReadiness() || !mayBeUnready {
			if j.SetsAlone {
				return because(Failing, j.proven, "it reports %s", complaint.Brief())
			}
			return because(Failing, j.proven, "it reports %s", complaint)
		}
	}
	return nil
}

// advances is true while a rollout is under way, has moved lately, and has no pod that fails.
func (j judging) advances() bool {
	rolling := slices.ContainsFunc(j.Others, func(other Dependent) bool { return other.Rolling })
	for _, set := range j.Family.Sets {
		if slices.ContainsFunc(j.Around[set.Ref].Pods, workload.Pod.Fails) {
			return false
		}
		rolling = rolling || set.IsRolling()
	}
	return rolling && j.Now.Sub(j.quietSince(j.snapshot.Changed)) < advancesFor
}

func (j judging) pending() *Standing {
	switch {
	case j.snapshot.Unobserved():
		return because(Pending, nil, "%s", j.unobserved())
	case j.proven != nil:
		return because(Pending, j.proven, "%s", j.proven)
	case j.guessed != nil && j.snapshot.Busy && !j.IgnoresHealth:
		return because(Pending, j.guessed, "%s, while its operator says that it is at work", j.guessed)
	}
	return nil
}

// writes lists when the operator last wrote each thing that the owner controls.
func (j judging) writes() []time.Time {
	var times []time.Time
	for _, set := range j.Family.Sets {
		times = append(times, set.Written)
	}
	for _, other := range j.Others {
		times = append(times, other.Written)
	}
	return times
}

func (j judging) quietSince(changed time.Time) time.Time {
	times := append(j.writes(), changed)
	for _, set := range j.Family.Sets {
		for _, pod := range j.Around[set.Ref].Pods {
			times = append(times, pod.ReadySince)
		}
	}
	return slices.MaxFunc(times, time.Time.Compare)
}

func (j judging) settling() *Standing {
	// A removal from the owner moves no time, so without a generation the change may be as new as wait itself.
	changed := j.snapshot.Changed
	if start := j.WaitingSince.Truncate(time.Second); j.snapshot.Generation > 1 && j.snapshot.Observed == 0 && start.After(changed) {
		changed = start
	}
	var result *Standing
	switch {
	case j.guessed != nil:
		result = because(Settling, j.guessed, "%s", j.guessed)
	case slices.ContainsFunc(j.writes(), changed.After):
		result = because(Settling, nil, "its operator may still write a StatefulSet for the latest change")
	default:
		return nil
	}
	// A time that lies ahead by more than the settle time is that of a wrong clock, and must not hold a gate.
	quiet := j.quietSince(changed)
	result.SettlesAt = quiet.Add(j.Settle)
	if j.Now.Sub(quiet).Abs() >= j.Settle {
		return nil
	}
	return result
}

func (j judging) unconfirmed() *Standing {
	seen := j.snapshot.Observed > 0 || slices.ContainsFunc(j.writes(), j.snapshot.Precedes)
	switch {
	case j.guessed != nil:
		return because(Unconfirmed, j.guessed, "%s; %s", j.guessed, cmp.Or(j.guessed.Note, "that field may be about something else, or the operator may adjust it"))
	case !seen:
		return because(Unconfirmed, nil, "nothing shows that its operator has seen the latest change")
	}
	return nil
}

// AtTimeout is the result when there is no time left to settle. A guess that differs then stays as it is, and fails.
func (r Standing) AtTimeout() Standing {
	if r.State == Settling && r.Difference == nil {
		r.State, r.Message = Unconfirmed, "there was no time to see whether its operator writes anything more"
	}
	return r
}
