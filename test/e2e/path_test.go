package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/config"
)

// The steps are those of docs/enforce.md.
func TestThePathFromScanToEnforce(t *testing.T) {
	own := ownSite(t)
	stores, databases := own.space(t, "", "").withSet(unknownKind), own.space(t, "", "").withDB()
	scaler := stores.account("scaler")
	stores.admin("stsguard scan -A").succeeds().says("Store/db", "DB/db", "no: not installed")

	own.guard(t, "mode: warn")
	grant := regexp.MustCompile(`rbac: .*`).FindString(stores.admin("stsguard doctor").succeeds().says("may not read dbs.example.com, stores.example.com").Stdout)
	values := "mode: warn\n" + grant + "\n"
	require.NoError(t, own.addon.Upgrade(values))
	eventually(t, "the grant", func() bool { return strings.Contains(stores.admin("stsguard doctor").Stdout, "may read every kind") })

	stores.patch(own.operator, `{"spec":{"minReadySeconds":1}}`).isSilent()
	stores.as(scaler, "kubectl scale statefulset db --replicas=1").warns("enforce would deny")
	databases.patchOwner("db", `{"spec":{"image":"example/db:3"}}`).admin("stsguard wait db.example.com/db -n $NS --settle=1s").succeeds()
	databases.dev(setImage).warns("enforce would deny")
	databases.dev(override("statefulset db", time.Hour, "INC-7") + " && kubectl set env statefulset db ROLE=x && kubectl annotate statefulset db stsguard.io/override-until-").succeeds()
	require.Contains(t, databases.logged(), `"owner":"DB/db","ownerKind":"DB.example.com"`)
	require.Contains(t, databases.logged(), `"from":"example/db:3","to":"example/db:2"`)

	report := func(flags string) outcome {
		return stores.admin(`stsguard report -f "$1/log" -f - <<<"$2" `+flags, own.replica.Root, aQuietWeek()).succeeds()
	}
	stores.admin(`stsguard report -f "$1/log" --since=168h`, own.replica.Root).succeeds().says("The lines cover").omits(": ready", "mode:")
	stores.admin(`gzip <"$1/log" | stsguard report -f -`, own.replica.Root).exits(2).says("zcat")
	report("--since=1h").says("DB.example.com: ready for enforce", "Store.example.com: not ready", ":scaler is automation", "dev@example.com, 1 time", `"INC-7"`)
	adopt := func() {
		values := values + "config:\n  " + strings.ReplaceAll(report("-o config").omits("dev@example.com").Stdout, "\n", "\n  ")
		stores.admin(`stsguard config validate --values - --warnings-as-errors <<<"$1"`, values).succeeds()
		require.NoError(t, own.addon.Upgrade(values))
		own.replaceGuard(t)
		require.NoError(t, own.addon.WaitCalled())
	}
	adopt()
	databases.dev("kubectl set image statefulset db db=example/db:4").isDenied()
	stores.dev(setImage).warns("enforce would deny")
	stores.as(scaler, "kubectl scale statefulset db --replicas=2").isSilent()
	stores.patch(own.operator, `{"spec":{"minReadySeconds":2}}`).isSilent()

	report("").says("Store.example.com: ready for enforce")
	adopt()
	stores.dev("kubectl set image statefulset db db=example/db:4").isDenied()
	stores.patch(own.operator, `{"spec":{"minReadySeconds":3}}`).isSilent()
	stores.admin("stsguard scan -n $NS").says("enforce (operator)")
}

func TestAnOperatorsModeReachesTheEntries(t *testing.T) {
	own := ownSite(t)
	own.guard(t, "{mode: off, config: {operators: [{owner: Store.example.com, mode: annotate}, {owner: DB.example.com, mode: off}]}}")
	for _, label := range []config.Mode{"", config.Enforce} {
		s := own.space(t, "", label).withSet(unknownKind)
		s.dev(setImage).warns("edit recorded;")
		require.Len(t, s.recorded(), 1)
		own.space(t, "", label).withDB().dev(setImage).isSilent()
	}
	own.space(t, "", config.Off).withSet(unknownKind).dev(setImage).isSilent()
	own.space(t, "", "").withSet("", replicas(1), partition(1)).dev(setImage).isSilent()
	own.system(t).admin("helm get values stsguard -o yaml | stsguard config validate --values -").succeeds()
}

func TestChangesToANamespacesOverrideAndModeLeaveATrace(t *testing.T) {
	s := inParallel(t, config.Warn)
	s.dev("kubectl label namespace $NS team=a && kubectl annotate namespace $NS note=a").isSilent()
	require.Empty(t, s.logged())
	s.dev(override("namespace $NS", time.Hour, "INC-7")).warns("every workload in this namespace")
	s.dev("kubectl annotate namespace $NS stsguard.io/override-until- stsguard.io/override-reason-").warns("override removed")
	s.dev("kubectl label --overwrite namespace $NS stsguard.io/mode=off").warns("from warn to off")
	for _, reason := range []string{"OverrideSet", "OverrideReduced", "ModeChanged"} {
		require.Contains(t, s.awaitEvent(reason).Message, "dev@example.com")
	}
}

// aQuietWeek is what the guard would have logged before the test began.
func aQuietWeek() string {
	var log strings.Builder
	for ago := range 170 {
		at := time.Now().Truncate(time.Hour).Add(-time.Duration(ago) * time.Hour)
		fmt.Fprintf(&log, `{"ts":%q,"msg":"still serving","replica":"a"}`+"\n", at.Format(time.RFC3339))
	}
	return log.String()
}
