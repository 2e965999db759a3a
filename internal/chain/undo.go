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

// Intent is what the operator wants one field to be.
type Intent struct {
	// Value is nil where the field should be absent, and where the intent is unknown or hidden.
	Value *field.Node

	isKnown bool
	// isHidden marks an owner's value that may be secret. Only its fingerprint was kept, so it cannot be printed.
	isHidden bool
	// accepts, if set, decides in place of a comparison with Value.
	accepts func(*field.Node) bool
}

// Is reports whether a value, or nil for none, is the intended one.
func (i Intent) Is(value *field.Node) bool {
	if i.accepts != nil {
		return i.accepts(value)
	}
	return i.isKnown && field.Equal(value, i.Value)
}

func (i Intent) wantsAbsent() bool {
	return i.isKnown && i.Value == nil && !i.isHidden
}

// Finder finds the intents for one stored workload. It is not safe for concurrent use.
type Finder struct {
	// Ties is nil where the owner is not to be consulted.
	Ties *owner.Ties

	holdings *ownership.Holdings
	history  func() *workload.History
}

// NewFinder returns the finder for a workload. The ties and the revisions may be nil.
// A revision names no writer, so a finder that decides what to admit must be given no revisions.
func NewFinder(holdings *ownership.Holdings, ties *owner.Ties, revisions []workload.Revision) *Finder {
	history := sync.OnceValue(func() *workload.History { return historyOf(holdings, revisions) })
	return &Finder{Ties: ties, holdings: holdings, history: history}
}

// Of returns the intent for a field. The first of these that has an answer decides: the live value if the operator
// holds the field, the owner's value if the tie is sure, the operator's last-applied annotation, and the revisions.
func (f *Finder) Of(path field.Path) Intent {
	if f.holdings.OperatorHolds(path) {
		return Intent{isKnown: true, Value: f.holdings.Object.At(path)}
	}
	if f.Ties == nil {
		return f.lastWritten(path)
	}

	tie := f.Ties.At(path)
	isAsked := func(value *field.Node) bool { return tie.Is(path, value) }
	switch {
	case tie.IsSure() && tie.Setting.Type.IsShown():
		return Intent{isKnown: true, Value: tie.Value(), accepts: isAsked}
	case tie.IsSure():
		// The operator may add to what the owner asks for, so its last write counts as well.
		written := f.lastWritten(path)
		either := func(value *field.Node) bool { return isAsked(value) || written.Is(value) }
		return Intent{isKnown: true, Value: written.Value, isHidden: written.Value == nil, accepts: either}
	case f.holdings.Declared(path) == nil && f.Ties.LacksQuantity(path):
		return Intent{isKnown: true}
	}
	return f.lastWritten(path)
}

// Given returns the value that the operator gave a field, now or before a hand edit, or nil. It ignores the owner.
func (f *Finder) Given(path field.Path) *field.Node {
	h := f.holdings
	if h.OperatorHolds(path) {
		return h.Object.At(path)
	}
	if written := f.lastWritten(path); written.isKnown {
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

// lastWritten is what the operator wrote before someone took the field, by its last-applied annotation or a revision.
func (f *Finder) lastWritten(path field.Path) Intent {
	h, live := f.holdings, f.holdings.Object.At(path)
	if declared := h.Declared(path); declared != nil {
		accepts := func(value *field.Node) bool {
			// A list item that comes back has the API server's defaults on top.
			comesBack := live == nil && field.Includes(value, declared)
			return comesBack || field.Equal(value, declared)
		}
		return Intent{isKnown: true, Value: declared, accepts: accepts}
	}
	// The revisions go first, because they have the API server's defaults, which the annotation leaves out.
	isHeldInTemplate := path.Under("spec", "template") && h.ShowsOperator() && h.Object.HeldBy(path, object.AnyManager)
	if isHeldInTemplate && !h.HasOperatorsValue(path) {
		before, isKnown := f.history().Before(path, workload.DigestOf(live))
		if isKnown && !h.Object.HeldBy(path, f.mayBeOperator) {
			return Intent{isKnown: true, Value: before}
		}
	}
	return Intent{isKnown: h.IsUndeclaredAddition(path)}
}

// mayBeOperator is true of a manager that may be the operator under a new name.
func (f *Finder) mayBeOperator(manager string) bool {
	writesStatus := f.Ties != nil && slices.Contains(f.Ties.Tree.Owner.StatusWriters, manager)
	return writesStatus || f.holdings.Name(manager).MayBeRenamedOperator()
}

// IsRollback reports whether a write puts back a whole template from the operator's time, and with it the added field.
func IsRollback(h *ownership.Holdings, revisions []workload.Revision, updated *object.Object, added field.Path) bool {
	return historyOf(h, revisions).IsOperatorsPast(updated, added)
}
