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

func TestTwentySetsFitOnOneScreenWithTheTroubleFirst(t *testing.T) {
	for _, held := range []int{0, 1, 7, 20} {
		var reports []*advice.Report
		for i := range 20 {
			report := wordy(fmt.Sprint("db-", i))
			if i >= 20-held {
				report.Rollout.State, report.Next = workload.Held, slices.Repeat(report.Next, held)
			}
			reports = append(reports, report)
		}
		screen := printed(t, explain.Text, reports...)
		require.LessOrEqual(t, len(screen), 24, held)
		if held > 0 {
			require.Contains(t, screen[0], fmt.Sprintf("db-%d: the partition", 20-held))
			require.Contains(t, screen[:12], fmt.Sprint("    kubectl get db-", 20-held))
		}
		require.Contains(t, strings.Join(screen, "\n"), "more workload")
	}
}

func TestTheOverviewTellsNamesakesApart(t *testing.T) {
	var reports []*advice.Report
	for i := range 20 {
		report := wordy("db")
		report.Namespace = fmt.Sprint("team-", i)
		reports = append(reports, report)
	}
	require.Regexp(t, `more workloads \(team-\d+/db, team-\d+/db`, strings.Join(printed(t, explain.Text, reports...), "\n"))
}
