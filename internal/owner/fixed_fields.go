package owner

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/workload"
)

// The immutable fields of a StatefulSet, by the keys that owners give them too.
const (
	serviceName         = "serviceName"
	podManagementPolicy = "podManagementPolicy"
	volumeClaimTemplate = "volumeClaimTemplate"
)

// FixedField is a field of the owner that asks for another value in an immutable field of a StatefulSet.
type FixedField struct {
	Field string
	// IsOfStorage is true where the immutable field is volumeClaimTemplates.
	IsOfStorage bool
}

// fixedFields is what an owner asks for in the immutable fields. It is read only for an operator such
// as Prometheus', which deletes the StatefulSet with its pods when the API server refuses an update.
type fixedFields struct {
	serviceName, policy string
	// isScratch is true if an emptyDir or an ephemeral volume wins over any claim template.
	isScratch bool
	claimSize string
	claimRest workload.Digest
	// isOwnLayout is true where spec.storage has none of Kubernetes' keys, and so cannot be compared.
	isOwnLayout bool
}

func readFixedFields(spec *field.Node) *fixedFields {
	storage := spec.Get("storage")
	claim := storage.Get(volumeClaimTemplate, "spec")
	isScratch := storage.Get("emptyDir") != nil || storage.Get("ephemeral") != nil
	return &fixedFields{
		serviceName: spec.Get(serviceName).Text(), policy: spec.Get(podManagementPolicy).Text(),
		isScratch: isScratch, isOwnLayout: claim == nil && !isScratch && storage.Len() > 0,
		claimSize: claim.Get("resources", "requests", "storage").Text(), claimRest: workload.DigestOfClaim(claim),
	}
}

func (f *fixedFields) isClaimOf(template workload.ClaimTemplate) bool {
	return template.Rest == f.claimRest && field.SameAmount(template.Size, f.claimSize)
}

// FixedDifference returns a field over which the operator may delete the StatefulSet with its pods, or nil.
func (t *Ties) FixedDifference() *FixedField {
	w, of := t.Workload, t.Tree.Owner
	if !w.Kind.HasOrdinals || !of.MayDeletePodsOverSize() {
		return nil
	}
	for _, tie := range t.All {
		// A size for which the StatefulSet has no claim template counts only if the operator surely deletes it.
		counts := tie.Setting.Key != "" || of.fixed != nil
		if tie.Setting.Type == workload.Storage && tie.Differs && counts {
			return &FixedField{Field: tie.Field(), IsOfStorage: true}
		}
	}
	switch asked := of.fixed; {
	case asked == nil:
	case asked.serviceName != "" && asked.serviceName != w.ServiceName:
		return &FixedField{Field: "spec." + serviceName}
	case asked.policy != "" && asked.policy != policyOf(w):
		return &FixedField{Field: "spec." + podManagementPolicy}
	case asked.isOwnLayout, w.Claims == nil:
	case asked.isScratch, !slices.ContainsFunc(w.Claims, asked.isClaimOf):
		return &FixedField{Field: "spec.storage", IsOfStorage: true}
	}
	return nil
}

func policyOf(w *workload.Workload) string {
	if w.Plan.Ordered {
		return string(appsv1.OrderedReadyPodManagement)
	}
	return string(appsv1.ParallelPodManagement)
}

func (c SpecChange) mayBeOfFixedField() bool {
	key := c.Path.lastKey()
	return key == serviceName || key == podManagementPolicy || c.isOfClass()
}

// MovedFixedField returns the field by which the update changes an immutable field of the StatefulSet, or nil.
// The old value must be the StatefulSet's, as tracing.serviceName is about something else.
// A size, or a field that had no value, counts only for an operator that is known to delete StatefulSets.
func (e Effect) MovedFixedField() *FixedField {
	for _, change := range e.changes.ofFixedFields {
		if e.Kind.HasOrdinals && e.hasFixedValue(change, change.Old) && !e.hasFixedValue(change, change.New) {
			return &FixedField{Field: change.Path.String(), IsOfStorage: change.isOfClass()}
		}
	}
	if e.Before.Tree.Owner.fixed == nil || e.Before.FixedDifference() != nil {
		return nil
	}
	return e.After().FixedDifference()
}

func (e Effect) hasFixedValue(change SpecChange, value *field.Node) bool {
	switch change.Path.lastKey() {
	case serviceName:
		return value != nil && value.Text() == e.ServiceName
	case podManagementPolicy:
		return value.Text() == policyOf(e.Workload)
	}
	return slices.ContainsFunc(e.Claims, func(claim workload.ClaimTemplate) bool { return claim.Class == value.Text() })
}
