package advice

import (
	"time"

	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/rules/policy"
	"github.com/stsguard/stsguard/internal/rules/profile"
)

// OverrideSpan is how long a printed override lasts.
func OverrideSpan(limits policy.OverrideLimits) time.Duration {
	return min(time.Hour, limits.Longest())
}

// Override returns the command that sets an override where it holds for this set.
func Override(of *profile.Owner, set object.Ref, until time.Time, reason string) string {
	annotations := []string{"--overwrite", policy.OverrideUntil + "=" + until.UTC().Format(time.RFC3339), policy.OverrideReason + "=" + reason}
	if !of.Profile.ToleratesAnnotations() {
		return object.Kubectl("annotate", "namespace", object.Ref{Name: set.Namespace}, annotations...)
	}
	return object.Kubectl("annotate", "statefulset", set, annotations...)
}
