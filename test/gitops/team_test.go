//go:build gitops

package gitops

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/test/harness"
)

// tool is one way to deploy the examples. Its scripts have $NS, $COMMIT and the working copy ~/$NS.
type tool struct {
	// release is the argument of stsguard's commands, or "" for Helm.
	release string
	// install ends the first push, and notify every later one, as a webhook from the Git server would.
	install, notify string
	// isGreen succeeds if the tool itself calls $COMMIT ready.
	isGreen string
}

// example prints a file of deploy/examples for this namespace and Git server, with timeouts that a test can wait out.
const example = `example() { sed -e "s/namespace: argocd/namespace: $ARGO/; s/amespace: shop/amespace: $NS/; s,https://git.example.com/shop.git,$GIT/$NS/.git,
	s/timeout: 5m/timeout: 12s/; s/retryInterval: 15s/retryInterval: 3s/" deploy/examples/$1; }; `

const (
	gitRepository = `kubectl apply -n $NS -f - <<<"{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: shop},
		spec: {interval: 1h, url: '$GIT/$NS/.git', ref: {branch: main}}}" && `
	notifyFlux = `kubectl annotate -n $NS gitrepository shop --overwrite reconcile.fluxcd.io/requestedAt=$COMMIT`
	isReady    = `{.status.conditions[?(@.type=="Ready")].status}`
	// helmUpgrade goes on in the background, and tries again as a pipeline's user would.
	helmUpgrade = `(until [ $COMMIT != "$(git -C ~/$NS rev-parse HEAD)" ] || { flock ~/$NS.lock helm upgrade --install orders ~/$NS/chart -n $NS --wait --timeout=12s &&
		touch ~/$NS.$COMMIT; }; do sleep 1; done) >>~/$NS.log 2>&1 </dev/null &`
)

var (
	helm        = tool{install: helmUpgrade, notify: helmUpgrade, isGreen: `test -e ~/$NS.$COMMIT`}
	helmRelease = tool{
		release: "helmrelease/orders -n $NS", install: gitRepository + "example flux-helmrelease.yaml | kubectl apply -f -", notify: notifyFlux,
		isGreen: `kubectl get helmrelease orders -n $NS -o 'jsonpath=` + isReady + ` {.status.history[0].status} {.status.history[0].chartVersion}' |
			grep "True deployed 1.0.0+${COMMIT::12}"`,
	}
	kustomization = tool{
		release: "kustomization/orders -n $NS", install: gitRepository + "example flux-kustomization.yaml | kubectl apply -f -", notify: notifyFlux,
		isGreen: `kubectl get kustomization orders -n $NS -o 'jsonpath=` + isReady + ` {.status.lastAppliedRevision}' | grep "True main@sha1:$COMMIT"`,
	}
)

// application takes a script for sed, which adapts the example.
func application(edit string) tool {
	return tool{
		release: "application/$NS -n $ARGO",
		install: `example argocd-application.yaml | sed "s/name: orders/name: $NS/; ` + edit + `" | kubectl apply -f -`,
		notify:  `kubectl annotate -n $ARGO application $NS --overwrite argocd.argoproj.io/refresh=normal`,
		isGreen: `kubectl get application $NS -n $ARGO -o 'jsonpath={.status.sync.status} {.status.health.status} {.status.sync.revision}' |
			grep "Synced Healthy $COMMIT"`,
	}
}

// team has a namespace and a repository with a copy of the examples.
type team struct {
	tool
	t         *testing.T
	namespace string
	commit    string
	// image is the one that the last commit asks for, and pushes counts the commits.
	image  string
	pushes int
}

func newTeam(t *testing.T, namespace string, deploysWith tool) *team {
	t.Helper()
	require.NoError(t, site.Namespace(namespace, nil))
	made := &team{tool: deploysWith, t: t, namespace: namespace}
	made.must(`git init -q -b main ~/$NS && cp -r deploy/examples/{chart,kustomize} ~/$NS`)
	return made
}

func (m *team) run(script string) harness.Result {
	return site.Admin.Shell(fmt.Sprintf("NS=%s COMMIT=%s GIT=%s ARGO=%s; %s%s", m.namespace, m.commit, site.gitURL, argoNamespace, example, script))
}

func (m *team) must(script string) string {
	m.t.Helper()
	result := m.run(script)
	require.NoError(m.t, result.Err())
	return strings.TrimSpace(result.Stdout)
}

// commitChange tells no tool of it.
func (m *team) commitChange(image string, keepsPartition bool) {
	m.t.Helper()
	m.image, m.pushes = image, m.pushes+1
	m.commit = m.must(fmt.Sprintf(`cd ~/$NS && sed -i -E 's,^( *image:).*,\1 %s,; s,^( *keepsPartition:).*,\1 %t,' chart/values.yaml kustomize/db.yaml &&
		git add . && git -c user.name=test -c user.email=test@example.com commit -qm change && git rev-parse HEAD`, image, keepsPartition))
}

func (m *team) push(image string, keepsPartition bool) {
	m.t.Helper()
	m.commitChange(image, keepsPartition)
	if m.pushes == 1 {
		m.must(m.install)
	} else {
		m.must(m.notify)
	}
}

func (m *team) podsHaveIt() bool {
	pods := m.must(`kubectl get pods -n $NS -o 'jsonpath={range .items[*]}{.spec.containers[0].image}={.status.conditions[0].status} {end}'`)
	return strings.Count(pods, m.image+"=True") == 3
}

func (m *team) await(what string, holds func() bool) {
	m.t.Helper()
	err := harness.Eventually(func() error {
		if holds() {
			return nil
		}
		time.Sleep(time.Second)
		return fmt.Errorf("%s is still waiting for %s", m.namespace, what)
	})
	if err != nil {
		require.NoError(m.t, err, m.run("kubectl get helmreleases,kustomizations,rolloutchecks,pods -n $NS -o wide; kubectl get application $NS -n $ARGO -o jsonpath={.status}; tail -n 3 ~/$NS.log").Output())
	}
}

func (m *team) awaitOutput(script, part string) (output string) {
	m.t.Helper()
	require.NoError(m.t, harness.Eventually(func() error {
		if output = m.run(script).Output(); !strings.Contains(output, part) {
			return fmt.Errorf("%s does not say %q:\n%s", script, part, output)
		}
		return nil
	}))
	return output
}

// turnsGreen holds that the pods have the change at the first moment at which the tool says so.
func (m *team) turnsGreen() {
	m.t.Helper()
	m.await("green", func() bool { return m.run(m.isGreen).Code == 0 })
	require.True(m.t, m.podsHaveIt(), "%s was green before its pods had %s", m.namespace, m.image)
}

// staysRed lasts for longer than the tools' timeout.
func (m *team) staysRed() {
	m.t.Helper()
	for range 16 {
		require.NotZero(m.t, m.run(m.isGreen).Code, "%s is green", m.namespace)
		time.Sleep(time.Second)
	}
}
