package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/test/harness"
	"github.com/stsguard/stsguard/test/operator"
)

func TestWhoWrites(t *testing.T) {
	t.Parallel()
	var (
		none     = harness.Rule("example.com", "dbs", "get")
		reads    = harness.Rule("example.com", "stores", "list,watch")
		owner    = harness.Rule("example.com", "stores", "update")
		status   = harness.Rule("example.com", "stores/status", "patch")
		anything = harness.Rule("*", "*", "*")
	)
	for name, row := range map[string]struct {
		person  bool
		rights  rbacv1.PolicyRule
		manager string
		expect  expectation
	}{
		"a person with no rights on the owner cannot borrow the operator's name": {true, none, operator.Name, denied()},
		"nor can a ServiceAccount":                                       {false, none, operator.Name, denied("add it to stsguard's exemptions")},
		"an account that may only read the owner may be the operator":    {false, reads, operator.Name, unverified()},
		"nor can a person who may write only the owner":                  {true, owner, operator.Name, denied()},
		"a person with status rights and the operator's name may be it":  {true, status, operator.Name, unverified()},
		"a cluster admin is foreign":                                     {true, anything, "my-script", denied()},
		"a ServiceAccount with rights and the operator's name is it":     {false, owner, operator.Name, silent()},
		"so is a cluster-admin ServiceAccount under that name":           {false, anything, operator.Name, silent()},
		"a tool's name with a specific status grant may be the operator": {false, status, "Apache-HttpClient", unverified()},
		"a tool's name with blanket rights is foreign":                   {false, anything, "argocd-controller", denied()},
		"a tool's name without the status is foreign":                    {false, owner, "helm", denied()},
		"a renamed operator is known by its specific status grant":       {false, status, "new-name", silent()},
		"an unknown name with blanket rights is unverified":              {false, anything, "new-name", unverified()},
		"an unknown name without the status is unverified":               {false, owner, "new-name", unverified()},
	} {
		t.Run(name, func(t *testing.T) {
			s := inParallel(t, "").withSet(unknownKind)
			client := s.account("writer", row.rights)
			if row.person {
				client = s.person(row.rights)
			}
			row.expect(s.as(client, setImage+` --dry-run=server --field-manager="$1"`, row.manager))
			row.expect(s.patch(client.Named(row.manager), imagePatch))
		})
	}
}

func TestTheOperatorMayScaleAndRemove(t *testing.T) {
	s := inParallel(t, "").withSet(unknownKind)
	s.patch(s.operator, `{"spec":{"template":{"spec":{"nodeSelector":null}}}}`).isSilent()
	s.patch(s.operator, `{"spec":{"replicas":1}}`, "scale").isSilent()
	s.flushEvents()
	require.Empty(t, s.events(""))
}

func TestTheControlPlaneIsNeverInTheWay(t *testing.T) {
	s := inParallel(t, "").withSet(unknownKind)
	s.as(s.Admin, `kubectl patch statefulset db --as=system:kube-controller-manager --as-group=system:masters -p "$1"`, imagePatch).isSilent()
	s.as(s.Admin, `kubectl scale statefulset db --replicas=1 --as=system:kube-controller-manager-2 --as-group=system:masters`).isDenied()

	s.as(s.Admin, "kubectl delete store db --cascade=orphan").succeeds()
	require.Empty(t, s.get().OwnerReferences)
	s.dev("kubectl scale statefulset db --replicas=1").isSilent()
}

func TestConfiguredUsersAreTheOnlyOperators(t *testing.T) {
	s := inParallel(t, "").withSet(listedKind)
	s.patch(s.operator, `{"spec":{"minReadySeconds":1}}`).warns("looks like the operator")
	s.awaitEvent("OperatorUnlisted")
	s.patch(s.operator.Named("new-name"), `{"spec":{"replicas":1}}`).isDenied()
	listed, err := s.Person("outside-operator")
	require.NoError(t, err)
	s.as(listed, setImage).isSilent()
}

func TestWithNoStatusSubresourceRightsOnTheOwnerCount(t *testing.T) {
	s := inParallel(t, "").withSet(noStatusKind)
	s.patch(s.account("renamed", harness.Rule("example.com", "flats", "update")).Named("new-name"), imagePatch).isSilent()
}

func TestAServiceAccountIsNeverDeniedOnCachedRights(t *testing.T) {
	s := inParallel(t, "").withSet(unknownKind)
	upgraded := s.account("upgraded").Named("new-name")
	s.patch(upgraded, imagePatch).isDenied()
	require.NoError(t, s.Grant("system:serviceaccount:"+s.name+":upgraded", harness.Rule("example.com", "stores/status", "update")))
	s.patch(upgraded, imagePatch).isSilent()
}

func TestAnUnverifiedWriteIsReportedAndUnaltered(t *testing.T) {
	s := inParallel(t, config.Annotate).withSet(unknownKind)
	s.patch(s.account("maybe", harness.Rule("*", "*", "*")).Named("new-name"), imagePatch).warns("cannot tell")
	require.NotContains(t, s.get().Annotations, ownership.RecordAnnotation)
	require.Contains(t, s.awaitEvent("WriterUnverified").Message, ":maybe")
}

func TestReapplyingAnExportDoesNotMakeKubectlTheOperator(t *testing.T) {
	s := inParallel(t, "").withSet(unknownKind)
	s.as(s.Admin, "kubectl get statefulset db -o yaml | kubectl apply --server-side -f -").isSilent()
	s.as(s.Admin, setImage+" --field-manager=kubectl").isDenied()
}

func TestExemptions(t *testing.T) {
	s := inParallel(t, "").withSet(unknownKind)
	downscaler, err := s.ServiceAccount("tools", "downscaler")
	require.NoError(t, err)
	tuner, err := s.ServiceAccount("tuners", "any")
	require.NoError(t, err)
	keda, err := s.ServiceAccount("keda", "keda-operator")
	require.NoError(t, err)

	s.as(downscaler, "kubectl scale statefulset db --replicas=1").isSilent()
	s.as(downscaler, setImage).isDenied()
	s.as(tuner, "kubectl set resources statefulset db --limits=cpu=2").isSilent()
	s.as(tuner, "kubectl scale statefulset db --replicas=2").isDenied()
	s.as(keda, "kubectl scale statefulset db --replicas=0").isSilent()
	s.as(keda, setImage).isDenied()
	s.dev("kubectl rollout restart statefulset db").isSilent()
	for _, stamp := range []string{"cattle.io/timestamp", "reloader.stakater.com/last-reloaded-from"} {
		s.patch(s.Dev, `{"spec":{"template":{"metadata":{"annotations":{"`+stamp+`":"now"}}}}}`).isSilent()
	}

	strict := s.space(t, "", "").withSet(strictKind, func(set *appsv1.StatefulSet) {
		set.Spec.Template.Annotations = map[string]string{"kubectl.kubernetes.io/restartedAt": "never"}
	})
	strict.as(downscaler, "kubectl scale statefulset db --replicas=1").isDenied()
	strict.as(keda, "kubectl scale statefulset db --replicas=1").isDenied()
	strict.dev("kubectl rollout restart statefulset db").isDenied("restartedAt")
}
