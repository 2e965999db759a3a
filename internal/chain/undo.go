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

// Basis is where an intent comes from.
type Basis int

// The sources, best first. The first that has an answer decides.
const (
	Unknown Basis = iota
	// Held is the live value, where the operator holds the field.
	Held
	// Owner is the owner's value, where a profile names the field or a derived one is sure.
	Owner
	// Declared is the value in the operator's last-applied annotation.
	Declared
	// Revision is the value from before a hand edit that is still in place. A revision names no writer, so it admits nothing.
	Revision
)

// Intent is what the operator wants one field to be.
type Intent struct {
	Basis Basis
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
	return i.Basis != Unknown && field.Equal(value, i.Value)
}

// Finder finds the intents for one stored workload. It is not safe for concurrent use.
type Finder struct {
	// Ties is nil where the owner has no say.
	Ties *owner.Ties

	holdings *ownership.Holdings
	history  func() *workload.History
}

// NewFinder returns the finder for a workload. The bindings and the revisions may be absent.
func NewFinder(holdings *ownership.Holdings, bindings *owner.Ties, revisions []workload.Revision) *Finder {
	history := sync.OnceValue(func() *workload.History { return historyOf(holdings, revisions) })
	return &Finder{Ties: bindings, holdings: holdings, history: history}
}

// Of returns the intent for a field.
func (f *Finder) Of(path field.Path) Intent {
	if f.holdings.OperatorHolds(path) {
		return Intent{Basis: Held, Value: f.holdings.Object.At(path)}
	}
	if f.Ties == nil {
		return f.lastWritten(path)
	}

	binding := f.Ties.At(path)
	isAsked := func(value *field.Node) bool { return binding.Is(path, value) }
	if binding.IsSure() && binding.Setting.Type.IsShown() {
		return Intent{Basis: Owner, Value: binding.Value(), is: isAsked}
	}
	written := f.lastWritten(path)
	switch {
	case binding.IsSure() && written.Value == nil:
		return Intent{Basis: Owner, Hidden: true, is: func(value *field.Node) bool { return isAsked(value) || written.Is(value) }}
	case binding.IsSure():
		// The operator may add to what the owner asks for, so its last write counts as well.
		either := written
		either.is = func(value *field.Node) bool { return isAsked(value) || written.Is(value) }
		return either
	case written.Basis != Declared && f.Ties.LacksQuantity(path):
		return Intent{Basis: Owner}
	}
	return written
}

// Given returns the value that the operator gave a field, now or before a hand edit, or nil. The owner has no say in that.
func (f *Finder) Given(path field.Path) *field.Node {
	h := f.holdings
	if h.OperatorHolds(path) {
		return h.Object.At(path)
	}
	if written := f.lastWritten(path); written.Basis != Unknown {
		return written.Value
	}
	if h.HasOperatorsValue(path) || !h.ShowsOperator() {
		return h.Object.At(path)
	}
	return nil
}

func historyOf(holdings *ownership.Holdings, revisions []workload.Revision) *workload.History {
	return workload.NewHistory(workload.HistoryLimitOf(holdings.Object), revisions, holdings.OperatorTemplateWritten())
}

// lastWritten is the intent by the two sources that tell what the operator wrote before someone took the field.
func (f *Finder) lastWritten(path field.Path) Intent {
	live := f.holdings.Object.At(path)
	if declared := f.holdings.Declared(path); declared != nil {
		// A list item that comes back has the server's defaults on top.
		is := func(value *field.Node) bool {
			return field.Equal(value, declared) || live == nil && field.Includes(value, declared)
		}
		return Intent{Basis: Declared, Value: declared, is: is}
	}
	var earlier Intent
	if isHandEditedTemplate(f.holdings, path) {
		if value, known := f.history().Before(path, workload.DigestOf(live)); known && !f.mayBeRenamed(path) {
			earlier = Intent{Basis: Revision, Value: value}
		}
	}
	// The annotation leaves out the server's defaults, which a revision has.
	if earlier.Value == nil && f.holdings.IsUndeclaredAddition(path) {
		return Intent{Basis: Declared}
	}
	return earlier
}

func (f *Finder) mayBeRenamed(path field.Path) bool {
	return f.holdings.Object.HeldBy(path, func(manager string) bool {
		return f.holdings.Name(manager).MayBeRenamedOperator() || f.Ties != nil && slices.Contains(f.Ties.Tree.Owner.StatusWriters, manager)
	})
}

// IsRollback reports whether a write puts back a whole template from the operator's time, and with it the given field.
func IsRollback(holdings *ownership.Holdings, revisions []workload.Revision, updated *object.Object, added field.Path) bool {
	return historyOf(holdings, revisions).IsOperatorsPast(updated, added)
}

// isHandEditedTemplate is true of a field of the template that a manager holds which does not stand for the operator.
func isHandEditedTemplate(holdings *ownership.Holdings, path field.Path) bool {
	return path.Under("spec", "template") && holdings.ShowsOperator() && holdings.Object.HeldBy(path, object.AnyManager) && !holdings.HasOperatorsValue(path)
}
