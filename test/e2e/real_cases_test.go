//go:build recorded

package e2e

import (
	"slices"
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
	for name, row := range map[string]struct {
		code int
		says string
	}{
		"edit-already-reverted.yaml":         {0, "The operator rewrites it, and changes belong in the Ledger"},
		"owner-without-controller-flag.yaml": {1, ".spec.replicas: kubectl holds it at 2"},
		"scaled-to-zero.yaml":                {0, "an unknown writer set it to 0 through /scale"},
	} {
		s.dev(`stsguard explain --exit-code -f "$1"`, realFiles(t, "cases/"+name)[0]).exits(row.code).says("Ledger/ledger", row.says).omits("Not guarded")
	}
	const owner = "{apiVersion: example.com/v1, kind: Ledger, metadata: {name: ledger, namespace: shop}, spec: {replicas: 3}}"
	s.dev(`{ cat "$1"; printf -- '---\n%s\n' "$2"; } | stsguard explain --exit-code -f -`, realFiles(t, "cases/scaled-to-zero.yaml")[0], owner).
		exits(1).says("where the owner asks for 3")
	for _, paste := range realFiles(t, "cases/paste-*") {
		s.dev(`stsguard explain -f "$1"`, paste).exits(2).says("kubectl get statefulset NAME -o yaml --show-managed-fields")
	}
}

