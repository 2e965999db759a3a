package deploy

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/test/harness"
)

func TestMonitoringIsDocumented(t *testing.T) {
	const values = "monitoring: {serviceMonitor: true, alerts: true, dashboard: true, labels: {release: prom}}"
	require.Len(t, render[map[string]any](t, "ServiceMonitor", values), 1)
	require.Len(t, render[map[string]any](t, "PrometheusRule", values), 1)
	dashboard := render[corev1.ConfigMap](t, "ConfigMap", values)[1]
	require.True(t, json.Valid([]byte(dashboard.Data["stsguard.json"])))
	require.Equal(t, "prom", dashboard.Labels["release"])

	alerts, reference := read(t, "chart/files/alerts.yaml"), read(t, "../docs/reasons.md")
	for _, alert := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(alerts, -1) {
		require.Contains(t, read(t, "../docs/runbook.md"), "## "+alert[1]+"\n")
	}
	for _, metric := range regexp.MustCompile(`stsguard_\w+`).FindAllString(alerts+dashboard.Data["stsguard.json"], -1) {
		require.Contains(t, reference, "`"+strings.TrimSuffix(metric, "_bucket")+"`")
	}
	reasons := reference + read(t, "../docs/rollouts.md") + read(t, "../docs/owners.md") + read(t, "../docs/conflicts.md")
	for _, reason := range finding.Reasons() {
		require.Contains(t, reasons, "`"+string(reason)+"`")
	}
}

type prometheusRule struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              json.RawMessage `json:"spec"`
}

func TestTheAlertsPassPromtoolsRuleTests(t *testing.T) {
	promtool, err := harness.Tool("promtool")
	require.NoError(t, err)
	const values = "monitoring: {alerts: true, overrideAlert: true, runbookURL: 'https://wiki.example.com/stsguard'}"
	dir, rules := t.TempDir(), render[prometheusRule](t, "PrometheusRule", values)[0].Spec
	tests := read(t, "testdata/alerts_test.yaml")
	require.NoError(t, harness.WriteFiles(dir, map[string][]byte{"rules.yaml": rules, "tests.yaml": []byte(tests)}))
	require.NoError(t, harness.Run(exec.Command(promtool, "test", "rules", filepath.Join(dir, "tests.yaml"))).Err())

	for _, alert := range regexp.MustCompile(`"alert":"(\w+)"`).FindAllStringSubmatch(string(rules), -1) {
		require.Contains(t, tests, "alertname: "+alert[1])
	}
	require.NotContains(t, template(t, "monitoring: {alerts: true}").Stdout, "StsguardOverrideUsed")
}

func TestTheDocumentedQueryIsTheDashboards(t *testing.T) {
	_, after, found := strings.Cut(read(t, "../docs/enforce.md"), "```promql\n")
	require.True(t, found)
	query, _, _ := strings.Cut(after, "```")
	dashboard := strings.ReplaceAll(read(t, "chart/files/dashboard.json"), `cluster=~\"$cluster\",`, "")
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	require.Contains(t, squeeze(dashboard), squeeze(strings.ReplaceAll(query, `"`, `\"`)))
}
