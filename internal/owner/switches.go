package owner

import (
	"slices"
	"strings"

	"github.com/stsguard/stsguard/internal/kube/field"
)

// isStopped reports whether the spec has a switch on that may take all pods away, such as shutdown: true.
func isStopped(spec *field.Node) bool {
	keys := []string{"stop", "stopped", "shutdown", "suspend", "suspended", "hibernate", "pause"}
	return slices.ContainsFunc(keys, func(key string) bool {
		return slices.Contains([]string{"true", "yes", "1"}, strings.ToLower(spec.Get(key).Text()))
	})
}

// runsOnEveryNode is true of daemonSet: true and of mode: daemonset. Beside those, replicas: 0 says nothing.
func runsOnEveryNode(spec *field.Node) bool {
	for key, value := range spec.Members {
		isSwitchedOn := hasWord(key, "daemon", "daemonset") && value.Text() == "true"
		if isSwitchedOn || strings.EqualFold(value.Text(), "daemonset") {
			return true
		}
	}
	return false
}

// pauseIn names a true field such as spec.paused or spec.skipReconcile, or returns "".
func pauseIn(spec *field.Node) string {
	for key, value := range spec.Members {
		stopsReconcile := hasWord(key, "pause", "skip", "suspend") && hasWord(key, "reconcile", "reconciliation")
		isPause := key == "paused" || stopsReconcile
		if isPause && value.Text() == "true" {
			return "spec." + key
		}
	}
	return ""
}
