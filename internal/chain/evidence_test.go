package chain_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
	"github.com/stsguard/stsguard/test/apistub"
)

const (
	seenAt2    = "status: {observedGeneration: 2}"
	noSettings = "spec: {replicas: null, image: null}"
)

// written is a patch for a set that the operator last wrote so long ago.
func written(span time.Duration, more ...string) string {
	entry := strings.Replace(apistub.OwnedBy("Store", "db"), apistub.AnHourAgo(), apistub.Ago(span), 1)
	return apistub.With(entry, append([]string{"{metadata: {generation: 5}, status: {observedGeneration: 5}}"}, more...)...)
}

// statusBy is a patch for an owner that was changed five minutes ago, and whose status these managers have written so long ago.
func statusBy(writers map[string]time.Duration) string {
	entries := []string{fmt.Sprintf(`{manager: helm, time: %q, fieldsV1: {"f:spec": {}}}`, apistub.Ago(5*time.Minute))}
	for manager, span := range writers {
		entries = append(entries, fmt.Sprintf(`{manager: %s, time: %q, subresource: status, fieldsV1: {"f:status": {}}}`, manager, apistub.Ago(span)))
	}
	return "metadata: {generation: 2, managedFields: [" + strings.Join(entries, ",") + "]}"
}

func container(members string) string {
	return "spec: {template: {spec: {containers: [{name: db, image: 'example/db:1', " + members + "}]}}}"
}

type expectation struct {
	given
	state chain.State
	says  string
}

func expect(t *testing.T, rows map[string]expectation) {
	t.Helper()
	for name, row := range rows {
		t.Run(name, func(t *testing.T) {
			verdict := row.assess(t)
			require.Equal(t, row.state, verdict.State, verdict.Message)
			require.Contains(t, fmt.Sprint(verdict.Message, verdict.Caveats), row.says)
		})
	}
}

func TestAResourceWithNoWorkload(t *testing.T) {
	const ready = "status: {conditions: [{type: Ready, status: 'True'}]}"
	alone := func(owner ...string) given {
		return given{owner: append([]string{noSettings}, owner...), sets: []string{}}
	}
	fresh := fmt.Sprintf("metadata: {creationTimestamp: %q}", apistub.Ago(time.Second))
	expect(t, map[string]expectation{
		"a topic":                   {alone("spec: {replicas: 3, partitions: 12}", ready), chain.Applied, "owns no workload"},
		"a topic that was changed":  {alone("spec: {replicas: 3}", ready, apistub.Changed(5*time.Minute)), chain.Applied, ""},
		"a new topic":               {alone("spec: {replicas: 3}", ready, fresh), chain.Settling, "may still make"},
		"a monitor":                 {alone("spec: {interval: 5s}", apistub.Changed(5*time.Minute)), chain.Applied, ""},
		"a failed first install":    {alone("status: {phase: Failed}"), chain.Failing, "phase=Failed"},
		"a version and a size":      {alone("spec: {version: '8.1', storage: {size: 5Gi}}"), chain.Missing, "no status that says done"},
		"a status that only stamps": {alone("{spec: {version: '8.1'}, status: {observedGeneration: 1}}"), chain.Missing, ""},
		"pods that are nowhere":     {alone("spec: {replicas: 3, image: 'example/db:1'}", ready), chain.Missing, "no workload"},
		"pods that have failed":     {alone("{spec: {replicas: 3, image: 'example/db:1'}, status: {phase: Failed}}"), chain.Missing, "phase=Failed"},
	})
}

func TestWhatShowsThatTheOperatorSawAChange(t *testing.T) {
	lately := apistub.Changed(5 * time.Minute)
	now := time.Now()
	const twoPods = "{spec: {replicas: 2}, status: {replicas: 2, readyReplicas: 2, updatedReplicas: 2}}"
	pods := func(first, second time.Duration) []workload.Pod {
		return []workload.Pod{
			{Name: "db-0", Revision: "a", Ready: true, Created: now.Add(-first)}, {Name: "db-1", Revision: "a", Ready: true, Created: now.Add(-second)},
		}
	}
	rolled := func(pods []workload.Pod, placed time.Duration) given {
		revisions := []workload.Revision{{Name: "a", Placed: now.Add(-placed), HasPlaced: true}}
		return given{owner: patches(lately, "spec: {replicas: 2}"), sets: patches(written(4*time.Minute, twoPods)), around: surroundings{Pods: pods, Revisions: revisions}}
	}
	expect(t, map[string]expectation{
		"a restored generation":         {given{owner: patches("status: {observedGeneration: 7}")}, chain.Pending, "seen generation 7"},
		"a generation of zero":          {given{owner: patches("status: {observedGeneration: 0}")}, chain.Pending, "seen generation 0"},
		"another controller's status":   {given{owner: patches(statusBy(map[string]time.Duration{"operator": time.Hour, "backups": time.Minute}))}, chain.Unconfirmed, ""},
		"the operator's second name":    {given{owner: patches(statusBy(map[string]time.Duration{"store-controller": time.Minute}))}, chain.Applied, ""},
		"a status under a pause":        {given{owner: patches(statusBy(map[string]time.Duration{"operator": time.Minute}), "spec: {paused: true}")}, chain.Paused, ""},
		"a generation under a pause":    {given{owner: patches(lately, seenAt2, "spec: {paused: true}")}, chain.Paused, ""},
		"the rollout of the change":     {rolled(pods(3*time.Minute, 4*time.Minute), 4*time.Minute), chain.Applied, ""},
		"a step of an earlier rollout":  {rolled(pods(3*time.Minute, 4*time.Minute), 6*time.Minute), chain.Unconfirmed, ""},
		"a scale-up on an old template": {rolled(pods(time.Hour, 3*time.Minute), time.Hour), chain.Applied, ""},
		"a refusal at the first generation": {given{around: surroundings{Events: []chain.Event{
			{About: object.Ref{Kind: "StatefulSet"}, Source: finding.EventSource, Reason: finding.UpdateRefused, Time: now},
		}}}, chain.Failing, "refused"},
	})
}

