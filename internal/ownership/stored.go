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

// Workload returns what is kept of the object.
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

// storedEdits judges what others hold or have removed as admission would have, and lists the protected fields first.
func (h *Holdings) storedEdits() []workload.Edit {
	var protected, others []workload.Edit
	for _, edit := range slices.Concat(h.heldByOthers(), h.unheld(removalsOn(h.Object))) {
		change := field.Change{Path: edit.Path, Old: h.Declared(edit.Path), New: h.Object.At(edit.Path)}
		judged := h.judge(change, edit.Manager, nil)
		if judged == nil || isAsDeclared(change) {
			continue
		}

		edit.Rule = judged[0].Rule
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
