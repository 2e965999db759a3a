package config_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/test/scenario"
)

func TestAnOverrideThatDoesNotHoldSaysWhy(t *testing.T) {
	for annotations, cause := range map[string]string{
		override(-time.Minute, "late"):         "it ended at",
		override(25*time.Hour, "long"):         "more than 24h away",
		override(time.Hour, " "):               "override-reason is missing",
		"{stsguard.io/override-until: monday}": "not an RFC 3339 time",
	} {
		s := scenario.New(t, scenario.Given{})
		s.Dev().Patch("metadata: {annotations: " + annotations + "}").Finds(finding.OverrideInvalid).Says(cause)
		s.Dev().SetImage().Finds(finding.EditDenied).Says("The override on the statefulset does not hold", cause)
		require.Nil(t, s.Explain().Override)
	}
}

func TestAnOverrideMayComeWithTheEdit(t *testing.T) {
	s := scenario.New(t, scenario.Given{})
	s.Dev().Patch("{metadata: {annotations: "+override(time.Hour, "INC-7")+"}, spec: {replicas: 1}}").Finds(finding.EditOverridden, finding.OverrideSet).Says("INC-7")
	require.Equal(t, "INC-7", s.Explain().Override.Reason)
}

func TestAnOverrideOnTheNamespaceCoversItsSets(t *testing.T) {
	s := scenario.New(t, scenario.Given{})
	s.Cluster.Annotations = map[string]string{config.OverrideUntil: time.Now().Add(time.Hour).Format(time.RFC3339), config.OverrideReason: "move"}
	s.Dev().SetImage().Finds(finding.EditOverridden).Says("override on the namespace")
	s.Shows("image kubectl-edit operator-container")
}
