package owner

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/ownership"
)

// maxPatchedFields bounds the list after a kubectl replace, which may set every field.
const maxPatchedFields = 10

// HandPatch is the fields that a person has set in the spec of an owner that Helm, Flux or Argo CD deploys.
type HandPatch struct {
	Manager string   `json:"manager"`
	Fields  []string `json:"fields"`
	// MayBeDeclared is true where the tool has since deployed client-side. That leaves a field with
	// its last writer even if the source has the same value by now.
	MayBeDeclared bool `json:"mayBeDeclared,omitempty"`
}

// IsDeployed reports whether a tool deploys the owner. A generated owner only has copies of its parent's labels.
func (o Owner) IsDeployed() bool { return o.ManagedBy.Tool != "" && o.GeneratedBy.Kind == "" }

// handPatchesOf reads the patches from managedFields.
func handPatchesOf(resource *object.Object, tool Tool) []HandPatch {
	isStrayHelm := func(manager string) bool { return manager == "helm" && tool != Helm }
	isTool := func(manager string) bool { return ownership.IsDeployer(manager) && !isStrayHelm(manager) }
	deployed := resource.LastWrite(field.NewPath("metadata"), isTool)
	var patches []HandPatch
	for _, entry := range resource.Managed {
		// An older write by helm is from before the release was moved to Flux or Argo CD.
		isHelmByHand := isStrayHelm(entry.Manager) && entry.Time.After(deployed)
		isByHand := ownership.IsByHand(entry.Manager) || isHelmByHand
		if !isByHand {
			continue
		}
		// Whoever created the owner before a tool took it over holds the CRD's defaults for good.
		isCreator := entry.Fields().Has(field.NewPath("spec")) && !entry.Time.After(resource.Created())
		if fields := undeclaredFields(resource, entry, isTool); fields != nil && !isCreator {
			mayBeDeclared := wasDeployedClientSideAfter(resource, entry.Time)
			patches = append(patches, HandPatch{finding.Name(entry.Manager), fields, mayBeDeclared})
		}
	}
	return patches
}

// undeclaredFields returns a manager's fields of the spec. It leaves out those that the tool
// holds too, and those that have the value in the last-applied annotation, which Argo CD keeps.
func undeclaredFields(resource *object.Object, entry *object.Entry, isTool func(manager string) bool) []string {
	var declared *field.Node
	if resource.HeldBy(lastApplied(), ownership.IsDeployer) {
		declared = field.NewNode([]byte(resource.Annotation(corev1.LastAppliedConfigAnnotation)))
	}
	var fields []string
	for _, path := range entry.Fields().Leaves() {
		isDeclared := resource.HeldBy(path, isTool) || field.Equal(declared.At(path), resource.At(path))
		if path.Under("spec") && !isDeclared && len(fields) < maxPatchedFields {
			fields = append(fields, strings.TrimPrefix(finding.Path(path), "."))
		}
	}
	return fields
}

func lastApplied() field.Path {
	return field.NewPath("metadata", "annotations", corev1.LastAppliedConfigAnnotation)
}

func wasDeployedClientSideAfter(resource *object.Object, patched time.Time) bool {
	if resource.HeldBy(lastApplied(), ownership.IsDeployer) {
		return false // the annotation shows what was deployed
	}
	return slices.ContainsFunc(resource.Managed, func(entry *object.Entry) bool {
		isClientSide := entry.Operation == string(metav1.ManagedFieldsOperationUpdate)
		return ownership.IsDeployer(entry.Manager) && isClientSide && entry.Time.After(patched)
	})
}
