package workload_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
	"github.com/stsguard/stsguard/internal/workload"
	"github.com/stsguard/stsguard/test/apistub"
)

func TestWhatMakesARestartLoop(t *testing.T) {
	now := time.Now()
	stamped := func(key string) func(int) string {
		return func(i int) string { return fmt.Sprintf(`{metadata: {annotations: {%s: "t%d"}}}`, key, i) }
	}
	env := func(i int) string {
		entries := []string{"{name: A}", "{name: B}", "{name: C}", "{name: D}", "{name: E}"}
		return "{spec: {containers: [{name: db, env: [" + strings.Join(slices.Concat(entries[i:], entries[:i]), ",") + "]}]}}"
	}
	image := func(i int) string { return fmt.Sprintf("{spec: {containers: [{name: db, image: 'db:%d'}]}}", i) }
	withEnv := func(lists ...string) func(int) string {
		return func(i int) string {
			return "{spec: {containers: [{name: db, env: [{name: " + strings.Join(strings.Split(lists[i], ""), "}, {name: ") + "}]}]}}"
		}
	}
	inPod := func(members ...string) func(int) string {
		return func(i int) string { return "{spec: {" + members[i] + "}}" }
	}
	annotation := field.NewPath("spec", "template", "metadata", "annotations", "at")
	turns := []int64{24, 25}
	// With revisions this far apart, the first of four is over an hour old.
	const slowly = 25 * time.Minute
	for name, row := range map[string]struct {
		template func(int) string
		numbers  []int64
		apart    time.Duration
		causes   workload.LoopCauses
		edited   field.Path
		keeps    int
		says     string
	}{
		"a timestamp":     {template: stamped("at"), says: "annotations.at differed each time"},
		"a new order":     {template: env, says: "only the order of"},
		"one revision":    {template: stamped("at"), numbers: []int64{25}},
		"three revisions": {template: stamped("at"), numbers: []int64{1, 2, 3}},
		"over two hours":  {template: stamped("at"), apart: 40 * time.Minute},
		"a list that grows": {
			template: func(i int) string { return "{spec: {tolerations: [" + strings.Repeat("{key: a},", i+1) + "]}}" }, apart: slowly, says: "tolerations",
		},
		"the owner changed on the way":  {template: env, causes: workload.LoopCauses{OwnerChanged: now.Add(-90 * time.Second)}},
		"steps after a change":          {template: stamped("step"), causes: workload.LoopCauses{OwnerChanged: now.Add(-10 * time.Minute)}},
		"steps through versions":        {template: image},
		"steps through fields":          {template: func(i int) string { return stamped(fmt.Sprint("step-", i))(0) }},
		"rollout restart":               {template: stamped("kubectl.kubernetes.io/restartedAt")},
		"Reloader":                      {template: stamped("reloader.stakater.com/last-reloaded-from")},
		"edits by hand":                 {template: stamped("at"), edited: annotation},
		"two templates in turns":        {template: image, numbers: turns, says: "back and forth between db:0 and db:1"},
		"two values that may be secret": {template: stamped("at"), numbers: turns, says: "between two values of"},
		"two orders in turns":           {template: env, numbers: turns, says: "only the order of"},
		"more than an order in turns": {
			template: inPod("containers: [{name: db, env: [{name: A}, {name: B}]}], hostname: a", "containers: [{name: db, env: [{name: B}, {name: A}]}], hostname: b"),
			numbers:  turns, says: "back and forth",
		},
		"turns saved without managedFields": {template: image, numbers: turns, apart: 48 * time.Hour, says: "back and forth"},
		"turns by hand":                     {template: stamped("at"), numbers: turns, edited: annotation},
		"the earlier revisions were pruned": {template: image, numbers: turns, keeps: 1},
		"high numbers with no gap":          {template: image, numbers: []int64{23, 24, 25}},
		"a new order after a change":        {template: env, causes: workload.LoopCauses{OwnerChanged: now.Add(-10 * time.Minute)}, says: "only the order of"},
		"a new order around an entry added by hand": {
			template: env, edited: workload.Setting{Type: workload.Env, Container: "db", Key: "E"}.Path(), says: "only the order of",
		},
		"new orders, and then a new entry":    {template: withEnv("AB", "BA", "AB", "ABC"), says: "env differed each time"},
		"another entry each time":             {template: withEnv("A", "B", "C", "D"), says: "env differed each time"},
		"three new orders after a quiet time": {template: env, apart: slowly},
		"a list that gains new items": {
			template: inPod("tolerations: [{key: a}]", "tolerations: [{key: a}, {key: b}]", "tolerations: [{key: a}, {key: b}, {key: c}]", "tolerations: [{key: a}, {key: b}, {key: c}, {key: d}]"),
			apart:    slowly,
		},
		"a map that gains new keys": {
			template: inPod("nodeSelector: {a: a}", "nodeSelector: {a: a, b: b}", "nodeSelector: {a: a, b: b, c: c}", "nodeSelector: {a: a, b: b, c: c, d: d}"),
			apart:    slowly,
		},
		"one revert":           {template: image, numbers: []int64{2, 3}},
		"reverts of the owner": {template: image, numbers: []int64{24, 25}, causes: workload.LoopCauses{OwnerChanges: 24}},
	} {
		if row.numbers == nil {
			row.numbers = []int64{1, 2, 3, 4}
		}
		var revisions []workload.Revision
		for i, number := range row.numbers {
			created := now.Add(-time.Duration(len(row.numbers)-1-i) * cmp.Or(row.apart, time.Minute)).Format(time.RFC3339)
			stored, err := object.Parse([]byte(apistub.With(fmt.Sprintf("{metadata: {creationTimestamp: %q}, revision: %d, data: {spec: {template: %s}}}", created, number, row.template(i)))))
			require.NoError(t, err)
			revisions = append(revisions, workload.ControllerRevision.Read(stored))
		}
		slices.Reverse(revisions) // the API server lists them by name
		w := &workload.Workload{HistoryLimit: cmp.Or(row.keeps, 10)}
		if row.edited != nil {
			w.Edits = []workload.Edit{{Path: row.edited}}
		}
		row.causes.Now = now
		loop := workload.RestartLoopIn(w, revisions, row.causes)
		if row.says == "" {
			require.Nil(t, loop, name)
		} else {
			require.Contains(t, fmt.Sprint(loop), row.says, name)
		}
	}
}

