package e2e

import (
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/test/harness"
)

// system is the release's namespace.
func (s *site) system(t *testing.T) *space { return &space{s, t, harness.ReleaseNamespace} }

func (s *space) admin(script string, args ...string) outcome { return s.as(s.Admin, script, args...) }

func TestTheChartInstallsUpgradesAndUninstalls(t *testing.T) {
	own := ownSite(t)
	const inventory = `kubectl get -A -o name clusterroles,clusterrolebindings,validatingwebhookconfigurations,mutatingwebhookconfigurations,validatingadmissionpolicies,validatingadmissionpolicybindings,crds | grep stsguard;
		kubectl get -o name all,secrets,configmaps,serviceaccounts,roles,rolebindings,pdb,leases`
	own.guard(t, "secretConflicts: {enabled: true, namespaces: [default]}")
	system, s := own.system(t), own.space(t, "", "").withSet(unknownKind)
	system.admin("kubectl rollout status deployment stsguard --timeout=90s").succeeds()
	s.dev(setImage).isDenied()
	s.dev("kubectl scale statefulset db --replicas=1").isDenied()

	pods, certificate := system.admin("kubectl get pods -o name").Stdout, system.certificateSecret()
	require.NoError(t, own.addon.Upgrade("mode: annotate"))
	system.admin("kubectl rollout status deployment stsguard --timeout=90s && kubectl get pods -o name").succeeds().omits(strings.Fields(pods)...)
	require.Equal(t, certificate, system.certificateSecret(), "the upgrade replaced the certificate")
	system.admin("kubectl get mutatingwebhookconfiguration stsguard -o yaml").says("caBundle").omits("secret-conflicts")
	own.replaceGuard(t)
	s.admin("stsguard doctor").succeeds().says("default mode annotate")
	s.dev(setImage).warns("edit recorded")
	require.Len(t, s.recorded(), 1)

	system.admin("helm uninstall stsguard").succeeds()
	const kept = "customresourcedefinition.apiextensions.k8s.io/rolloutchecks.stsguard.io\nlease.coordination.k8s.io/stsguard\n"
	eventually(t, "everything else to go", func() bool { return system.admin(inventory).Stdout == kept })
	eventually(t, "the webhooks to be forgotten", func() bool {
		return !strings.Contains(s.dev("kubectl scale statefulset db --replicas=1 --dry-run=server").succeeds().Output(), "Warning")
	})
	system.admin("kubectl delete namespace $NS --timeout=90s").succeeds()
}

// replaceGuard kills the replica, if there is one, and starts another.
func (s *site) replaceGuard(t *testing.T) {
	t.Helper()
	if s.replica != nil {
		s.addon.Withdraw(s.replica)
		s.replica.Kill()
	}
	started, err := s.addon.StartReplicas(1)
	require.NoError(t, err)
	s.replica = started[0]
}

func TestThePlainManifestsApply(t *testing.T) {
	system := ownSite(t).system(t)
	// A cluster that has served another test has the namespace, and kubectl warns of one that it did not apply.
	system.admin("command kubectl apply -f deploy/manifests/namespace.yaml").succeeds()
	system.admin("command kubectl apply -k deploy/manifests && kubectl rollout status deployment stsguard --timeout=90s").isSilent()
	system.admin("command kubectl delete -k deploy/manifests --timeout=90s").succeeds()
}

func TestTheServiceAccountHasLeastPrivilege(t *testing.T) {
	s := inParallel(t, "")
	for _, right := range []string{
		"get secrets -A", "list secrets -n stsguard-system", "watch configmaps -A", "patch configmaps/stsguard -n stsguard-system", "update controllerrevisions -A", "update statefulsets -A", "patch statefulsets -A",
		"delete pods -A", "get stores.example.com -A", "update validatingwebhookconfigurations/other", "update prometheuses -A",
	} {
		s.admin("command kubectl auth can-i --as=system:serviceaccount:stsguard-system:stsguard " + right).exits(1).prints("no\n")
	}
}

func TestADeadOrHangingGuardHoldsNothingUp(t *testing.T) {
	own := ownSite(t)
	own.guard(t, "webhook: {timeoutSeconds: 1}")
	for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
		s := own.space(t, "", config.Annotate).withSet(unknownKind)
		own.replica.Signal(signal)
		s.patch(own.operator, imagePatch).isSilent()
		s.admin("kubectl delete store db --cascade=orphan --timeout=90s && kubectl delete statefulset db").succeeds()
		s.withDB().admin("kubectl delete db db --cascade=foreground --timeout=90s && kubectl get statefulsets").succeeds().says("No resources")
		s.withDB().admin("kubectl delete namespace $NS --timeout=90s").succeeds()
	}
}
