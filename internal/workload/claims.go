package workload

import (
	"fmt"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/text"
)

// ScaleLoss warns if going from one plan to the other makes Kubernetes delete
// volume claims. Moving the first ordinal removes pods as a scale-down does.
func ScaleLoss(before, after Plan) []finding.Finding {
	kept := max(min(before.Start+before.Replicas, after.Start+after.Replicas)-max(before.Start, after.Start), 0)
	return loss("this scale-down", (before.Replicas-kept)*after.ClaimsLostWhenScaled, "whenScaled")
}

// DeleteLoss warns if deleting the set with its pods makes Kubernetes delete volume claims.
func DeleteLoss(plan Plan) []finding.Finding {
	return loss("deleting the StatefulSet", plan.Replicas*plan.ClaimsLostWhenDeleted, "whenDeleted")
}

func loss(cause string, claims int, policy string) []finding.Finding {
	if claims == 0 {
		return nil
	}
	return []finding.Finding{finding.New(finding.VolumeClaimsDeleted, fmt.Sprintf(
		"%s deletes %s: persistentVolumeClaimRetentionPolicy.%s is Delete", cause, text.Count(claims, "volume claim"), policy))}
}