func TestWhatMeetsTheOwnersField(t *testing.T) {
	asks := func(spec, set string) given {
		return given{owner: patches(apistub.Changed(5*time.Minute), seenAt2, "spec: {"+spec+"}"), sets: patches(set)}
	}
	first := func(spec, set string) given { return given{owner: patches("spec: {" + spec + "}"), sets: patches(set)} }
	const args = "args: [--min, '5', --max, '1']"
	expect(t, map[string]expectation{
		"false against true":         {asks("hostNetwork: false", "spec: {template: {spec: {hostNetwork: true}}}"), chain.Pending, "spec.hostNetwork"},
		"false against nothing":      {asks("hostNetwork: false", ""), chain.Applied, ""},
		"false in a struct":          {asks("containerSecurityContext: {privileged: false}", container("securityContext: {privileged: true}")), chain.Pending, ""},
		"args in another order":      {asks(args, container("args: [--min, '1', --max, '5']")), chain.Pending, "spec.args"},
		"args among the operator's":  {asks(args, container("args: [serve, --min, '5', --tls, --max, '1']")), chain.Applied, ""},
		"the operator's pull policy": {first("imagePullPolicy: IfNotPresent", container("imagePullPolicy: Always")), chain.Applied, "own choice"},
		"a changed pull policy":      {asks("imagePullPolicy: IfNotPresent", container("imagePullPolicy: Always")), chain.Pending, ""},
		"an image is no choice":      {first("image: 'example/db:2'", ""), chain.Pending, ""},
	})
}

func TestAnAdjustedLimitStaysAChoiceAfterANewLabel(t *testing.T) {
	const lowLimit = "spec: {resources: {limits: {memory: 128Mi}}}"
	sets, memory := patches(written(time.Hour, container("resources: {limits: {memory: 250Mi}}"))), &chain.Memory{}
	require.True(t, given{owner: patches(apistub.Changed(2*time.Hour), lowLimit), sets: sets}.node(t, memory).Done)

	labelled := given{owner: patches(apistub.Changed(5*time.Minute), lowLimit), sets: sets}
	require.True(t, labelled.node(t, memory).Done, "the generation is the one that was seen")
}

func TestWhenTheSettleTimeIsSkipped(t *testing.T) {
	const pools = "spec: {replicas: null, pools: [{name: a, replicas: 1}, {name: b, replicas: 1}]}"
	changed := apistub.Changed(10 * time.Second)
	a, b := written(5*time.Second, "metadata: {name: db-a}"), written(5*time.Second, "metadata: {name: db-b}")
	oneOfTwo := func(status string) given {
		return given{owner: patches(changed, pools, status), sets: patches(a, "metadata: {name: db-b}")}
	}
	expect(t, map[string]expectation{
		"every workload was written": {given{owner: patches(changed, pools), sets: patches(a, b)}, chain.Applied, ""},
		"one of two was":             {oneOfTwo("status: {phase: Running}"), chain.Settling, ""},
		"a part is yet to be made":   {given{owner: patches(changed, "spec: {proxy: {replicas: 2}}"), sets: patches(written(time.Second))}, chain.Settling, ""},
		"a deleted set has pods": {
			given{owner: patches(changed, pools), sets: patches(a, b), around: surroundings{Deleted: []object.Ref{{Name: "db-c"}}}}, chain.Pending, "db-c was deleted",
		},
		"a neighbour's has": {given{owner: patches(changed, pools), sets: patches(a, b), around: surroundings{Deleted: []object.Ref{{Name: "dbx"}}}}, chain.Applied, ""},
	})

	memory := &chain.Memory{}
	require.Equal(t, chain.Pending, oneOfTwo("status: {phase: Updating}").node(t, memory).State)
	require.Equal(t, chain.Applied, oneOfTwo("status: {phase: Running}").node(t, memory).State)
}

