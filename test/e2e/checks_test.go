package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/stsguard/stsguard/internal/cli/history"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/rolloutcheck"
	"github.com/stsguard/stsguard/test/harness"
)

const (
	dbRecord    = "db.db.example.com"
	depotRecord = "db.depot.example.com"
)

// check returns an empty one if there is none.
func (s *space) check(name string) rolloutcheck.Check {
	s.t.Helper()
	var check rolloutcheck.Check
	if stored, err := s.Admin.Dynamic.Resource(rolloutcheck.Resource).Namespace(s.name).Get(s.t.Context(), name, metav1.GetOptions{}); err == nil {
		raw, _ := stored.MarshalJSON()
		require.NoError(s.t, json.Unmarshal(raw, &check))
	}
	return check
}

// awaitCheck waits for a current verdict whose message has all the parts.
func (s *space) awaitCheck(name string, parts ...string) rolloutcheck.Check {
	s.t.Helper()
	var check rolloutcheck.Check
	require.NoError(s.t, harness.Eventually(func() error {
		check = s.check(name)
		ready := meta.FindStatusCondition(check.Status.Conditions, rolloutcheck.Ready)
		for _, part := range parts {
			if ready == nil || check.Status.ObservedGeneration != check.Generation || !strings.Contains(ready.Message, part) {
				return fmt.Errorf("%s does not say %q: %+v", name, part, check.Status)
			}
		}
		return nil
	}))
	return check
}

func declare(name, kind, spec string) string {
	return fmt.Sprintf(`kubectl apply -f - <<<'{apiVersion: stsguard.io/v1alpha1, kind: RolloutCheck, metadata: {name: %s},
		spec: {owner: {apiVersion: example.com/v1, kind: %s, name: db}, %s}}'`, name, kind, spec)
}

func TestARecordFollowsAChangeToThePods(t *testing.T) {
	s := inParallel(t, "").withDB()
	s.admin(declare("release", "DB", "stalledAfter: 2s") + " && kubectl wait --for=condition=Ready rolloutcheck/release rolloutcheck/" + dbRecord + " --timeout=1m").succeeds()

	s.admin(`kubectl patch db db --type=merge -p '{"spec":{"image":"example/db:2","keepsPartition":true}}' >/dev/null &&
		kubectl get rolloutchecks -o 'jsonpath={.items[*].status.conditions[?(@.type=="Ready")].status}'`).prints("False False")
	s.awaitCheck(dbRecord, "PartitionHolds: StatefulSet/db")
	s.admin("kubectl wait --for=condition=Stalled rolloutcheck/release --timeout=1m && kubectl get rolloutchecks").succeeds().
		says("READY", "REASON", "UPDATED", "CHANGED", "PartitionHolds", "0/3")
	require.Nil(t, meta.FindStatusCondition(s.check("release").Status.Conditions, rolloutcheck.Reconciling))
	s.admin("stsguard history db/db -n $NS").succeeds().says("creates it", "sets spec.image, spec.keepsPartition", "waits: PartitionHolds")
	s.admin("stsguard explain db -n $NS").succeeds().says("was last changed at", "sets spec.image")

	s.admin(`kubectl patch db db --type=merge -p '{"spec":{"keepsPartition":null,"image":"example/db:3"}}' &&
		kubectl wait --for=condition=Ready rolloutcheck/release --timeout=2m`).succeeds()
	require.Len(t, s.podsWithImage("example/db:3"), 3)
	var listed history.Result
	require.NoError(t, json.Unmarshal([]byte(s.admin("stsguard history -n $NS --since=1h -o json").succeeds().Stdout), &listed))
	require.Len(t, listed.Items, 3)
	last := listed.Items[2]
	require.Equal(t, []string{"kubectl-patch", "spec.keepsPartition"}, append([]string{last.Manager}, last.Removed...))
	require.NotNil(t, last.Seconds)
	require.Contains(t, linesWith(s.replica.Log(), `"msg":"change landed"`), `"namespace":"`+s.name+`"`)
	require.Positive(t, s.replica.Metric("stsguard_change_landing_seconds_count", `owner_kind="DB"`))
	require.Equal(t, []string{operatorUser}, s.check(dbRecord).Status.OperatorAccounts)

	s.admin(`kubectl patch rolloutcheck $1 --type=merge -p '{"spec":{"strict":false,"owner":{"name":"other"}}}'`, dbRecord).succeeds()
	eventually(t, "the server's spec", func() bool { return s.check(dbRecord).Spec.Strict })
	require.Len(t, s.awaitCheck(dbRecord, "DB/db").Status.Changes, 3)

	s.admin("kubectl delete db db").succeeds()
	s.awaitCheck("release", "DB/db does not exist")
	eventually(t, "the garbage collector", func() bool { return s.check(dbRecord).Name == "" })
}

