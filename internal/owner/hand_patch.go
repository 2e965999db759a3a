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

// maxPatchedFields bounds what is kept of a kubectl replace.
const maxPatchedFields = 10

// HandPatch is the fields of an owner's spec that a person has set, where Helm, Flux or Argo CD deploys that owner.
type HandPatch struct {
	Manager string   `json:"manager"`
	Fields  []string `json:"fields"`
	// MayBeDeclared is true where the tool has since deployed client-side. That leaves a field with
	// its last writer even if the source has the same value by now.
	MayBeDeclared bool `json:"mayBeDeclared,omitempty"`
}

// IsDeployed is false of a generated owner, whose marks are copies of its parent's.
func (o Owner) IsDeployed() bool { return o.ManagedBy.Tool != "" && o.GeneratedBy.Kind == "" }

// handPatchesOf leaves out whoever created the owner before a tool took it over, as they hold the CRD's defaults for good.
func handPatchesOf(resource *object.Object, tool Tool) []HandPatch {
	isTool := func(manager string) bool { return ownership.IsDeployer(manager) && (tool == Helm || manager != "helm") }
	var patches []HandPatch
	for _, entry := range resource.Managed {
		// An older write by helm is from before the release was moved to Flux or Argo CD.
		isHelmByHand := entry.Manager == "helm" && tool != Helm && entry.Time.After(resource.LastWrite(field.NewPath("metadata"), isTool))
		if entry.IsStatus() || !ownership.IsByHand(entry.Manager) && !isHelmByHand {
			continue
		}
		isCreator := entry.Fields().Has(field.NewPath("spec")) && !entry.Time.After(resource.Created())
		if fields := undeclaredFields(resource, entry, isTool); fields != nil && !isCreator {
			patches = append(patches, HandPatch{finding.Name(entry.Manager), fields, wasDeployedClientSideAfter(resource, entry.Time)})
		}
	}
	return patches
}

// undeclaredFields leaves out what the tool holds too, and what has the value in its last-applied annotation, which Argo CD keeps.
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
	return !resource.HeldBy(lastApplied(), ownership.IsDeployer) && slices.ContainsFunc(resource.Managed, func(entry *object.Entry) bool {
		isClientSide := entry.Operation == string(metav1.ManagedFieldsOperationUpdate)
		return ownership.IsDeployer(entry.Manager) && isClientSide && entry.Time.After(patched)
	})
}
