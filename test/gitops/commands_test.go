//go:build gitops

package gitops

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/test/harness"
)

// withCluster makes stsguard add a flag to the commands that it prints, which those must take too.
const withCluster = " --kubeconfig=$KUBECONFIG"

func greenTeam(t *testing.T, namespace string, deploysWith tool) *team {
	t.Helper()
	t.Parallel()
	m := newTeam(t, namespace, deploysWith)
	m.push("example/db:1", false)
	m.turnsGreen()
	m.isClean()
	return m
}

func (m *team) isClean() {
	m.t.Helper()
	m.awaitOutput("stsguard scan --strict -n $NS && echo is clean", "is clean")
}

// isNotClean returns what explain says.
func (m *team) isNotClean(cell string) string {
	m.t.Helper()
	m.awaitOutput("stsguard scan -n $NS", cell)
	require.Equal(m.t, 1, m.run("stsguard scan --strict -n $NS").Code)
	return m.must("stsguard explain -n $NS $(kubectl get statefulsets -n $NS -o name)" + withCluster)
}

func (m *team) runPrinted(output, prefix string) {
	m.t.Helper()
	command := harness.CommandIn(output, prefix)
	require.NotEqual(m.t, "false", command, "%q is not in:\n%s", prefix, output)
	m.must("timeout 90 " + command)
}

// fetchesAsPrinted holds that wait does not pass on the commit before.
func (m *team) fetchesAsPrinted(prefix string) {
	m.t.Helper()
	m.commitChange("example/db:2", false)
	wait := "stsguard wait --settle=3s --revision=$COMMIT " + m.release + withCluster
	m.runPrinted(m.awaitOutput(wait+" --timeout=0s", "and not at "+m.commit), prefix)
	m.must(wait + " --timeout=1m")
	require.True(m.t, m.podsHaveIt())
}

func TestFluxsCommands(t *testing.T) {
	for kind, deploysWith := range map[string]tool{"helmrelease": helmRelease, "kustomization": kustomization} {
		t.Run(kind, func(t *testing.T) {
			m := greenTeam(t, "commands-"+kind, deploysWith)
			m.fetchesAsPrinted("flux reconcile")

			denial := m.run("kubectl set image statefulset orders db=example/db:3 -n $NS").Output()
			m.runPrinted(denial, "flux suspend")
			m.runPrinted(denial, "kubectl patch")
			explained := m.isNotClean("ReleaseSuspended, owner patched by hand")
			require.Contains(t, m.run("stsguard wait db.example.com/orders -n $NS --settle=3s").Output(), "has changed spec.image by hand")
			m.push("example/db:3", false)
			m.awaitOutput("kubectl get gitrepository shop -n $NS", m.commit)
			m.runPrinted(explained, "flux resume")
			m.turnsGreen()
			m.isClean()

			m.must(`kubectl patch db orders -n $NS --type=merge -p '{"spec":{"image":"example/db:4"}}'`)
			m.runPrinted(m.isNotClean("owner patched by hand"), "flux reconcile")
			m.isClean()
			require.True(t, m.podsHaveIt())

			// The release fails until a ConfigMap of its values exists, and is not due to try again for ten minutes.
			needsValues := `{"spec":{"valuesFrom":[{"kind":"ConfigMap","name":"extra","valuesKey":"extra"}]}}`
			if kind == "kustomization" {
				needsValues = `{"spec":{"retryInterval":"10m","postBuild":{"substituteFrom":[{"kind":"ConfigMap","name":"extra"}]}}}`
			}
			m.must("kubectl patch " + m.release + " --type=merge -p '" + needsValues + "'")
			explained = m.isNotClean("ReleaseFailing")
			m.must("kubectl create configmap extra -n $NS --from-literal=extra={}")
			m.runPrinted(explained, "flux reconcile")
			m.isClean()

			m.must(`sleep 1; kubectl patch configmap extra -n $NS -p '{"data":{"extra":"{a: b}"}}'`)
			m.runPrinted(m.isNotClean("ReleaseNotApplied"), "flux reconcile")
			m.isClean()
		})
	}
}

func TestAReleaseThatFluxHasRolledBack(t *testing.T) {
	m := greenTeam(t, "rolled-back", helmRelease)
	m.must(`kubectl patch ` + m.release + ` --type=merge -p '{"spec":{"upgrade":{"strategy":null,"remediation":{"remediateLastFailure":true}}}}'`)
	m.push(harness.SlowRepository+":1", false)
	explained := m.isNotClean("Complete, ReleaseRolledBack")
	require.Contains(t, explained, "the HelmRelease was rolled back")
	require.NotContains(t, m.must("stsguard explain "+m.release), "Owner: HelmRelease")

	m.must(`kubectl patch ` + m.release + ` --type=merge -p '{"spec":{"timeout":"2m"}}'`)
	m.runPrinted(explained, "flux reconcile")
	m.turnsGreen()
	m.isClean()
}

func TestArgoCDsCommands(t *testing.T) {
	// Argo CD's copy of this source lacks the empty values.
	m := greenTeam(t, "commands-argocd", application("s/path: chart/path: chart, helm: {skipCrds: false, values: ''}/"))
	m.fetchesAsPrinted("argocd app get")

	m.must(`kubectl patch dbs $NS -n $NS --type=merge -p '{"spec":{"image":"example/db:3"}}'`)
	explained := m.isNotClean("ReleaseOutOfSync, owner patched by hand")
	differs := m.run(harness.CommandIn(explained, "argocd app diff"))
	require.Contains(t, differs.Output(), "image: example/db:3")
	m.runPrinted(explained, "argocd app sync")
	m.turnsGreen()
	m.isClean()
}

func TestAFailedSyncCountsUntilItIsReverted(t *testing.T) {
	m := greenTeam(t, "failed-sync", application("s/automated: {prune: true}/{automated: {prune: true}, retry: {limit: 0}}/"))
	const invalid = "~/$NS/chart/templates/invalid.yaml"
	m.must(`echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: Not_Valid}}' >` + invalid)
	m.push("example/db:1", false)
	waited := m.awaitOutput("stsguard wait --timeout=0s "+m.release, "ReleaseFailing: its last sync failed")
	require.Contains(t, m.run(harness.CommandIn(waited, "argocd app sync")).Output(), "Not_Valid")
	require.NotContains(t, strings.ToLower(waited), "operator")

	m.must("rm " + invalid)
	m.push("example/db:1", false)
	m.must("stsguard wait --timeout=1m --settle=3s --revision=$COMMIT " + m.release)
	require.Equal(t, "Failed", m.must("kubectl get "+m.release+" -o jsonpath={.status.operationState.phase}"))
}
