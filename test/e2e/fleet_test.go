package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/stsguard/stsguard/internal/cli/doctor"
	"github.com/stsguard/stsguard/internal/cli/explain"
	"github.com/stsguard/stsguard/test/harness"
)

func TestScanIsAPreviewWhereNoGuardIsInstalled(t *testing.T) {
	own := ownSite(t)
	s := own.space(t, "", "").withSet(unknownKind)
	s.dev(setImage).isSilent()
	s.admin("stsguard scan -n $NS --exit-code").exits(1).says("no: not installed", "this is a preview", "image").omits("enforce", "yes")
	s.admin("stsguard scan -n $NS -o json").succeeds().says(`"guarded": false`).omits(`"mode"`)
	s.admin("stsguard explain statefulset db -n $NS").succeeds().says("Not guarded: not installed")
	s.admin("stsguard explain -A -o name").prints("statefulset.apps/db\n")
	s.dev("stsguard scan -n $NS --no-headers | awk '{print $3, $NF}'").prints("<unknown> <unknown>\n")

	own.guard(t, "mode: annotate")
	s.dev("kubectl set resources statefulset db --limits=cpu=2").warns("edit recorded")
	var result explain.Result
	require.NoError(t, json.Unmarshal([]byte(s.admin("stsguard scan -n $NS -o json").succeeds().omits("preview").Stdout), &result))
	require.True(t, result.Items[0].Guarded)
	require.Equal(t, s.recorded(), result.Items[0].Recorded)
	withoutConfig := s.person(harness.Rule("", "namespaces", "get"), harness.Rule("admissionregistration.k8s.io", "validatingwebhookconfigurations", "list"))
	s.as(withoutConfig, "stsguard scan -n $NS --no-headers | awk '{print $3, $NF}'").prints("<unknown> yes\n")
}

func TestKubectlsHabits(t *testing.T) {
	s := inParallel(t, "").withSet(unknownKind)
	s.admin("stsguard --version").prints(strings.Replace(s.admin("stsguard version").succeeds().Stdout, "stsguard ", "stsguard version ", 1))
	s.admin("stsguard scan -n $NS -o name").prints(s.admin("kubectl get statefulsets -o name").Stdout)
	s.admin("stsguard scan -n $NS --no-headers").succeeds().says("Store/db").omits("OWNER")
	for _, command := range []string{"scan", "explain db", "explain -l a=b"} {
		s.admin("stsguard " + command + " -n no-such").exits(2).says(`namespaces "no-such" not found`)
	}
	s.dev(override("statefulset db", time.Hour, `$'bell\a del\x7f'`)).warns("override set")
	var result explain.Result
	require.NoError(t, yaml.UnmarshalStrict([]byte(s.admin("stsguard scan -n $NS -o yaml").succeeds().Stdout), &result))
	require.Equal(t, "bell\a del\x7f", result.Items[0].Override.Reason)
}

func TestConfigValidate(t *testing.T) {
	s := inParallel(t, "")
	const validate = "KUBECONFIG=/dev/null stsguard config validate "
	s.admin("helm get values stsguard -n stsguard-system -o yaml | " + validate + "--values - --warnings-as-errors").succeeds().prints("standard input is valid\n")
	s.admin(validate + "--values deploy/chart/values.yaml").succeeds()
	s.admin(`printf 'mode: warn\nmoed: a\n' | ` + validate + "-").exits(2).says("line 2: moed: unknown key")
	const doubtful = `echo 'exemptions: [{users: ["*"]}]' | ` + validate
	s.admin(doubtful + "-").succeeds().says("warning: standard input: line 1: exemptions[0].users[0]")
	s.admin(doubtful + "- --warnings-as-errors").exits(1)
	s.admin("stsguard config validat file").exits(2)
}