func TestRealCasesOfTheWholeChain(t *testing.T) {
	s := inParallel(t, "")
	for name, row := range map[string]struct {
		strict int
		says   []string
	}{
		"flux-owner-patched-by-hand":        {1, []string{"the owner was patched by hand", "spec.image (kubectl-patch)"}},
		"flux-release-rolled-back":          {1, []string{"the HelmRelease was rolled back", "flux reconcile helmrelease remed -n shop --reset"}},
		"owner-runs-pods-healthy":           {0, []string{"up to date", "3 of 3 pods"}},
		"owner-runs-pods-one-old":           {1, []string{"orders-1 has example.com/postgresql:16.3", "[orders-2 new] [orders-3 new]"}},
		"owner-pod-templates-not-rolled":    {1, []string{"train-head-b7xkd", "train-small-worker-m8ztc", "ray:2.40.0 where example.com/ray:2.41.0"}},
		"pod-set-beside-healthy-deployment": {1, []string{"bus-brokers-1, which still has 2Gi where 4Gi", "KafkaNodePool/brokers"}},
		"other-set-kind-partition":          {1, []string{"1 of 4 pods", "partition 3"}},
		"resize-not-taken":                  {1, []string{"orders-0, orders-1", "limits.memory 2Gi", "6Gi is still in progress"}},
		"same-tag-two-builds":               {0, []string{"two builds of example.com/app:stable", "app-1 has", "a tag of its own"}},
		"env-from-configmap-changed":        {1, []string{"api-settings changed after api-6d9f8-k4tzn, api-6d9f8-w7bqs", "kubectl rollout restart deployment api"}},
		"env-from-secret-changed":           {1, []string{"Secret board-login changed after board-5f58c-n2xvd"}},
		"daemonset-node-down":               {1, []string{"agent-cvp4l stays terminating (on node node-c, which is down)", "maxUnavailable (1) is used up"}},
		"deployment-volume-held-by-old-pod": {1, []string{"repo-8f44c-tmv5h", "cannot attach the volume", "never ends by itself"}},
		"eviction-budget-blocks":            {1, []string{"PodDisruptionBudget keep-both"}},
		"args-in-another-order":             {1, []string{"is Pending", "args"}},
		"event-of-an-autoscaler":            {1, []string{"is Unconfirmed"}},
		"false-against-true":                {1, []string{"is Pending"}},
		"owner-feature-state":               {0, []string{"up to date"}},
		"owner-ready-unknown":               {1, []string{"Ready=Unknown"}},
		"owner-synced-false":                {1, []string{"Synced=False"}},
		"parent-owner-failed":               {1, []string{"Platform/top is Failing", "phase=Failed"}},
		"refused-at-first-generation":       {1, []string{"is Failing", "refused its operator's update"}},
		"second-owner-without-workload":     {1, []string{"Store shop/cache", "phase=Failed"}},
		"service-written-by-another":        {1, []string{"is Unconfirmed"}},
		"config-changed-no-restart":         {0, []string{"ConfigMap orders-config changed after orders-0, orders-1 started"}},
		"env-not-applied":                   {1, []string{"spec.env has METRICS_AUTH, and orders does not"}},
		"kruise-holds-the-pods":             {1, []string{"orders-0, orders-1 cannot be created", "StatefulSet.apps.kruise.io", "0 of 2 pods exist"}},
		"limit-raised-to-minimum":           {0, []string{"128Mi", "250Mi", "the operator's own choice"}},
		"pool-removed-set-stays":            {1, []string{"logs-ingest matches no entry of spec.nodePools"}},
		"refused-update-passes":             {1, []string{"is Failing", "refused its operator's update", "spec.workers.roleGroups.default.replicas"}},
		"operator-holds-and-says-why":       {1, []string{"phase=ApplyingChanges", "ReconciliationComplete=False", "predicate=require_started_replica"}},
		"owner-alone":                       {1, []string{"Prometheus shop/main", "Available=False", "not in the file", "kubectl get prometheus"}},
		"owner-fixed-operator-waits":        {1, []string{"orders-0 cannot be scheduled", "deadlock", `"memory":"2Gi"`, "kubectl delete pod orders-0"}},
		"restart-loop-env-order":            {1, []string{"RestartLoop", "only the order of", ".env"}},
		"restart-loop-list-grows":           {1, []string{"RestartLoop", "tolerations differed each time"}},
		"sibling-set-blamed":                {1, []string{"query-coordinator: up to date, and its sibling query-worker lags"}},
		"two-installs-flip-image":           {1, []string{"back and forth between", "reloader", "revisions 24 and 25", "second copy of the operator"}},
		"storage-added-no-claim":            {1, []string{"asks for 5Gi", "has no claim template"}},
		"toleration-removed-stays":          {1, []string{"is Unconfirmed", "has tolerations, which the owner does not ask for"}},
		"limits-defaulted":                  {0, []string{"1 (the operator added it)"}},
		"owner-phase-failed":                {1, []string{"phase=Failed", "updates to statefulset spec", "30Gi", "10Gi"}},
		"pod-failed-mount":                  {1, []string{"orders-1 is not ready", "FailedMount", "drive is not mountable"}},
		"pod-finalizer":                     {1, []string{"orders-1 has ended, and is held only by the finalizer queue.example.com/managed"}},
		"pod-image-edited":                  {1, []string{"orders-1 runs example.com/db:4.1.0-debug", "kubectl set image pod orders-1"}},
		"pod-resized":                       {0, []string{"requests.memory 6Gi", "template has 2Gi", "no fault"}},
		"scale-refused":                     {1, []string{"spec.replicas asks for 3, and orders has 2"}},
		"storage-size-ignored":              {1, []string{"asks for 50Gi", "20Gi", "cannot be changed in place"}},
		"version-not-applied":               {1, []string{"spec.version asks for example.com/db:4.2.0", "4.1.0"}},
	} {
		file := realFiles(t, "cases/"+name+".yaml")[0]
		s.dev(`stsguard explain --strict -o wide -f "$1"`, file).exits(row.strict).says(row.says...).omits("Wait for", "Pending termination", "bWFkZS11cC12YWx1ZQ")
		s.dev(`stsguard scan --strict -f "$1"`, file).exits(row.strict)
		// These two have a workload with nothing wrong.
		if name != "owner-runs-pods-healthy" && name != "kruise-holds-the-pods" {
			s.dev(`stsguard explain -f "$1"`, file).omits("Nothing to do")
		}
	}
	for name, says := range map[string][]string{
		"file-without-statefulset": {"backup-5cfbd-86swh keeps crashing", "deployment/dns", "Complete"},
		"cluster-info-lists":       {"scaler-5cfbd-86swh keeps crashing", "deployment/tunnel", "Complete"},
	} {
		file := realFiles(t, "cases/"+name+".yaml")[0]
		s.dev(`stsguard explain --strict -f "$1"`, file).exits(1).says(says...)
		s.dev(`stsguard scan -f "$1"`, file).says("left out 2 workloads")
	}
}

func TestRealOwnersAreCleanUnlessAChangeIsPending(t *testing.T) {
	s := inParallel(t, "")
	for _, file := range slices.Concat(realFiles(t, "owners/*.yaml"), realFiles(t, "workloads/*.yaml")) {
		for _, command := range []string{"scan", "explain"} {
			s.dev("stsguard "+command+` --strict -f "$1"`, file).exits(strings.Count(file, "-pending"))
		}
	}
	for name, state := range map[string]string{"emqx-2.2": "Applied", "nebula": "Applied", "rabbitmq": "Failing", "zalando": "Failing"} {
		s.dev(`stsguard scan -o json -f "$1"`, realFiles(t, "live/"+name+".yaml")[0]).succeeds().says(`"state": "` + state + `"`)
	}
}
