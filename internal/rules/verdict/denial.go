package verdict

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/kube/text"
	"github.com/stsguard/stsguard/internal/rules/advice"
	"github.com/stsguard/stsguard/internal/rules/finding"
	"github.com/stsguard/stsguard/internal/rules/identity"
	"github.com/stsguard/stsguard/internal/rules/owner"
	"github.com/stsguard/stsguard/internal/rules/policy"
)

const (
	listedChanges = 5
	// maxCommand is more than real names need. A longer command is left out.
	maxCommand = 1000
)

// message is a denial of several lines.
type message struct{ lines []string }

func (m *message) line(format string, args ...any) {
	m.lines = append(m.lines, fmt.Sprintf(format, args...))
}

func (m *message) command(words string) {
	if len(words) <= maxCommand {
		m.line("  %s", words)
	}
}

func (m *message) String() string { return strings.Join(m.lines, "\n") }

// denial says which fields, whose they are, what to edit instead and how to override.
func (e handEdit) denial(pair *owner.Map, changes []field.Change, now time.Time) string {
	var m message
	m.line("the operator of %s owns these fields of StatefulSet %s:", e.ownerName(), finding.Name(pair.Set.Ref.Name))
	for _, change := range changes[:min(len(changes), listedChanges)] {
		m.line("  %s", describe(change))
	}
	if more := len(changes) - listedChanges; more > 0 {
		m.line("  and %d more", more)
	}

	instead, kind := advice.For(pair, changes), finding.Name(e.owner.Ref.Kind)
	m.instead(instead, kind)
	m.lines = append(m.lines, instead.Remarks...)
	if advice.NeedsOwner(pair, changes) {
		m.line("stsguard could not read the %s. With your rights, this shows its fields:", kind)
		m.command(text.Command("stsguard", "explain", pair.Set.Ref.Name, "-n", pair.Set.Ref.Namespace))
	}
	m.waysRound(e.writer, pair.Set.Ref, "edit", pair.Snapshot, e.overrides, now)
	return m.String()
}

// instead is left out where the remarks say that changing the owner is no way either.
func (m *message) instead(way advice.Advice, kind string) {
	commands := slices.DeleteFunc(slices.Clone(way.Commands), func(words string) bool { return len(words) > maxCommand })
	if len(commands) == 0 {
		return
	}
	place := "the " + kind
	if len(way.Fields) > 0 {
		place = text.Fold(way.Fields, 120, finding.Name) + " of " + place
	}
	m.line("Change %s instead:", place)
	for _, words := range commands {
		m.command(words)
	}
}

// waysRound says how to edit or delete the set all the same. The pause comes first, as only that makes a hand edit last.
func (m *message) waysRound(w writer, set object.Ref, verb string, state owner.Snapshot, overrides []policy.Override, now time.Time) {
	if switches := w.owner.Profile.Pause; len(switches) > 0 && !state.Paused() {
		m.line("%s", strings.TrimSpace("To "+verb+" the StatefulSet by hand, pause the operator, and resume it afterwards. "+text.Clip(switches[0].Note, finding.MaxMessage)))
		m.command(advice.Pause(w.owner.Ref, switches[0]))
		m.command(advice.Resume(w.owner.Ref, switches[0]))
		if state.Presence == owner.Unread {
			m.line("stsguard cannot see that pause, so the override is needed too.")
		}
	}
	if i := slices.IndexFunc(overrides, policy.Override.Given); i >= 0 {
		m.line("The override on the %s does not hold: %v.", overrides[i].On, overrides[i].Check(now))
	}
	m.override(w, set, verb, now)
	if identity.IsServiceAccount(w.User) {
		m.line("If %s should do this, add it to stsguard's exemptions or operator users.", finding.Name(w.User))
	}
}

func (m *message) override(w writer, set object.Ref, verb string, now time.Time) {
	lasts, span := advice.OverrideSpan(w.limits), "an hour"
	if lasts < time.Hour {
		span = duration.HumanDuration(lasts)
	}
	effect := "An override stops stsguard for " + span + ", but not the operator, which may undo the change"
	switch {
	case !w.owner.Profile.ToleratesAnnotations():
		effect += ". It goes on the namespace; if you may not annotate that, ask an admin to run"
	case !w.mayOverride:
		effect += ". Ask " + overriders(w.limits) + " to run"
	}
	m.line("%s:", effect)
	m.command(advice.Override(w.owner, set, now.Add(lasts), "urgent "+verb+" by "+finding.Name(w.User)))
}