func TestOverridesCanBeRestricted(t *testing.T) {
	own := ownSite(t)
	own.guard(t, "{config: {overrides: {groups: [oncall], maxDuration: 30m, restrictNamespaces: true}, monitor: {heldAfter: 5s}}, "+readsStores+"}")
	s := own.space(t, "", "").withSet(unknownKind)
	offered := harness.CommandIn(s.dev(setImage).isDenied("Ask group oncall to run").Output(), "kubectl annotate")
	s.dev(offered).isDenied("only group oncall may")
	s.awaitEvent("OverrideDenied")

	const onCall = " --as=dev@example.com --as-group=oncall --as-group=system:authenticated"
	s.admin(override("statefulset db", time.Hour, "long") + onCall).isDenied("more than 30m away")
	s.admin(offered + onCall).warns("override set")
	require.Contains(t, s.awaitEvent("OverrideSet").Message, "urgent edit by dev@example.com")
	s.dev(setImage).warns("admitted under override")
	s.dev("kubectl annotate statefulset db stsguard.io/override-until-").isSilent()
	s.dev("kubectl scale statefulset db --replicas=1").isDenied()
	require.Contains(t, s.awaitEvent("OverrideEnded").Message, imagePath)
	require.InDelta(t, 1, own.replica.Metric("stsguard_hand_edited_sets", `owner_kind="Store"`, `"`+s.name+`"`), 0)

	for _, holder := range []string{"store db", "namespace $NS"} {
		s.admin(override(holder, time.Minute, "mine")).isDenied("only group oncall may")
		s.admin(override(holder, time.Minute, "ours") + onCall + " --as-group=system:masters").warns("override set")
	}
	s.admin(`kubectl create -f - <<<"$1"`, fmt.Sprintf(`{"apiVersion":"example.com/v1","kind":"Store","metadata":{"name":"new",
		"annotations":{"stsguard.io/override-until":%q,"stsguard.io/override-reason":"born open"}}}`, time.Now().Add(time.Minute).Format(time.RFC3339))).isDenied()
	s.admin(`kubectl patch store db --type=merge -p '{"metadata":{"annotations":{"stsguard.io/override-until":null}},"spec":{"tuning":"fast"}}'`).warns("override removed", "may overwrite a hand edit")
	require.Equal(t, 1, strings.Count(s.logged(), "OverrideReduced"), "both entries were called")
}

func TestDoctorFindsAConfigAtOddsWithTheEntries(t *testing.T) {
	own := ownSite(t)
	own.guard(t, "config: {deletion: ignore}")
	system, s := own.system(t), own.space(t, "", "").withSet(unknownKind)
	edit := func(config string) {
		system.admin(`kubectl patch configmap stsguard -p "$1"`, fmt.Sprintf(`{"data":{"config.yaml":%q}}`, config)).succeeds()
	}
	edit("{mode: annotate, deletion: deny, operators: [{owner: A.example.com, match: {labels: {tier: db}, ownerNameLabel: of}}]}")
	system.admin("stsguard doctor").exits(1).says("the pod that answered runs with enforce", "kubectl rollout restart deployment stsguard")
	own.replaceGuard(t)
	eventually(t, "the new mode", func() bool { return strings.Contains(s.dev(setImage+" --dry-run=server").Output(), "Warning") })
	s.dev(setImage).omits("edit recorded").warns("missing from the record")
	require.Empty(t, s.recorded())
	system.admin("stsguard doctor").exits(1).says("other edits are not recorded", "no webhook deletion.stsguard.io", "the workloads of A.example.com").omits("runs with")

	edit("operators: [{owner: Store.example.com, users: ['system:serviceaccount:operators:db-oprator']}]")
	system.admin("stsguard doctor").exits(1).says("FAIL  no such ServiceAccount: system:serviceaccount:operators:db-oprator")

	edit("moed: warn")
	var report struct {
		Healthy bool
		Checks  []doctor.Check
	}
	require.NoError(t, json.Unmarshal([]byte(system.admin("stsguard doctor -o json").exits(1).Stdout), &report))
	require.False(t, report.Healthy)
	failed := slices.DeleteFunc(report.Checks, func(check doctor.Check) bool { return check.Status != "fail" })
	require.Len(t, failed, 1)
	require.Equal(t, "config", failed[0].Subject)
	require.Contains(t, failed[0].Text, "line 1: moed: unknown key")

	edit("")
	system.admin(`kubectl patch mutatingwebhookconfiguration stsguard -p '{"webhooks":[{"name":"scale.stsguard.io","$patch":"delete"}]}'`).succeeds()
	system.admin("stsguard doctor").exits(1).says("there is no webhook scale.stsguard.io")
	system.admin("helm install second deploy/chart -n other --create-namespace --set nameOverride=shield,rolloutChecks.enabled=false --set service.port=1").succeeds()
	system.admin("stsguard doctor").exits(1).says("a second installation", "second-shield")
	system.admin(runbookCommand(t, "kubectl delete validatingwebhookconfiguration")).succeeds()
	system.admin("kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations").says("No resources")
}
