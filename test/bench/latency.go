package main

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stsguard/stsguard/test/harness"
)

const latencyWrites = 2000

// Its Warn action admits the write, as stsguard admits the operator's.
const comparingPolicy = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: spec}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: policy}}
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], resources: [statefulsets], operations: [UPDATE]}]
  validations: [{expression: object.spec == oldObject.spec}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: spec}
spec: {policyName: spec, validationActions: [Warn]}`

// emptyWebhooks is the floor for any webhook. The second entry also shows what the API server spends on a matchCondition.
const emptyWebhooks = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: empty}
webhooks:
  - &empty
    name: empty.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {url: %q, caBundle: %s}
    rules: [{apiGroups: [apps], apiVersions: [v1], resources: [statefulsets], operations: [UPDATE]}]
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: empty}}
  - <<: *empty
    name: conditional.example.com
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: conditional}}
    matchConditions: [{name: changes, expression: object.spec != oldObject.spec}]`

func (b *bench) latency() error {
	empty, url, err := b.startBaseline("empty")
	if err != nil {
		return err
	}
	defer empty.Kill()
	peers := fmt.Sprintf(emptyWebhooks, url, base64.StdEncoding.EncodeToString(b.ca.PEM)) + "\n---" + comparingPolicy
	defer b.Admin.Shell(`kubectl delete -f - <<<"$1"`, peers)

	ctx := context.Background()
	setups := []struct {
		name, namespace, mode string
		took                  []time.Duration
	}{
		{name: "no webhook", namespace: "plain", mode: "off"},
		{name: "ValidatingAdmissionPolicy comparing `spec`", namespace: "policy", mode: "off"},
		{name: "an empty webhook", namespace: "empty", mode: "off"},
		{name: "the same behind one matchCondition", namespace: "conditional", mode: "off"},
		{name: "stsguard", namespace: "guarded", mode: "enforce"},
	}
	for _, setup := range setups {
		set, err := graphSet(setup.namespace, "db", b.owner, nebulaSet)
		err = errors.Join(err, b.Namespace(setup.namespace, map[string]string{"stsguard.io/mode": setup.mode}))
		if err != nil {
			return err
		}
		if _, err := b.operator.AppsV1().StatefulSets(setup.namespace).Create(ctx, set, metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	if err := b.Admin.Shell(`kubectl apply -f - <<<"$1"`, peers).Err(); err != nil {
		return err
	}
	if err := harness.Eventually(func() error {
		return b.Admin.Shell(`kubectl -n policy set image statefulset db storaged=x --dry-run=server 2>&1 | grep ValidatingAdmissionPolicy`).Err()
	}); err != nil {
		return err
	}

	calls := b.guard.Metric("stsguard_requests_total")
	for i := range latencyWrites * len(setups) {
		// The order shifts, so that no setup always follows the same one.
		setup := &setups[(i+i/len(setups))%len(setups)]
		start := time.Now()
		if _, err := b.operator.AppsV1().StatefulSets(setup.namespace).Patch(ctx, "db", types.MergePatchType,
			fmt.Appendf(nil, `{"spec":{"minReadySeconds":%d}}`, i+1), metav1.PatchOptions{}); err != nil {
			return err
		}
		setup.took = append(setup.took, time.Since(start))
	}
	if called := b.guard.Metric("stsguard_requests_total") - calls; called < latencyWrites {
		return fmt.Errorf("the guard was called only %v times", called)
	}
	fmt.Printf("\nLatency of the operator's patch through the API server, and what is added\n\n| Setup | p50 | p99 |\n|---|---|---|\n")
	for _, setup := range setups {
		fmt.Printf("| %s |", setup.name)
		for _, percent := range []int{50, 99} {
			took := percentile(setup.took, percent)
			fmt.Printf(" %.1f ms, %+.1f |", took.Seconds()*1000, (took-percentile(setups[0].took, percent)).Seconds()*1000)
		}
		fmt.Println()
	}
	return nil
}
