package chain_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
	"github.com/stsguard/stsguard/internal/finding"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/owner"
	"github.com/stsguard/stsguard/internal/ownership"
	"github.com/stsguard/stsguard/internal/workload"
	"github.com/stsguard/stsguard/test/apistub"
)

// given is the owner Store/db. It asks for one pod of example/db:1, and its set db got that an hour ago.
type given struct {
	profile string
	// owner is patches on the owner. Each of sets is a patch on db, and makes one set.
	owner, sets []string
	around      surroundings
	waiting     bool
}

func patches(all ...string) []string { return all }

func (g given) assess(t *testing.T) chain.Verdict {
	t.Helper()
	if g.waiting {
		return g.node(t, &chain.Memory{}).Verdict
	}
	return g.node(t, nil).Verdict
}

func (g given) atTimeout(t *testing.T) chain.State {
	t.Helper()
	node := g.node(t, &chain.Memory{})
	node.AtTimeout(chain.Options{})
	return node.State
}

func (g given) node(t *testing.T, memory *chain.Memory) *chain.Node {
	t.Helper()
	parse := func(document string) *object.Object {
		parsed, err := object.Parse([]byte(document))
		require.NoError(t, err)
		return parsed
	}
	var profiles string
	if g.profile != "" {
		profiles = "operators: [{owner: Store.example.com, " + g.profile + "}]"
	}
	settings, err := config.Read(strings.NewReader(profiles))
	require.NoError(t, err)
	resource := parse(apistub.Owner("Store", "db", g.owner...))
	of := &config.OwnerRef{Ref: resource.Ref, Profile: settings.Catalog.For(resource.Ref.GroupKind())}
	source := fixedSource{Known: chain.Known{Time: time.Now(), Of: owner.Read(resource, of.Profile)}, around: g.around}
	options := chain.Options{Settings: settings.Settings, Settle: time.Minute, Memory: memory}
	if g.waiting {
		memory.Started = source.Now
	}
	if g.sets == nil {
		g.sets = patches("")
	}
	for _, patch := range g.sets {
		source.All = append(source.All, ownership.ReadWorkload(parse(apistub.Set("db", apistub.OwnedBy("Store", "db"), patch)), settings.Catalog))
	}
	return chain.Assess(t.Context(), source, chain.Target{Ref: of.Ref}, options)
}

