package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestTheGuardMayChangeNothingButItsCABundle(t *testing.T) {
	s := inParallel(t, "")
	const patch = `kubectl patch $1webhookconfiguration stsguard --as=system:serviceaccount:stsguard-system:stsguard --dry-run=server --type=json -p "[$2]"`
	for _, kind := range []string{"validating", "mutating"} {
		s.admin(patch, kind, `{"op":"replace","path":"/webhooks/0/clientConfig/caBundle","value":"eA=="}`).succeeds()
		for _, change := range []string{
			`{"op":"add","path":"/webhooks/0/rules/0/resources/-","value":"secrets"}`,
			`{"op":"replace","path":"/webhooks/0/failurePolicy","value":"Fail"}`,
			`{"op":"remove","path":"/webhooks/0/matchConditions"}`,
			`{"op":"replace","path":"/webhooks/0/clientConfig/service/name","value":"other"}`,
			`{"op":"replace","path":"/webhooks/0/clientConfig","value":{"url":"https://127.0.0.1:1/"}}`,
			`{"op":"copy","from":"/webhooks/0","path":"/webhooks/0"},{"op":"replace","path":"/webhooks/0/name","value":"more.example.com"}`,
			`{"op":"remove","path":"/webhooks"}`,
			`{"op":"add","path":"/metadata/finalizers","value":["example.com/stay"]}`,
		} {
			s.admin(patch, kind, change).exits(1).says("nothing but caBundle")
		}
	}
}

func TestAScaleToThePresentCountClosesNothing(t *testing.T) {
	s := inParallel(t, "").withSet(unknownKind, replicas(1))
	s.dev("kubectl scale statefulset db --replicas=1 && kubectl label statefulset db team=a").isSilent()
	s.dev("kubectl scale statefulset db --replicas=1 && kubectl rollout restart statefulset db").isSilent()
}

func TestAnImageThatDoesNotParseIsNotShown(t *testing.T) {
	s := inParallel(t, "").withSet(unknownKind)
	require.NotContains(t, linesWith(s.dev("kubectl set image statefulset db db=https://user:hunter2@host/x").isDenied().Stderr, imagePath), "hunter2")
	require.NotContains(t, s.awaitEvent("EditDenied").Message+s.logged(), "hunter2")
}

func TestAnOperatorMayCopyAnOverrideThoughTheyAreRestricted(t *testing.T) {
	own := ownSite(t)
	own.guard(t, "{config: {overrides: {groups: [oncall], restrictNamespaces: true}}, "+readsStores+"}")
	s := own.space(t, "", "").withSet(unknownKind)
	account := s.clusterAdminAccount()
	for _, place := range []string{"namespace $NS", "store db"} {
		s.as(account, override(place, time.Hour, "copied")).isDenied()
		s.as(account, override(place, time.Hour, "copied")+" --field-manager=parent-operator").succeeds()
	}
}

func TestAMadeUpReviewLearnsNothingOfASet(t *testing.T) {
	own := ownSite(t)
	own.guard(t, "")
	s := own.space(t, "", "").withSet(unknownKind)
	const script = `scale() { printf '{"kind":"Scale","metadata":{"name":"%s","namespace":"%s","uid":"%s"},"spec":{"replicas":%s}}' $name $NS $uid $1; }
		name=$2 uid=$3
		curl -sk --noproxy '*' "https://$1/validate" -H 'Content-Type: application/json' -d '{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"1",
		"operation":"UPDATE","userInfo":{"username":"a"},"resource":{"group":"apps","version":"v1","resource":"statefulsets"},"subResource":"scale",
		"oldObject":'$(scale 1)',"object":'$(scale 2)'}}'`
	s.dev(script, own.replica.Address, "db", string(s.get().UID)).says("Store/db")
	s.dev(script, own.replica.Address, "db", "guess").omits("Store").prints(s.dev(script, own.replica.Address, "absent", "guess").Stdout)
}
