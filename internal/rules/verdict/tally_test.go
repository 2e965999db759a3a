package verdict_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/rules/finding"
	"github.com/stsguard/stsguard/internal/rules/policy"
	"github.com/stsguard/stsguard/internal/rules/verdict"
	"github.com/stsguard/stsguard/test/scenario"
)

func TestEveryModeCountsWhatEnforceWouldDo(t *testing.T) {
	const config = "deletion: deny\noperators: [{owner: Store.example.com, pause: [{field: spec.paused}]}]"
	for mode, stopped := range map[policy.Mode]string{policy.Enforce: "denied", policy.Annotate: "recorded", policy.Warn: "warned"} {
		s := scenario.New(t, scenario.Given{Mode: mode, Config: config, Owner: "spec: {}"})
		counts := func(expected string, results ...scenario.Result) {
			t.Helper()
			for _, result := range results {
				require.Equal(t, &verdict.Tally{OwnerKind: "Store", Result: expected}, result.Tally, mode)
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
	scenario.New(t, scenario.Given{Mode: policy.Warn}).Dev().SetImage().Finds(finding.EditWarned).Says("enforce would deny this edit")
}

func TestRecordedIsSaidOnlyOfWhatIs(t *testing.T) {
	s := scenario.New(t, scenario.Given{Mode: policy.Annotate})
	s.Dev().SetImage().Finds(finding.EditRecorded).Says("edit recorded; ")
	s.Dev().Scale(1).Finds(finding.EditRecorded).Says("in an Event only")

	unrecorded := s.Dev()
	unrecorded.SkipsMutation = true
	unrecorded.PatchContainer("env: [{name: ROLE, value: a}]").Finds(finding.EditWarned).Says("missing from the record").Omits("edit recorded")

	sensitive := scenario.New(t, scenario.Given{Mode: policy.Annotate, Config: "operators: [{owner: Store.example.com, annotationSensitive: true}]"})
	sensitive.Dev().SetImage().Finds(finding.EditRecorded).Says("in an Event only")
}
