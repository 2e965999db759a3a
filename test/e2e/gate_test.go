package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/cli/wait"
	"github.com/stsguard/stsguard/test/harness"
)

const (
	releaseUpgrade = "helm upgrade --install db test/e2e/testdata/release --reuse-values "
	releaseGate    = "helm get manifest db | stsguard wait -n $NS -f - "
)

// withRelease has helm install the owner Depot/db, and the operator make its set.
func (s *space) withRelease() *space {
	s.t.Helper()
	s.admin(releaseUpgrade).succeeds()
	uid := s.admin("kubectl get depot db -o jsonpath={.metadata.uid}").succeeds().Stdout
	return s.withSet("", replicas(1), func(set *appsv1.StatefulSet) {
		set.OwnerReferences = []metav1.OwnerReference{{APIVersion: "example.com/v1", Kind: "Depot", Name: "db", UID: types.UID(uid), Controller: new(true)}}
	})
}

func reports(status string) string {
	return `kubectl patch depot db --subresource=status --type=merge -p '{"status":` + status + `}'`
}

// ownedDeployment is a command that gives the owner a Deployment.
func ownedDeployment(image string) string {
	return `kubectl create deployment proxy --image=` + image + ` && kubectl patch deployment proxy -p "$(kubectl get statefulset db -o 'jsonpath={"{"}"metadata":{"{"}"ownerReferences":{.metadata.ownerReferences}}}')"`
}

// With -v, this prints the owners' table of docs/comparison.md.
func TestEachSituationOfAnOwner(t *testing.T) {
	t.Parallel()
	const seen = `{"observedGeneration":2}`
	for _, row := range []struct {
		name, values, then string
		state              chain.State
		blocker            string
	}{
		{"the set has what the owner asks for", "", "true", chain.Applied, ""},
		{"the operator has not seen the change", "tuning=fast", reports(`{"observedGeneration":1}`), chain.Pending, "OwnerNotApplied"},
		{"it has seen the change, and not applied it", "image=example/db:2", reports(seen), chain.Pending, "OwnerNotApplied"},
		{"it reports no generation, and has not applied it", "replicas=2", "true", chain.Pending, "OwnerNotApplied"},
		{"it is at work on a size", "size=3", reports(`{"observedGeneration":2,"conditions":[{"type":"Progressing","status":"True"}]}`), chain.Pending, "OwnerNotApplied"},
		{"the owner says Ready=False", "", reports(`{"conditions":[{"type":"Ready","status":"False"}]}`), chain.Failing, "OwnerFailing"},
		{"the owner says phase Failed", "", reports(`{"phase":"Failed"}`), chain.Failing, "OwnerFailing"},
		{"the owner has lost its set", "", "kubectl delete statefulset db --cascade=orphan", chain.Missing, "OwnerNotApplied"},
		{"the owner is terminating", "", `kubectl patch depot db --type=merge -p '{"metadata":{"finalizers":["example.com/keep"]}}' && kubectl delete depot db --wait=false`, chain.Missing, "OwnerNotApplied"},
		{"its Deployment is stuck", "", ownedDeployment(harness.BrokenImage), chain.Applied, "ImagePull"},
		{"its observedGeneration is no number", "", reports(`{"observedGeneration":"5f7d"}`), chain.Applied, ""},
		{"the operator is down, and a size has changed", "size=20", "true", chain.Unconfirmed, "OwnerUnconfirmed"},
		{"an unrelated size differs", "size=20", reports(seen), chain.Applied, ""},
		{"the owner says ApplyingChanges", "", reports(`{"phase":"ApplyingChanges"}`), chain.Pending, "OwnerNotApplied"},
	} {
		t.Run(row.name, func(t *testing.T) {
			s := inParallel(t, "").withRelease()
			if row.values != "" {
				s.apart().admin(releaseUpgrade + "--set " + row.values).succeeds()
			}
			s.admin(row.then).succeeds()
			var result wait.Result
			waited := s.admin("stsguard wait depot/db -n $NS --settle=0s --timeout=0s -o json")
			require.NoError(t, json.Unmarshal([]byte(waited.Stdout), &result), waited.Output())
			var blockers []string
			for _, item := range result.Items {
				if item.OwnerStatus != nil {
					require.Equal(t, row.state, item.OwnerStatus.State, item.Summary)
				}
				if item.Blockers != nil && (item.OwnerStatus != nil || item.Object.Kind != "StatefulSet") {
					blockers = append(blockers, string(item.Blockers[0].Reason))
				}
			}
			require.Equal(t, row.blocker, strings.Join(blockers, " "))
			waited.exits(min(len(row.blocker), 1))
			if testing.Verbose() {
				t.Logf("| %s | helm exits %d | stsguard exits %d |", row.name, s.admin(releaseUpgrade+"--wait --timeout=5s").Code, waited.Code)
			}
		})
	}
}

