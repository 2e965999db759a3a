// Package deploy tests what the chart renders. test/e2e installs it.
package deploy

import (
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"

	certmanagerv1 "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	"github.com/stretchr/testify/require"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/test/golden"
	"github.com/stsguard/stsguard/test/harness"
)

func template(t *testing.T, values string) harness.Result {
	t.Helper()
	return templateOf(t, "chart", values)
}

func templateOf(t *testing.T, chart, values string) harness.Result {
	t.Helper()
	helm, err := harness.Tool("helm")
	require.NoError(t, err)
	cmd := exec.Command(helm, "template", harness.Release, chart, "-n", harness.ReleaseNamespace, "--kube-version=1.30.0", "-f", "-")
	cmd.Stdin = strings.NewReader(values)
	return harness.Run(cmd)
}

// render decodes, strictly, the rendered objects of one kind.
func render[T any](t *testing.T, kind, values string) []T {
	t.Helper()
	result := template(t, values)
	require.NoError(t, result.Err())
	var objects []T
	for document := range strings.SplitSeq(result.Stdout, "\n---\n") {
		if strings.Contains(document, "\nkind: "+kind+"\n") {
			var object T
			require.NoError(t, yaml.UnmarshalStrict([]byte(document), &object))
			objects = append(objects, object)
		}
	}
	require.NotEmpty(t, objects, kind)
	return objects
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

// Matching a file from an earlier run also shows that rendering is deterministic.
func TestGoldenManifests(t *testing.T) {
	result := template(t, "")
	require.NoError(t, result.Err())
	// Helm 3 and 4 differ in blank lines.
	manifests := regexp.MustCompile(`(?m)^(# Source: .*| *)\n`).ReplaceAllString(result.Stdout, "")
	golden.Check(t, "manifests/stsguard.yaml", "# Generated from the chart by make manifests.\n"+manifests)
}

func TestWebhooksFailOpenByDefault(t *testing.T) {
	const values = "secretConflicts: {enabled: true, namespaces: [logging]}"
	check := func(policy *registrationv1.FailurePolicyType, timeout *int32, name string, namespaces *metav1.LabelSelector) {
		require.Equal(t, registrationv1.Ignore, *policy)
		require.LessOrEqual(t, *timeout, int32(3))
		if name == "probe.stsguard.io" {
			require.Equal(t, map[string]string{corev1.LabelMetadataName: harness.ReleaseNamespace}, namespaces.MatchLabels)
		} else {
			require.Equal(t, []string{"kube-system", harness.ReleaseNamespace}, namespaces.MatchExpressions[0].Values)
		}
	}
	for _, w := range render[registrationv1.ValidatingWebhookConfiguration](t, "ValidatingWebhookConfiguration", values)[0].Webhooks {
		check(w.FailurePolicy, w.TimeoutSeconds, w.Name, w.NamespaceSelector)
	}
	for _, w := range render[registrationv1.MutatingWebhookConfiguration](t, "MutatingWebhookConfiguration", values)[0].Webhooks {
		check(w.FailurePolicy, w.TimeoutSeconds, w.Name, w.NamespaceSelector)
	}
	require.NotContains(t, template(t, "").Stdout, "secret-conflicts")
}

func TestTheChartKnowsTheBuiltInProfiles(t *testing.T) {
	settings, err := config.Load("")
	require.NoError(t, err)
	readable, granted := []string{"strimzipodsets.core.strimzi.io"}, []string{}
	for _, profile := range settings.Catalog.Profiles() {
		readable = append(readable, harness.KindOf(profile.Owner).Resource().GroupResource().String())
		if profile.Match != nil {
			labels, err := yaml.Marshal(profile.Match.Labels)
			require.NoError(t, err)
			require.Contains(t, read(t, "chart/files/operators.yaml"), strings.TrimSpace(string(labels)))
		}
	}
	own := render[rbacv1.ClusterRole](t, "ClusterRole", "rbac: {readOwners: false}")[0].Rules
	for _, rule := range render[rbacv1.ClusterRole](t, "ClusterRole", "")[0].Rules[len(own):] {
		require.Equal(t, []string{"get", "list", "watch"}, rule.Verbs)
		for _, resource := range rule.Resources {
			granted = append(granted, resource+"."+rule.APIGroups[0])
		}
	}
	require.ElementsMatch(t, readable, granted)
}

func TestValuesReachTheConfigAndThePods(t *testing.T) {
	const values = `
mode: off
hostNetwork: true
ports: {webhook: 10260}
tolerations: [{operator: Exists}]
config: {exemptions: [{users: ["a: \"b\"\n#c"]}], operators: [{owner: A.b, match: {labels: {tier: db}, ownerNameLabel: x}}]}`
	settings, err := config.Read(strings.NewReader(render[corev1.ConfigMap](t, "ConfigMap", values)[0].Data["config.yaml"]))
	require.NoError(t, err)
	require.Equal(t, config.Off, settings.Mode)
	require.Equal(t, []string{"a: \"b\"\n#c"}, settings.Exemptions[0].Users)
	require.Contains(t, template(t, values).Stdout, `labels[?"tier"].orValue('') == "db"`)

	pod, standard := render[appsv1.Deployment](t, "Deployment", values)[0].Spec.Template, render[appsv1.Deployment](t, "Deployment", "")[0].Spec.Template
	require.True(t, pod.Spec.HostNetwork)
	require.Len(t, pod.Spec.Tolerations, 1)
	require.Contains(t, pod.Spec.Containers[0].Args, "--webhook-bind-address=:10260")
	require.NotEqual(t, standard.Annotations, pod.Annotations)
}

func TestBadValuesAreRefused(t *testing.T) {
	for values, cause := range map[string]string{
		"mode: loud":                       "mode",
		"replica: 3":                       "replica",
		"config: {exemption: []}":          "exemption",
		"certificate: {source: supplied}":  "certificate.supplied.",
		"secretConflicts: {enabled: true}": "secretConflicts.namespaces",
		`rbac: {extraOwners: [{group: a, resources: ["*"]}]}`: "extraOwners",
	} {
		require.ErrorContains(t, template(t, values).Err(), cause)
	}
}

func TestCertManagerObjectsFitItsTypes(t *testing.T) {
	const values = "certificate: {source: cert-manager}"
	certificates, issuers := render[certmanagerv1.Certificate](t, "Certificate", values), render[certmanagerv1.Issuer](t, "Issuer", values)
	serving, ca := certificates[0].Spec, certificates[1].Spec
	require.Equal(t, []string{harness.ServiceName}, serving.DNSNames)
	require.Equal(t, serving.IssuerRef.Name, issuers[0].Name)
	require.Equal(t, ca.SecretName, issuers[0].Spec.CA.SecretName)
	require.Equal(t, ca.IssuerRef.Name, issuers[1].Name)
	require.Equal(t, certmanagerv1.RotationPolicyNever, ca.PrivateKey.RotationPolicy)
	require.Equal(t, 2, strings.Count(template(t, values).Stdout, certmanagerv1.WantInjectAnnotation+": stsguard-system/stsguard\n"))

	own := render[certmanagerv1.Certificate](t, "Certificate", "certificate: {source: cert-manager, certManager: {issuerRef: {name: corp, kind: ClusterIssuer}}}")
	require.Len(t, own, 1)
	require.Equal(t, "corp", own[0].Spec.IssuerRef.Name)
}

func TestDeletesAreSentUnlessIgnoredAndAlwaysFailOpen(t *testing.T) {
	deletion := entry(t, "webhook: {failurePolicy: Fail}", "deletion.stsguard.io")
	require.Equal(t, registrationv1.Ignore, *deletion.FailurePolicy)
	require.NotContains(t, template(t, "config: {deletion: ignore}").Stdout, "DELETE")
}

// entry returns a validating entry, or nil.
func entry(t *testing.T, values, name string) *registrationv1.ValidatingWebhook {
	t.Helper()
	for _, webhook := range render[registrationv1.ValidatingWebhookConfiguration](t, "ValidatingWebhookConfiguration", values)[0].Webhooks {
		if webhook.Name == name {
			return &webhook
		}
	}
	return nil
}

func TestOwnersAreSentUnlessSwitchedOffAndAlwaysFailOpen(t *testing.T) {
	owners := entry(t, "{webhook: {failurePolicy: Fail}, rbac: {extraOwners: [{group: example.com, resources: [dbs]}]}}", "owners.stsguard.io")
	require.Equal(t, registrationv1.Ignore, *owners.FailurePolicy)
	require.Contains(t, fmt.Sprint(owners.Rules), "[nebulaclusters nebulaclusters/scale]")
	require.Contains(t, fmt.Sprint(owners.Rules), "[dbs dbs/scale]")
	require.Nil(t, entry(t, "{ownerWarnings: {enabled: false}, rolloutChecks: {enabled: false}}", "owners.stsguard.io"))
}

// The schema is closed, so a key of a profile that it lacks could not be set through the chart.
func TestTheSchemaTakesEveryKeyOfAProfile(t *testing.T) {
	schema := read(t, "chart/values.schema.json")
	for _, keys := range []reflect.Type{reflect.TypeFor[config.Profile](), reflect.TypeFor[config.Component](), reflect.TypeFor[config.Switch]()} {
		for key := range keys.Fields() {
			require.Contains(t, schema, strconv.Quote(key.Tag.Get("yaml"))+": {")
		}
	}
}

func TestRolloutChecksCanBeLeftOut(t *testing.T) {
	for _, part := range []string{"CustomResourceDefinition", "rolloutchecks", "--rollout-checks-lease", "coordination.k8s.io", "persistentvolumeclaims", "accounts.stsguard.io"} {
		require.Contains(t, template(t, "").Stdout, part)
		require.NotContains(t, template(t, "rolloutChecks: {enabled: false}").Stdout, part)
	}
	require.Contains(t, template(t, "ownerWarnings: {enabled: false}").Stdout, "--owner-warnings=false")
}