func TestWhatADeclaredCheckWaitsFor(t *testing.T) {
	s := inParallel(t, "").withSet(derivedKind, replicas(1)).patchOwner(derivedKind, `{"spec":{"tuning":"slow"}}`).withSet(unknownKind, named("db-store"))
	s.admin(strings.Join([]string{
		declare("strict", "Depot", ""), declare("lenient", "Depot", "strict: false"), declare("unreadable", "Store", "strict: false"),
		declare("expecting", "Depot", "strict: false, expect: {tuning: hunter2}"), declare("misspelt", "depot", ""),
	}, " && ")).succeeds()
	s.apart().patchOwner(derivedKind, `{"spec":{"tuning":"fast"}}`)
	s.awaitCheck("strict", "OwnerUnconfirmed")
	s.awaitCheck("lenient", "Complete")
	s.awaitCheck("unreadable", "NotRead: stsguard may not read Store/db")
	s.awaitCheck("misspelt", "depot/db does not exist")
	s.awaitCheck(depotRecord, "OwnerUnconfirmed")
	require.NotContains(t, fmt.Sprint(s.awaitCheck("expecting", "ManifestDiffers", ".spec.tuning").Status), "hunter2")
	s.patchOwner(derivedKind, `{"spec":{"tuning":"hunter2"}}`).awaitCheck("expecting", "Complete")

	accept := harness.CommandIn(s.admin("stsguard wait depot/db"+lookOnce).exits(1).Output(), "kubectl annotate rolloutcheck")
	s.as(s.person(harness.Rule("stsguard.io", "rolloutchecks", "get,patch")), accept).succeeds()
	s.admin("stsguard wait depot/db" + lookOnce).succeeds().says("accepted by hand")
	s.awaitCheck("strict", "Complete", "accepted by hand")
	s.admin("stsguard history depot/db -n $NS").succeeds().says("accepted by " + s.name + "@example.com")
	s.admin("kubectl get rolloutcheck strict -o yaml | stsguard wait -f -" + lookOnce).succeeds().says("kinds: RolloutCheck")
}