func TestTheOwnersState(t *testing.T) {
	const (
		paused    = "pause: [{field: spec.paused}]"
		seen      = "status: {observedGeneration: 2}"
		notReady  = "status: {conditions: [{type: Ready, status: 'False'}]}"
		rolling   = "status: {updatedReplicas: 0, updateRevision: b}"
		tenGi     = "spec: {volumeClaimTemplates: [{metadata: {name: data}, spec: {resources: {requests: {storage: 10Gi}}}}]}"
		twoPools  = "spec: {replicas: null, pools: [{component: hot, replicas: 1}, {component: cold, replicas: 2}]}"
		limited   = "spec: {template: {spec: {containers: [{name: db, image: 'example/db:1', resources: {limits: {memory: 250Mi}}}]}}}"
		lowLimit  = "spec: {resources: {limits: {memory: 128Mi}}}"
		newerSet  = "{metadata: {name: db-b, labels: {pod-template-hash: b}, creationTimestamp: '2099-01-01T00:00:00Z'}, spec: {template: {spec: {containers: [{name: db, image: 'example/db:2'}]}}}}"
		anHourOld = time.Hour
	)
	earlier, lately, justNow := apistub.Changed(2*anHourOld), apistub.Changed(5*time.Minute), apistub.Changed(time.Second)
	now := time.Now()
	longAgo := apistub.Changed(61 * time.Minute)
	older := strings.NewReplacer(apistub.AnHourAgo(), apistub.Ago(3*anHourOld)).Replace(apistub.With(apistub.OwnedBy("Store", "db"), fmt.Sprintf("metadata: {generation: 2, creationTimestamp: %q}", apistub.AnHourAgo())))
	managers := `metadata: {generation: 2, managedFields: [{manager: helm, time: %q, fieldsV1: {"f:spec": {"f:image": {}}}}, {manager: operator, time: %q, %s}]}`
	statusWritten := fmt.Sprintf(managers, apistub.Ago(5*time.Minute), apistub.Ago(4*time.Minute), `subresource: status, fieldsV1: {"f:status": {}}`)
	noSubresource := fmt.Sprintf(managers, apistub.Ago(2*anHourOld), apistub.Ago(time.Second), `fieldsV1: {"f:spec": {"f:default": {}}, "f:status": {"f:leaders": {}}}`)
	backupHost := "{metadata: {name: db-repo}, spec: {template: {spec: {containers: [{name: db, image: 'example/backup:1'}]}}}}"
	onOwner := func(event chain.Event) surroundings {
		event.About.Kind = "Store"
		return surroundings{Events: []chain.Event{event}}
	}
	refused := func(generation int64) surroundings {
		return surroundings{Events: []chain.Event{{About: object.Ref{Kind: "StatefulSet"}, Source: finding.EventSource, Reason: finding.UpdateRefused, Time: now, RefusedAt: &generation}}}
	}
	three := patches("metadata: {name: db-1}", "metadata: {name: db-2}", "metadata: {name: db-3}")
	claim := func(size string) surroundings {
		return surroundings{Claims: []chain.Claim{{Name: "data-db-0", Size: size}}}
	}
	for name, row := range map[string]struct {
		given
		state chain.State
		says  string
	}{
		"as created":                     {given{}, chain.Applied, ""},
		"written since the change":       {given{owner: patches(earlier), sets: patches("metadata: {generation: 2}")}, chain.Applied, ""},
		"terminating":                    {given{owner: patches("metadata: {deletionTimestamp: '2030-01-01T00:00:00Z'}")}, chain.Missing, "being deleted"},
		"no set":                         {given{sets: []string{}}, chain.Missing, "no workload"},
		"a Deployment in a set's place":  {given{sets: patches("kind: Deployment")}, chain.Applied, ""},
		"a pool has lost its set":        {given{owner: patches(twoPools), sets: patches("metadata: {name: db-hot}")}, chain.Missing, `pools[component="cold"]`},
		"a component has lost its set":   {given{profile: "components: [{nameSuffix: db, replicas: spec.replicas}, {nameSuffix: meta, replicas: spec.meta.size}]", owner: patches("spec: {meta: {size: 1}}")}, chain.Missing, "spec.meta.size"},
		"a component is switched off":    {given{profile: "components: [{nameSuffix: db, replicas: spec.replicas}, {nameSuffix: meta, replicas: spec.meta.size}]", owner: patches("spec: {meta: {size: 1, enabled: false}}")}, chain.Applied, ""},
		"paused, and up to date":         {given{profile: paused, owner: patches("spec: {paused: true}")}, chain.Applied, ""},
		"paused, and out of date":        {given{profile: paused, owner: patches("spec: {paused: true, replicas: 2}")}, chain.Paused, "asks for 2"},
		"paused, and not seen":           {given{profile: paused, owner: patches(earlier, "{spec: {paused: true}, status: {observedGeneration: 1}}")}, chain.Paused, "has seen generation 1"},
		"not ready":                      {given{owner: patches(notReady)}, chain.Failing, "Ready=False"},
		"not ready while pods advance":   {given{owner: patches(lately, seen, notReady), sets: patches(rolling)}, chain.Pending, "Ready=False"},
		"not ready while a pod fails":    {given{owner: patches(lately, notReady), sets: patches(rolling), around: surroundings{Pods: []workload.Pod{{Trouble: workload.CrashLoop}}}}, chain.Failing, ""},
		"not ready, and nothing moves":   {given{owner: patches(notReady), sets: patches(rolling)}, chain.Failing, ""},
		"not ready in an old generation": {given{owner: patches(earlier, "status: {observedGeneration: 2, conditions: [{type: Ready, status: 'False', observedGeneration: 1}]}")}, chain.Pending, "Ready=False"},
		"another false condition":        {given{owner: patches("status: {conditions: [{type: BackupReady, status: 'False'}, {type: NoWarnings, status: 'False'}]}")}, chain.Applied, ""},
		"a history, newest first": {given{owner: patches(`status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: '2030-01-03T00:00:00Z'},
  {type: Ready, status: 'False', lastTransitionTime: '2030-01-02T00:00:00Z'}, {type: error, status: 'True', lastTransitionTime: '2030-01-01T00:00:00Z'}]}`)}, chain.Applied, ""},
		"a phase that says failed":          {given{owner: patches("status: {PostgresClusterStatus: SyncFailed}")}, chain.Failing, "SyncFailed"},
		"a phase that is not done":          {given{owner: patches("status: {phase: Failover, lastBackupStatus: Failed}")}, chain.Pending, "its status says phase=Failover"},
		"a generation not seen":             {given{owner: patches(earlier, "status: {observedGeneration: 1}")}, chain.Pending, "has seen generation 1"},
		"a generation that is no number":    {given{owner: patches(earlier, "status: {observedGeneration: 5f7d}"), sets: patches("metadata: {generation: 2}")}, chain.Applied, ""},
		"seen, and not applied":             {given{owner: patches(lately, seen, "spec: {replicas: 2}")}, chain.Pending, "spec.replicas asks for 2, and db has 1"},
		"one set of three is behind":        {given{owner: patches("spec: {replicas: 3}"), sets: append(three[:2:2], "{metadata: {name: db-3}, spec: {template: {spec: {containers: [{name: db, image: 'example/db:0'}]}}}}")}, chain.Pending, "db-3 has example/db:0"},
		"a pool that goes by component":     {given{owner: patches(twoPools), sets: patches("metadata: {name: db-hot}", "metadata: {name: db-cold}")}, chain.Pending, "db-cold has 1"},
		"an env entry":                      {given{owner: patches("spec: {env: [{name: AUTH, value: hunter2}]}")}, chain.Pending, "spec.env has AUTH, and db does not"},
		"a nodeSelector":                    {given{owner: patches("spec: {nodeSelector: {disk: fast}}")}, chain.Pending, "nodeSelector"},
		"a storage size":                    {given{owner: patches("spec: {storage: {size: 20Gi}}"), sets: patches(tenGi)}, chain.Pending, "asks for 20Gi, and db has 10Gi"},
		"the claims have grown":             {given{owner: patches("spec: {storage: {size: 20Gi}}"), sets: patches(tenGi), around: claim("20Gi")}, chain.Applied, ""},
		"only the template has grown":       {given{owner: patches("spec: {storage: {size: 10Gi}}"), sets: patches(tenGi), around: claim("5Gi")}, chain.Pending, "5Gi in the claim data-db-0"},
		"a count of sets is met":            {given{owner: patches("spec: {replicas: 3}"), sets: three}, chain.Applied, ""},
		"a count of sets is not":            {given{owner: patches("spec: {replicas: 4}"), sets: three}, chain.Pending, "3 in all 3 workloads"},
		"a count of 1 beside three sets":    {given{sets: three}, chain.Applied, ""},
		"under an autoscaler":               {given{owner: patches("spec: {replicas: 2}"), around: surroundings{Autoscaled: true}}, chain.Applied, ""},
		"stopped on purpose":                {given{owner: patches("spec: {shutdown: true}", notReady), sets: patches("spec: {replicas: 0}")}, chain.Applied, ""},
		"a superseded set":                  {given{owner: patches("spec: {image: 'example/db:2'}"), sets: patches("metadata: {name: db-a, labels: {pod-template-hash: a}}", newerSet)}, chain.Applied, ""},
		"a guess, while at work":            {given{owner: patches(lately, "{spec: {replicas: null, size: 5}, status: {conditions: [{type: Progressing, status: 'True'}]}}")}, chain.Pending, "Progressing=True"},
		"a guess, a moment ago":             {given{owner: patches(justNow, "spec: {replicas: null, size: 5}")}, chain.Settling, ""},
		"a guess, and all is quiet":         {given{owner: patches(lately, "spec: {replicas: null, size: 5}")}, chain.Unconfirmed, "spec.size asks for 5"},
		"resources not yet written":         {given{owner: patches(lately, lowLimit), sets: patches(limited)}, chain.Pending, "128Mi"},
		"resources that were adjusted":      {given{owner: patches(lowLimit), sets: patches(limited)}, chain.Applied, ""},
		"a limit raised to the minimum":     {given{profile: "minimumLimits: true, components: [{resources: spec.resources}]", owner: patches(lately, seen, lowLimit), sets: patches(limited)}, chain.Applied, ""},
		"seen a moment ago":                 {given{owner: patches(justNow, seen)}, chain.Settling, "may still write"},
		"seen, and all is quiet":            {given{owner: patches(lately, seen)}, chain.Applied, ""},
		"a pod has just turned ready":       {given{owner: patches(lately, seen), around: surroundings{Pods: []workload.Pod{{ReadySince: time.Now()}}}}, chain.Settling, ""},
		"nothing shows that it was seen":    {given{owner: patches(lately)}, chain.Unconfirmed, "nothing shows"},
		"a removal moves no time":           {given{owner: patches(earlier, seen), waiting: true}, chain.Settling, ""},
		"seen by a write of the status":     {given{owner: patches(statusWritten)}, chain.Applied, ""},
		"an Event shows nothing":            {given{owner: patches(lately), around: onOwner(chain.Event{Time: time.Now(), Source: "store-controller"})}, chain.Unconfirmed, ""},
		"another writer's Service":          {given{owner: patches(lately), around: surroundings{Dependents: []chain.Write{{Manager: "glbc", Time: now}}}}, chain.Unconfirmed, ""},
		"seen by a ConfigMap":               {given{owner: patches(lately), around: surroundings{Dependents: []chain.Write{{Manager: "operator", Time: now}}}}, chain.Applied, ""},
		"unseen for over an hour":           {given{owner: patches(longAgo), sets: patches(older)}, chain.Unconfirmed, "nothing shows"},
		"never followed":                    {given{owner: patches(longAgo), sets: patches(apistub.With(older, "metadata: {generation: 1}"))}, chain.Unconfirmed, "has not written db since it made it"},
		"a refused update":                  {given{owner: patches(lately, seen), around: refused(1)}, chain.Failing, "refused its operator's update of db"},
		"written since the refusal":         {given{owner: patches(lately, seen), sets: patches("metadata: {generation: 2}"), around: refused(1)}, chain.Applied, ""},
		"a pool was removed":                {given{owner: patches(lately, seen, "spec: {replicas: null, pools: [{name: hot, replicas: 1}]}"), sets: patches("metadata: {name: db-hot}", "metadata: {name: db-cold}")}, chain.Pending, "db-cold matches no entry of spec.pools"},
		"a set of another make":             {given{owner: patches(lately, seen, "spec: {replicas: null, pools: [{name: hot, replicas: 1}]}"), sets: patches("metadata: {name: db-hot}", backupHost)}, chain.Applied, ""},
		"storage was added":                 {given{owner: patches(lately, seen, "spec: {storage: {size: 5Gi}}")}, chain.Pending, "has no claim template"},
		"a toleration":                      {given{owner: patches(lately, seen, "spec: {tolerations: [{key: a, operator: Exists}]}")}, chain.Pending, "spec.tolerations"},
		"beside the operator's own":         {given{owner: patches("spec: {tolerations: [{key: a, operator: Exists}]}"), sets: patches("spec: {template: {spec: {tolerations: [{key: b}, {key: a, operator: Exists}]}}}")}, chain.Applied, ""},
		"a priority class":                  {given{owner: patches(lately, seen, "spec: {priorityClassName: high}")}, chain.Pending, "spec.priorityClassName"},
		"an env value":                      {given{owner: patches(lately, seen, "spec: {env: [{name: A, value: hunter2}]}"), sets: patches("spec: {template: {spec: {containers: [{name: db, image: 'example/db:1', env: [{name: A, value: old}]}]}}}")}, chain.Pending, "spec.env has A"},
		"a key of another type":             {given{owner: patches("spec: {affinity: zone, imagePullPolicy: Sometimes, hostNetwork: false, volumes: [{size: 1}]}")}, chain.Applied, ""},
		"a part with no count of its own":   {given{profile: "components: [{nameSuffix: db, replicas: spec.replicas}, {kinds: [Deployment], replicas: spec.insert.count}]", owner: patches("spec: {insert: {debug: true}}")}, chain.Missing, "spec.insert.count"},
		"a DaemonSet that was never made":   {given{owner: patches("spec: {replicas: 0, daemonSetMode: true}"), sets: []string{}}, chain.Missing, ""},
		"extra pods after a failover":       {given{profile: "components: [{replicas: spec.replicas, extraReplicas: status.failed}]", owner: patches("status: {failed: {a: {}}}"), sets: patches("spec: {replicas: 2}")}, chain.Applied, ""},
		"more than a failover explains":     {given{profile: "components: [{replicas: spec.replicas, extraReplicas: status.failed}]", owner: patches("status: {failed: {a: {}}}"), sets: patches("spec: {replicas: 3}")}, chain.Pending, ""},
		"status writes with no subresource": {given{owner: patches(noSubresource)}, chain.Applied, ""},
	} {
		t.Run(name, func(t *testing.T) {
			result := row.assess(t)
			require.Equal(t, row.state, result.State, result.Message)
			require.Contains(t, result.Message, row.says)
			require.NotContains(t, result.Message, "hunter2")
		})
	}
}

