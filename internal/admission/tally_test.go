package admission_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/admission"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/test/scenario"
)

func TestEveryModeCountsWhatEnforceWouldDo(t *testing.T) {
	const file = "deletion: deny\noperators: [{owner: Store.example.com, pause: [{field: spec.paused}]}]"
	for mode, stopped := range map[config.Mode]string{config.Enforce: "denied", config.Annotate: "recorded", config.Warn: "warned"} {
		s := scenario.New(t, scenario.Given{Mode: mode, Config: file, Owner: "spec: {}"})
		counts := func(expected string, results ...scenario.Result) {
			t.Helper()
			for _, result := range results {
				require.Equal(t, &admission.Tally{OwnerKind: "Store", Result: expected}, result.Tally, mode)
			}
		}
		counts(stopped, s.Dev().SetImage(), s.Dev().Scale(1), s.Dev().Delete(metav1.DeleteOptions{}))
		require.Nil(t, s.Dev().PatchContainer("env: [{name: DEBUG}]").Tally)
		require.Nil(t, s.Operator().Scale(2).Tally)

		s.Cluster.OwnerYAML = "spec: {paused: true}"
		counts("paused", s.Dev().PatchContainer("env: [{name: ROLE, value: a}]").Omits("would deny"), s.Dev().Delete(metav1.DeleteOptions{}))
		s.Dev().Patch(annotated(time.Hour, "x"))
		counts("overridden", s.Dev().Scale(5).Omits("would deny"))
	}
	require.Nil(t, scenario.New(t, scenario.Given{Config: "deletion: warn"}).Dev().Delete(metav1.DeleteOptions{}).Finds(finding.DeleteWarned).Tally)
}

func TestWarnModeSaysThatEnforceWouldDeny(t *testing.T) {
	scenario.New(t, scenario.Given{Mode: config.Warn}).Dev().SetImage().Finds(finding.EditWarned).Says("enforce would deny this edit")
}

func TestRecordedIsSaidOnlyOfWhatIs(t *testing.T) {
	s := scenario.New(t, scenario.Given{Mode: config.Annotate})
	s.Dev().SetImage().Finds(finding.EditRecorded).Says("edit recorded; ")
	s.Dev().Scale(1).Finds(finding.EditRecorded).Says("in an Event only")

	unrecorded := s.Dev()
	unrecorded.SkipsMutation = true
	unrecorded.PatchContainer("env: [{name: ROLE, value: a}]").Finds(finding.EditWarned).Says("missing from the record").Omits("edit recorded")

	sensitive := scenario.New(t, scenario.Given{Mode: config.Annotate, Config: "operators: [{owner: Store.example.com, annotationSensitive: true}]"})
	sensitive.Dev().SetImage().Finds(finding.EditRecorded).Says("in an Event only")
}
