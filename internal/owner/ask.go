package owner

import (
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/field"
)

// Ask is what an owner asks for in one field of a set.
type Ask struct {
	Path field.Path
	Kind *Kind
	// Guess is true if the owner's field may be about something else, or the operator may adjust its value.
	Guess bool
	// BelowMinimum marks a limit that the operator has probably raised to its minimum.
	BelowMinimum bool
	// SharedWith is the replicas of the other sets that a count is about too.
	SharedWith []int64
	// CountsSets is true of a count that is no one set's, being shared or a count of sets.
	CountsSets bool
	wanted
}

// wanted is the part of an Ask that depends on its kind.
type wanted struct {
	// Value is nil where it is not kept, as of an env entry.
	Value *field.Node
	// Fields are the owner's fields that give it.
	Fields []Path
	// Is reports whether a value of the set's field is this one.
	Is func(*field.Node) bool
	// byPresence marks a field that counts as applied once it exists.
	byPresence bool
}

// IsMetBy reports whether a set with this value has had the owner's applied.
// A shared count is met by the sets' pods in total, or by each set.
func (a Ask) IsMetBy(live *field.Node) bool {
	switch {
	case a.byPresence:
		return live != nil
	case !a.CountsSets:
		return a.Is(live)
	}
	// Where each set has one pod, a count of 1 may ask for fewer sets.
	each := a.Is(live) && live.Int(0) != 1 && !slices.ContainsFunc(a.SharedWith, func(other int64) bool { return other != live.Int(0) })
	return each || a.Is(field.Number(a.Total(live)))
}

// Field names the owner's fields that give the value.
func (a Ask) Field() string {
	names := make([]string, len(a.Fields))
	for i, path := range a.Fields {
		names[i] = path.String()
	}
	return strings.Join(names, " and ")
}

// Total adds the replicas of the sets that share a count.
func (a Ask) Total(live *field.Node) int64 {
	total := live.Int(0)
	for _, other := range a.SharedWith {
		total += other
	}
	return total
}

// reading is what a kind needs to work out an Ask.
type reading struct {
	*spec
	Source
	setting field.Path
	given   func(field.Path) (*field.Node, bool)
}

// Ask returns what the owner asks for in a field of the set, or nil if that is unknown.
func (m *Map) Ask(path field.Path) *Ask {
	setting, isSetting := SettingOf(path)
	if !isSetting || m.Snapshot.Presence != Present {
		return nil
	}
	return m.askAt(setting, m.Source(setting), path)
}

// Asks lists all that the owner asks for in one setting.
func (m *Map) Asks(setting Setting) []*Ask {
	if m.Snapshot.Presence != Present {
		return nil
	}
	return m.asksOf(setting, m.Source(setting))
}

func (m *Map) asksOf(setting Setting, source Source) []*Ask {
	paths := []field.Path{setting.Path}
	if setting.Kind.parts != nil {
		paths = setting.Kind.parts(reading{m.spec, source, setting.Path, m.Given})
	}
	var asks []*Ask
	for _, path := range paths {
		if ask := m.askAt(setting, source, path); ask != nil {
			asks = append(asks, ask)
		}
	}
	return asks
}

func (m *Map) askAt(setting Setting, source Source, path field.Path) *Ask {
	if source.Basis == 0 {
		return nil
	}
	value := setting.Kind.ask(reading{m.spec, source, setting.Path, m.Given}, path)
	if value == nil {
		return nil
	}
	ask := &Ask{Path: path, Kind: setting.Kind, Guess: source.Basis == Guessed, SharedWith: source.SharedWith, wanted: *value}
	if setting.Kind.qualify != nil {
		setting.Kind.qualify(ask, m.Pair, m.Component, source)
	}
	return ask
}

func qualifyCount(ask *Ask, pair Pair, c config.Component, source Source) {
	ask.CountsSets = source.SharedWith != nil || c.Scaling == config.SetPerReplica
	mayCountSets := source.SharedWith != nil && source.Basis != Profiled && (ask.Value.Int(0) == 1 || pair.Family.isMixed())
	// An operator that never resizes a set does not want it at another count, whatever the owner says.
	ask.Guess = ask.Guess || mayCountSets || c.Scaling == config.Fixed
}

func qualifyLimit(ask *Ask, pair Pair, _ config.Component, _ Source) {
	if ask.Path.Name(len(ask.Path)-2) != "limits" || !pair.Owner.Profile.RaisesLimits() {
		return
	}
	given, _ := pair.Given(ask.Path)
	order, valid := field.CompareAmounts(given, ask.Value)
	ask.BelowMinimum = valid && order > 0
	ask.Guess = ask.Guess || ask.BelowMinimum
}
