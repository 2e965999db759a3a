package chain_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/chain"
	"github.com/stsguard/stsguard/internal/config"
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
	parse := func(document string) *object.Object {
		parsed, err := object.Parse([]byte(document))
		require.NoError(t, err)
		return parsed
	}
	settings, err := config.Read(strings.NewReader("operators: [{owner: Store.example.com, " + g.profile + "}]"))
	require.NoError(t, err)
	resource := parse(apistub.Owner("Store", "db", g.owner...))
	of := &config.OwnerRef{Ref: resource.Ref, Profile: settings.Catalog.For(resource.Ref.GroupKind())}
	source := fixedSource{Blind: chain.Blind{Time: time.Now()}, owner: owner.Read(resource, of.Profile), around: g.around}
	options := chain.Options{Settle: time.Minute}
	if g.waiting {
		options.WaitingSince = source.Now()
	}
	if g.sets == nil {
		g.sets = patches("")
	}
	for _, patch := range g.sets {
		source.workloads = append(source.workloads, ownership.ReadWorkload(parse(apistub.Set("db", apistub.OwnedBy("Store", "db"), patch)), settings.Catalog))
	}
	return chain.Assess(t.Context(), source, of, options).Verdict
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
		"written since the change":       {given{owner: patches(earlier)}, chain.Applied, ""},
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
		"not ready while pods advance":   {given{owner: patches(lately, seen, notReady), sets: patches(rolling)}, chain.Applied, ""},
		"not ready while a pod fails":    {given{owner: patches(lately, notReady), sets: patches(rolling), around: surroundings{Pods: []workload.Pod{{Trouble: workload.CrashLoop}}}}, chain.Failing, ""},
		"not ready, and nothing moves":   {given{owner: patches(notReady), sets: patches(rolling)}, chain.Failing, ""},
		"not ready in an old generation": {given{owner: patches(earlier, "status: {observedGeneration: 2, conditions: [{type: Ready, status: 'False', observedGeneration: 1}]}")}, chain.Applied, ""},
		"another false condition":        {given{owner: patches("status: {conditions: [{type: BackupReady, status: 'False'}, {type: NoWarnings, status: 'False'}]}")}, chain.Applied, ""},
		"a history, newest first": {given{owner: patches(`status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: '2030-01-03T00:00:00Z'},
  {type: Ready, status: 'False', lastTransitionTime: '2030-01-02T00:00:00Z'}, {type: error, status: 'True', lastTransitionTime: '2030-01-01T00:00:00Z'}]}`)}, chain.Applied, ""},
		"a phase that says failed":       {given{owner: patches("status: {PostgresClusterStatus: SyncFailed}")}, chain.Failing, "SyncFailed"},
		"a failover is no failure":       {given{owner: patches("status: {phase: Failover, lastBackupStatus: Failed}")}, chain.Applied, ""},
		"a generation not seen":          {given{owner: patches(earlier, "status: {observedGeneration: 1}")}, chain.Pending, "has seen generation 1"},
		"a generation that is no number": {given{owner: patches(earlier, "status: {observedGeneration: 5f7d}")}, chain.Applied, ""},
		"seen, and not applied":          {given{owner: patches(lately, seen, "spec: {replicas: 2}")}, chain.Pending, "spec.replicas asks for 2, and db has 1"},
		"one set of three is behind":     {given{owner: patches("spec: {replicas: 3}"), sets: append(three[:2:2], "{metadata: {name: db-3}, spec: {template: {spec: {containers: [{name: db, image: 'example/db:0'}]}}}}")}, chain.Pending, "db-3 has example/db:0"},
		"a pool that goes by component":  {given{owner: patches(twoPools), sets: patches("metadata: {name: db-hot}", "metadata: {name: db-cold}")}, chain.Pending, "db-cold has 1"},
		"an env entry":                   {given{owner: patches("spec: {env: [{name: AUTH, value: hunter2}]}")}, chain.Pending, "spec.env has AUTH, and db does not"},
		"a nodeSelector":                 {given{owner: patches("spec: {nodeSelector: {disk: fast}}")}, chain.Pending, "nodeSelector"},
		"a storage size":                 {given{owner: patches("spec: {storage: {size: 20Gi}}"), sets: patches(tenGi)}, chain.Pending, "asks for 20Gi, and db has 10Gi"},
		"the claims have grown":          {given{owner: patches("spec: {storage: {size: 20Gi}}"), sets: patches(tenGi), around: claim("20Gi")}, chain.Applied, ""},
		"only the template has grown":    {given{owner: patches("spec: {storage: {size: 10Gi}}"), sets: patches(tenGi), around: claim("5Gi")}, chain.Pending, "5Gi in the claim data-db-0"},
		"a count of sets is met":         {given{owner: patches("spec: {replicas: 3}"), sets: three}, chain.Applied, ""},
		"a count of sets is not":         {given{owner: patches("spec: {replicas: 4}"), sets: three}, chain.Pending, "3 in all 3 sets"},
		"a count of 1 beside three sets": {given{sets: three}, chain.Unconfirmed, ""},
		"under an autoscaler":            {given{owner: patches("spec: {replicas: 2}"), around: surroundings{Autoscaled: true}}, chain.Applied, ""},
		"stopped on purpose":             {given{owner: patches("spec: {shutdown: true}", notReady), sets: patches("spec: {replicas: 0}")}, chain.Applied, ""},
		"a superseded set":               {given{owner: patches("spec: {image: 'example/db:2'}"), sets: patches("metadata: {name: db-a, labels: {pod-template-hash: a}}", newerSet)}, chain.Applied, ""},
		"a guess, while at work":         {given{owner: patches(lately, "{spec: {replicas: null, size: 5}, status: {conditions: [{type: Progressing, status: 'True'}]}}")}, chain.Pending, "at work"},
		"a guess, a moment ago":          {given{owner: patches(justNow, "spec: {replicas: null, size: 5}")}, chain.Settling, "spec.size asks for 5"},
		"a guess, and all is quiet":      {given{owner: patches(lately, "spec: {replicas: null, size: 5}")}, chain.Unconfirmed, "may be about something else"},
		"resources not yet written":      {given{owner: patches(lately, lowLimit), sets: patches(limited)}, chain.Pending, "128Mi"},
		"resources that were adjusted":   {given{owner: patches(lowLimit), sets: patches(limited)}, chain.Unconfirmed, ""},
		"a limit raised to the minimum":  {given{profile: "minimumLimits: true, components: [{resources: spec.resources}]", owner: patches(lately, lowLimit), sets: patches(limited)}, chain.Unconfirmed, "its minimum"},
		"seen a moment ago":              {given{owner: patches(justNow, seen)}, chain.Settling, "may still write"},
		"seen, and all is quiet":         {given{owner: patches(lately, seen)}, chain.Applied, ""},
		"a pod has just turned ready":    {given{owner: patches(lately, seen), around: surroundings{Pods: []workload.Pod{{ReadySince: time.Now()}}}}, chain.Settling, ""},
		"nothing shows that it was seen": {given{owner: patches(lately)}, chain.Unconfirmed, "nothing shows"},
		"a removal moves no time":        {given{owner: patches(earlier), waiting: true}, chain.Settling, ""},
	} {
		t.Run(name, func(t *testing.T) {
			result := row.assess(t)
			require.Equal(t, row.state, result.State, result.Message)
			require.Contains(t, result.Message, row.says)
			require.NotContains(t, result.Message, "hunter2")
		})
	}
}

func TestAtTheTimeoutOnlyAGuessThatDiffersFails(t *testing.T) {
	justNow := apistub.Changed(time.Second)
	require.Equal(t, chain.Unconfirmed, given{owner: patches(justNow)}.assess(t).AtTimeout().State)
	require.Equal(t, chain.Settling, given{owner: patches(justNow, "spec: {replicas: null, size: 5}")}.assess(t).AtTimeout().State)
}
