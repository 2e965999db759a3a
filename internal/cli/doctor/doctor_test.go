package doctor_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/cli/doctor"
	"github.com/stsguard/stsguard/internal/cluster"
	"github.com/stsguard/stsguard/test/apistub"
)

const answer = "stsguard answered: version test, default mode enforce"

// installed returns a cluster with one operator's set, whose guard answers.
func installed(t *testing.T, edits ...string) *apistub.Server {
	t.Helper()
	api := apistub.New(t, apistub.Installed(t, "../../../deploy/manifests/stsguard.yaml", edits...)...)
	api.Add(`{apiVersion: v1, kind: Namespace, metadata: {name: shop}}`, apistub.Owner("DB", "db"), apistub.Set("db", apistub.OwnedBy("DB", "db")))
	api.Add(freshLease())
	api.Warnings, api.Allows = []string{answer}, true
	return api
}

// examine returns a line for each check that is not ok.
func examine(t *testing.T, api *apistub.Server) (remarks string, healthy bool) {
	t.Helper()
	examiner := doctor.Doctor{Connection: cluster.Connection{Client: api.Client, Mapper: api.Mapper}, Namespace: "shop", ClusterFlags: []string{"--context=prod"}}
	checks, err := examiner.Examine(t.Context())
	require.NoError(t, err)
	var lines []string
	for _, check := range checks {
		if strings.Contains(check.Fix, "kubectl ") {
			require.Contains(t, check.Fix, "--context=prod")
		}
		if check.Status != doctor.OK {
			lines = append(lines, string(check.Status)+" "+check.Text+" | "+check.Fix)
		}
	}
	return strings.Join(lines, "\n"), doctor.Healthy(checks)
}

func TestTheShippedManifestsAreHealthy(t *testing.T) {
	remarks, healthy := examine(t, installed(t))
	require.Empty(t, remarks)
	require.True(t, healthy)
}

func TestAFaultInTheInstalledObjectsIsNamed(t *testing.T) {
	const mode = "    mode: enforce\n"
	for expected, edit := range map[string][]string{
		"fail missing entry: there is no webhook scale.stsguard.io":           {"name: scale.stsguard.io", "name: other.example.com"},
		"fail broken entry: webhook record.stsguard.io does not call /mutate": {"path: /mutate", "path: /other"},
		"fail broken entry: webhook scale.stsguard.io has no rule for UPDATE": {"statefulsets/scale", "deployments/scale"},
		"fail wrong caBundle: webhook record.stsguard.io":                     {`caBundle: \S+`, "caBundle: " + apistub.Certificate("other")},
		"fail wrong certificate":                                                                                         {`tls.crt: [^}]+`, "tls.crt: " + apistub.Certificate("other")},
		"fail no certificate in Secret stsguard-system/stsguard-tls":                                                     {`data: \{tls.crt: [^}]+\}`, ""},
		"fail bad config: ConfigMap stsguard: line 3: moed: unknown key":                                                 {mode, "    moed: enforce\n"},
		"fail config mismatch: the ConfigMap says mode warn":                                                             {mode, "    mode: warn\n"},
		"webhook scale.stsguard.io has no rule for deployments/scale":                                                    {mode, mode + "    workloads: [StatefulSet, Deployment]\n"},
		"fail config mismatch: workloads has DaemonSet, but webhook statefulsets.stsguard.io has no rule for daemonsets": {mode, mode + "    operators: [{owner: DB.example.com, workloads: [DaemonSet]}]\n"},
		"fail no such ServiceAccount: system:serviceaccount:ops:tpyo":                                                    {mode, mode + "    operators: [{owner: DB.example.com, users: ['system:serviceaccount:ops:tpyo']}]\n"},
		"fail no registration: no ValidatingWebhookConfiguration with the label":                                         {"name: statefulsets.stsguard.io", "name: other.example.com"},
	} {
		api := installed(t, edit...)
		if strings.Contains(expected, "no registration") {
			api.Warnings = nil
		}
		remarks, healthy := examine(t, api)
		require.Contains(t, remarks, expected)
		require.False(t, healthy, expected)
	}
}

func TestTheProbeIsCheckedInBothConfigurations(t *testing.T) {
	breakOne := []string{`resources: \[configmaps\], operations: \[UPDATE\]`, "resources: [other], operations: [UPDATE]"}
	remarks, _ := examine(t, installed(t, slices.Repeat(breakOne, 2)...))
	require.Equal(t, 2, strings.Count(remarks, "fail broken entry: webhook probe.stsguard.io has no rule"), remarks)
}

func TestSilenceIsTracedToItsCause(t *testing.T) {
	api := installed(t)
	api.Warnings = nil
	remarks, _ := examine(t, api)
	require.Contains(t, remarks, "fail no endpoints")

	api.Add(`{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, endpoints: [{conditions: {ready: true}}],
  metadata: {name: stsguard, namespace: stsguard-system, labels: {kubernetes.io/service-name: stsguard}}}`)
	remarks, _ = examine(t, api)
	require.Contains(t, remarks, "fail unreachable")
}

func TestRightsThatTheGuardLacksAreAFailure(t *testing.T) {
	api := installed(t)
	api.Warnings = append(api.Warnings, "stsguard lacks rights: watch namespaces")
	remarks, _ := examine(t, api)
	require.Contains(t, remarks, "fail missing rights: the guard may not watch namespaces")
}

func TestAnUnreadableOwnerKindGetsValuesToPaste(t *testing.T) {
	api := installed(t)
	api.Allows = false
	remarks, healthy := examine(t, api)
	require.Contains(t, remarks, "rbac: {extraOwners: [{group: example.com, resources: [dbs]}]}")
	require.True(t, healthy)
}

func TestWhatTheUserMayNotReadIsSkipped(t *testing.T) {
	for _, resource := range []string{"secrets", "configmaps", "deployments", "mutatingwebhookconfigurations", "validatingwebhookconfigurations"} {
		api := installed(t)
		api.Refuses[resource] = http.StatusForbidden
		remarks, healthy := examine(t, api)
		require.Regexp(t, "^skip .* not checked", remarks, resource)
		require.True(t, healthy, resource)
	}
}

func freshLease() string {
	renewed := time.Now().UTC().Format(metav1.RFC3339Micro)
	return `{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: stsguard, namespace: stsguard-system}, spec: {renewTime: "` + renewed + `"}}`
}

func TestAMissingCRDLeaderOrControllerIsNamed(t *testing.T) {
	unjudged := `{apiVersion: stsguard.io/v1alpha1, kind: RolloutCheck, spec: {owner: {apiVersion: example.com/v1, kind: DB, name: db}},
		metadata: {name: db.db.example.com, namespace: shop, creationTimestamp: "` + apistub.Ago(time.Hour) + `"}, status: {observedGeneration: -1}}`
	for expected, breakIt := range map[string]func(*apistub.Server){
		"fail no CRD":                   func(api *apistub.Server) { api.Refuse("rolloutchecks", http.StatusNotFound) },
		"fail no leader":                func(api *apistub.Server) { api.Refuse("leases", http.StatusNotFound) },
		"fail the controller is behind": func(api *apistub.Server) { api.Add(unjudged) },
	} {
		api := installed(t)
		breakIt(api)
		remarks, healthy := examine(t, api)
		require.Contains(t, remarks, expected)
		require.False(t, healthy)
	}
}