func TestACheckFollowsGeneratedOwnersDownToTheirPods(t *testing.T) {
	s := inParallel(t, "").withSet(derivedKind, replicas(1))
	generate := func(kind, child, parent string) {
		s.admin(`kubectl create -f - <<<"{apiVersion: example.com/v1, kind: Depot, metadata: {name: $3}, spec: {}}" &&
			uid=$(kubectl get depot $3 -o jsonpath={.metadata.uid}) &&
			kubectl patch $1 $2 --type=merge -p "metadata: {ownerReferences: [{apiVersion: example.com/v1, kind: Depot, name: $3, uid: $uid, controller: true}]}"`,
			kind, child, parent).succeeds()
		s.setsStatus("depot", parent, `{"observedGeneration":1}`)
	}
	generate("depot", "db", "middle")
	generate("depot", "middle", "top")
	const top = "top.depot.example.com"
	eventually(t, "the pod below both", func() bool { return s.awaitCheck(top, "Complete").Status.UpdatedPods == "1/1" })

	s.patch(s.operator, `{"spec":{"updateStrategy":{"rollingUpdate":{"partition":1}},"template":{"spec":{"hostname":"new"}}}}`).succeeds()
	s.awaitCheck(top, "PartitionHolds: StatefulSet/db")
	s.patch(s.operator, `{"spec":{"updateStrategy":{"rollingUpdate":{"partition":0}}}}`).succeeds()
	s.awaitCheck(top, "Complete")

	// The guard may not read a Store, so it cannot rule out that one is generated too.
	s.withSet(unknownKind, named("db-store")).admin(`kubectl patch depot top --type=merge -p '{"spec":{"tuning":"fast"}}'`).succeeds()
	s.setsStatus("depot", "top", `{"observedGeneration":2}`)
	s.awaitCheck(top, "Store/db may be generated by it")
}

func named(name string) edit {
	return func(set *appsv1.StatefulSet) { set.Name = name }
}

func TestAnAccountsRemovalAndARefusalOutlastTheNextChange(t *testing.T) {
	const (
		gate      = "stsguard wait depot/db" + lookOnce
		tolerates = `"tolerations":[{"key":"a","operator":"Exists"}]`
	)
	s := inParallel(t, "").withSet(derivedKind, replicas(1)).patchOwner(derivedKind, `{"spec":{"replicas":1,`+tolerates+`}}`)
	s.patch(s.operator, `{"spec":{"template":{"spec":{`+tolerates+`}}}}`).succeeds()
	s.awaitCheck(depotRecord, "Complete")
	observe := func() {
		s.setsStatus("depot", "db", `{"observedGeneration":`+s.admin("kubectl get depot db -o jsonpath={.metadata.generation}").Stdout+`}`)
	}

	// In the second of the operator's last write, the change would count as seen and could land before it is tried.
	s.apart().patchOwner(derivedKind, `{"spec":{"serviceName":"other"}}`).patch(s.operator, `{"spec":{"serviceName":"other"}}`).exits(1)
	s.awaitCheck(depotRecord, "refused")
	s.apart().patchOwner(derivedKind, `{"spec":{"tuning":"fast"}}`)
	observe()
	s.admin(gate).exits(1).says("OwnerFailing")
	s.patchOwner(derivedKind, `{"spec":{"serviceName":null,"tuning":null}}`)
	observe()
	s.awaitCheck(depotRecord, "Complete")
	s.admin(gate).succeeds()

	pipeline := s.account("pipeline", harness.Rule("example.com", "depots", "get,patch")).Named("script")
	require.NoError(t, pipeline.Discovery().RESTClient().Patch("application/merge-patch+json").AbsPath("/apis/example.com/v1").Namespace(s.name).
		Resource("depots").Name("db").Body([]byte(`{"spec":{"tolerations":null}}`)).Do(t.Context()).Error())
	s.patchOwner(derivedKind, `{"spec":{"tuning":"fast"}}`).operatorSets(`"image":"example/db:2"`).settle(1)
	observe()
	s.admin(gate).exits(1).says("OwnerUnconfirmed", "spec.tolerations")
	s.admin("kubectl get depots,statefulsets,pods,rolloutchecks -o yaml --show-managed-fields | stsguard explain --strict -f -").exits(1).says("spec.tolerations")
	require.Contains(t, s.awaitCheck(depotRecord, "spec.tolerations").Status.Changes[1].User, "pipeline")
}

