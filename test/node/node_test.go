//go:build node && linux

package node

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/test/harness"
)

// rig is the cluster, with one guarded set that has no pods.
type rig struct {
	*harness.Cluster
	t *testing.T
}

func (r rig) run(script string, args ...string) string {
	r.t.Helper()
	result := r.Admin.Shell(script, args...)
	require.NoError(r.t, result.Err())
	return result.Output()
}

// helm runs a command on the release, and returns once only new pods are left and doctor is content.
func (r rig) helm(command, version, values string) {
	r.t.Helper()
	r.run(`helm `+command+` -n stsguard-system --wait --timeout=3m <<<"$1"`, values)
	require.NoError(r.t, harness.Eventually(func() error {
		return r.Admin.Shell(`test "$(kubectl get pods -n stsguard-system -o name | wc -l)" = 2 && stsguard doctor`).Err()
	}))
	require.Contains(r.t, r.run("stsguard doctor"), "version "+version)
	require.Equal(r.t, "0 0", r.run("kubectl get pods -n stsguard-system -o jsonpath='{.items[*].status.containerStatuses[0].restartCount}'"))
}

func (r rig) appVersion(chart string) string {
	return strings.TrimSpace(r.run(`sed -n 's/^appVersion: //p' "$1/Chart.yaml"`, chart))
}

func TestTheImageAndTheChartOnARealNode(t *testing.T) {
	dir := harness.Root()
	archives, err := filepath.Glob(filepath.Join(dir, "*-image.tar"))
	require.NoError(t, err)
	cluster, err := harness.StartWithNode(filepath.Join(dir, "bin/stsguard"), os.Getenv(cniVariable), archives, harness.DB())
	require.NoError(t, err)
	r := rig{cluster, t}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(r.Admin.Shell(`kubectl get pods -A; kubectl get events -A | tail -30; tail -n 15 /var/log/pods/stsguard*/*/* ~/kubelet.log`).Output())
		}
		r.Stop()
	})
	operator, err := r.StartOperator()
	require.NoError(t, err)
	require.NoError(t, r.Namespace(harness.ReleaseNamespace, map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}))
	require.NoError(t, r.Namespace("busy", nil))
	r.run(`sed 's/replicas: 3/replicas: 0/' test/demo/db.yaml | kubectl apply -n busy -f -`)
	require.NoError(t, r.WaitSettled("busy", "db", 0))

	r.lifeCycle(r.StartTraffic(t.Context(), operator, "busy"))
	require.Contains(t, r.run("stsguard report"), "dev@example.com", "the report reads the pods' own logs")
	r.incident("helm", " --wait --timeout=$1")
	r.incident("helm3", " && helm3 get manifest graph | stsguard wait -n $HELM_NAMESPACE -f - --timeout=$1")
	r.failedPull()
	r.run("helm uninstall stsguard -n stsguard-system --wait")
	require.Contains(t, r.run("stsguard scan -n busy"), "no: not installed")
}

func (r rig) lifeCycle(traffic *harness.Traffic) {
	defer traffic.Stop()
	const releasedChart = "released/deploy/chart"
	released, current, ca := r.appVersion(releasedChart), r.appVersion("deploy/chart"), harness.NewAuthority()
	require.NotEqual(r.t, released, current)
	pair := ca.Issue(time.Now().Add(time.Hour))
	r.run(`kubectl create secret tls own-tls -n stsguard-system --cert=<(echo "$1") --key=<(echo "$2")`, string(pair["tls.crt"]), string(pair["tls.key"]))

	for _, step := range []struct {
		name, command, version, values string
		// seamless marks a step during which no hand edit may get through.
		seamless bool
	}{
		{"install the release", "install stsguard " + releasedChart, released, "", false},
		{"upgrade", "upgrade stsguard deploy/chart", current, "", true},
		{"roll back", "rollback stsguard", released, "", true},
		{"upgrade again", "upgrade stsguard deploy/chart -f -", current, "networkPolicy: {enabled: true}", true},
		{"switch to a supplied certificate", "upgrade stsguard deploy/chart -f - " + r.ForceConflicts(), current, ca.Values("own-tls"), false},
		{"switch back", "upgrade stsguard deploy/chart -f -", current, "{certificate: {source: self-managed}, rbac: {extraOwners: [{group: example.com, resources: [dbs]}]}}", false},
	} {
		before, start := traffic.Counts(), time.Now()
		r.helm(step.command, step.version, step.values)
		require.NoError(r.t, traffic.Await(func(counts harness.TrafficCounts) int { return counts.Denials }), step.name)
		after := traffic.Counts()
		r.t.Logf("%s: %s, %d writes by the operator, %d hand edits denied and %d admitted", step.name, time.Since(start).Round(time.Second),
			after.OperatorWrites-before.OperatorWrites, after.Denials-before.Denials, after.Admitted-before.Admitted)
		require.Empty(r.t, after.OperatorErrors, step.name)
		require.Empty(r.t, after.DeveloperErrors, step.name)
		if step.seamless {
			require.Equal(r.t, before.Admitted, after.Admitted, step.name)
		}
	}
	require.NoError(r.t, harness.Eventually(func() error {
		return r.Admin.Shell(`for pod in $(kubectl get pods -n stsguard-system -o name); do
			kubectl get --raw "/api/v1/namespaces/stsguard-system/pods/${pod#*/}:8080/proxy/metrics" | grep -x 'stsguard_probe_success 1' || exit; done`).Err()
	}))
}

// failedPull names a registry on a loopback port on which nothing listens.
func (r rig) failedPull() {
	r.run(`sed '/resources:/,$d' test/demo/db.yaml | kubectl apply -f - && stsguard wait db.example.com/db --timeout=2m`)
	r.run(`kubectl patch db db --type=merge -p '{"spec":{"image":"127.0.0.1:1/absent:1"}}'`)
	require.NoError(r.t, harness.Eventually(func() error {
		return r.Admin.Shell(`kubectl get pod db-2 -o yaml | grep -E 'reason: (ErrImagePull|ImagePullBackOff)'`).Err()
	}))
	waited := r.Admin.Shell("stsguard wait db.example.com/db --timeout=3s")
	require.Equal(r.t, 1, waited.Code, waited.Output())
	for _, output := range []string{waited.Output(), r.run("stsguard explain db")} {
		require.Regexp(r.t, `db-2.*127\.0\.0\.1:1/absent:1`, output)
		require.NotContains(r.t, output, "Complete")
	}
	require.Contains(r.t, r.run("stsguard explain db -o json"), `"reason": "ImagePull"`)
}
