package ownership

import (
	"slices"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
)

// isAsDeclared allows for the server's defaults, but not for an addition to a flat map such as nodeSelector.
func isAsDeclared(c field.Change) bool {
	return field.Includes(c.New, c.Old) && (c.Path.Name(len(c.Path)-1) != "nodeSelector" || field.Equal(c.New, c.Old))
}

// heldByOthers lists the spec fields that others hold. It is empty after a restore or a reset, when holding a field says nothing about who set it.
func (h *Holdings) heldByOthers() []workload.Edit {
	var edits []workload.Edit
	for _, entry := range h.Object.Managed {
		if !h.ShowsOperator() || entry.IsStatus() || h.standsForOperator(entry.Manager) {
			continue
		}
		h.Object.ParseManagedFields()
		for _, path := range entry.Fields().Leaves() {
			if path.Under("spec") && !h.OperatorHolds(path) {
				edits = append(edits, workload.Edit{Path: path, Manager: entry.Manager, Since: entry.Time})
			}
		}
	}
	return edits
}

// unheld finds the edits that managedFields do not show: a removal belongs to nobody.
func (h *Holdings) unheld(recorded []workload.Edit) []workload.Edit {
	edits := slices.DeleteFunc(slices.Clone(recorded), func(removal workload.Edit) bool { return h.Object.At(removal.Path) != nil })
	for _, deviation := range h.deviations() {
		known := slices.ContainsFunc(edits, func(other workload.Edit) bool { return other.Path.Covers(deviation.Path) })
		if !known && (!h.ShowsOperator() || deviation.Removed() && !h.OperatorHolds(deviation.Path)) {
			edits = append(edits, workload.Edit{Path: deviation.Path})
		}
	}
	if path := object.Replicas(); h.ShowsOperator() && h.Object.Holders(path) == nil && h.Object.At(path) != nil {
		edits = append(edits, workload.Edit{Path: path, ThroughScale: true})
	}
	return edits
}
