package admission_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/test/scenario"
)

func TestAProfileSaysWhatTheOperatorWillDo(t *testing.T) {
	const (
		restart  = "spec: {template: {metadata: {annotations: {kubectl.kubernetes.io/restartedAt: now}}}}"
		annotate = "metadata: {annotations: {note: x}}"
		emqx     = "EMQX.apps.emqx.io"
		zalando  = "postgresql.acid.zalan.do"
		nebula   = "NebulaCluster.apps.nebula-graph.io"
	)
	for _, row := range []struct{ kind, set, edit, says string }{
		{zalando, "", annotate, "delete and recreate the StatefulSet"},
		{zalando, "", restart, "delete and recreate the StatefulSet"},
		{zalando, "", scenario.Container("env: [{name: DEBUG}]"), "switch the primary"},
		{zalando, "", "metadata: {labels: {team: a}}", ""},
		{emqx, "metadata: {labels: {apps.emqx.io/pod-template-hash: abc}}", restart, "new, empty volumes"},
		{emqx, "", restart, ""},
		{nebula, "", restart, "nebula-graph.io/restart-timestamp"},
		{nebula, "", "metadata: {annotations: {nebula-graph.io/restart-ordinal: '0'}}", ""},
		{"RabbitmqCluster.rabbitmq.com", "", "spec: {replicas: 1}", "cannot scale down"},
		{"RabbitmqCluster.rabbitmq.com", "", "spec: {replicas: 5}", "until this is undone"},
	} {
		given := scenario.Given{Kind: row.kind, Set: row.set, Mode: config.Warn}
		if result := scenario.New(t, given).Dev().Patch(row.edit); row.says == "" {
			result.Silent()
		} else {
			require.Equal(t, finding.OperatorReacts, result.Says(row.says).Findings[len(result.Findings)-1].Reason)
		}
		scenario.New(t, given).Operator().Patch(row.edit).Silent()
	}
}

func TestAnOverrideWhereItHasNoEffect(t *testing.T) {
	annotations := fmt.Sprintf("metadata: {annotations: {stsguard.io/override-until: '%s', stsguard.io/override-reason: x}}", time.Now().Add(time.Hour).Format(time.RFC3339))
	scenario.New(t, scenario.Given{Kind: scenario.NoOwner}).Dev().Patch(annotations).Finds(finding.OverrideMisplaced).Says("not guarded")
	scenario.New(t, scenario.Given{}).Dev().Patch("spec: {template: {"+annotations+"}}").Finds(finding.SpecDrift, finding.OverrideMisplaced).Says("StatefulSet itself")
	sensitive := scenario.New(t, scenario.Given{Config: "operators: [{owner: Store.example.com, annotationSensitive: true}]"})
	sensitive.Dev().Patch(annotations).Finds(finding.OverrideSet, finding.OverrideMisplaced).Says("on the namespace")
	uncovered := scenario.New(t, scenario.Given{Owner: annotations})
	uncovered.Cluster.HidesOwner = true
	require.Contains(t, fmt.Sprint(uncovered.Explain().Next), "The override on the Store has no effect")
}

func TestNobodyIsToldToPauseAPausedOperator(t *testing.T) {
	s := scenario.New(t, scenario.Given{Kind: "RabbitmqCluster.rabbitmq.com", Owner: "metadata: {labels: {rabbitmq.com/pauseReconciliation: 'true'}}"})
	s.Dev().SetImage().Finds(finding.EditWhilePaused)
	s.Dev().PatchContainer("env: [{name: DEBUG, value: '1'}]").Finds(finding.SpecDrift)
}
