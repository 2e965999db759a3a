package config

import (
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"

	"github.com/stsguard/stsguard/internal/kube/field"
)

// Exemption lets matching edits through silently. All given keys must match.
type Exemption struct {
	Users  []string `yaml:"users"`
	Groups []string `yaml:"groups"`
	Owners []string `yaml:"owners"`
	Fields []Path   `yaml:"fields"`
}

// Exemptions is the configured exemptions. The built-in ones apply besides.
type Exemptions []Exemption

// Cover reports whether user may change the field on a workload of this owner kind.
func (e Exemptions) Cover(user authenticationv1.UserInfo, owner *Profile, path field.Path) bool {
	switch {
	case AnyCovers(owner.DirectEdits, path),
		IsRestartStamp(path) && !owner.ExemptRestartStamps.IsFalse(),
		path.Under("spec", "replicas") && slices.Contains(autoscalers, user.Username) && !owner.ExemptAutoscalers.IsFalse():
		return true
	}
	return slices.ContainsFunc(e, func(exemption Exemption) bool {
		coversUser := admits(exemption.Users, user.Username) && admits(exemption.Groups, user.Groups...)
		coversField := exemption.Fields == nil || AnyCovers(exemption.Fields, path)
		return coversUser && coversField && admits(exemption.Owners, owner.Owner)
	})
}

// CoverManager is Cover for a past write, of which only the manager name is known.
func (e Exemptions) CoverManager(manager string, owner *Profile, path field.Path) bool {
	var user authenticationv1.UserInfo
	if IsAutoscaler(manager) {
		user.Username = horizontalPodAutoscaler
	}
	return e.Cover(user, owner, path)
}

// IsAutoscaler reports whether a manager name is one under which autoscalers write.
func IsAutoscaler(manager string) bool {
	return slices.Contains([]string{"kube-controller-manager", "keda", "keda-operator", "vpa-recommender"}, manager)
}

// admits lets a key that is left out match everything.
func admits(given []string, actual ...string) bool { return given == nil || hasAny(given, actual) }

func hasAny(given, actual []string) bool {
	return slices.ContainsFunc(actual, func(name string) bool { return slices.Contains(given, name) })
}

const horizontalPodAutoscaler = "system:serviceaccount:kube-system:horizontal-pod-autoscaler"

var autoscalers = []string{
	horizontalPodAutoscaler,
	"system:vpa-recommender", // GKE's autoscaler
	"system:serviceaccount:keda:keda-operator",
	"system:serviceaccount:kube-system:keda-operator",
	"system:serviceaccount:openshift-keda:keda-operator",
}

const restartedAt = "kubectl.kubernetes.io/restartedAt"

// IsRolloutRestart reports whether a field is the stamp of kubectl rollout restart.
func IsRolloutRestart(path field.Path) bool {
	return IsRestartStamp(path) && path.Name(4) == restartedAt
}

// IsRestartStamp reports whether a field is one that tools change only to restart the pods.
func IsRestartStamp(path field.Path) bool {
	switch path.Name(4) {
	case restartedAt, "cattle.io/timestamp", "reloader.stakater.com/last-reloaded-from":
		return path.Under("spec", "template", "metadata", "annotations")
	}
	// Reloader's default strategy stamps an env entry.
	in, _ := path.InContainer()
	return in.Rest.Under("env") && strings.HasPrefix(in.Rest.ItemName(1), "STAKATER_")
}
