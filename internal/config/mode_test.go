package config_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/test/scenario"
)

func override(in time.Duration, reason string) string {
	return fmt.Sprintf("{stsguard.io/override-until: '%s', stsguard.io/override-reason: '%s'}", time.Now().Add(in).UTC().Format(time.RFC3339), reason)
}

func TestWhatEachModeDoes(t *testing.T) {
	type reasons = []finding.Reason
	set, drift := reasons{finding.OverrideSet}, reasons{finding.SpecDrift}
	for mode, row := range map[config.Mode]struct{ protected, set, overridden, paused, drift reasons }{
		config.Enforce:  {reasons{finding.EditDenied}, set, reasons{finding.EditOverridden}, reasons{finding.EditWhilePaused}, drift},
		config.Annotate: {reasons{finding.EditRecorded}, set, reasons{finding.EditRecorded}, reasons{finding.EditRecorded}, drift},
		config.Warn:     {reasons{finding.EditWarned}, set, reasons{finding.EditWarned}, reasons{finding.EditWarned}, drift},
		config.Off:      {},
	} {
		t.Run(string(mode), func(t *testing.T) {
			given := scenario.Given{Mode: mode, Config: "operators: [{owner: Store.example.com, pause: [{field: spec.paused}]}]"}
			s := scenario.New(t, given)
			require.Equal(t, mode == config.Annotate, s.Dev().SetImage().Finds(row.protected...).Annotate != nil)
			s.Dev().Scale(1).Finds(row.protected...)
			s.Dev().PatchContainer("env: [{name: DEBUG}]").Finds(row.drift...)
			require.Equal(t, mode, s.Explain().Mode)
			require.Equal(t, mode != config.Off, s.Explain().Guarded)

			s.Cluster.OwnerYAML = `{"metadata":{},"spec":{"paused":true}}`
			s.Dev().Scale(2).Finds(row.paused...)

			s = scenario.New(t, given)
			s.Dev().Patch("metadata: {annotations: " + override(time.Hour, "INC-7") + "}").Finds(row.set...)
			s.Dev().SetImage().Finds(row.overridden...)
			s.Dev().Scale(1).Finds(row.overridden...)
		})
	}
}

func TestTheLabelWinsOverTheDefaultUnlessItIsMisspelt(t *testing.T) {
	scenario.New(t, scenario.Given{Config: "mode: warn"}).Dev().SetImage().Finds(finding.EditWarned)
	scenario.New(t, scenario.Given{Config: "mode: warn", Mode: config.Enforce}).Dev().SetImage().Finds(finding.EditDenied)

	s := scenario.New(t, scenario.Given{Config: "mode: warn", Mode: "enfroce"})
	s.Dev().SetImage().Finds(finding.EditWarned, finding.ModeInvalid).Says(`"enfroce" is not one of`, "using warn")
	s.Dev().Patch("metadata: {labels: {team: a}}").Silent()
}
