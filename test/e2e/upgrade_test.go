package e2e

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/test/harness"
)

// installCertManagersCRDs lets the chart's Certificates be stored. No cert-manager runs: the tests do its part.
func (s *space) installCertManagersCRDs() {
	s.t.Helper()
	module := harness.Run(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/cert-manager/cert-manager"))
	require.NoError(s.t, module.Err())
	s.admin(`used="$1/deploy/crds/cert-manager.io_issuers.yaml,$1/deploy/crds/cert-manager.io_certificates.yaml"
		kubectl apply --server-side -f "$used" && kubectl wait --for=condition=Established -f "$used"`, strings.TrimSpace(module.Stdout)).succeeds()
	eventually(s.t, "discovery", func() bool { return s.admin("kubectl get issuers,certificates").Code == 0 })
}

func TestEverySwitchOfTheCertificateSourceWorks(t *testing.T) {
	own, supplier, issuer := ownSite(t), harness.NewAuthority(), harness.NewAuthority()
	system := own.system(t)
	system.installCertManagersCRDs()
	own.putSecret(t, "own-tls", supplier.Issue(time.Now().Add(time.Hour)))
	own.putSecret(t, "stsguard-issued-tls", issuer.Issue(time.Now().Add(time.Hour)))
	own.guard(t, "")
	s := own.space(t, "", "").withSet(unknownKind)
	require.ErrorContains(t, own.addon.Upgrade(supplier.Values("stsguard-tls")), "put yours in a Secret of another name")

	guards := func(step string) {
		t.Helper()
		own.replaceGuard(t)
		require.NoError(t, own.addon.WaitCalled(), step)
		eventually(t, "both configurations after "+step, func() bool {
			return s.dev(setImage+" --dry-run=server").denied() && s.dev("kubectl scale statefulset db --replicas=1 --dry-run=server").denied()
		})
	}
	values := map[string]string{"self-managed": "certificate: {source: self-managed}", "supplied": supplier.Values("own-tls"), "cert-manager": "certificate: {source: cert-manager}"}
	for _, source := range []string{"supplied", "cert-manager", "self-managed", "cert-manager", "supplied", "self-managed"} {
		require.NoError(t, own.addon.Upgrade(values[source], own.ForceConflicts()), source)
		if source == "cert-manager" {
			system.injectBundle(issuer.PEM)
			system.admin(`kubectl patch certificate stsguard --subresource=status --type=merge -p '{"status":{"conditions":[{"type":"Ready","status":"True"}]}}'`).succeeds()
		}
		guards(source)
	}
	system.admin("helm rollback stsguard " + own.ForceConflicts()).succeeds()
	guards("the rollback to supplied")
}

func TestAFailedUpgradeLeavesTheGuardOn(t *testing.T) {
	own := ownSite(t)
	own.guard(t, "")
	system := own.system(t)
	const uid = "kubectl get validatingwebhookconfiguration stsguard -o jsonpath={.metadata.uid}"
	registered := system.admin(uid).succeeds().Stdout
	require.NoError(t, own.addon.Upgrade("logLevel: debug"))
	system.admin(uid).prints(registered)

	system.admin(`for kind in validating mutating; do kubectl patch ${kind}webhookconfiguration stsguard --field-manager=admissionsenforcer --type=json -p "$1" || exit; done`,
		`[{"op":"add","path":"/webhooks/0/namespaceSelector/matchExpressions/-","value":{"key":"control-plane","operator":"DoesNotExist"}}]`).succeeds()
	const spared = "webhook: {excludeNamespaces: [spared]}"
	require.ErrorContains(t, own.addon.Upgrade(spared+"\nresources: {requests: {memory: 1Ti}}"), "must be less than or equal")
	if own.ForceConflicts() != "" {
		require.ErrorContains(t, own.addon.Upgrade(spared), "conflict")
	}
	system.admin(uid).prints(registered)
	s := own.space(t, "", "").withSet(unknownKind)
	s.dev(setImage).isDenied()
	s.dev("kubectl scale statefulset db --replicas=1").isDenied()

	require.NoError(t, own.addon.Upgrade(spared, own.ForceConflicts()))
	require.NoError(t, own.addon.WaitCalled())
	system.admin("kubectl get validatingwebhookconfiguration stsguard -o yaml").says("- spared")

	// This is how Argo CD applies the chart, unless it is told to respect ignored differences.
	for _, apply := range []string{"", "--server-side --force-conflicts --field-manager=argocd-controller"} {
		for _, deletion := range []string{"ignore", "warn"} {
			bundles := system.admin(`helm template stsguard deploy/chart --set config.deletion=$1 -s templates/webhooks.yaml | kubectl apply -f - `+apply+
				` -o 'jsonpath={range .items[*].webhooks[?(@.name!="deletion.stsguard.io")]}{.name}:{.clientConfig.caBundle}{"\n"}{end}'`, deletion).succeeds().Stdout
			require.Contains(t, bundles, "probe.stsguard.io:L")
			require.NotContains(t, bundles, ":\n")
		}
	}
}
