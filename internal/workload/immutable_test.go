package workload_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/test/scenario"
)

func claim(name, spec string) string {
	return "spec: {volumeClaimTemplates: [{metadata: {name: " + name + "}, spec: {" + spec + "}}]}"
}

func size(amount string) string { return "resources: {requests: {storage: '" + amount + "'}}" }

func TestARefusedWriteIsToldWhichField(t *testing.T) {
	for patch, expected := range map[string]string{
		claim("data", size("20Gi")):                         "volumeClaimTemplates data, 10Gi to 20Gi; stsguard explain shows how",
		claim("data", size("5Gi")):                          "10Gi to 5Gi; a volume cannot shrink",
		claim("data", "storageClassName: b, "+size("10Gi")): "volumeClaimTemplates data, storageClassName",
		claim("logs", size("10Gi")):                         "volumeClaimTemplates logs, which is new",
		"spec: {volumeClaimTemplates: null}":                "cannot change: volumeClaimTemplates",
		"spec: {serviceName: a, podManagementPolicy: OrderedReady, selector: {matchLabels: {a: b}}}": "selector, serviceName, podManagementPolicy",
	} {
		for _, kind := range []string{"", scenario.NoOwner} {
			s := scenario.New(t, scenario.Given{Kind: kind, Mode: config.Annotate, Set: claim("data", size("10Gi"))})
			require.Nil(t, s.Dev().Patch(patch).Finds(finding.FieldImmutable).Says(expected).Annotate)
		}
	}
}

func TestTheOperatorsRefusalGoesOnItsOwnerToo(t *testing.T) {
	s := scenario.New(t, scenario.Given{Set: claim("data", size("10Gi"))})
	require.True(t, s.Operator().Patch(claim("data", size("20Gi"))).Finds(finding.UpdateRefused).Findings[0].AlsoOnOwner)
	s.Operator().Patch(claim("data", size("10737418240"))).Silent()
	s.Unguarded(func() { s.Operator().Patch(claim("data", size("20Gi"))).Silent() })
}