func TestTheKeptAccountMayDeleteClaimsAndAPipelineMayNot(t *testing.T) {
	s := inParallel(t, "")
	operator, pipeline := s.account("operator", harness.Rule("*", "*", "*")).Named("admin-operator"), s.clusterAdminAccount()
	own := *s.site
	own.operator = operator
	(&space{&own, t, s.name}).withSet(derivedKind, replicas(1), func(set *appsv1.StatefulSet) {
		set.Spec.PersistentVolumeClaimRetentionPolicy = &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{WhenDeleted: "Delete", WhenScaled: "Delete"}
		require.NoError(t, yaml.Unmarshal([]byte(`[{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]`), &set.Spec.VolumeClaimTemplates))
	}).patchOwner(derivedKind, `{"spec":{"replicas":1}}`)
	eventually(t, "a denial", func() bool { return s.as(pipeline, "kubectl delete statefulset db --dry-run=server").denied() })
	s.as(pipeline, "kubectl scale statefulset db --replicas=0").isDenied()
	s.patch(operator, `{"spec":{"replicas":0}}`, "scale").isSilent()
}

func TestWhoMayDoWhatWithACheck(t *testing.T) {
	s := inParallel(t, config.Off)
	s.admin("kubectl create rolebinding edit --clusterrole=edit --user=editor && kubectl create rolebinding view --clusterrole=view --user=viewer").succeeds()
	own := func(user, rest string) outcome { return s.admin("kubectl auth can-i --as=" + user + " " + rest) }
	s.admin(`kubectl get clusterroles -l rbac.authorization.k8s.io/aggregate-to-edit=true,rbac.authorization.k8s.io/aggregate-to-admin=true -o name`).says("stsguard-edit")
	s.admin(`kubectl get clusterroles -l rbac.authorization.k8s.io/aggregate-to-view=true -o name`).omits("stsguard")
	s.admin("kubectl create rolebinding checks --clusterrole=stsguard-edit --user=editor").succeeds()
	eventually(t, "the right", func() bool { return own("editor", "create rolloutchecks").Code == 0 })
	own("editor", "patch rolloutchecks --subresource=status").exits(1)
	own("viewer", "get rolloutchecks").exits(1)
	own("system:serviceaccount:stsguard-system:stsguard", "list secrets").exits(1)
}

func TestTheGuardAnswersWithoutItsCRDLeaseOrController(t *testing.T) {
	own := ownSite(t)
	own.guard(t, "{rolloutChecks: {settle: 0s}, "+readsStores+"}")
	s, system := own.space(t, "", "").withSet(unknownKind, replicas(1)), own.system(t)
	s.awaitCheck("db.store.example.com", "Complete")

	own.addon.API.Break("/status", harness.Hang)
	s.admin(`kubectl patch store db --type=merge -p '{"spec":{"tuning":"fast"}}'`).isSilent()
	own.addon.API.Break("/leases/stsguard", 403)
	system.admin("kubectl delete lease stsguard").succeeds()
	eventually(t, "doctor on the lease", func() bool { return strings.Contains(s.admin("stsguard doctor").Output(), "no leader") })
	s.dev(setImage).isDenied()

	// With no controller at work, the stored format can be read back as it was written.
	fixture, err := os.ReadFile("../../internal/rolloutcheck/testdata/v1alpha1.yaml")
	require.NoError(t, err)
	var written, stored struct{ Spec, Status json.RawMessage }
	require.NoError(t, yaml.Unmarshal(fixture, &written))
	read := s.admin(`kubectl create -f - <<<"$1" >/dev/null && kubectl patch rolloutcheck orders.db.example.com --subresource=status --type=merge -p "$2" -o json`,
		string(fixture), `{"status":`+string(written.Status)+`}`).isSilent().Stdout
	require.NoError(t, json.Unmarshal([]byte(read), &stored))
	require.JSONEq(t, string(written.Spec), string(stored.Spec))
	require.JSONEq(t, string(written.Status), string(stored.Status))

	system.admin("kubectl delete crd rolloutchecks.stsguard.io").succeeds()
	own.replaceGuard(t)
	eventually(t, "doctor on the CRD", func() bool { return strings.Contains(s.admin("stsguard doctor").Output(), "no CRD") })
	s.admin(`kubectl patch store db --type=merge -p '{"spec":{"tuning":"slow"}}'`).isSilent()
	s.dev(setImage).isDenied()

	require.NoError(t, own.addon.Upgrade(readsStores))
	system.admin("helm uninstall stsguard && kubectl get crd rolloutchecks.stsguard.io").succeeds()
}