// replicaSet is as the deployment controller keeps one. One that came back has the numbers that it had before.
func replicaSet(t *testing.T, number int, stamp, earlierNumbers string, created, scaled time.Duration) workload.Revision {
	t.Helper()
	stored, err := object.Parse([]byte(apistub.With(fmt.Sprintf(`{metadata: {creationTimestamp: %q,
		annotations: {deployment.kubernetes.io/revision: "%d", deployment.kubernetes.io/revision-history: %q},
		managedFields: [{manager: kube-controller-manager, time: %q, fieldsV1: {"f:metadata": {"f:annotations": {"f:deployment.kubernetes.io/revision": {}}}}}]},
		spec: {template: {metadata: {labels: {pod-template-hash: "%[2]d"}, annotations: {%[5]s}}}}}`, apistub.Ago(created), number, earlierNumbers, apistub.Ago(scaled), stamp))))
	require.NoError(t, err)
	return workload.ReplicaSet.Read(stored)
}

func TestADeploymentsRevisionsAreItsReplicaSets(t *testing.T) {
	const day = 24 * time.Hour
	loopIn := func(revisions ...workload.Revision) *workload.RestartLoop {
		return workload.RestartLoopIn(&workload.Workload{HistoryLimit: 10}, revisions, workload.LoopCauses{Now: time.Now()})
	}
	inSuccession := func(key string, created time.Duration) (revisions []workload.Revision) {
		for number := 1; number <= 4; number++ {
			revisions = append(revisions, replicaSet(t, number, fmt.Sprintf("%s: t%d", key, number), "", created, time.Minute))
		}
		return revisions
	}
	require.Contains(t, fmt.Sprint(loopIn(inSuccession("at", time.Minute)...)), "annotations.at differed each time")
	require.Nil(t, loopIn(inSuccession("kubectl.kubernetes.io/restartedAt", time.Minute)...), "the hash label is no change")
	require.Nil(t, loopIn(inSuccession("at", day)...), "a scale is no new template")

	newest := replicaSet(t, 25, "at: b", "1,23", day, time.Minute)
	require.Contains(t, fmt.Sprint(loopIn(replicaSet(t, 24, "at: a", "2,22", day, time.Minute), newest)), "back and forth")
	require.Nil(t, loopIn(replicaSet(t, 24, "at: a", "2,22", day, day), newest), "the turns ended long ago")
}

func TestAReplicaSetThatCameBackTellsTheOperatorsValueOnlyIfTheOrderIsSure(t *testing.T) {
	at := field.NewPath("spec", "template", "metadata", "annotations", "at")
	before := func(revisions ...workload.Revision) (string, bool) {
		value, isKnown := workload.NewHistory(10, revisions, time.Now().Add(-time.Hour)).Before(at, workload.DigestOf(field.String("edited")))
		return value.Text(), isKnown
	}
	value, isKnown := before(replicaSet(t, 1, "at: first", "", 3*time.Hour, 0), replicaSet(t, 2, "at: second", "", 2*time.Hour, 0), replicaSet(t, 3, "at: edited", "", 0, 0))
	require.True(t, isKnown)
	require.Equal(t, "second", value)

	// The operator went back to the first an hour ago, and the hand edit has just scaled that one down.
	_, isKnown = before(replicaSet(t, 3, "at: first", "1", 3*time.Hour, 0), replicaSet(t, 2, "at: second", "", 2*time.Hour, time.Hour), replicaSet(t, 4, "at: edited", "", 0, 0))
	require.False(t, isKnown)

	// The operator's template came back after an edit, which was made after the operator's write.
	value, isKnown = before(replicaSet(t, 2, "at: tried", "", time.Minute, 0), replicaSet(t, 3, "at: first", "1", 3*time.Hour, 0), replicaSet(t, 4, "at: edited", "", 0, 0))
	require.True(t, isKnown)
	require.Equal(t, "first", value)
}