func TestAtTheTimeoutSettlingIsUnconfirmed(t *testing.T) {
	const seen = "status: {observedGeneration: 2}"
	require.Equal(t, chain.Unconfirmed, given{owner: patches(apistub.Changed(time.Second), seen)}.atTimeout(t))
	rerun := given{owner: patches(apistub.Changed(2*time.Hour), seen), waiting: true}
	require.Equal(t, chain.Applied, rerun.atTimeout(t), "the wait for a removal lasts only as far as the timeout allows")
}

func TestAGuessThatDiffersIsListed(t *testing.T) {
	verdict := given{owner: patches("spec: {replicas: null, size: 5}")}.assess(t)
	require.Equal(t, chain.Applied, verdict.State)
	require.Len(t, verdict.Caveats, 1)
	require.Contains(t, verdict.Caveats[0], "spec.size asks for 5")
}

func TestOnlyAFewWordsSayDone(t *testing.T) {
	for status, state := range map[string]chain.State{
		"{phase: Running}":                    chain.Applied,
		"{state: ClusterRunning}":             chain.Applied,
		"{phase: Cluster in healthy state}":   chain.Applied,
		"{status: No errors}":                 chain.Applied,
		"{phase: '', health: yellow}":         chain.Applied,
		"{phase: Ready, backupState: Failed}": chain.Applied,

		"{phase: ApplyingChanges}":                         chain.Pending,
		"{status: InProgress}":                             chain.Pending,
		"{updateStatus: expanding}":                        chain.Pending,
		"{currentState: Pool Decommissioning Not Allowed}": chain.Pending,
		"{currentState: Waiting for Pods to be ready}":     chain.Pending,
		"{state: NotReady}":                                chain.Pending,
		"{phase: RunningUpgrade}":                          chain.Pending,

		"{status: Aborted}":           chain.Failing,
		"{phase: Stalled}":            chain.Failing,
		"{phase: Ready, health: red}": chain.Failing,

		"{conditions: [{type: AllReplicasReady, status: 'False'}]}":                             chain.Failing,
		"{conditions: [{type: NotReady, status: 'True'}]}":                                      chain.Failing,
		"{conditions: [{type: NotReady, status: 'False'}, {type: HasErrors, status: 'False'}]}": chain.Applied,
		"{conditions: [{type: ReconciliationComplete, status: 'False'}]}":                       chain.Pending,
		"{conditions: [{type: CoreNodesProgressing, status: 'True'}]}":                          chain.Pending,
		"{conditions: [{type: Progressing, status: 'True'}, {type: Ready, status: 'True'}]}":    chain.Applied,
	} {
		require.Equal(t, state, given{owner: patches("status: " + status)}.assess(t).State, status)
	}
	require.Contains(t, given{owner: patches("status: {state: error, message: [no quorum]}")}.assess(t).Message, "state=error: no quorum")
}