func TestACheckSpeaksOnlyOfItsOwnNamespace(t *testing.T) {
	own, wide := siteToBreak(t, ""), harness.Kind{GroupKind: harness.KindOf("Wide.example.com").GroupKind, ClusterScoped: true}
	require.NoError(t, own.AddKinds(wide))
	require.NoError(t, own.Grant(operatorUser, harness.Rule("example.com", "wides,wides/status", "update")))
	own.guard(t, "{rolloutChecks: {settle: 0s}, rbac: {extraOwners: [{group: example.com, resources: [wides]}]}}")
	reference, err := own.CreateOwner(wide, "", "db", map[string]any{})
	require.NoError(t, err)
	owned := func(set *appsv1.StatefulSet) { set.OwnerReferences = []metav1.OwnerReference{reference} }
	healthy, held := own.space(t, "", "").withSet("", replicas(1), owned), own.space(t, "", "").withSet("", replicas(2), partition(2), owned)
	held.patch(own.operator, imagePatch).succeeds()
	bystander := own.space(t, "", "")
	bystander.admin(declare("curious", "Wide", "")).succeeds()

	const record = "db.wide.example.com"
	require.Equal(t, "0/2", held.awaitCheck(record, "PartitionHolds").Status.UpdatedPods)
	require.Equal(t, "1/1", healthy.awaitCheck(record, "Complete").Status.UpdatedPods)
	require.Equal(t, "0/0", bystander.awaitCheck("curious", "no workload in this namespace").Status.UpdatedPods)
	healthy.apart().admin(`kubectl patch wide db --type=merge -p '{"spec":{"tuning":"fast"}}'`).succeeds()
	require.Equal(t, []string{"spec.tuning"}, healthy.awaitCheck(record, "OwnerUnconfirmed").Status.Changes[0].Set)
}

func TestOnlyTheOperatorClosesARemovalThatTheGuardMissed(t *testing.T) {
	const (
		gate      = "stsguard wait store/db" + lookOnce
		record    = "db.store.example.com"
		tolerates = `"tolerations":[{"key":"a","operator":"Exists"}]`
	)
	own := ownSite(t)
	own.guard(t, "{mode: warn, rolloutChecks: {settle: 0s}, "+readsStores+"}")
	s := own.space(t, "", "").withSet(unknownKind, replicas(1)).patchOwner(unknownKind, `{"spec":{"replicas":1,`+tolerates+`}}`)
	s.patch(s.operator, `{"spec":{"template":{"spec":{`+tolerates+`}}}}`).succeeds()
	s.dev("kubectl rollout restart statefulset db").succeeds()
	s.apart().awaitCheck(record, "Complete")

	own.addon.Withdraw(own.replica)
	own.replica.Signal(syscall.SIGTERM)
	own.replica.Wait()
	s.patchOwner(unknownKind, `{"spec":{"tolerations":null}}`)
	s.admin(gate).exits(1).says("OwnerUnconfirmed", "spec.tolerations")

	s.dev("kubectl set env statefulset db DEBUG=1 && kubectl set env statefulset db DEBUG-").succeeds()
	s.apart().admin(gate).exits(1).says("OwnerUnconfirmed", "spec.tolerations")
	own.replaceGuard(t)
	s.awaitCheck(record, "OwnerUnconfirmed", "spec.tolerations")

	s.patch(s.operator, `{"spec":{"template":{"spec":{"tolerations":null}}}}`).succeeds()
	s.awaitCheck(record, "Complete")
	s.admin(gate).succeeds()
}
