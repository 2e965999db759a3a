package workload

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

const claimTemplates = "volumeClaimTemplates"

// ImmutableChange is a change to a field of a StatefulSet that the API server does not let change.
type ImmutableChange struct {
	field.Change
	Description string
	// Resize is nil unless the change is one of a claim template's size.
	Resize *Resize
}

// ImmutableChanges lists what the API server refuses of an update. As there, 1Gi and 1024Mi are the same size.
func ImmutableChanges(old, updated *object.Object) []ImmutableChange {
	var changes []ImmutableChange
	for _, name := range []string{claimTemplates, "selector", "serviceName", "podManagementPolicy"} {
		path := field.NewPath("spec", name)
		change := ImmutableChange{Description: name}
		change.Change = field.Change{Path: path, Old: old.At(path), New: updated.At(path)}
		if field.Equal(change.Old, change.New) {
			continue
		}
		if name == claimTemplates {
			change.Description, change.Resize = describeClaims(claimsIn(change.Old), claimsIn(change.New))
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
func describeClaims(old, updated []corev1.PersistentVolumeClaim) (string, *Resize) {
	for _, claim := range updated {
		name := claimTemplates + " " + finding.Name(claim.Name)
		i := slices.IndexFunc(old, func(other corev1.PersistentVolumeClaim) bool { return other.Name == claim.Name })
		if i < 0 {
			return name + ", which is new", nil
		}
		from, to := old[i].Spec.Resources.Requests.Storage(), claim.Spec.Resources.Requests.Storage()
		switch {
		case !equality.Semantic.DeepEqual(old[i].Spec.StorageClassName, claim.Spec.StorageClassName):
			return name + ", storageClassName", nil
		case !from.Equal(*to):
			return fmt.Sprintf("%s, %s to %s", name, from, to), &Resize{claim.Name, *from, *to}
		case !equality.Semantic.DeepEqual(old[i], claim):
			return name, nil
		}
	}
	if !equality.Semantic.DeepEqual(old, updated) {
		return claimTemplates, nil
	}
	return "", nil
}

// Resize is a claim template's change of size.
type Resize struct {
	Template string            `json:"template"`
	From     resource.Quantity `json:"from"`
	To       resource.Quantity `json:"to"`
}

// UnmarshalJSON refuses a size that would take long to parse, as anyone may write an Event.
func (r *Resize) UnmarshalJSON(data []byte) error {
	written := field.NewNode(data)
	from, isFrom := field.Quantity(written.Get("from").Text())
	to, isTo := field.Quantity(written.Get("to").Text())
	if !isFrom || !isTo {
		return errors.New("a size is no quantity")
	}
	*r = Resize{Template: written.Get("template").Text(), From: from, To: to}
	return nil
}

// ResizeAnnotation has the Resize on the Event of a refused update, which leaves nothing else behind.
const ResizeAnnotation = "stsguard.io/resize"

// Shrinks reports whether the new size is the smaller.
func (r *Resize) Shrinks() bool { return r.To.Cmp(r.From) < 0 }
