package ownership

import (
	"slices"
	"time"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
)

// maxStoredEdits bounds what is kept of a workload that someone has rewritten from top to bottom.
const maxStoredEdits = 100

// ReadWorkload returns a workload with its owner, if it has one, and the edits that it shows.
func ReadWorkload(live *object.Object, catalog *config.Catalog) *workload.Workload {
	if h := Of(live, catalog); h != nil {
		return h.Workload(workload.AllFields)
	}
	return workload.Read(live, workload.AllFields)
}

// Workload returns what is kept of the object, with its owner and its edits.
func (h *Holdings) Workload(compared workload.Compared) *workload.Workload {
	w := workload.Read(h.Object, compared)
	written := h.Object.LastWrite(field.NewPath("spec"), h.IsOperator)
	w.Ownership = workload.Ownership{
		Owner:                   h.Owner,
		Operators:               h.Managers().Operators(),
		Written:                 slices.MaxFunc([]time.Time{w.Created, written}, time.Time.Compare),
		OperatorTemplateWritten: h.OperatorTemplateWritten(),
		Edits:                   h.storedEdits(),
		Override:                config.OverrideOnWorkload(h.Object, h.IsOperator),
	}
	if key := h.Owner.Profile.RetiredAnnotation; key != "" {
		w.IsRetired = h.Object.Get("metadata", "annotations").Has(key)
	}
	return w
}

// OperatorTemplateWritten returns the time by which the operator's template is found among the revisions.
// It is zero for a paused Deployment, which makes no revision of a write.
func (h *Holdings) OperatorTemplateWritten() time.Time {
	if h.Object.Get("spec", "paused").Text() == "true" {
		return time.Time{}
	}
	return h.Object.LastWrite(object.Template(), h.IsOperator)
}

// storedEdits lists the fields that others hold or have removed, with the rule that admission would have applied.
// The protected fields come first.
func (h *Holdings) storedEdits() []workload.Edit {
	var protected, others []workload.Edit
	for _, edit := range slices.Concat(h.heldByOthers(), h.unheld()) {
		change := field.Change{Path: edit.Path, Old: h.Declared(edit.Path), New: h.Object.At(edit.Path)}
		rule, isEdit := h.ruleFor(change, edit.Manager, nil)
		if !isEdit || isAsDeclared(change) {
			continue
		}

		edit.Rule = rule
		edit.Value = workload.DigestOf(change.New)
		edit.IsDeclared = change.Old != nil
		edit.IsUndeclared = h.IsUndeclaredAddition(edit.Path)
		edit.IsInOperatorsMap = finding.IsQuantity(edit.Path) && h.HasOperatorsValue(edit.Path[:len(edit.Path)-1])
		edit.Fingerprint = workload.FingerprintAt(edit.Path, change.New)
		edit.HasOperatorLikeName = h.Name(edit.Manager).MayBeRenamedOperator()
		if edit.IsDeclared {
			edit.Declared, _ = finding.Value(edit.Path, change.Old)
		}
		if edit.Rule != "" {
			protected = append(protected, edit)
		} else {
			others = append(others, edit)
		}
		if len(protected) == maxStoredEdits {
			break
		}
	}
	edits := slices.Concat(protected, others)
	return slices.Clone(edits[:min(len(edits), maxStoredEdits)])
}

// isAsDeclared allows for the server's defaults, but not for an addition to a flat map such as nodeSelector.
func isAsDeclared(c field.Change) bool {
	if c.Path.Name(len(c.Path)-1) == "nodeSelector" && !field.Equal(c.New, c.Old) {
		return false
	}
	return field.Includes(c.New, c.Old)
}

// heldByOthers lists the fields of spec that others hold. It is empty while the operator has no entry in
// managedFields, as after a restore, because who holds a field then says nothing about who set it.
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

// unheld finds the edits that managedFields do not show: a removed field belongs to nobody, and neither does
// replicas after a scale to zero.
func (h *Holdings) unheld() []workload.Edit {
	edits := h.recordedRemovals()
	for _, deviation := range h.deviations() {
		isListed := slices.ContainsFunc(edits, func(other workload.Edit) bool { return other.Path.Covers(deviation.Path) })
		isRemoval := deviation.Removed() && !h.OperatorHolds(deviation.Path)
		isUnheld := isRemoval || !h.ShowsOperator()
		if isUnheld && !isListed {
			edits = append(edits, workload.Edit{Path: deviation.Path})
		}
	}
	if path := object.Replicas(); h.ShowsOperator() && h.Object.Holders(path) == nil && h.Object.At(path) != nil {
		edits = append(edits, workload.Edit{Path: path, ThroughScale: true})
	}
	return edits
}

// recordedRemovals lists the fields that the record has as removed, and that are still absent.
func (h *Holdings) recordedRemovals() []workload.Edit {
	record, _ := ParseRecord(h.Object.Annotation(RecordAnnotation)) // one that cannot be read lists nothing
	var removals []workload.Edit
	for _, edit := range record.Edits {
		for _, printed := range edit.Removed {
			if path := recordedPath(printed); path.Under("spec") && h.Object.At(path) == nil {
				removals = append(removals, workload.Edit{Path: path, Manager: edit.Manager, Since: edit.Time})
			}
		}
	}
	return removals
}
