package diagnosis_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/rules/diagnosis"
	"github.com/stsguard/stsguard/internal/rules/policy"
	"github.com/stsguard/stsguard/internal/rules/profile"
	"github.com/stsguard/stsguard/test/scenario"
)

func TestASetIsNotCalledGuardedWhereNoGuardIs(t *testing.T) {
	summary := func(kind string, installation diagnosis.Installation, defaultMode policy.Mode, labels map[string]string) *diagnosis.Report {
		s := scenario.New(t, scenario.Given{Kind: kind})
		s.Unguarded(func() { s.Dev().SetImage() })
		return diagnosis.Open(s.Object(), diagnosis.Environment{
			Policy: policy.Settings{Mode: defaultMode, Catalog: profile.NewCatalog(nil)}, Namespace: new(policy.NamespaceOf(labels, nil)), Installation: installation,
		}).Summarise(diagnosis.Evidence{})
	}
	warn := map[string]string{policy.ModeLabel: "warn"}
	preview := summary("", diagnosis.NotInstalled, policy.Enforce, warn)
	require.False(t, preview.Guarded)
	require.Empty(t, preview.Mode)
	require.Equal(t, "not installed", preview.NotGuarded)
	require.True(t, preview.NeedsAttention())
	require.Equal(t, "not installed; no controller ownerReference or profile labels", summary(scenario.NoOwner, diagnosis.NotInstalled, "", nil).NotGuarded)

	require.Empty(t, summary("", diagnosis.MaybeInstalled, "", nil).Mode)
	require.Equal(t, policy.Warn, summary("", diagnosis.MaybeInstalled, "", warn).Mode)
}