func TestGrownClaimsDoNotDoForAnOperatorThatDeletesSets(t *testing.T) {
	const tenGi = "spec: {volumeClaimTemplates: [{metadata: {name: data}, spec: {resources: {requests: {storage: 10Gi}}}}]}"
	grown := surroundings{Claims: []chain.Claim{{Name: "data-db-0", Size: "20Gi"}}}
	verdict := given{profile: "deletesRefusedSets: true", owner: patches("spec: {storage: {size: 20Gi}}"), sets: patches(tenGi), around: grown}.assess(t)
	require.Equal(t, chain.Pending, verdict.State)
}

func TestAPoolThatWasRenamedLeavesItsSet(t *testing.T) {
	for _, key := range []string{"pools", "roleGroups", "members"} {
		for name, pools := range map[string]string{"alone": "{warm: {replicas: 1}}", "beside another": "{warm: {replicas: 1}, hot: {replicas: 1}}"} {
			sets := patches("metadata: {name: db-cold}", written(4*time.Minute, "metadata: {name: db-warm}"))
			if name != "alone" {
				sets = append(sets, "metadata: {name: db-hot}")
			}
			verdict := given{owner: patches(apistub.Changed(5*time.Minute), seenAt2, "spec: {replicas: null, "+key+": "+pools+"}"), sets: sets}.assess(t)
			require.Equal(t, chain.Pending, verdict.State, "%s, %s", key, name)
			require.Contains(t, verdict.Message, "db-cold matches no entry")
		}
	}
}

func TestTheOwnersHealth(t *testing.T) {
	conditions := func(list string) given { return given{owner: patches("status: {conditions: [" + list + "]}")} }
	status := func(members string) given { return given{owner: patches("status: {" + members + "}")} }
	const failed = "{type: ReconcileFailed, status: 'True', lastTransitionTime: '2030-01-02T00:00:00Z'}"
	expect(t, map[string]expectation{
		"unknown":                  {conditions("{type: Ready, status: Unknown}"), chain.Pending, "Ready=Unknown"},
		"not synced":               {conditions("{type: Synced, status: 'False'}"), chain.Failing, ""},
		"not succeeded":            {conditions("{type: ReconcileSucceeded, status: 'False'}"), chain.Failing, ""},
		"a backup":                 {conditions("{type: BackupSucceeded, status: 'False'}"), chain.Applied, ""},
		"a failure":                {conditions(failed), chain.Failing, ""},
		"beside its success":       {conditions(failed + ", {type: ReconcileSuccess, status: 'True'}"), chain.Applied, "also reports ReconcileFailed"},
		"beside another's success": {conditions(failed + ", {type: UpgradeSuccess, status: 'True'}"), chain.Failing, ""},
		"a part's phase":           {status("be: {condition: {phase: initializing}}"), chain.Pending, "be.condition.phase=initializing"},
		"a phase in a history":     {status("phase: Running, history: [{phase: Failed}]"), chain.Applied, ""},
		"a feature":                {status("phase: Running, tlsState: Disabled"), chain.Applied, ""},
		"the only state":           {status("clusterState: Disabled"), chain.Pending, ""},
		"the condition says why":   {status("phase: Upgrading, conditions: [{type: QuorumKept, status: 'False', message: no leader}]"), chain.Pending, "no leader"},
		"what a profile ignores": {
			given{profile: "ignoredStatus: [updateStatus, Synced]", owner: patches("status: {updateStatus: idle, conditions: [{type: Synced, status: 'False'}]}")}, chain.Applied, "",
		},
	})
}

func TestAnOwnerIsNeverAppliedWhereKstatusSaysOtherwise(t *testing.T) {
	random, held := rand.New(rand.NewPCG(1, 1)), 0
	for range 300 {
		var conditions []string
		for _, name := range []string{"Ready", "Reconciling", "Stalled", "Available"} {
			if random.IntN(2) == 0 {
				status := []string{"True", "False", "Unknown"}[random.IntN(3)]
				conditions = append(conditions, fmt.Sprintf("{type: %s, status: '%s', observedGeneration: %d}", name, status, random.IntN(3)))
			}
		}
		observed := []string{"null", "1", "2", "2", "3"}[random.IntN(5)]
		owner := patches(apistub.Changed(2*time.Hour), "status: {observedGeneration: "+observed+", conditions: ["+strings.Join(conditions, ",")+"]}")

		var resource unstructured.Unstructured
		require.NoError(t, resource.UnmarshalJSON([]byte(apistub.Owner("Store", "db", owner...))))
		theirs, err := kstatus.Compute(&resource)
		require.NoError(t, err)
		if theirs.Status != kstatus.CurrentStatus {
			require.NotEqual(t, chain.Applied, given{owner: owner, sets: patches(written(time.Hour))}.assess(t).State, owner)
			held++
		}
	}
	require.Greater(t, held, 100)
}
