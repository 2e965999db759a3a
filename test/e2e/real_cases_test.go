//go:build recorded

package e2e

import (
	"strings"
	"testing"
)

func TestRealCases(t *testing.T) {
	s := inParallel(t, "")
	for name, says := range map[string][]string{
		"first-rollout-stuck.yaml":      {"Rollout: Progressing", "1 of 3 pods exist, and 0 of them are ready"},
		"fixed-forward-pod-stuck.yaml":  {"Rollout: Progressing", "StuckPod", "have to be deleted"},
		"generation-not-observed.yaml":  {"Rollout: Unknown", "the controller has not seen the latest change"},
		"manifest-ondelete.yaml":        {"Rollout: Unknown", "OnDelete: pods change only when deleted"},
		"ondelete-reverted.yaml":        {"Rollout: OnDelete", "0 of 3 pods", "[ledger-0 old] [ledger-1 old] [ledger-2 old]"},
		"parallel-max-unavailable.yaml": {"Rollout: Progressing", "use up maxUnavailable"},
		"pod-cannot-be-created.yaml":    {"Rollout: Progressing", "0 of 1 pods exist", "FailedCreate"},
		"reverted-pod-stuck.yaml":       {"Rollout: Progressing", "2 of 3 pods are on the new revision", "have to be deleted"},
		"terminating.yaml":              {"does not roll", "example.com/keep"},
	} {
		s.dev(`stsguard explain -f "$1"`, realFiles(t, "cases/"+name)[0]).succeeds().says(says...).omits("Complete", "Nothing to do", " new]")
	}
	for name, says := range map[string]string{
		"edit-already-reverted.yaml":         "The operator rewrites this set, and changes belong in the Ledger",
		"owner-without-controller-flag.yaml": ".spec.replicas\n    kubectl holds it at 2",
		"scaled-to-zero.yaml":                "an unknown writer set it to 0 through /scale",
	} {
		code := strings.Count(name, "controller")
		s.dev(`stsguard explain --exit-code -f "$1"`, realFiles(t, "cases/"+name)[0]).exits(code).says("Ledger/ledger", says).omits("Not guarded")
	}
	const owner = "{apiVersion: example.com/v1, kind: Ledger, metadata: {name: ledger, namespace: shop}, spec: {replicas: 3}}"
	s.dev(`{ cat "$1"; printf -- '---\n%s\n' "$2"; } | stsguard explain --exit-code -f -`, realFiles(t, "cases/scaled-to-zero.yaml")[0], owner).
		exits(1).says("where the owner asks for 3")
	for _, paste := range realFiles(t, "cases/paste-*") {
		s.dev(`stsguard explain -f "$1"`, paste).exits(2).says("kubectl get statefulset NAME -o yaml --show-managed-fields")
	}
}
