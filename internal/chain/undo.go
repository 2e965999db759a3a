package chain

import (
	"slices"
	"sync"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
)

// Source is where an intent comes from.
type Source int

// The sources, best first. The first that has an answer decides.
const (
	Unknown Source = iota
	// Held is the live value, where the operator holds the field.
	Held
	// Owner is the owner's value, where a profile names the field or a derived one is corroborated.
	Owner
	// Declared is the value in the operator's last-applied annotation.
	Declared
	// Revision is the value from before a hand edit that is still in place. A revision names no writer, so it admits nothing.
	Revision
)

// Intent is what the operator wants one field to be.
type Intent struct {
	Source Source
	// Value is nil where the field should be absent, and where the value is Hidden.
	Value *field.Node
	// Hidden marks a value that can be recognised, but was not kept.
	Hidden bool

	is func(*field.Node) bool
}

// Is reports whether a value, or nil for none, is the intended one.
func (i Intent) Is(value *field.Node) bool {
	if i.is != nil {
		return i.is(value)
	}
	return i.Source != Unknown && field.Equal(value, i.Value)
}

// Reads is what has been read around a set. Any of it may be absent.
type Reads struct {
	Owner     owner.Snapshot
	Family    *owner.Family
	Revisions []workload.Revision
}

// Finder finds the intents for one stored set. It is not safe for concurrent use.
type Finder struct {
	// Owner leads to the owner's fields.
	Owner *owner.Map

	holdings *ownership.Holdings
	history  func() *workload.History
}

// NewFinder returns the finder for a set.
func NewFinder(holdings *ownership.Holdings, lookups Reads) *Finder {
	f := &Finder{holdings: holdings}
	f.history = sync.OnceValue(func() *workload.History { return historyOf(holdings, lookups.Revisions) })
	f.Owner = owner.NewMap(owner.Pair{
		Owner: holdings.Owner, Snapshot: lookups.Owner, Family: lookups.Family, Set: holdings.Set, Given: f.given, Written: owner.LastWritten(holdings),
	})
	return f
}

// Of returns the intent for a field.
func (f *Finder) Of(path field.Path) Intent {
	if f.holdings.OperatorHolds(path) {
		return Intent{Source: Held, Value: f.holdings.Set.At(path)}
	}
	ask := f.Owner.Ask(path)
	if ask != nil && !ask.Guess && !ask.CountsSets {
		return Intent{Source: Owner, Value: ask.Value, Hidden: ask.Value == nil, is: ask.Is}
	}
	written := f.lastWritten(path)
	if written.Source != Declared && f.ownerLacks(path) {
		return Intent{Source: Owner}
	}
	return written
}

// ownerLacks reports whether limits or requests are absent from the resources that the owner surely gives a container.
// It is false for an operator that adds quantities of its own, as this may be one of them.
func (f *Finder) ownerLacks(path field.Path) bool {
	setting, isSetting := owner.SettingOf(path)
	if !isSetting || setting.Kind != owner.Resources || len(path) <= len(setting.Path) || f.holdings.Owner.Profile.RaisesLimits() {
		return false
	}
	asks := f.Owner.Asks(setting)
	if len(asks) == 0 || slices.ContainsFunc(asks, func(ask *owner.Ask) bool { return ask.Guess }) {
		return false
	}
	isAsked := func(part field.Path) bool {
		return slices.ContainsFunc(asks, func(ask *owner.Ask) bool { return part.Covers(ask.Path) })
	}
	isOperatorsAddition := func(part field.Path) bool { return !isAsked(part) && f.holdings.HasOperatorsValue(part) }
	for _, side := range []string{"limits", "requests"} {
		if isOperatorsAddition(setting.Path.Below(side)) {
			return false
		}
		for name := range f.holdings.Set.At(setting.Path).Get(side).Members {
			if isOperatorsAddition(setting.Path.Below(side, name)) {
				return false
			}
		}
	}
	return !isAsked(path) && (path.Name(len(setting.Path)) == "limits" || path.Name(len(setting.Path)) == "requests")
}

// lastWritten is the intent by the two sources that tell what the operator wrote before someone took the field.
func (f *Finder) lastWritten(path field.Path) Intent {
	live := f.holdings.Set.At(path)
	if declared := f.holdings.Declared(path); declared != nil {
		// A list item that comes back has the server's defaults on top.
		is := func(value *field.Node) bool {
			return field.Equal(value, declared) || live == nil && field.Includes(value, declared)
		}
		return Intent{Source: Declared, Value: declared, is: is}
	}
	var earlier Intent
	if isHandEditedTemplate(f.holdings, path) {
		if value, known := f.history().Before(path, live); known && !f.mayBeRenamed(path) {
			earlier = Intent{Source: Revision, Value: value}
		}
	}
	// The annotation leaves out the server's defaults, which a revision has.
	if earlier.Value == nil && f.holdings.IsUndeclaredAddition(path) {
		return Intent{Source: Declared}
	}
	return earlier
}

func (f *Finder) mayBeRenamed(path field.Path) bool {
	return f.holdings.Set.HeldBy(path, func(manager string) bool {
		return f.holdings.Name(manager).MayBeRenamedOperator() || slices.Contains(f.Owner.Snapshot.StatusWriters, manager)
	})
}

// given returns the value that the operator gave a field, now or before a hand edit. The owner has no say in that.
func (f *Finder) given(path field.Path) (*field.Node, bool) {
	h := f.holdings
	live := owner.ValueIn(h.Set, path)
	if h.OperatorHolds(path) || path.Under("spec", "volumeClaimTemplates") {
		return live, true
	}
	if written := f.lastWritten(path); written.Source != Unknown {
		return written.Value, true
	}
	if h.HasOperatorsValue(path) || !h.ShowsOperator() {
		return live, true
	}
	return nil, false
}

// IsSettled reports whether a field that someone else holds has the operator's value: the one that it wants, or the one that it last wrote.
func (f *Finder) IsSettled(path field.Path) bool {
	live := f.holdings.Set.At(path)
	return f.Of(path).Is(live) || f.lastWritten(path).Is(live)
}

// MayBeSettled is true where no intent is known, and the revisions leave open that the field is back at the operator's value.
func (f *Finder) MayBeSettled(path field.Path) bool {
	return f.Of(path).Source == Unknown && isHandEditedTemplate(f.holdings, path) && f.history().MayBeOperators(path, f.holdings.Set.At(path))
}

// IsRollback reports whether a write puts back a whole template from the operator's time, and with it the given field.
func IsRollback(holdings *ownership.Holdings, revisions []workload.Revision, updated *object.Object, added field.Path) bool {
	return historyOf(holdings, revisions).IsOperatorsPast(updated, added)
}

func historyOf(holdings *ownership.Holdings, revisions []workload.Revision) *workload.History {
	return workload.NewHistory(holdings.Set, revisions, holdings.Set.LastWrite(object.Template(), holdings.IsOperator))
}

// OwnerMayDecide reports whether reading the owner could give a field an intent.
func OwnerMayDecide(holdings *ownership.Holdings, path field.Path) bool {
	_, isSetting := owner.SettingOf(path)
	return isSetting && !holdings.OperatorHolds(path)
}

// isHandEditedTemplate is true of a field of the template that a manager holds which does not stand for the operator.
func isHandEditedTemplate(holdings *ownership.Holdings, path field.Path) bool {
	return path.Under("spec", "template") && holdings.ShowsOperator() && holdings.Set.HeldBy(path, object.AnyManager) && !holdings.HasOperatorsValue(path)
}