func TestWaitOutlastsAnOperatorThatStampsFirst(t *testing.T) {
	s := inParallel(t, "").withRelease().apart()
	s.admin(releaseUpgrade + "--set tuning=fast && " + reports(`{"observedGeneration":2}`)).succeeds()
	waiter := s.startWait(s.Admin, "depot/db", "--settle=90s")
	waiter.shows("Settling")
	s.patch(s.operator, `{"spec":{"template":{"metadata":{"annotations":{"tuning":"fast"}}}}}`).isSilent()
	waiter.succeeds()
	require.Equal(t, "fast", s.snapshot().pods[0].Annotations["tuning"])
}

func TestWaitDoesNotVouchForAFailedUpgrade(t *testing.T) {
	s := inParallel(t, "").withRelease()
	s.admin(releaseUpgrade+"--set web=example/web:1 && "+releaseGate).succeeds().says("Deployment/web: Complete", "DaemonSet/none: ", "objects of these kinds: ConfigMap")
	s.admin(releaseUpgrade + "--set web=example/web:hunter2,webLabel=other").exits(1).says("immutable")
	s.admin(releaseGate+"--timeout=0s").exits(1).says("ManifestDiffers", `.spec.template.spec.containers[name="web"].image`).omits("hunter2")
	s.admin("helm get manifest nothing 2>/dev/null | stsguard wait -n $NS -f -").exits(2).says("the command before the pipe has probably failed")
}

func TestStuckPodsAdviceWorksUnderABareStrategy(t *testing.T) {
	s := inParallel(t, "")
	s.admin(`kubectl create -f - <<<'{"apiVersion":"apps/v1","kind":"StatefulSet","metadata":{"name":"db"},"spec":{"updateStrategy":{"type":"RollingUpdate"},
		"selector":{"matchLabels":{"app":"db"}},"template":{"metadata":{"labels":{"app":"db"}},"spec":{"containers":[{"name":"db","image":"` + harness.BrokenImage + `"}]}}}}'`).succeeds()
	s.atRest()
	s.admin(setImage).succeeds()
	s.atRest()
	stuck := s.report("explain db").Rollout.Blockers[0]
	require.EqualValues(t, "StuckPod", stuck.Reason)
	s.admin(strings.Join(stuck.Next.Commands, " && ") + " && stsguard wait db -n $NS --timeout=1m").succeeds()
}

func TestAnEditedPodIsSeen(t *testing.T) {
	s := inParallel(t, "")
	s.withSet("", replicas(1)).apart()
	s.admin("stsguard explain db -n $NS --strict").succeeds()

	s.admin("kubectl set image pod db-0 db=example/db:debug && stsguard scan -n $NS --strict").exits(1).says("PodEdited")
	waited := s.admin("stsguard wait db -n $NS --timeout=0s").exits(1).Output()
	s.admin(harness.CommandIn(waited, "kubectl set image") + " && stsguard wait db -n $NS --timeout=1m").succeeds()
}

func TestTheGatesFlagsOnALiveOwner(t *testing.T) {
	const gate = releaseGate + "--settle=0s --timeout=0s "
	s := inParallel(t, "").withRelease()
	s.admin(reports(`{"conditions":[{"type":"Ready","status":"False"}]}`) + " && " + gate).exits(1).says("OwnerFailing")
	s.admin(gate + "--ignore-owner-conditions").succeeds()

	s.admin(reports(`{"conditions":null}`) + " && " + releaseUpgrade + "--set size=20").succeeds()
	s.admin(gate+"--strict=false").succeeds().says("Not checked", "Depot/db is Unconfirmed")
	s.admin(gate).exits(1).says("OwnerUnconfirmed")
}

func TestAGatedPodIsNamed(t *testing.T) {
	s := inParallel(t, "").withSet("", replicas(1))
	// The harness starts every pod but the real scheduler's, gated or not.
	s.patch(s.Admin, `{"spec":{"template":{"spec":{"schedulerName":"`+harness.RealScheduler+`","schedulingGates":[{"name":"example.com/quota"}]}}}}`).succeeds()
	eventually(t, "the gate's name", func() bool {
		return strings.Contains(s.admin("stsguard explain db -n $NS").Stdout, "example.com/quota")
	})
	s.admin("stsguard explain pod/db-0 -n $NS").succeeds().says("StatefulSet " + s.name + "/db: db-0 has a scheduling gate")
}
