package explain_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/advice"
	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/cli/explain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
)

func printed(t *testing.T, format explain.Format, reports ...*advice.Report) []string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, explain.NewPrinter(&out, format).Explain(explain.Result{Items: reports}))
	return strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")
}

// wordy returns a healthy set about which there is much to say.
func wordy(name string) *advice.Report {
	report := &advice.Report{
		Kind: "StatefulSet", Done: true,
		Namespace: "shop", Name: name, Owner: &object.Ref{Kind: "DB", Name: "db"}, Guarded: true, Mode: config.Enforce,
		Override:    &config.Override{On: "namespace", Until: "noon", Reason: "repairs"},
		OwnerStatus: &advice.OwnerStatus{State: chain.Applied},
		Next:        []finding.Step{{Text: "Do this to " + name + ":", Commands: []string{"kubectl get " + name}}},
	}
	report.Rollout.State = workload.Complete
	for i := range 20 {
		report.Chain = append(report.Chain, chain.Link{Setting: workload.Setting{Type: workload.PodField, Key: fmt.Sprint("setting-", i)}})
		report.Managers = append(report.Managers, advice.Manager{Name: fmt.Sprint("manager-", i)})
		report.Findings = append(report.Findings, chain.Event{Message: fmt.Sprint("finding-", i)})
	}
	return report
}

func TestAHealthySetTakesFifteenLinesAndWideHasTheRest(t *testing.T) {
	short := printed(t, explain.Text, wordy("db"))
	require.LessOrEqual(t, len(short), 15)
	require.Equal(t, "StatefulSet shop/db: up to date", short[0])

	wide := strings.Join(printed(t, explain.Wide, wordy("db")), "\n")
	for _, evidence := range []string{"setting-19", "manager-19", "finding-0", "finding-19"} {
		require.Contains(t, wide, evidence)
	}
}

func TestTheConclusionAndTheNextStepComeWithinTwelveLines(t *testing.T) {
	report := wordy("db")
	report.Guarded, report.Rollout.State, report.OwnerStatus.State = false, workload.Held, chain.Pending
	report.OwnerStatus.Paused = true
	report.ForeignFields = slices.Repeat([]advice.ForeignField{{Path: ".spec.replicas", Protected: true}}, 30)

	top := printed(t, explain.Text, report)[:12]
	require.Equal(t, "StatefulSet shop/db: what the owner asks for is not applied; a hand edit is in place; the partition keeps a change from every pod", top[0])
	require.Contains(t, top, "    kubectl get db")
}

func TestOnlyAWholeChainIsUpToDate(t *testing.T) {
	for name, spoil := range map[string]func(*advice.Report){
		"an unread owner":      func(r *advice.Report) { r.OwnerStatus, r.Done = nil, false },
		"an unconfirmed owner": func(r *advice.Report) { r.OwnerStatus.State, r.Done = chain.Unconfirmed, false },
		"a settling owner":     func(r *advice.Report) { r.OwnerStatus.State, r.Done = chain.Settling, false },
		"a pause":              func(r *advice.Report) { r.OwnerStatus.Paused = true },
		"no status":            func(r *advice.Report) { r.Rollout.State = workload.Unknown },
		"a recreated set":      func(r *advice.Report) { r.RecreatedBy = "kubectl" },
	} {
		report := wordy("db")
		spoil(report)
		require.NotContains(t, printed(t, explain.Text, report)[0], "up to date", name)
	}
}

func TestSeveralSetsGetOneLeadForEachTroubleAndARowEach(t *testing.T) {
	var reports []*advice.Report
	for i, state := range []workload.State{workload.Complete, workload.Held, workload.Held, workload.OnDelete} {
		report := wordy(fmt.Sprint("db-", i))
		report.Rollout.State = state
		reports = append(reports, report)
	}
	screen := printed(t, explain.Text, reports...)
	require.Contains(t, screen[0], "db-1: the partition")
	require.Subset(t, screen, []string{"    kubectl get db-1", "    kubectl get db-3"})
	require.NotContains(t, screen, "    kubectl get db-0")
	require.NotContains(t, screen, "    kubectl get db-2")
	table := strings.Join(screen[len(screen)-5:], "\n")
	require.Regexp(t, `^NAME .*\ndb-0 .*Complete.*\ndb-1 .*Held.*\ndb-2 .*Held.*\ndb-3 .*OnDelete`, table)
}

func TestTheOverviewTellsNamesakesApart(t *testing.T) {
	here, there := wordy("db"), wordy("db")
	there.Namespace = "other"
	require.Regexp(t, `\nshop +db .*\nother +db `, strings.Join(printed(t, explain.Text, here, there), "\n"))
}
