package workload

import (
	"fmt"
	"slices"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/text"
)

// ScaleLoss warns if going from one plan to the other makes Kubernetes delete
// volume claims. Moving the first ordinal removes pods as a scale-down does.
func ScaleLoss(before, after Plan) []finding.Finding {
	start, end := max(before.Start, after.Start), min(before.Start+before.Replicas, after.Start+after.Replicas)
	kept := max(end-start, 0)
	claims := (before.Replicas - kept) * after.ClaimsLostWhenScaled
	if claims == 0 {
		return nil
	}
	lost := text.Count(claims, "volume claim")
	return loss("this scale-down deletes %s: %s.whenScaled is Delete", lost, retentionPolicy)
}

// DeleteLoss warns if deleting the set with its pods makes Kubernetes delete volume claims.
func DeleteLoss(plan Plan) []finding.Finding {
	claims := plan.ClaimsLostWithSet()
	if claims == "" {
		return nil
	}
	return loss("deleting the StatefulSet deletes %s: %s.whenDeleted is Delete", claims, retentionPolicy)
}

// ClaimsLostWithSet names the claims that Kubernetes deletes with the set, as "3 volume claims", or is "".
func (p Plan) ClaimsLostWithSet() string {
	var lost lostClaims
	lost.add(p, p.ClaimsLostWhenDeleted)
	return lost.String()
}

// OwnerDeleteLoss warns if deleting an owner, and so its workloads, makes Kubernetes delete volume claims.
func OwnerDeleteLoss(ownerName string, workloads []*Workload) []finding.Finding {
	var lost lostClaims
	var holders []*Workload
	for _, w := range workloads {
		owned := slices.DeleteFunc(slices.Clone(w.Claims), func(claim ClaimTemplate) bool { return !claim.HasOwner })
		if perPod := max(w.Plan.ClaimsLostWhenDeleted, len(owned)); perPod > 0 {
			lost.add(w.Plan, perPod)
			holders = append(holders, w)
		}
	}
	if lost.String() == "" {
		return nil
	}
	titles := text.Fold(holders, 80, (*Workload).Title)
	return loss("deleting %s deletes %s, with the data of %s", ownerName, lost, titles)
}

const retentionPolicy = "persistentVolumeClaimRetentionPolicy"

// lostClaims counts the claims of running pods. A set that was scaled to zero may have kept any number.
type lostClaims struct {
	count        int
	hasLeftovers bool
}

func (l *lostClaims) add(plan Plan, perPod int) {
	l.count += plan.Replicas * perPod
	if perPod > 0 && plan.Replicas == 0 && plan.ClaimsLostWhenScaled == 0 {
		l.hasLeftovers = true
	}
}

func (l lostClaims) String() string {
	switch {
	case l.count > 0:
		return text.Count(l.count, "volume claim")
	case l.hasLeftovers:
		return "any volume claims that earlier pods have left"
	}
	return ""
}

func loss(format string, args ...any) []finding.Finding {
	return []finding.Finding{finding.New(finding.VolumeClaimsDeleted, fmt.Sprintf(format, args...))}
}

// DigestOfClaim returns the digest of a claim template's spec without its size.
// It fills in the accessModes and the volumeMode that operators and the API server default to.
func DigestOfClaim(spec *field.Node) Digest {
	members := map[string]*field.Node{
		"accessModes": field.NewNode([]byte(`["ReadWriteOnce"]`)),
		"volumeMode":  field.String("Filesystem"),
	}
	for key, value := range spec.Members {
		isSet := value.Len() > 0 || value.Text() != ""
		if isSet && key != "resources" {
			members[key] = value
		}
	}
	return DigestOf(field.Object(members))
}
