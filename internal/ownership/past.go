package ownership

import (
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

// PastEdit is an edit that a stored set shows. Old is the declared value, if there is one.
type PastEdit struct {
	Edit
	// Manager is empty where managedFields do not show the edit.
	Manager string
	// Since is the manager's latest write; managedFields keep no time per field.
	Since time.Time
	// ThroughScale marks replicas that nobody holds, as a scale to zero leaves them.
	ThroughScale bool
}

// Traces lists what a stored set shows of others' writes.
// removed is the fields that our record lists as removed, with their managers.
func (h *Holdings) Traces(removed []PastEdit) []PastEdit {
	return slices.Concat(h.heldByOthers(), h.unheld(removed))
}

// PastEdits judges traces as admission would have judged them.
func (h *Holdings) PastEdits(exemptions config.Exemptions, traces []PastEdit) []PastEdit {
	var past []PastEdit
	for _, trace := range traces {
		trace.Old, trace.New = h.Declared(trace.Path), h.Set.At(trace.Path)
		if isAsDeclared(trace.Change) || exemptions.CoverManager(trace.Manager, h.Owner.Profile, trace.Path) {
			continue
		}
		for _, edit := range h.judge(trace.Change, trace.Manager, nil) {
			trace.Edit = edit
			past = append(past, trace)
		}
	}
	return past
}

// isAsDeclared allows for the server's defaults, but not for an addition to a flat map such as nodeSelector.
func isAsDeclared(c field.Change) bool {
	return field.Includes(c.New, c.Old) && (c.Path.Name(len(c.Path)-1) != "nodeSelector" || field.Equal(c.New, c.Old))
}

// Removal returns the trace of a field that a manager removed.
func Removal(path field.Path, manager string, at time.Time) PastEdit {
	removal := traceOf(path)
	removal.Manager, removal.Since = manager, at
	return removal
}

func traceOf(path field.Path) PastEdit { return PastEdit{Edit: Edit{Change: field.Change{Path: path}}} }

// heldByOthers lists the spec fields that others hold. It is empty after a restore or a reset, when holding a field says nothing about who set it.
func (h *Holdings) heldByOthers() []PastEdit {
	var traces []PastEdit
	for _, entry := range h.Set.Managed {
		if !h.ShowsOperator() || entry.IsStatus() || h.standsForOperator(entry.Manager) {
			continue
		}
		for _, path := range entry.Fields().Leaves() {
			if held := traceOf(path); path.Under("spec") && !h.OperatorHolds(path) {
				held.Manager, held.Since = entry.Manager, entry.Time
				traces = append(traces, held)
			}
		}
	}
	return traces
}

// unheld finds the edits that managedFields do not show: a removal belongs to nobody.
func (h *Holdings) unheld(recorded []PastEdit) []PastEdit {
	traces := slices.DeleteFunc(slices.Clone(recorded), func(removal PastEdit) bool { return h.Set.At(removal.Path) != nil })
	for _, deviation := range h.deviations() {
		known := slices.ContainsFunc(traces, func(other PastEdit) bool { return other.Path.Covers(deviation.Path) })
		if !known && (!h.ShowsOperator() || deviation.Removed() && !h.OperatorHolds(deviation.Path)) {
			traces = append(traces, traceOf(deviation.Path))
		}
	}
	if scaled := traceOf(object.Replicas()); h.ShowsOperator() && h.Set.Holders(scaled.Path) == nil && h.Set.At(scaled.Path) != nil {
		scaled.ThroughScale = true
		traces = append(traces, scaled)
	}
	return traces
}

// IsByHand reports whether the set alone shows a trace to be a hand edit that is still in place.
func (h *Holdings) IsByHand(trace PastEdit) bool {
	if declared := h.Declared(trace.Path); declared != nil && !trace.ThroughScale {
		return !isAsDeclared(field.Change{Path: trace.Path, Old: declared, New: h.Set.At(trace.Path)})
	}
	return !trace.ThroughScale && !h.Name(trace.Manager).MayBeRenamedOperator()
}
