package chain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
)

// Claim is a PersistentVolumeClaim.
type Claim struct {
	Name string
	// Size is the capacity, or the request while the claim is not bound.
	Size  string
	Class string
	// AwaitsRestart is true where the volume has grown, but its file system grows only when the pod restarts.
	AwaitsRestart bool
}

// ReadClaim summarises a claim.
func ReadClaim(claim *object.Object) Claim {
	size := cmp.Or(claim.Get("status", "capacity", "storage"), claim.Get("spec", "resources", "requests", "storage"))
	return Claim{
		Name: claim.Ref.Name, Size: size.Text(), Class: claim.Get("spec", "storageClassName").Text(),
		AwaitsRestart: conditionStatus(claim, "FileSystemResizePending") == "True",
	}
}

// ClaimNames lists the claims that a StatefulSet's pods get from one claim template: data-db-0, data-db-1.
func ClaimNames(plan workload.Plan, template string) []string {
	names := make([]string, min(plan.Replicas, maxClaims))
	for position := range names {
		names[position] = template + "-" + plan.Pod(position)
	}
	return names
}

// maxClaims is above any real StatefulSet's replicas, and bounds the work for one that asks for billions.
const maxClaims = 1000

// claimsOf returns the claims that were made from one claim template.
func (w *Workload) claimsOf(template string) []Claim {
	isOfAnother := func(claim Claim) bool { return !strings.HasPrefix(claim.Name, template+"-"+w.Ref.Name+"-") }
	return slices.DeleteFunc(slices.Clone(w.Claims), isOfAnother)
}

// compareClaims lets the claims decide, as a claim template cannot change and many operators grow only the claims.
// If 20Gi is asked for, a template of 10Gi with claims of 20Gi is met. A template of 20Gi with a claim of 10Gi is not.
func (l *Link) compareClaims(asked, inTemplate string, claims []Claim) {
	short := slices.IndexFunc(claims, func(claim Claim) bool {
		order, _ := field.CompareAmounts(claim.Size, asked)
		return order < 0
	})
	order, _ := field.CompareAmounts(inTemplate, asked)
	switch {
	case len(claims) == 0:
	case short >= 0 && !l.Differs:
		l.Differs, l.Live = true, finding.Name(claims[short].Size+" in the claim "+claims[short].Name)
	case short < 0 && order < 0:
		l.Differs, l.Note = false, "the claims have grown to that"
	}
}
