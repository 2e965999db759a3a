//go:build gitops

package gitops

import (
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/test/harness"
)

func TestEachRecipeIsGreenOnlyWhenThePodsHaveTheChange(t *testing.T) {
	var teams []*team
	for namespace, deploysWith := range map[string]tool{
		"helm": helm, "helmrelease": helmRelease, "kustomization": kustomization,
		"argocd-chart": application(""), "argocd-kustomize": application("s/path: chart/path: kustomize/"),
	} {
		teams = append(teams, newTeam(t, namespace, deploysWith))
	}
	// All go through each step together, as they share one guard.
	step := func(name string, play func(*team)) {
		passed := t.Run(name, func(t *testing.T) {
			for _, one := range teams {
				t.Run(one.namespace, func(t *testing.T) {
					t.Parallel()
					one.t = t
					play(one)
					generation := one.must("kubectl get dbs -n $NS -o jsonpath={.items[0].metadata.generation}")
					require.Equal(t, strconv.Itoa(one.pushes), generation, "only a commit may change the owner")
				})
			}
		})
		if !passed {
			t.FailNow()
		}
	}

	step("a first install", func(m *team) {
		m.push(harness.SlowRepository+":1", false)
		m.turnsGreen()
	})
	step("a held rollout", playHeldRollout)
	step("a revert", func(m *team) {
		m.push("example/db:3", true)
		m.awaitOutput("kubectl get rolloutchecks -n $NS", "PartitionHolds")
		m.push("example/db:2", false)
		m.turnsGreen()
	})
	step("a rollout that outlasts the timeout", func(m *team) {
		m.push(harness.SlowRepository+":2", false)
		m.turnsGreen()
	})

	site.addon.Withdraw(site.guard)
	site.guard.Signal(syscall.SIGTERM)
	site.guard.Wait()
	step("the guard is down", func(m *team) {
		m.push("example/db:4", false)
		m.await("the pods", m.podsHaveIt)
		m.staysRed()
	})
	started, err := site.addon.StartReplicas(1)
	require.NoError(t, err)
	site.guard = started[0]
	step("the guard is back", (*team).turnsGreen)
}

func playHeldRollout(m *team) {
	m.push("example/db:2", true)
	m.staysRed()
	if m.release == "" {
		m.awaitOutput("cat ~/$NS.log", "PartitionHolds")
	} else {
		m.awaitOutput("kubectl describe "+m.release, "is not ready: PartitionHolds")
		require.Equal(m.t, 1, m.run("stsguard wait --timeout=0s --revision=$COMMIT "+m.release).Code)
	}

	const release = `kubectl patch -n "$1" -p '{"spec":{"updateStrategy":{"rollingUpdate":{"partition":0}}}}' --field-manager=db-operator statefulset "$2"`
	require.NoError(m.t, site.operator.Shell(release, m.namespace, m.must("kubectl get statefulsets -n $NS -o jsonpath={.items[0].metadata.name}")).Err())
	m.turnsGreen()
	if m.release != "" {
		require.Contains(m.t, m.must("stsguard wait --timeout=1m --settle=3s --revision=${COMMIT::7} "+m.release+" | tail -n 1"), m.commit[:12])
	}
}
