package workload

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

const claimTemplates = "volumeClaimTemplates"

// ImmutableChange is one such field, described for a message.
type ImmutableChange struct {
	field.Change
	Description string
}

// ImmutableChanges compares as the API server does, to which two spellings of a quantity are the same.
func ImmutableChanges(old, updated *object.Object) []ImmutableChange {
	var changes []ImmutableChange
	for _, name := range []string{claimTemplates, "selector", "serviceName", "podManagementPolicy"} {
		path := field.NewPath("spec", name)
		change := ImmutableChange{field.Change{Path: path, Old: old.At(path), New: updated.At(path)}, name}
		if field.Equal(change.Old, change.New) {
			continue
		}
		if name == claimTemplates {
			change.Description = describeClaims(claimsIn(change.Old), claimsIn(change.New))
		}
		if change.Description != "" {
			changes = append(changes, change)
		}
	}
	return changes
}

func claimsIn(templates *field.Node) []corev1.PersistentVolumeClaim {
	var claims []corev1.PersistentVolumeClaim
	_ = json.Unmarshal(templates.Raw(), &claims) // the API server has decoded them already
	return claims
}

// describeClaims names the first template that differs, or is "".
func describeClaims(old, updated []corev1.PersistentVolumeClaim) string {
	for _, claim := range updated {
		name := claimTemplates + " " + finding.Name(claim.Name)
		i := slices.IndexFunc(old, func(other corev1.PersistentVolumeClaim) bool { return other.Name == claim.Name })
		if i < 0 {
			return name + ", which is new"
		}
		from, to := old[i].Spec.Resources.Requests.Storage(), claim.Spec.Resources.Requests.Storage()
		switch {
		case !equality.Semantic.DeepEqual(old[i].Spec.StorageClassName, claim.Spec.StorageClassName):
			return name + ", storageClassName"
		case !from.Equal(*to):
			return fmt.Sprintf("%s, %s to %s", name, from, to)
		case !equality.Semantic.DeepEqual(old[i], claim):
			return name
		}
	}
	if !equality.Semantic.DeepEqual(old, updated) {
		return claimTemplates
	}
	return ""
}

// Resize is a claim template's change of size.
type Resize struct {
	Template string
	From, To *field.Node
}

var resizePattern = regexp.MustCompile(claimTemplates + ` ([a-z0-9][-.a-z0-9]*), ([.0-9]+[A-Za-z]*) to ([.0-9]+[A-Za-z]*)`)

// ResizeIn reads a change of size back from a message. A refused write leaves nothing else behind.
func ResizeIn(message string) (Resize, bool) {
	parts := resizePattern.FindStringSubmatch(message)
	if parts == nil {
		return Resize{}, false
	}
	resize := Resize{parts[1], field.String(parts[2]), field.String(parts[3])}
	return resize, field.IsAmount(resize.From) && field.IsAmount(resize.To)
}

// Shrinks reports whether the new size is the smaller.
func (r Resize) Shrinks() bool {
	order, _ := field.CompareAmounts(r.To, r.From)
	return order < 0
}
