package owner

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/workload"
)

// The fields of a StatefulSet that cannot change, by the keys that owners give them too.
const (
	serviceName         = "serviceName"
	podManagementPolicy = "podManagementPolicy"
	volumeClaimTemplate = "volumeClaimTemplate"
)

// FixedField is a field of the owner that asks for another value in a field of a StatefulSet that cannot change.
type FixedField struct {
	Field string
	// IsOfStorage is true where that is volumeClaimTemplates.
	IsOfStorage bool
}

// fixedFields is what an owner asks for in those fields. It is read only for an operator that deletes a set over them.
type fixedFields struct {
	serviceName, policy string
	// hasClaim is true if the owner has a claim template that counts. Beside an emptyDir it does not.
	hasClaim  bool
	claimSize string
	claimRest workload.Digest
	// isOwnLayout is true where the owner's storage has none of Kubernetes' keys, and so says nothing here.
	isOwnLayout bool
}

func readFixedFields(spec *field.Node) *fixedFields {
	storage := spec.Get("storage")
	claim := storage.Get(volumeClaimTemplate, "spec")
	isScratch := storage.Get("emptyDir") != nil || storage.Get("ephemeral") != nil
	return &fixedFields{
		serviceName: spec.Get(serviceName).Text(), policy: spec.Get(podManagementPolicy).Text(),
		hasClaim: claim != nil && !isScratch, isOwnLayout: claim == nil && !isScratch && storage.Len() > 0,
		claimSize: claim.Get("resources", "requests", "storage").Text(), claimRest: workload.DigestOfClaim(claim),
	}
}

func (f *fixedFields) isClaimOf(template workload.ClaimTemplate) bool {
	return template.Rest == f.claimRest && field.SameAmount(template.Size, f.claimSize)
}

// FixedDifference returns a field over which the operator may delete the set with its pods, or nil.
func (b *Ties) FixedDifference() *FixedField {
	w, of := b.Workload, b.Tree.Owner
	if !w.Kind.HasOrdinals || !of.MayDeletePodsOverSize() {
		return nil
	}
	for _, binding := range b.All {
		hasTemplate := binding.Setting.Key != ""
		if binding.Setting.Type == workload.Storage && binding.Differs && (hasTemplate || of.fixed != nil) {
			return &FixedField{Field: binding.Field(), IsOfStorage: true}
		}
	}
	switch asked := of.fixed; {
	case asked == nil:
	case asked.serviceName != "" && asked.serviceName != w.ServiceName:
		return &FixedField{Field: "spec." + serviceName}
	case asked.policy != "" && asked.policy != policyOf(w):
		return &FixedField{Field: "spec." + podManagementPolicy}
	case asked.isOwnLayout:
	case w.Claims != nil && (!asked.hasClaim || !slices.ContainsFunc(w.Claims, asked.isClaimOf)):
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

// MovedFixedField returns such a field that the update gives another value, other than a size, or nil. It must have had
// the set's value, as tracing.serviceName is about something else, unless the operator is known to delete sets.
func (e Effect) MovedFixedField() *FixedField {
	for _, in := range e.changes {
		for _, change := range in.ofFixedFields {
			if e.Kind.HasOrdinals && e.hasFixedValue(change, change.Old) && !e.hasFixedValue(change, change.New) {
				return &FixedField{Field: change.Path.String(), IsOfStorage: change.isOfClass()}
			}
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
